//! Tags within a string of another format: a subtitle, a PO message or an XLIFF source.

use std::collections::HashSet;

use super::edits::{Span, span_of};
use super::paragraph::MarkupKind;
use super::pieces::{DocumentPiece, PieceRole, Pieces};
use crate::markup::elements::{is_block, is_code};
pub use crate::markup::tag::{IN_XML, PLAIN};
use crate::markup::tag::{Spelling, Tag};

/// The start and end tags in a span of `source`, each named `<` and its name in lower case.
pub fn find(source: &str, span: &Span, spelling: Spelling) -> Vec<DocumentPiece> {
    let text = &source[span.clone()];
    let tag = |(at, _)| {
        let tag = Tag::at_start(&text[at..], spelling)?;
        let name = format!("<{}", tag.name);
        Some(DocumentPiece {
            span: span.start + at..span.start + at + tag.length,
            role: match tag.is_end() {
                true => PieceRole::close(name),
                false => PieceRole::open(name, MarkupKind::Plain),
            },
        })
    };
    text.match_indices(spelling.less_than)
        .filter_map(tag)
        .collect()
}

/// Adds a span that may hold HTML: its tags and entities, and through `push_text` what lies between
/// them. Call [`settle`] when the whole string has been added.
pub fn push_html(
    pieces: &mut Pieces,
    source: &str,
    span: &Span,
    spelling: Spelling,
    push_text: impl Fn(&mut Pieces, Span),
) {
    let push_with_entities = |pieces: &mut Pieces, span: Span| {
        let mut end = span.start;
        for after in source[span.clone()].split(spelling.ampersand).skip(1) {
            let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
            if rest.starts_with(';') && rest.len() < after.len() {
                let start = span_of(source, after).start - spelling.ampersand.len();
                push_text(pieces, end..start);
                end = span_of(source, rest).start + 1;
                pieces.push(start..end, PieceRole::Atom(MarkupKind::Plain));
            }
        }
        push_text(pieces, end..span.end);
    };
    let mut end = span.start;
    let mut tags = find(source, span, spelling).into_iter().peekable();
    while let Some(mut tag) = tags.next() {
        if let PieceRole::Open { name, .. } | PieceRole::Close { name } = &tag.role {
            let is_its_end = |next: &DocumentPiece| matches!(&next.role, PieceRole::Close { name: it } if it == name);
            if is_block(&name[1..]) {
                tag.role = PieceRole::Break;
            } else if is_code(&name[1..])
                && let Some(end_tag) = tags.next_if(is_its_end)
            {
                tag.span.end = end_tag.span.end;
                tag.role = PieceRole::Atom(MarkupKind::Plain);
            }
        }
        push_with_entities(pieces, end..tag.span.start);
        end = tag.span.end;
        pieces.0.push(tag);
    }
    push_with_entities(pieces, end..span.end);
}

/// Makes an atom of each start tag that nothing ends, such as `<img>` or the `<file>` of a usage.
pub fn settle(pieces: &mut Pieces) {
    let ended =
        HashSet::<String>::from_iter(pieces.0.iter().filter_map(|piece| match &piece.role {
            PieceRole::Close { name } => Some(name.clone()),
            _ => None,
        }));
    for piece in &mut pieces.0 {
        if let PieceRole::Open { name, .. } = &piece.role
            && name.starts_with('<')
            && !ended.contains(name)
        {
            piece.role = PieceRole::Atom(MarkupKind::Plain);
        }
    }
}
