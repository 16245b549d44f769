//! A line of a cue: its words, and the tags, dashes and notes around them, which stay in place.

use super::cues::Cue;
use crate::document::edits::{Span, span_of};
use crate::document::paragraph::MarkupKind;
use crate::document::pieces::{DocumentPiece, PieceRole, partners};
use crate::document::wrap::Pause;
use crate::document::{DocumentFormat, tags};

/// Marks for a new speaker or a song at a line's start, and for an interruption or a song at its
/// end.
const TURN_MARKS: [char; 7] = ['-', '–', '—', '‐', '♪', '♫', '♬'];

pub struct CueLine {
    /// What is translated of it.
    pub words: Span,
    pub pieces: Vec<DocumentPiece>,
    /// The text of `words`, without tags.
    pub text: String,
    /// The text before and after `words`, and a colon for a voice tag.
    before: String,
    after: String,
    /// Whether a mark among its words, such as a timestamp, must not move to another cue.
    pub is_pinned: bool,
}

/// The lines of a cue.
pub fn read(source: &str, cue: &Cue, format: DocumentFormat) -> Vec<CueLine> {
    let mut pieces = Vec::new();
    let mut ranges = Vec::new();
    for line in &cue.lines {
        let start = pieces.len();
        push_line(&mut pieces, source, span_of(source, line), format);
        ranges.push(start..pieces.len());
    }
    // A tag belongs to the words if it or its partner stands between two of them.
    let mut is_inner = vec![false; pieces.len()];
    for range in &ranges {
        let has_words = |&index: &usize| matches!(&pieces[index].role, PieceRole::Text { text, .. } if !strip_marks(text).is_empty());
        let first = range.clone().find(has_words);
        if let Some((first, last)) = first.zip(range.clone().rfind(has_words)) {
            is_inner[first..=last].fill(true);
        }
    }
    let partners = partners(&pieces);
    let belongs =
        |&index: &usize| is_inner[index] || partners[index].is_some_and(|it| is_inner[it]);
    for (piece, partner) in pieces.iter_mut().zip(&partners) {
        if partner.is_none()
            && matches!(piece.role, PieceRole::Open { .. } | PieceRole::Close { .. })
        {
            piece.role = PieceRole::Anchor(MarkupKind::Plain);
        }
    }
    let mut pieces = pieces.into_iter();
    let line = |range: Span| {
        let first = range.clone().find(belongs).unwrap_or(range.end);
        let end = range.clone().rfind(belongs).map_or(first, |last| last + 1);
        let mut take = |count| Vec::from_iter(pieces.by_ref().take(count));
        let before = take(first - range.start);
        let words = take(end - first);
        let after = take(range.end - end);
        CueLine::new(source, &before, words, &after)
    };
    ranges.into_iter().map(line).collect()
}

impl CueLine {
    fn new(
        source: &str,
        before: &[DocumentPiece],
        pieces: Vec<DocumentPiece>,
        after: &[DocumentPiece],
    ) -> Self {
        let text_of = |pieces: &[DocumentPiece]| {
            String::from_iter(pieces.iter().map(|piece| {
                match &piece.role {
                    PieceRole::Text { text, .. } => text,
                    _ if ["<v ", "<v."]
                        .iter()
                        .any(|it| source[piece.span.clone()].starts_with(it)) =>
                    {
                        ":"
                    }
                    _ => "",
                }
            }))
        };
        let ends = pieces.first().zip(pieces.last());
        Self {
            words: ends.map_or(0..0, |(first, last)| first.span.start..last.span.end),
            text: text_of(&pieces),
            before: text_of(before),
            after: text_of(after),
            is_pinned: pieces
                .iter()
                .any(|it| matches!(it.role, PieceRole::Anchor(_))),
            pieces,
        }
    }

    /// Whether this line continues the sentence of `previous`. Unless `trusts_stops`, a capital
    /// starts a sentence even where no stop has ended the last.
    pub fn continues(&self, previous: &Self, trusts_stops: bool) -> bool {
        let has_label = self
            .text
            .split_once(':')
            .is_some_and(|(name, _)| is_all_caps(name));
        let is_new_turn = self.before.contains(TURN_MARKS)
            || self.before.contains(':')
            || self.text.starts_with(['[', '(', '>'])
            || has_label
            || previous.after.contains(TURN_MARKS)
            || previous.text.ends_with([']', ')'])
            || is_all_caps(&previous.text) && previous.text.len() > 3 && !is_all_caps(&self.text);
        let has_words = |line: &Self| line.text.contains(char::is_alphanumeric);
        if is_new_turn || !has_words(self) || !has_words(previous) {
            return false;
        }
        let has_ellipsis = |text: &str| text.contains(['.', '…']);
        match Pause::after(&previous.text) {
            _ if self.text.starts_with(char::is_lowercase) => true,
            _ if has_ellipsis(&previous.after) => has_ellipsis(&self.before),
            Pause::Sentence => false,
            Pause::Clause => true,
            Pause::None => trusts_stops || !self.text.starts_with(char::is_uppercase),
        }
    }
}

fn is_all_caps(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

/// Adds the tags of a line, and the text between them with its marks split off at both ends.
fn push_line(pieces: &mut Vec<DocumentPiece>, source: &str, line: Span, format: DocumentFormat) {
    let mut marks = tags::find(source, &line, tags::PLAIN);
    // The overrides of SubStation Alpha, such as `{\an8}`, which players also read in SRT.
    let overrides = source[line.clone()].split("{\\").skip(1);
    marks.extend(overrides.filter_map(|after| {
        let start = span_of(source, after).start;
        Some(DocumentPiece {
            span: start - 2..start + after.find('}')? + 1,
            role: PieceRole::Anchor(MarkupKind::Plain),
        })
    }));
    marks.sort_by_key(|mark| mark.span.start);

    let push_text = |pieces: &mut Vec<DocumentPiece>, span: Span| {
        let words = span_of(source, strip_marks(&source[span.clone()]));
        for span in [span.start..words.start, words.clone(), words.end..span.end] {
            let role = match &source[span.clone()] {
                "" => continue,
                text if format == DocumentFormat::Vtt => {
                    PieceRole::text(crate::markup::decode_entities(text))
                }
                text => PieceRole::text(text),
            };
            pieces.push(DocumentPiece { span, role });
        }
    };
    let mut end = line.start;
    for mark in marks {
        if mark.span.start >= end {
            push_text(pieces, end..mark.span.start);
            end = mark.span.end;
            pieces.push(mark);
        }
    }
    push_text(pieces, end..line.end);
}

/// A text without the spaces, dashes, notes and ellipses at its ends. A number keeps its sign.
fn strip_marks(text: &str) -> &str {
    let is_mark = |c: char| c.is_whitespace() || c == '…' || TURN_MARKS.contains(&c);
    let stripped = text.trim_matches(is_mark);
    let stripped = stripped.trim_start_matches("...").trim_end_matches("...");
    let words = span_of(text, stripped.trim());
    let is_negative = text[..words.start].ends_with('-')
        && text[words.clone()].starts_with(|c: char| c.is_ascii_digit());
    &text[words.start - usize::from(is_negative)..words.end]
}
