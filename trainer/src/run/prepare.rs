//! From a recipe and a corpus to a trainer that is ready for its next update.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use shared::model_file::{Card, Direction, Header, ModelFile, Precision};
use train::{Dataset, DatasetBuilder, Fingerprint, StartingPoint, TextPair, Trainer};

use super::RunStart;
use crate::corpus::{Corpus, CorpusFiles, DropReason, Set, followed_by, list_dropped};
use crate::models;
use crate::recipe::Recipe;
use crate::terminal::excerpt;

/// A pretrained model is large, and a wider beam gains it little for the time that it takes.
const PRETRAINED_BEAM: usize = 3;

/// How many pairs are read before they are tokenised together.
const CHUNK: usize = 1 << 14;

pub struct Prepared {
    pub trainer: Trainer,
    /// The model's directions that the run trains.
    pub directions: Vec<Direction>,
    /// How many pairs passed the corpus's checks, and have too many tokens.
    pub too_long: usize,
    /// What there is to say of the model that fine-tuning starts from.
    pub notes: Vec<String>,
}

/// Lists the pairs that are left out in `dropped`. `init` is the recipe's model, if it is open already.
pub fn prepare(
    recipe: &Recipe,
    corpus: &Corpus,
    start: &RunStart,
    init: Option<ModelFile>,
    dropped: &mut impl Write,
) -> Result<Prepared> {
    let config = &recipe.training.config;
    let mut encode_for = |header: &Header| encode(recipe, corpus, header, dropped);
    let encoded;
    let mut notes = Vec::new();
    let mut trainer = match (start, &recipe.init) {
        (RunStart::Resume(_, checkpoint), _) => {
            encoded = encode_for(&checkpoint.header)?;
            Trainer::resume(config, checkpoint, encoded.dataset)?
        }
        (RunStart::Extend(_, finished), _) => {
            encoded = encode_for(&finished.model.header)?;
            let mut model = finished.model.clone();
            model.header.card.recipe = recipe.for_card()?;
            model.header.card.scores.clear();
            let mut trainer = Trainer::from_model(config, &model, encoded.dataset)?;
            trainer.extend_from(finished.end, finished.best);
            trainer.state.data_fingerprint = finished.data_fingerprint.clone();
            trainer
        }
        (_, Some(path)) => {
            let model = init.map_or_else(|| models::open(path), Ok)?;
            let mut start = StartingPoint::new(
                &model,
                recipe.shape(),
                recipe.task(),
                &corpus.sample,
                config,
            )?;
            notes = starting_notes(&model, &start);
            start.header.card = after(&model.header.card, card(recipe, corpus)?);
            // A published model is searched as its makers do it, but only while it is theirs.
            let decoding = &mut start.header.decoding;
            decoding.avoid_loops = true;
            if start.header.vocabulary.is_imported() {
                decoding.beam.get_or_insert(PRETRAINED_BEAM);
            }
            drop(model);
            encoded = encode_for(&start.header)?;
            Trainer::new(config, start.header, start.parameters, encoded.dataset)?
        }
        (_, None) => {
            let header = new_header(recipe, corpus)?;
            encoded = encode_for(&header)?;
            Trainer::from_scratch(config, header, encoded.dataset)?
        }
    };
    trainer.check_data(encoded.fingerprint, &corpus.valid.pairs)?;
    Ok(Prepared {
        trainer,
        directions: encoded.directions,
        too_long: encoded.too_long,
        notes,
    })
}

/// The trainer of a rank that follows the one whose `checkpoint` this is.
pub fn follower(recipe: &Recipe, corpus: &Corpus, checkpoint: &ModelFile) -> Result<Trainer> {
    let encoded = encode(recipe, corpus, &checkpoint.header, &mut std::io::sink())?;
    let mut trainer = Trainer::resume(&recipe.training.config, checkpoint, encoded.dataset)?;
    let check = trainer.check_data(encoded.fingerprint, &corpus.valid.pairs);
    check.map_err(|_| anyhow!("its copy of the data is not the same as the first rank's"))?;
    Ok(trainer)
}

fn starting_notes(model: &ModelFile, start: &StartingPoint) -> Vec<String> {
    let mut notes = Vec::new();
    let precision = model.precision();
    if !matches!(precision, Precision::F16 | Precision::F32) {
        notes.push(format!("It starts from {precision} weights. If they were rounded from others, start from those: a run's folder, or import --dtype f32"));
    }
    let [old, new] = [&model.header, &start.header];
    for (label, these, those) in [("New", new, old), ("Dropped", old, new)] {
        let mut directions = these.directions.clone();
        directions.retain(|it| {
            Direction::find(&those.directions, Some(&it.from), Some(&it.to)).is_none()
        });
        if !directions.is_empty() {
            notes.push(format!(
                "{label} directions: {}",
                Direction::list(&directions)
            ));
        }
    }
    let tokens = new.vocabulary.tokens_added_to(&old.vocabulary);
    if !tokens.is_empty() {
        let tokens = Vec::from_iter(tokens.iter().map(|it| it.trim_start()));
        notes.push(format!("New tokens: {}", excerpt(&tokens.join(" "))));
    }
    if !start.dropped_layers.is_empty() {
        let layers = start.dropped_layers.iter();
        let names = Vec::from_iter(layers.map(|it| format!("{}.{}", it.stack, it.index)));
        notes.push(format!("Dropped layers: {}", names.join(", ")));
    }
    notes
}

/// Learns a vocabulary, and describes the model that the recipe asks for.
fn new_header(recipe: &Recipe, corpus: &Corpus) -> Result<Header> {
    let mut header = train::new_header(
        recipe.model.clone(),
        &recipe.vocabulary,
        recipe.task(),
        &corpus.sample,
    )?;
    header.card = card(recipe, corpus)?;
    Ok(header)
}

/// This run's `card`, with the credit and terms of the model that it starts from.
fn after(earlier: &Card, card: Card) -> Card {
    Card {
        origin: earlier.origin.clone(),
        data: followed_by(&earlier.data, &card.data),
        terms: followed_by(&earlier.terms, &card.terms),
        ..card
    }
}

fn card(recipe: &Recipe, corpus: &Corpus) -> Result<Card> {
    Ok(Card {
        data: corpus.credit.clone(),
        terms: corpus.terms.clone(),
        limits: recipe.limitations.clone().unwrap_or_default(),
        recipe: recipe.for_card()?,
        ..Card::default()
    })
}

/// A corpus as token ids.
struct Encoded {
    dataset: Dataset,
    directions: Vec<Direction>,
    fingerprint: String,
    too_long: usize,
}

/// A pair that has been read, and waits to be tokenised.
struct PendingPair<'a> {
    input: &'a CorpusFiles,
    line: usize,
    pair: TextPair,
    /// The pair's weight in each direction.
    weights: [f64; 2],
    /// Why the corpus's checks drop it, if they do.
    reason: Option<DropReason>,
}

/// Reads the corpus once more and tokenises it. Lists the pairs that are left out in `dropped`.
fn encode(
    recipe: &Recipe,
    corpus: &Corpus,
    header: &Header,
    dropped: &mut impl Write,
) -> Result<Encoded> {
    let directions = recipe.task().directions_in(header)?;
    let mut builder = DatasetBuilder::new(header, &directions)?;
    if let Some(test) = &corpus.test {
        check_held_out(&builder, test, &recipe.data.test)?;
    }
    if let Some(general) = &corpus.general {
        check_held_out(&builder, general, &recipe.data.valid_general)?;
    }

    let mut too_long = 0;
    let mut flush = |chunk: &mut Vec<PendingPair>| {
        let kept = chunk.iter().filter(|row| row.reason.is_none());
        let kept = Vec::from_iter(kept.map(|row| (&row.pair, row.weights)));
        let mut were_added = builder.add(&kept).into_iter();
        for mut row in chunk.drain(..) {
            if row.reason.is_none() && were_added.next() == Some(false) {
                row.reason = Some(DropReason::TooLong);
                too_long += 1;
            }
            if let Some(reason) = row.reason {
                let [source, target] = &row.pair;
                list_dropped(dropped, row.input, row.line, [source, target], reason)?;
            }
        }
        anyhow::Ok(())
    };
    let mut fingerprint = Fingerprint::default();
    let mut chunk = Vec::new();
    corpus.for_each(|input, row, weights, reason| {
        fingerprint.add(row.sides);
        chunk.push(PendingPair {
            input,
            line: row.line,
            pair: row.sides.map(str::to_owned),
            weights,
            reason,
        });
        // A pair that is too long may take megabytes, so it is not kept waiting.
        if chunk.len() == CHUNK || reason == Some(DropReason::TooLong) {
            flush(&mut chunk)?;
        }
        Ok(())
    })?;
    flush(&mut chunk)?;

    check_held_out(&builder, &corpus.valid, &recipe.data.valid)?;
    for [source, target] in &corpus.valid.pairs {
        fingerprint.add([source, target]);
    }
    Ok(Encoded {
        dataset: builder.finish(&corpus.sample, recipe.data.noise)?,
        directions,
        fingerprint: fingerprint.finish(),
        too_long,
    })
}

/// Refuses a set that would fail the run only when it came to be measured.
fn check_held_out(builder: &DatasetBuilder, set: &Set, paths: &[PathBuf]) -> Result<()> {
    builder.check_held_out(&set.pairs).with_context(|| {
        let files = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        match files.is_empty() {
            true => format!("cannot use the {}", set.name),
            false => format!("cannot use the {} set in {}", set.name, files.join(" and ")),
        }
    })
}
