//! The words of a segment and of its translation, as a reader points at them.

use std::ops::Range;

use super::alignment;
use super::draft::Draft;
use crate::plan::{PlannedSegment, SlotContent};
use crate::pretokenize::PieceKind;

/// A word or a punctuation mark, and the model's tokens that spell it.
pub struct WordSpan {
    /// The word's bytes in the paragraph or, for a word of the translation, in the draft.
    pub range: Range<usize>,
    pub tokens: Range<usize>,
    /// For the whole translation of an aside, its index among [`PlannedSegment::asides`].
    pub aside: Option<usize>,
}

impl PlannedSegment {
    /// The words that the model reads, in order.
    pub fn source_words(&self) -> Vec<WordSpan> {
        let mut words = Vec::new();
        let mut token = 0;
        let mut first_free = 0;
        for group in self.token_pieces.chunk_by(|a, b| a == b) {
            let tokens = token..token + group.len();
            token = tokens.end;
            let Some(last) = group[0] else { continue };
            // One token may spell several pieces, as it does Chinese characters.
            let is_joined = |&at: &usize| {
                !self.pieces[at + 1].is_spaced && self.pieces[at].kind != PieceKind::Aside
            };
            let first = (first_free..last).rev().take_while(is_joined).last();
            first_free = last + 1;
            words.push(WordSpan {
                range: self.pieces[first.unwrap_or(last)].range.start..self.pieces[last].range.end,
                tokens,
                aside: None,
            });
        }
        words
    }

    /// The words of its translation, in order.
    pub fn target_words(&self, draft: &Draft) -> Vec<WordSpan> {
        let aside_at = |range: &Range<usize>| {
            let placed = draft.placed.iter().find(|it| it.range == *range)?;
            let slots = self.slots.iter();
            let mut asides = slots.filter(|it| matches!(it.content, SlotContent::Aside(_)));
            asides.position(|it| it.piece == placed.piece)
        };
        let mut words = Vec::<WordSpan>::new();
        for word in alignment::words(draft, 0) {
            let next = WordSpan {
                tokens: draft.tokens_of(&word.range),
                aside: aside_at(&word.range),
                range: word.range,
            };
            let is_same_token = |last: &&mut WordSpan| {
                last.tokens == next.tokens
                    && last.range.end == next.range.start
                    && last.aside.or(next.aside).is_none()
            };
            match words.last_mut().filter(is_same_token) {
                Some(last) => last.range.end = next.range.end,
                None => words.push(next),
            }
        }
        words
    }
}
