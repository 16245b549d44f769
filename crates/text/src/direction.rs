//! The languages that a model translates between.

use serde::{Deserialize, Serialize};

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

    /// The first of `directions` that has the languages that are given. `zh` finds a published
    /// model's `cmn_Hans`, but `zh-Hant` does not.
    #[doc(hidden)]
    pub fn find<'a>(
        directions: &'a [Self],
        from: Option<&str>,
        to: Option<&str>,
    ) -> Option<&'a Self> {
        let find = |fits: fn(&str, &str) -> bool| {
            let fits = |wanted: Option<&str>, code| wanted.is_none_or(|it| fits(it, code));
            directions
                .iter()
                .find(|it| fits(from, &it.from) && fits(to, &it.to))
        };
        find(str::eq_ignore_ascii_case).or_else(|| {
            find(|wanted, code| {
                let variety = wanted
                    .split_once(['-', '_'])
                    .map_or("", |(_, variety)| variety);
                language_of(wanted).eq_ignore_ascii_case(language_of(code))
                    && (code.ends_with(variety) || !code.contains(['-', '_']))
            })
        })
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
