//! The user's own translations: a glossary of terms, and a memory of whole segments.

use std::collections::HashMap;

use super::normalize::normalize;
use super::settings::Version;

/// Terms that a translation must use.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    targets: HashMap<String, String>,
}

/// A translation memory: approved translations of whole segments.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    targets: HashMap<String, String>,
}

fn entries(
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> HashMap<String, String> {
    let key = |text: &str| normalize(text, Version::NEWEST);
    let entry =
        |(source, target): (_, _)| (key(AsRef::as_ref(&source)), key(AsRef::as_ref(&target)));
    pairs.into_iter().map(entry).collect()
}

impl Glossary {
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
}

impl Memory {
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
}
