//! The languages that a model translates between.

use serde::{Deserialize, Serialize};

use crate::language::{Fit, LanguageTag};

/// The most directions that a message lists.
const MAX_NAMED: usize = 8;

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

    /// The first of `directions` that best fits the languages that are given. `zh` finds a published
    /// model's `cmn_Hans`, but `zh-Hant` does not.
    #[doc(hidden)]
    pub fn find<'a>(
        directions: &'a [Self],
        from: Option<&str>,
        to: Option<&str>,
    ) -> Option<&'a Self> {
        let fit = |wanted: Option<&str>, code: &str| {
            let Some(wanted) = wanted.filter(|it| !it.eq_ignore_ascii_case(code)) else {
                return Some((true, Fit::Exact));
            };
            let [wanted, offered] = [wanted, code].map(LanguageTag::new);
            // A model of plain `zh` writes simplified characters.
            let lacks_script = wanted.script() == Some("hant") && offered.script().is_none();
            wanted
                .fit(&offered)
                .filter(|_| !lacks_script)
                .map(|fit| (false, fit))
        };
        let fitting = directions.iter().rev();
        let fitting =
            fitting.filter_map(|it| Some((fit(from, &it.from)?.min(fit(to, &it.to)?), it)));
        fitting
            .max_by_key(|&(fit, _)| fit)
            .map(|(_, direction)| direction)
    }

    /// `directions` as part of a sentence.
    #[doc(hidden)]
    pub fn list(directions: &[Self]) -> String {
        let named = directions.iter().take(MAX_NAMED).map(Self::to_string);
        let others = directions.len().saturating_sub(MAX_NAMED);
        let others = (others > 0).then(|| format!("{others} more"));
        Vec::from_iter(named.chain(others)).join(" and ")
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
