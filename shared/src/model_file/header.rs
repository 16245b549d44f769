//! Everything in a model file but the weights.

use serde::{Deserialize, Serialize};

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
}

impl Direction {
    #[doc(hidden)]
    pub fn new(from: &str, to: &str, start: u32) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            start,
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
