//! Running text with its inline markup lifted out, as documents hand it to the translator.

/// One part of a paragraph. The numbers are the caller's names for its own markup.
///
/// A translation holds each `Open`, `Close`, `Atom` and `Anchor` of its source exactly once. If the
/// source's `Open`s and `Close`s are properly nested, so are the translation's.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Inline {
    /// Plain text, with its entities and escapes decoded.
    Text(String),
    /// The start of markup that encloses words, such as `<b>` or a link.
    Open(usize),
    /// The end of the markup that the `Open` of this number starts.
    Close(usize),
    /// Something that stands for a word and must not change, such as a code span or an image.
    Atom(usize),
    /// Something between words that the sentence can do without, such as a comment or a bookmark.
    Anchor(usize),
}

/// Adds text, joined to any text that is last.
#[cfg(feature = "documents")]
pub(crate) fn push_text(inlines: &mut Vec<Inline>, text: &str) {
    match inlines.last_mut() {
        Some(Inline::Text(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => inlines.push(Inline::Text(text.to_owned())),
    }
}
