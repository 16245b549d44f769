//! A translation that is being restored. Edits keep its tokens and its placed pieces in step.

use std::ops::Range;

use crate::UNKNOWN;
use crate::marked::{Mark, MarkedText, OBJECT};
use crate::normalize::is_unspaced;
use crate::placeholders::{UNKNOWN_MARK, is_placeholder};
use crate::plan::PlannedSegment;
use crate::pretokenize::PieceKind;
use crate::punctuation::{STOPS, narrowed};
use crate::vocabulary::{PairSide, Vocabulary};
use crate::warning::Warning;

pub struct Draft {
    pub marked: MarkedText,
    /// Where each of the model's tokens ends. There is at least one, and the last ends the text.
    pub token_ends: Vec<usize>,
    pub warnings: Vec<Warning>,
    /// The text that came from the source.
    pub(super) placed: Vec<Placed>,
}

pub(super) struct Placed {
    pub range: Range<usize>,
    /// An index of the segment's pieces.
    pub piece: usize,
}

impl Draft {
    pub(super) fn whole(marked: MarkedText) -> Self {
        Self {
            token_ends: vec![marked.text.len()],
            marked,
            warnings: Vec::new(),
            placed: Vec::new(),
        }
    }

    /// The model's text, with control characters for its placeholders and its unknown token.
    pub(super) fn decode(segment: &PlannedSegment, ids: &[u32], vocabulary: &Vocabulary) -> Self {
        let mut text = String::new();
        let mut token_ends = Vec::with_capacity(ids.len());
        for (&id, token) in ids.iter().zip(vocabulary.decode(ids, PairSide::Target)) {
            if let Some(byte) = vocabulary.byte(id).filter(|&byte| is_placeholder(byte)) {
                text.push(byte.into());
            } else if id == UNKNOWN {
                text.extend(vocabulary.unknown_is_a_word().then_some(' '));
                text.push(UNKNOWN_MARK);
            } else if segment.casing.is_all_caps {
                text += &token.to_uppercase();
            } else {
                text += &token;
            }
            token_ends.push(text.len());
        }
        let mut draft = Self {
            token_ends,
            ..Self::whole(MarkedText::plain(&text))
        };
        if let Some(ending) = &segment.ending {
            let stop = text.trim_end_matches(STOPS).trim_end().len()..text.len();
            // A full-width comma would be out of place in English.
            let ending = match text[stop.clone()].is_ascii() && !ending.ends_with('…') {
                true => narrowed(ending),
                false => ending.clone(),
            };
            draft.splice(stop, &MarkedText::plain(ending));
        }
        draft
    }

    /// The indices of the model's tokens that spell a range of the text, which is not empty.
    pub(super) fn tokens_of(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.token_ends.partition_point(|&end| end <= range.start);
        first..self.token_ends.partition_point(|&end| end < range.end) + 1
    }

    /// Replaces a range that has no mark. The first token in it gets the new text.
    pub(super) fn splice(&mut self, range: Range<usize>, new: &MarkedText) {
        let new_end = range.start + new.text.len();
        let after = |offset: usize| offset.max(range.end) - range.end + new_end;
        let moved_start = |offset| {
            if offset < range.end {
                offset
            } else {
                after(offset)
            }
        };
        let moved_end = |offset| {
            if offset <= range.start {
                offset
            } else {
                after(offset)
            }
        };
        for end in &mut self.token_ends {
            *end = moved_end(*end);
        }
        for placed in &mut self.placed {
            placed.range = moved_start(placed.range.start)..moved_end(placed.range.end);
        }

        let marks = &mut self.marked.marks;
        let at = marks.partition_point(|mark| mark.offset < range.start);
        for mark in &mut marks[at..] {
            mark.offset = after(mark.offset);
        }
        let added = new.marks.iter().map(|mark| Mark {
            offset: range.start + mark.offset,
            ..*mark
        });
        marks.splice(at..at, added);
        self.marked.text.replace_range(range, &new.text);
        *self.token_ends.last_mut().expect("there is a token") = self.marked.text.len();
    }

    /// Replaces a range with the content of a source piece.
    pub(super) fn place(&mut self, range: Range<usize>, content: &MarkedText, piece: usize) {
        let start = range.start;
        self.splice(range, content);
        self.placed.push(Placed {
            range: start..start + content.text.len(),
            piece,
        });
    }

    /// Removes a word with the space before it.
    pub(super) fn remove(&mut self, range: Range<usize>) {
        let text = &self.marked.text;
        let is_alone = !text[range.end..].starts_with(char::is_alphanumeric);
        let space = usize::from(is_alone && text[..range.start].ends_with(' '));
        self.splice(range.start - space..range.end, &MarkedText::default());
    }

    /// Adds the content of a source piece at the edge of a word.
    pub(super) fn insert(
        &mut self,
        offset: usize,
        content: &MarkedText,
        piece: usize,
        is_spaced: bool,
    ) {
        let text = &self.marked.text;
        let starts_word = offset == 0 || text[..offset].ends_with(' ');
        // What was joined to a word in the source must not become part of another.
        let is_spaced = is_spaced || content.text.starts_with(is_glue);
        self.place(offset..offset, content, piece);
        if starts_word {
            return self.insert_space(offset + content.text.len());
        }
        if is_spaced {
            self.insert_space(offset);
        }
        // It joins the token that it follows.
        let added = usize::from(is_spaced) + content.text.len();
        for end in self.token_ends.iter_mut().filter(|end| **end == offset) {
            *end += added;
        }
    }

    fn insert_space(&mut self, offset: usize) {
        self.splice(offset..offset, &MarkedText::plain(" "));
    }

    /// Parts protected text from a neighbour that would change what it means: a letter after an
    /// option, or a digit or a minus before a number.
    pub(super) fn separate_placed(&mut self, segment: &PlannedSegment) {
        for index in 0..self.placed.len() {
            let at = self.placed[index].piece;
            let piece = &segment.pieces[at];
            if !matches!(
                piece.kind,
                PieceKind::Number | PieceKind::Opaque | PieceKind::Term
            ) {
                continue;
            }
            let range = self.placed[index].range.clone();
            let text = &self.marked.text;
            let before = &text[..range.start];
            let own = &text[range.clone()];
            let after = &text[range.end..];

            let is_apart_after = segment
                .pieces
                .get(at + 1)
                .is_none_or(|next| next.is_spaced || next.kind == PieceKind::Punctuation);
            // A bare number may take an ending, as in "3rd".
            let takes_ending = piece.kind == PieceKind::Term || own.chars().all(char::is_numeric);
            let joins_digit = after.strip_prefix(['.', ',']).unwrap_or(after);
            let is_glued_after = if takes_ending {
                after.starts_with(char::is_numeric)
            } else {
                is_apart_after && !own.ends_with(['(', '[']) && after.starts_with(is_glue)
            };
            let is_longer_number = own.ends_with(char::is_numeric)
                && joins_digit.len() < after.len()
                && joins_digit.starts_with(char::is_numeric);

            let is_signed =
                own.starts_with(char::is_numeric) && (before == "-" || before.ends_with(" -"));
            let follows_digit = own.starts_with(char::is_numeric)
                && before
                    .strip_suffix(['.', ','])
                    .unwrap_or(before)
                    .ends_with(char::is_numeric);
            let is_glued_before = piece.is_spaced && before.ends_with(is_glue);
            // The dot of "p.m." ends the sentence too.
            if own.ends_with('.') && after.starts_with('.') && !after.starts_with("..") {
                self.splice(range.end..range.end + 1, &MarkedText::default());
            } else if is_glued_after || is_longer_number {
                self.insert_space(range.end + usize::from(is_longer_number));
            }
            if is_signed || follows_digit || is_glued_before {
                self.insert_space(range.start);
            }
        }
    }

    /// Parts a term that the model was given as a word from a word that it joined it to. A model
    /// may drop the space of a word that it has no token for.
    pub(super) fn separate_term(&mut self, term: &str) {
        let text = &self.marked.text;
        let starts = Vec::from_iter(text.match_indices(term).map(|(at, _)| at));
        let is_glued = |&at: &usize| text[..at].ends_with(is_glue) && term.starts_with(is_glue);
        if let Some(&first) = starts.first().filter(|_| starts.iter().all(is_glued)) {
            self.insert_space(first);
        }
    }

    /// Leaves no space at either end.
    pub(super) fn trim(&mut self) {
        let text = &self.marked.text;
        let end = text.trim_end_matches(' ').len();
        let start = end - text[..end].trim_start_matches(' ').len();
        self.splice(end..text.len(), &MarkedText::default());
        self.splice(0..start, &MarkedText::default());
    }
}

/// Whether the character would make one word with a letter beside it.
fn is_glue(character: char) -> bool {
    (character.is_alphanumeric() && !is_unspaced(character)) || character == OBJECT
}
