//! The translations that a PO or XLIFF file already holds, as a corpus.

use super::DeclaredLanguages;

/// What becomes of the inline codes and the contexts of a file's pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Markup {
    /// Inline codes are left out, as a model learns from plain text.
    #[default]
    Dropped,
    /// Inline codes are kept for a [`Memory`](crate::Memory), spelt `<g id="1">`, `</g>` or `<x
    /// id="2"/>`.
    Kept,
}

#[derive(Debug, Default)]
pub struct Bilingual {
    pub pairs: Vec<BilingualText>,
    /// How many entries were left out as fuzzy, untranslated, obsolete or not to be translated.
    pub skipped: usize,
}

/// A text and its translation. Either may hold line breaks.
#[derive(Debug, PartialEq)]
pub struct BilingualText {
    /// Where the entry starts, counting from 1.
    pub line: usize,
    pub source: String,
    pub target: String,
    pub source_language: Option<String>,
    pub target_language: Option<String>,
}

impl BilingualText {
    pub(super) fn new(
        line: usize,
        source: String,
        target: String,
        declared: &DeclaredLanguages,
    ) -> Self {
        Self {
            line,
            source,
            target,
            source_language: declared.source.clone(),
            target_language: declared.target.clone(),
        }
    }
}
