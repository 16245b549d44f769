//! TER's greedy search: move the phrase that saves the most edits, until none saves any.
//!
//! The search is approximate, so its limits and its tie-breaks are part of the metric.

use std::cmp::Reverse;
use std::ops::Range;

use super::lattice::Lattice;

const MAX_PHRASE: usize = 10;
const MAX_DISTANCE: usize = 50;
/// The search stops, discarding the round, once it has met this many shifts in a segment.
const MAX_CANDIDATES: usize = 1000;

/// The shifts, insertions, deletions and substitutions that turn `hypothesis` into `reference`.
pub(super) fn edits(hypothesis: &[u32], reference: &[u32]) -> usize {
    let length = hypothesis.len();
    if length == 0 || reference.is_empty() {
        return length + reference.len();
    }
    let mut words = hypothesis.to_vec();
    let mut forward = Lattice::new(length, reference);
    let mut backward = forward.mirrored();
    let mut shifts = 0;
    let mut budget = MAX_CANDIDATES;
    let mut moved = Vec::new();
    loop {
        forward.fill(words.iter().copied());
        let distance = forward.cost(length, reference.len());
        let alignment = EditPath::trace(&forward, &words, reference);
        let mut candidates = alignment.shifts(&words, reference, budget);
        if candidates.len() >= budget {
            return shifts + distance as usize;
        }
        budget -= candidates.len();
        candidates.sort_unstable();
        candidates.dedup();

        // A shift changes only a span of the words, so the rows before it and the rows after it
        // are reused: the best path joins the two at the span's end.
        let mut best = (distance, None);
        for shift in candidates {
            let span = shift.span(length);
            moved.clear();
            moved.extend_from_slice(&words[span.clone()]);
            shift.apply(&mut moved);
            backward.fill(words[span.end..].iter().rev().copied());
            let before = forward.try_out(span.start, &moved).iter();
            let after = backward.row(length - span.end).iter().rev();
            let through = before.zip(after).map(|(before, after)| before + after);
            let distance = through.fold(u32::MAX, u32::min);
            if distance < best.0 {
                best = (distance, Some(shift));
            }
        }
        let Some(shift) = best.1 else {
            return shifts + distance as usize;
        };
        let span = shift.span(length);
        forward.truncate(span.start);
        backward.truncate(length - span.end);
        shift.apply(&mut words[span]);
        shifts += 1;
    }
}

/// A phrase of the hypothesis and where to put it. Of equally good shifts, the least is chosen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shift {
    length: Reverse<usize>,
    start: usize,
    target: usize,
}

impl Shift {
    /// The words that change places, in a hypothesis of `words` words.
    fn span(self, words: usize) -> Range<usize> {
        let Self {
            length: Reverse(length),
            start,
            target,
        } = self;
        if target < start {
            target..start + length
        } else if target > start + length {
            start..target
        } else {
            start..words.min(target + length)
        }
    }

    fn apply(self, span: &mut [u32]) {
        if self.target < self.start {
            span.rotate_right(self.length.0);
        } else {
            span.rotate_left(self.length.0);
        }
    }
}

/// The cheapest path through a lattice.
struct EditPath {
    /// For each prefix of the reference, how many words of the hypothesis go with it.
    consumed: Vec<usize>,
    hypothesis_is_wrong: Vec<bool>,
    reference_is_missed: Vec<bool>,
}

impl EditPath {
    /// Traces the cheapest path. On a tie it pairs two words, or else deletes the hypothesis's.
    fn trace(lattice: &Lattice, words: &[u32], reference: &[u32]) -> Self {
        let mut row = words.len();
        let mut column = reference.len();
        let mut alignment = Self {
            consumed: vec![0; column + 1],
            hypothesis_is_wrong: vec![true; row],
            reference_is_missed: vec![true; column],
        };
        while row > 0 && column > 0 {
            let cost = lattice.cost(row, column);
            let differs = words[row - 1] != reference[column - 1];
            alignment.consumed[column] = row;
            if cost == lattice.cost(row - 1, column - 1) + u32::from(differs) {
                row -= 1;
                column -= 1;
                alignment.hypothesis_is_wrong[row] = differs;
                alignment.reference_is_missed[column] = differs;
            } else if cost == lattice.cost(row - 1, column) + 1 {
                row -= 1;
            } else {
                column -= 1;
            }
        }
        alignment.consumed[..=column].fill(0);
        alignment
    }

    /// The moves of a misplaced phrase to where the reference lacks it. Stops early at `limit`.
    fn shifts(&self, words: &[u32], reference: &[u32], limit: usize) -> Vec<Shift> {
        let mut shifts = Vec::new();
        for (start, word) in words.iter().enumerate() {
            let nearby = reference.iter().enumerate().take(start + MAX_DISTANCE + 1);
            let nearby = nearby.skip(start.saturating_sub(MAX_DISTANCE));
            for (place, _) in nearby.filter(|(_, wanted)| *wanted == word) {
                let pairs = words[start..]
                    .iter()
                    .zip(&reference[place..])
                    .take(MAX_PHRASE);
                let mut is_wrong = false;
                let mut is_missed = false;
                for length in 1..=pairs.take_while(|(word, wanted)| word == wanted).count() {
                    is_wrong |= self.hypothesis_is_wrong[start + length - 1];
                    is_missed |= self.reference_is_missed[place + length - 1];
                    let is_there = (start + 1..=start + length).contains(&self.consumed[place + 1]);
                    if is_wrong && is_missed && !is_there {
                        let targets = self.consumed[place..=place + length].chunk_by(|a, b| a == b);
                        let length = Reverse(length);
                        shifts.extend(targets.map(|same| Shift {
                            length,
                            start,
                            target: same[0],
                        }));
                    }
                }
            }
            if shifts.len() >= limit {
                break;
            }
        }
        shifts
    }
}
