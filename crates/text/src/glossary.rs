//! A glossary: the user's own translations of terms.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::locale::Locale;
use super::marked::OBJECT;
use super::markup::on_one_line;
use super::normalize::normalize;
use super::pretokenize::{Piece, PieceKind};
use super::settings::Version;

/// A longer entry of a glossary is a sentence, and is never found.
const MAX_TERM_PIECES: usize = 16;
/// How many letters two translations must start with alike to be forms of one word, unless one is shorter.
const COMMON_STEM: usize = 4;

/// Terms that a translation must use.
///
/// A term is found as whole words, also with a noun's ending, and the longest first. One without
/// capitals is found in any case. Of two entries for a term the last counts.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    targets: HashMap<String, String>,
}

/// A use of a glossary's term.
pub struct TermUse<'a> {
    /// How many pieces it is.
    pub length: usize,
    pub target: &'a str,
    /// `None` if the text has the term without an ending.
    pub inflected: Option<InflectedTerm>,
}

/// Text that is spelt as a term with an ending. It may be another word: "Reise" is no form of "Reis".
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InflectedTerm {
    pub form: String,
    pub stem: String,
}

impl InflectedTerm {
    /// Whether the word is a form of the term, by what a model makes of the form and of the stem
    /// alone. Two forms of one word have translations that start alike.
    pub fn is_confirmed_by(translations: [&str; 2]) -> bool {
        let [one, other] = translations.map(|text| {
            let last_word = text.split_whitespace().next_back().unwrap_or_default();
            Vec::from_iter(
                last_word
                    .to_lowercase()
                    .nfd()
                    .filter(|c| c.is_alphanumeric()),
            )
        });
        let common = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
        // The last letter may change with the ending, as that of "city" does.
        let shorter = one.len().min(other.len());
        common >= COMMON_STEM.min(shorter - usize::from(shorter == COMMON_STEM))
    }
}

/// The text as it is looked up: with single spaces and plain apostrophes.
pub(crate) fn key(text: &str) -> String {
    normalize(text, Version::NEWEST).replace('’', "'")
}

fn entries(
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> HashMap<String, String> {
    let entry = |(source, target): (_, _)| {
        let source = key(AsRef::as_ref(&source));
        let target = on_one_line(AsRef::as_ref(&target)).replace('\t', " ");
        // An atom's stand-in is no text that an entry could mean.
        let is_usable = !source.is_empty() && !source.contains(OBJECT) && !target.trim().is_empty();
        is_usable.then(|| (source, target.trim().to_owned()))
    };
    pairs.into_iter().filter_map(entry).collect()
}

impl Glossary {
    /// The glossary that leaves this one's translations as they are.
    #[doc(hidden)]
    pub fn keeping_targets(&self) -> Self {
        Self {
            targets: entries(self.targets.values().map(|target| (target, target))),
        }
    }

    /// Makes a glossary from pairs of a source term and its translation.
    pub fn new(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        Self {
            targets: entries(pairs),
        }
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether the glossary has no term.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The longest term that `pieces` start with. `other_words` only look like forms of a term.
    pub(super) fn find(
        &self,
        pieces: &[Piece],
        locale: &Locale,
        other_words: &HashSet<InflectedTerm>,
    ) -> Option<TermUse<'_>> {
        let look_up = |form: &str| {
            let exact = self.targets.get(form);
            exact.or_else(|| self.targets.get(&form.to_lowercase()))
        };
        let mut text = String::new();
        let mut found = None;
        let candidates = pieces
            .iter()
            .take_while(|piece| piece.kind != PieceKind::Aside);
        for (piece, length) in candidates.zip(1..=MAX_TERM_PIECES) {
            text += if length == 1 { " " } else { piece.space() };
            text += &piece.text.replace('’', "'");
            let with_ending = |ending: &&str| {
                let stem = text.strip_suffix(ending)?;
                let target = look_up(stem)?;
                let inflected = InflectedTerm {
                    form: text.trim_start().into(),
                    stem: stem.trim_start().into(),
                };
                (!other_words.contains(&inflected)).then_some((target, Some(inflected)))
            };
            let exact = look_up(&text).map(|target| (target, None));
            if let Some((target, inflected)) =
                exact.or_else(|| locale.inflections.iter().find_map(with_ending))
            {
                found = Some(TermUse {
                    length,
                    target,
                    inflected,
                });
            }
        }
        found
    }
}
