//! Replacing spans of a text, while every other byte stays as it was.

use std::collections::BTreeMap;

/// Byte offsets in a document's text.
pub type Span = std::ops::Range<usize>;

/// A text and the replacements made in it so far.
///
/// One span may lie in another, as an attribute does in a paragraph. The outer replacement then
/// hides the inner one, so make the inner one first and build the outer one with [`Edits::copy`].
pub struct Edits<'a> {
    pub source: &'a str,
    by_start: BTreeMap<usize, PendingEdit>,
}

struct PendingEdit {
    end: usize,
    text: String,
}

impl<'a> Edits<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            by_start: BTreeMap::new(),
        }
    }

    pub fn replace(&mut self, span: &Span, text: impl Into<String>) {
        let replacement = PendingEdit {
            end: span.end,
            text: text.into(),
        };
        self.by_start.insert(span.start, replacement);
    }

    /// A span of the source, with the replacements that lie wholly in it.
    pub fn copy(&self, span: &Span) -> String {
        let mut text = String::new();
        let mut copied = span.start;
        for (&start, replacement) in self.by_start.range(span.clone()) {
            if start >= copied && replacement.end <= span.end {
                text += &self.source[copied..start];
                text += &replacement.text;
                copied = replacement.end;
            }
        }
        text + &self.source[copied..span.end]
    }

    /// The whole text, edited.
    pub fn finish(self) -> Vec<u8> {
        self.copy(&(0..self.source.len())).into_bytes()
    }
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The index of the span that holds `offset`, among spans that follow each other.
pub fn span_at(spans: &[Span], offset: usize) -> Option<usize> {
    let index = spans.partition_point(|span| span.end <= offset);
    spans.get(index)?.contains(&offset).then_some(index)
}

/// The lines of a text without their endings, which may be LF, CRLF or CR, or its byte-order mark.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim_start_matches('\u{feff}');
    text.lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// The ending of a text's first line, for the lines that are added to it.
pub fn line_ending(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}
