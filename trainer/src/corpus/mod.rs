//! Parallel text: a run's training, validation and test pairs, from files or by name.

mod drift;
mod formats;
mod health;
pub mod language;
mod named;
mod settings;
mod summary;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::text_file::Encoding;
pub use formats::{Input, Row};
pub use health::Fault;
use health::{Survey, Verdicts};
pub use language::Languages;
pub use named::{DEMO, MULTI30K, Unavailable};
use named::{Part, Split, Store};
pub use settings::Data;
pub use summary::Summary;

/// A validation set of fewer pairs says too little, and is added to.
const TINY: usize = 100;
/// At most one pair in this many is held out.
const HOLD_OUT_EVERY: usize = 20;

/// A source sentence and its translation.
pub type TextPair = [String; 2];

/// Pairs under the name that their scores are reported by.
#[derive(Default)]
pub struct Set {
    pub name: String,
    pub pairs: Vec<TextPair>,
}

impl Set {
    pub fn of_files(
        name: &str,
        paths: &[PathBuf],
        encoding: Encoding,
        languages: &Languages,
    ) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            pairs: Input::open(paths, encoding, languages)?.pairs()?,
        })
    }

    pub fn named_test(corpus: &str, languages: [&str; 2]) -> Result<Self> {
        let part = (named::find(corpus)?.open)(Split::Test, languages, &Store::from_environment())?;
        Self::of_part(part.with_context(|| {
            format!("this copy of {corpus} has no test set: give one with --test")
        })?)
    }

    fn of_part(Part { name, inputs }: Part) -> Result<Self> {
        let pairs = inputs
            .iter()
            .map(Input::pairs)
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name,
            pairs: pairs.concat(),
        })
    }
}

/// The training pairs stay in their files, and are read again when they are wanted.
pub struct Corpus {
    /// For the model's card.
    pub credit: String,
    pub terms: String,
    inputs: Vec<Input>,
    verdicts: Verdicts,
    /// Training pairs from all over the corpus: all of them, unless it is large.
    pub sample: Vec<TextPair>,
    pub valid: Set,
    pub test: Option<Set>,
    pub summary: Summary,
}

impl Corpus {
    /// `languages` are what is looked for in `data`'s files.
    pub fn load(data: &Data, languages: &Languages) -> Result<Self> {
        let (store, codes) = (Store::from_environment(), [data.from.as_str(), &data.to]);
        let corpora = data
            .corpus
            .iter()
            .map(|name| named::find(name))
            .collect::<Result<Vec<_>>>()?;
        let mut inputs = Vec::new();
        for corpus in &corpora {
            inputs.extend(
                (corpus.open)(Split::Train, codes, &store)?
                    .into_iter()
                    .flat_map(|part| part.inputs),
            );
        }
        let named_inputs = inputs.len();
        for paths in &data.train {
            inputs.push(Input::open(paths, data.encoding, languages)?);
        }
        let held_apart = |split, name: &str, paths: &[PathBuf]| match corpora.first() {
            _ if !paths.is_empty() => {
                Set::of_files(name, paths, data.encoding, languages).map(Some)
            }
            Some(corpus) => (corpus.open)(split, codes, &store)?
                .map(Set::of_part)
                .transpose(),
            None => Ok(None),
        };
        let mut valid = held_apart(Split::Valid, "validation", &data.valid)?.unwrap_or_default();
        let test = held_apart(Split::Test, "test", &data.test)?;

        let mut survey = Survey::of(&inputs)?;
        let mark_overlap = |survey: &mut Survey, pairs: &[TextPair]| {
            survey.mark_overlap(pairs, if data.both_ways { 2 } else { 1 });
            survey.verdicts.decide(&data.keep);
        };
        mark_overlap(&mut survey, &valid.pairs);
        test.iter()
            .for_each(|test| mark_overlap(&mut survey, &test.pairs));
        let spare = survey
            .verdicts
            .kept()
            .div_ceil(HOLD_OUT_EVERY)
            .min(data.hold_out);
        if valid.pairs.len() < TINY.min(spare) {
            let pairs = survey.hold_out(spare - valid.pairs.len());
            mark_overlap(&mut survey, &pairs);
            valid.name = if valid.pairs.is_empty() {
                "held-out pairs".into()
            } else {
                format!("{} and held-out pairs", valid.name)
            };
            valid.pairs.extend(pairs);
        }

        let summary = Summary::new(&inputs, &survey, &valid, test.as_ref());
        let own_pairs: usize = (named_inputs..inputs.len())
            .map(|input| survey.range(input).len())
            .sum();
        let own = (own_pairs > 0).then(|| {
            (
                format!("{own_pairs} pairs supplied by whoever trained the model"),
                "not stated",
            )
        });
        let (credits, terms): (Vec<_>, Vec<_>) = corpora
            .iter()
            .map(|corpus| (corpus.credit.to_owned(), corpus.terms))
            .chain(own)
            .unzip();
        let Survey {
            verdicts, sample, ..
        } = survey;
        let sample = sample
            .into_iter()
            .filter(|(index, _)| verdicts.reason(*index).is_none());
        Ok(Self {
            credit: credits.join("; "),
            terms: terms.join("; "),
            inputs,
            sample: sample.map(|(_, pair)| pair).collect(),
            verdicts,
            valid,
            test,
            summary,
        })
    }

    /// Hands over every pair that was read, with its input and the reason if it is dropped.
    pub fn for_each<'a>(
        &'a self,
        mut visit: impl FnMut(&'a Input, Row, Option<Fault>) -> Result<()>,
    ) -> Result<()> {
        const CHANGED: &str = "the training files changed while they were being read";
        let mut indices = 0..self.verdicts.len();
        for input in &self.inputs {
            input.for_each(|row| {
                visit(
                    input,
                    row,
                    self.verdicts.reason(indices.next().context(CHANGED)?),
                )
            })?;
        }
        ensure!(indices.is_empty(), CHANGED);
        Ok(())
    }
}

/// Adds a line of JSON to a list of dropped pairs.
pub fn list_dropped(
    list: &mut impl Write,
    input: &Input,
    line: usize,
    [source, target]: [&str; 2],
    reason: Fault,
) -> Result<()> {
    let record = json!({ "file": input.name, "line": line, "reason": reason, "source": source, "target": target });
    Ok(writeln!(list, "{record}")?)
}
