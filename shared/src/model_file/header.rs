//! Everything in a model file but the weights.

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::model::Architecture;
use crate::text::{Lexicons, Vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub architecture: Architecture,
    pub vocabulary: Vocabulary,
    /// None in a model of plain text.
    #[serde(default, skip_serializing_if = "Lexicons::is_empty")]
    pub lexicons: Lexicons,
    /// The first is the default.
    pub directions: Vec<Direction>,
    pub card: Card,
    /// In a checkpoint only: how far the trainer had come.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<serde_json::Value>,
}

/// The most tokens that a direction may put before each source.
const MAX_PREFIX: usize = 64;

impl Header {
    /// The header of a model that is about to be trained, with an empty card.
    pub fn new(
        architecture: Architecture,
        vocabulary: Vocabulary,
        lexicons: Lexicons,
        directions: Vec<Direction>,
    ) -> Self {
        Self {
            architecture,
            vocabulary,
            lexicons,
            directions,
            card: Card::default(),
            checkpoint: None,
        }
    }

    /// The oldest format that can hold it, so that as many releases as possible open the file.
    pub(super) fn format_version(&self) -> u64 {
        let is_imported = self.architecture.is_imported()
            || matches!(self.vocabulary, Vocabulary::Unigram { .. });
        if is_imported { 2 } else { 1 }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_token = |id: &u32| (*id as usize) < self.vocabulary.sizes().source;
        let is_sound = |Direction { start, prefix, .. }: &Direction| {
            *start < self.vocabulary.reserved()
                && prefix.len() <= MAX_PREFIX
                && prefix.iter().all(is_token)
        };
        if self.directions.is_empty() || !self.directions.iter().all(is_sound) {
            return Err(Error::InvalidModel(
                "it has no direction, or one that starts from no special token or has a prefix that is not allowed".into(),
            ));
        }
        let mut codes = self.directions.iter().flat_map(|it| [&it.from, &it.to]);
        match codes.find(|code| !Direction::is_language_code(code)) {
            Some(code) => Err(Error::InvalidModel(format!(
                "{code:?} is not a language code"
            ))),
            None => Ok(()),
        }
    }
}

/// A pair of languages that a model translates between.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Direction {
    /// The source language's code, such as `de`.
    pub from: String,
    /// The target language's code.
    pub to: String,
    /// The decoder's first input.
    #[doc(hidden)]
    pub start: u32,
    /// What an imported model reads before each source, to know its task.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prefix: Vec<u32>,
}

impl Direction {
    #[doc(hidden)]
    pub fn new(from: &str, to: &str, start: u32) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            start,
            prefix: Vec::new(),
        }
    }

    /// Whether `code` looks like `de` or `pt-BR`, and so is safe in a message or a folder's name.
    #[doc(hidden)]
    pub fn is_language_code(code: &str) -> bool {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        (1..=35).contains(&code.len()) && code.bytes().all(is_allowed)
    }
}

impl std::fmt::Display for Direction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}→{}", self.from, self.to)
    }
}

/// Where a model came from and what it scored. It holds no corpus text and no path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    /// Of an imported model: the name that it was published under.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origin: String,
    /// The training data, its credit and its terms.
    pub data: String,
    pub terms: String,
    /// What the model is good and bad at, in its maker's words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub limits: String,
    /// The settings of the run, as in a recipe.
    pub recipe: serde_json::Value,
    pub compute: Compute,
    pub scores: Vec<Score>,
}

impl Card {
    /// What a visitor of the page should know, in sentences.
    pub fn summary(&self) -> String {
        let facts = [
            ("Origin", &self.origin),
            ("Data", &self.data),
            ("Terms", &self.terms),
            ("Limits", &self.limits),
        ];
        let facts = facts.iter().filter(|(_, text)| !text.is_empty());
        let facts = facts.map(|(name, text)| format!("{name}: {}.", text.trim_end_matches('.')));
        Vec::from_iter(facts).join(" ")
    }
}

/// The training that these weights had. It names no time, so that a run can be repeated to the byte.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compute {
    pub device: String,
    pub updates: u64,
    pub target_tokens: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Score {
    pub set: String,
    pub from: String,
    pub to: String,
    pub bleu: f64,
    pub signature: String,
    pub beam: usize,
    /// The type that the weights had when they were scored, which an export may have changed.
    pub weights: String,
}
