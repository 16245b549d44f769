//! The vocabulary, lexicons and directions that a trained model goes on with.

use super::VocabularyChange;
use crate::dataset::MAX_VOCABULARY;
use crate::{Error, TextPair, TrainedLanguages, require, setup};
use shared::model_file::{Direction, Header};
use text::{Lexicon, Vocabulary, WordCounts};

/// The header of the model `old` after `change`, with the directions of `task` first. Its
/// architecture is still the old one.
pub(super) fn new_header(
    old: &Header,
    change: VocabularyChange,
    task: TrainedLanguages,
    sample: &[TextPair],
) -> Result<Header, Error> {
    let (add_tokens, keep_tokens) = match change {
        VocabularyChange::Relearn(config) => {
            return setup::new_header(old.architecture.clone(), config, task, sample);
        }
        VocabularyChange::Adapt {
            add_tokens,
            keep_tokens,
        } => (add_tokens, keep_tokens),
    };
    let mut header = old.clone();
    // Dropping tokens takes away the words of the other directions, and those of any prefix.
    if keep_tokens.is_some() {
        header.directions.clear();
    }
    put_directions_first(&mut header, old, task)?;
    if matches!(old.vocabulary, Vocabulary::Unigram { .. }) {
        adapt(
            &mut header.vocabulary,
            add_tokens,
            keep_tokens,
            task,
            sample,
        )?;
    }
    // A model of two directions needs lexicons to tell which one a text calls for.
    if !header.lexicons.is_empty() || (task.both_ways && header.vocabulary.is_imported()) {
        let trained = &header.directions[0];
        for (side, code) in [&trained.from, &trained.to].into_iter().enumerate() {
            let learn = || Lexicon::learn(sample.iter().map(|pair| pair[side].as_str()));
            header.lexicons.entry(code.clone()).or_insert_with(learn);
        }
    }
    // A shortlist holds ids, and the words of one direction.
    if header.vocabulary.reserved() != old.vocabulary.reserved() {
        header.shortlist = None;
    }
    Ok(header)
}

/// Moves the directions of `task` to the front. One that `header` lacks gets a special token of
/// its own, which goes before the source if `old` has prefixes, and otherwise starts the decoder.
fn put_directions_first(
    header: &mut Header,
    old: &Header,
    task: TrainedLanguages,
) -> Result<(), Error> {
    let known = header.directions.len();
    for [from, to] in task.language_pairs() {
        if Direction::find(&header.directions, Some(from), Some(to)).is_some() {
            continue;
        }
        let like = likest_direction(old, from, to);
        require!(
            !matches!(old.vocabulary, Vocabulary::Words { .. }),
            "the model translates {}, and its vocabulary of whole words cannot learn {from}→{to}",
            Direction::list(&old.directions)
        );
        let token = header.vocabulary.add_special_token().ok_or_else(|| {
            Error::Invalid(format!(
                "the model has no room for the direction {from}→{to}"
            ))
        })?;
        let mut direction = Direction::new(from, to, token);
        if !like.prefix.is_empty() {
            direction.start = like.start;
            direction.prefix = vec![token];
        }
        header.directions.push(direction);
    }

    // The new special tokens have moved all other ids up.
    let reserved = old.vocabulary.reserved();
    let added = header.vocabulary.reserved() - reserved;
    for direction in &mut header.directions[..known] {
        let words = direction.prefix.iter_mut().filter(|id| **id >= reserved);
        words.for_each(|id| *id += added);
    }

    let find = |[from, to]: [&str; 2]| Direction::find(&header.directions, Some(from), Some(to));
    let trained = Vec::from_iter(task.language_pairs().filter_map(find).cloned());
    header.directions.retain(|it| !trained.contains(it));
    header.directions.splice(0..0, trained);
    Ok(())
}

/// The model's direction between these languages, or else one into the same language, or its first.
fn likest_direction<'a>(model: &'a Header, from: &str, to: &str) -> &'a Direction {
    Direction::find(&model.directions, Some(from), Some(to))
        .or_else(|| Direction::find(&model.directions, None, Some(to)))
        .unwrap_or(&model.directions[0])
}

fn adapt(
    vocabulary: &mut Vocabulary,
    add_tokens: usize,
    keep_tokens: Option<usize>,
    task: TrainedLanguages,
    sample: &[TextPair],
) -> Result<(), Error> {
    let mut corpus = WordCounts::default();
    for [left, right] in sample {
        corpus.add(left, right);
        if task.both_ways {
            corpus.add(right, left);
        }
    }
    // A shortlist's ids end one short of a dataset's.
    let room = |vocabulary: &Vocabulary| {
        let sizes = vocabulary.sizes();
        (MAX_VOCABULARY - 1).saturating_sub(sizes.source.max(sizes.target))
    };
    vocabulary.add_characters(&corpus, room(vocabulary))?;
    vocabulary.add_joined_tokens(&corpus, add_tokens.min(room(vocabulary)))?;
    if let Some(count) = keep_tokens {
        vocabulary.keep_commonest_tokens(&corpus, count)?;
    }
    Ok(())
}

/// The tokens of `old` that stood for a direction, if the special token `id` stands for it in `new`.
pub(super) fn direction_token_in(old: &Header, new: &Header, id: u32) -> Option<Vec<u32>> {
    new.directions.iter().find_map(|direction| {
        let like = likest_direction(old, &direction.from, &direction.to);
        if direction.prefix == [id] {
            Some(like.prefix.clone())
        } else {
            (direction.start == id).then(|| vec![like.start])
        }
    })
}
