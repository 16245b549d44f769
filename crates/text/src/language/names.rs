//! The words that name a language: its codes, its English name and its own.

use std::collections::HashMap;
use std::sync::LazyLock;

/// A line for each language that has a two-letter code: that code, the one of ISO 639-3, and its
/// other names in lower case. Those include ISO 639-2's bibliographic codes, and the code of a
/// macrolanguage's standard member. A table of all languages would double the page's download.
const NAMES: &str = include_str!("names.txt");

/// A language's codes in ISO 639-1 and 639-3.
#[derive(Clone, Copy)]
pub(super) struct Codes {
    pub short: &'static str,
    pub long: &'static str,
}

static COMMON: LazyLock<HashMap<&str, Codes>> = LazyLock::new(|| {
    let names_in = |line: &'static str| {
        let (short, long) = (&line[..2], &line[3..6]);
        line.split(' ')
            .map(move |name| (name, Codes { short, long }))
    };
    NAMES.lines().flat_map(names_in).collect()
});

/// The common language that a word in lower case names.
pub(super) fn common(word: &str) -> Option<Codes> {
    COMMON.get(word).copied()
}

/// The English name of any language with this ISO 639-3 code.
#[cfg(feature = "all-languages")]
pub(super) fn english_name(code: &str) -> Option<&'static str> {
    Some(isolang::Language::from_639_3(code)?.to_name())
}

#[cfg(not(feature = "all-languages"))]
pub(super) fn english_name(_: &str) -> Option<&'static str> {
    None
}

#[test]
fn no_word_names_two_languages() {
    for line in NAMES.lines() {
        for name in line.split(' ') {
            assert_eq!(common(name).unwrap().short, &line[..2], "{name}");
        }
    }
}
