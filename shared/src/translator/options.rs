//! How to translate.

use std::sync::Arc;

use crate::error::Error;
use text::{Direction, Glossary, Memory};

const MAX_BEAM: usize = 64;

/// How to translate. Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The source language. The model's first direction that fits `from` and `to` is used.
    pub from: Option<String>,
    /// The target language.
    pub to: Option<String>,
    /// How many hypotheses the search keeps, from 1 (greedy) to 64. The default is 5.
    pub beam: usize,
    /// Hypotheses are ranked by log-probability over length to this power, from 0 to 4. The
    /// default is 1; a higher one favours longer translations.
    pub length_penalty: f32,
    /// Whether to fill [`Token::attention`](super::Token::attention) and
    /// [`Sentence::words`](super::Sentence::words). Off by default.
    pub attention: bool,
    /// The most translations of a line, from 1 (the default) to the beam. Those after the first
    /// are [`Translation::alternatives`](super::Translation::alternatives).
    pub n_best: usize,
    /// Terms that the translation must use.
    pub glossary: Option<Arc<Glossary>>,
    /// Approved translations, which are given in place of the model's.
    pub memory: Option<Arc<Memory>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            from: None,
            to: None,
            beam: 5,
            length_penalty: 1.0,
            attention: false,
            n_best: 1,
            glossary: None,
            memory: None,
        }
    }
}

impl Options {
    /// The default options, with the beam that the model asks for.
    #[doc(hidden)]
    pub fn for_model(header: &crate::model_file::Header) -> Self {
        let usual = Self::default();
        Self {
            beam: header.decoding.beam.unwrap_or(usual.beam),
            ..usual
        }
    }

    /// These options, for one of a translator's directions.
    #[must_use]
    pub fn in_direction(&self, direction: &Direction) -> Self {
        Self {
            from: Some(direction.from.clone()),
            to: Some(direction.to.clone()),
            ..self.clone()
        }
    }

    /// Checks the options, and returns the one of `directions` that they choose.
    pub(super) fn check<'a>(&self, directions: &'a [Direction]) -> Result<&'a Direction, Error> {
        let invalid = |message| Err(Error::InvalidOptions(message));
        if !(1..=MAX_BEAM).contains(&self.beam) {
            return invalid(format!(
                "the beam is {}, and must be from 1 to {MAX_BEAM}",
                self.beam
            ));
        }
        if !(1..=self.beam).contains(&self.n_best) {
            return invalid(format!(
                "{} translations were asked for, where a beam of {} finds from 1 to as many",
                self.n_best, self.beam
            ));
        }
        if !(0.0..=4.0).contains(&self.length_penalty) {
            return invalid(format!(
                "the length penalty is {}, and must be from 0 to 4",
                self.length_penalty
            ));
        }
        Direction::find(directions, self.from.as_deref(), self.to.as_deref()).ok_or_else(|| {
            let offered = Direction::list(directions);
            let named = [("from", &self.from), ("to", &self.to)];
            let wanted = Vec::from_iter(
                named
                    .iter()
                    .filter_map(|(role, code)| Some(format!("{role} {}", code.as_ref()?))),
            );
            Error::InvalidOptions(format!(
                "this model translates {offered}, not {}",
                wanted.join(" ")
            ))
        })
    }
}
