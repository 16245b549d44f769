//! Putting marks back around the words that align with theirs, as Bergamot does.
//!
//! A pair gets a run of words within its parent's run that no sibling has, so the result is
//! properly nested whatever the alignment.

use std::ops::Range;

use super::alignment::Alignment;
use crate::marked::{Mark, MarkKind, Unpaired};
use crate::plan::PlannedSegment;

/// A word is inside a pair if more than this share of its alignment is.
const INSIDE: f32 = 0.5;
/// What punctuation costs a run. It is taken only between words, or if the source's was inside.
const PUNCTUATION: f32 = 0.01;

/// Where a mark goes. Of those at one place, the source's order holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    word: usize,
    is_after: bool,
}

impl Place {
    const START: Self = Self::before(0);

    const fn before(word: usize) -> Self {
        Self {
            word,
            is_after: false,
        }
    }

    fn after(word: usize) -> Self {
        Self {
            word,
            is_after: true,
        }
    }
}

/// A pair that is open, or the whole segment.
struct Parent {
    words: Range<usize>,
    /// The runs of the pairs within it.
    children: Vec<Range<usize>>,
    close: Place,
}

/// An edge of the segment that a run must reach, as its other mark lies beyond it.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Start,
    End,
}

/// The segment's floating marks, in order, with their offsets in the translation.
pub fn project(segment: &PlannedSegment, alignment: &Alignment) -> Vec<Mark> {
    let marks = &segment.floating_marks;
    let count = alignment.words.len();
    let mut parents = vec![Parent {
        words: 0..count,
        children: Vec::new(),
        close: Place::after(count.saturating_sub(1)),
    }];
    let open = |parents: &mut Vec<Parent>, source: Range<usize>, edge| {
        let parent = parents.last_mut().expect("the segment is never closed");
        let words = best_run(&gains(segment, alignment, source), parent, edge);
        let (start, close) = match &words {
            Some(words) => (Place::before(words.start), Place::after(words.end - 1)),
            None => (parent.close, parent.close),
        };
        parent.children.extend(words.clone());
        parents.push(Parent {
            words: words.unwrap_or_default(),
            children: Vec::new(),
            close,
        });
        start
    };

    let (closes, strays) = closing_offsets(marks);
    for &offset in strays.iter().rev() {
        open(&mut parents, 0..offset, Some(Edge::Start));
    }
    let mut last_anchor = Place::START;
    let mut placed = Vec::with_capacity(marks.len());
    for (mark, close) in marks.iter().zip(closes) {
        let place = match (mark.kind, close) {
            (MarkKind::Open, Some(end)) => open(&mut parents, mark.offset..end, None),
            (MarkKind::Open, None) => open(&mut parents, mark.offset..usize::MAX, Some(Edge::End)),
            (MarkKind::Close, _) => parents.pop().expect("each close was opened").close,
            _ => {
                // Anchors may depend on each other, as the two ends of a bookmark do.
                last_anchor = last_anchor.max(anchor_place(segment, alignment, mark.offset));
                last_anchor
            }
        };
        placed.push((place, *mark));
    }
    debug_assert_eq!(parents.len(), 1 + Unpaired::among(marks).opens);

    placed.sort_by_key(|(place, _)| *place);
    let moved = |(place, mark): (Place, Mark)| {
        let word = alignment.words.get(place.word).map(|word| &word.range);
        let offset = word.map_or(0, |it| if place.is_after { it.end } else { it.start });
        Mark { offset, ..mark }
    };
    placed.into_iter().map(moved).collect()
}

/// For each mark that opens a pair, the offset of its close; and the offsets of the other closes.
fn closing_offsets(marks: &[Mark]) -> (Vec<Option<usize>>, Vec<usize>) {
    let mut closes = vec![None; marks.len()];
    let mut strays = Vec::new();
    let mut open = Vec::new();
    for (index, mark) in marks.iter().enumerate() {
        match mark.kind {
            MarkKind::Open => open.push(index),
            MarkKind::Close => match open.pop() {
                Some(start) => closes[start] = Some(mark.offset),
                None => strays.push(mark.offset),
            },
            MarkKind::Atom | MarkKind::Anchor => {}
        }
    }
    (closes, strays)
}

/// For each word, how much speaks for its being inside a pair around these bytes of the source.
fn gains(segment: &PlannedSegment, alignment: &Alignment, source: Range<usize>) -> Vec<f32> {
    let pieces = &segment.pieces;
    let first = pieces.partition_point(|piece| piece.range.end <= source.start);
    let end = pieces.partition_point(|piece| piece.range.start < source.end);
    let gain = |word: &super::alignment::AlignedPiece| {
        let gain = word.weights[first..end.max(first)].iter().sum::<f32>() - INSIDE;
        match word.is_punctuation {
            true => PUNCTUATION * gain.signum(),
            false => gain,
        }
    };
    alignment.words.iter().map(gain).collect()
}

/// The run of the parent's free words with the greatest gain, if any word is free.
fn best_run(gains: &[f32], parent: &Parent, edge: Option<Edge>) -> Option<Range<usize>> {
    let is_free = |word: &usize| !parent.children.iter().any(|run| run.contains(word));
    let mut best: Option<(f32, Range<usize>)> = None;
    let mut start = parent.words.start;
    let mut sum = 0.0;
    for word in parent.words.clone() {
        if !is_free(&word) {
            start = word + 1;
            sum = 0.0;
            continue;
        }
        if sum < 0.0 && edge != Some(Edge::Start) {
            start = word;
            sum = 0.0;
        }
        sum += gains[word];
        // A run of punctuation alone is the last resort.
        let is_bare = gains[start..=word].iter().all(|it| it.abs() == PUNCTUATION) && sum < 0.0;
        let score = if is_bare { -1.0 } else { sum };
        let may_end = edge != Some(Edge::End) || word + 1 == parent.words.end;
        if may_end && best.as_ref().is_none_or(|(most, _)| score > *most) {
            best = Some((score, start..word + 1));
        }
    }
    best.map(|(_, run)| run)
}

/// An anchor goes with the word that it touches, or else with the next.
fn anchor_place(segment: &PlannedSegment, alignment: &Alignment, offset: usize) -> Place {
    let pieces = &segment.pieces;
    let at = pieces.partition_point(|piece| piece.range.end < offset);
    let at = at.min(pieces.len() - 1);
    Place {
        word: alignment.word_for(at).unwrap_or(0),
        is_after: pieces[at].range.start < offset,
    }
}
