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

/// The three-letter codes of published models, each before the code that people type for it.
const LONG_CODES: &str = "ara ar bul bg cat ca ces cs cmn zh dan da deu de ell el eng en est et fas fa \
    fin fi fra fr heb he hin hi hrv hr hun hu ind id ita it jpn ja kor ko lav lv lit lt nld nl nob nb \
    pes fa pob pt pol pl por pt ron ro rus ru slk sk slv sl spa es srp sr swe sv tha th tur tr ukr uk \
    vie vi zho zh";

/// The language of a tag, without its script or region: `zh` for `zh-Hans` and for `cmn_Hans`.
pub fn language_of(tag: &str) -> &str {
    let code = tag.split(['-', '_', '@', '.']).next().unwrap_or(tag);
    let codes = LONG_CODES.split_ascii_whitespace();
    let mut from_long = codes.skip_while(|long| long.len() < 3 || !long.eq_ignore_ascii_case(code));
    from_long.nth(1).unwrap_or(code)
}

impl std::fmt::Display for Direction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}→{}", self.from, self.to)
    }
}
