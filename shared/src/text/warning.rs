//! What a reader of a translation should be told.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::direction::Direction;
use super::preprocessor::Preprocessor;
use super::vocabulary::script;

/// The bytes at the start of a text that its language is judged by.
const SAMPLE: usize = 64 << 10;

/// A reason to distrust a translation. Its `Display` is fit to show to a user.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// The text does not seem to be in the source language.
    WrongLanguage {
        /// The source language's code.
        expected: String,
        /// The code of the language that it seems to be in, if that can be told.
        found: Option<String>,
    },
    /// Most of the text is in a script that the model never saw, and is left as it is.
    UnknownScript {
        /// Unicode's name for it, such as `Cyrillic`.
        script: String,
    },
    /// The model wrote its unknown token, which the translation shows.
    UnknownToken,
    /// The model had not finished a sentence when it reached the length limit.
    Truncated,
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::WrongLanguage { expected, found: Some(found) } => write!(
                f,
                "the text looks like {found}, and is being translated from {expected}"
            ),
            Self::WrongLanguage { expected, found: None } => write!(
                f,
                "the text does not look like {expected}, the language that it is being translated from"
            ),
            Self::UnknownScript { script } => write!(
                f,
                "the text is mostly in the {script} script, which this model does not know, so it stays as it is"
            ),
            Self::UnknownToken => f.write_str(
                "the model lacks a letter or a word that it needed, and \u{fffd} or <unk> stands in its place",
            ),
            Self::Truncated => {
                f.write_str("the model did not finish a sentence, so its translation was cut short")
            }
        }
    }
}

impl Preprocessor {
    /// A warning if `text` seems not to be in the direction's source language.
    pub fn language_warning(&self, text: &str, direction: &Direction) -> Option<Warning> {
        let sample = &text[..text.floor_char_boundary(SAMPLE)];
        self.unknown_script(sample)
            .or_else(|| self.wrong_language(sample, direction))
    }

    fn unknown_script(&self, text: &str) -> Option<Warning> {
        let mut letters = 0;
        let mut unknown = HashMap::<&str, usize>::new();
        for letter in text.chars().filter(|c| c.is_alphabetic()) {
            letters += 1;
            if !self.tokenizer().knows_script(letter) {
                *unknown.entry(script(letter).full_name()).or_default() += 1;
            }
        }
        let is_mostly_unknown = 2 * unknown.values().sum::<usize>() > letters;
        let (script, _) = unknown
            .into_iter()
            .max_by_key(|&(name, count)| (count, name))?;
        is_mostly_unknown.then(|| Warning::UnknownScript {
            script: script.into(),
        })
    }

    /// Counts the words that only one of the two lexicons has.
    fn wrong_language(&self, text: &str, direction: &Direction) -> Option<Warning> {
        let source = self.language(&direction.from)?;
        let target = self.language(&direction.to)?;
        let mut only_source = 0;
        let mut only_target = 0;
        for word in text.split(|c: char| !c.is_alphabetic()) {
            match (source.usual(word), target.usual(word)) {
                (Some(_), None) => only_source += 1,
                (None, Some(_)) => only_target += 1,
                _ => {}
            }
        }
        (only_target >= 2 && only_target > 2 * only_source).then(|| Warning::WrongLanguage {
            expected: direction.from.clone(),
            found: Some(direction.to.clone()),
        })
    }
}
