//! The languages that a model translates between.

use serde::{Deserialize, Serialize};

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
    /// Tokens that go before each source and name the task, as T5 needs.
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
