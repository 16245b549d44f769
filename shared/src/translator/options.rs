//! How to translate.

use std::sync::Arc;

use crate::error::Error;
use crate::text::{Direction, Glossary, Memory, language_of};

const MAX_BEAM: usize = 64;
/// The most directions that an error lists.
const MAX_NAMED: usize = 8;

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
    /// Whether to fill [`Token::attention`](super::Token::attention). Off by default.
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
        let choose = |fits: fn(&str, &str) -> bool| {
            let fits =
                |wanted: &Option<String>, code| wanted.as_ref().is_none_or(|it| fits(it, code));
            directions
                .iter()
                .find(|it| fits(&self.from, &it.from) && fits(&self.to, &it.to))
        };
        // `zh` finds a published model's `cmn_Hans`, but `zh-Hant` does not.
        let chosen = choose(str::eq_ignore_ascii_case).or_else(|| {
            choose(|wanted, code| {
                let variety = wanted
                    .split_once(['-', '_'])
                    .map_or("", |(_, variety)| variety);
                language_of(wanted).eq_ignore_ascii_case(language_of(code))
                    && (code.ends_with(variety) || !code.contains(['-', '_']))
            })
        });
        chosen.ok_or_else(|| {
            let named = directions.iter().take(MAX_NAMED).map(Direction::to_string);
            let others = directions.len().saturating_sub(MAX_NAMED);
            let others = (others > 0).then(|| format!("{others} more"));
            let offered = Vec::from_iter(named.chain(others)).join(" and ");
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
