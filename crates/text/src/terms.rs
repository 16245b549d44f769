//! The user's own translations: a glossary of terms, and a memory of whole segments.

use std::collections::HashMap;

use super::locale::Locale;
use super::marked::OBJECT;
use super::markup::on_one_line;
use super::normalize::normalize;
use super::pretokenize::{Kind, Piece};
use super::settings::Version;

/// A longer entry of a glossary is a sentence, and is never found.
const MAX_TERM_PIECES: usize = 16;
/// In bytes. A shorter term with an ending is too often another word, as "news" is.
const SHORTEST_INFLECTED: usize = 4;

/// Terms that a translation must use.
///
/// A term is found as whole words, also with a noun's ending, and the longest first. One without
/// capitals is found in any case. Of two entries for a term the last counts.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    targets: HashMap<String, String>,
}

/// A translation memory: approved translations of whole lines, cells or sentences.
///
/// A segment must be the same but for its white space. Of two entries for one the last counts.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    targets: HashMap<String, String>,
}

/// A use of a glossary's term.
pub struct TermUse<'a> {
    /// How many pieces it is.
    pub length: usize,
    pub target: &'a str,
}

fn key(text: &str) -> String {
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

/// An entry for each target `of` these, which translates it as itself.
fn identities(of: &HashMap<String, String>) -> HashMap<String, String> {
    entries(of.values().map(|target| (target, target)))
}

impl Glossary {
    /// The glossary that leaves this one's translations as they are.
    pub fn keeping_targets(&self) -> Self {
        Self {
            targets: identities(&self.targets),
        }
    }

    /// From pairs of a source term and its translation.
    pub fn new(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        Self {
            targets: entries(pairs),
        }
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether it has no term.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The longest term that `pieces` start with.
    pub(super) fn find(&self, pieces: &[Piece], locale: &Locale) -> Option<TermUse<'_>> {
        let mut text = String::new();
        let mut found = None;
        let candidates = pieces.iter().take_while(|piece| piece.kind != Kind::Aside);
        for (piece, length) in candidates.zip(1..=MAX_TERM_PIECES) {
            text += if length == 1 { " " } else { piece.space() };
            text += &piece.text.replace('’', "'");
            let stems = locale
                .inflections
                .iter()
                .filter_map(|it| text.strip_suffix(it));
            let stems = stems.filter(|stem| stem.len() > SHORTEST_INFLECTED);
            let look_up = |form: &str| {
                let exact = self.targets.get(form);
                exact.or_else(|| self.targets.get(&form.to_lowercase()))
            };
            if let Some(target) = [&*text].into_iter().chain(stems).find_map(look_up) {
                found = Some(TermUse { length, target });
            }
        }
        found
    }
}

impl Memory {
    /// The memory that leaves this one's translations as they are.
    pub fn keeping_targets(&self) -> Self {
        Self {
            targets: identities(&self.targets),
        }
    }

    /// From pairs of a segment and its approved translation.
    pub fn new(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        Self {
            targets: entries(pairs),
        }
    }

    /// The number of segments.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether it has no segment.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn find(&self, segment: &str) -> Option<&str> {
        self.targets.get(&key(segment)).map(String::as_str)
    }
}
