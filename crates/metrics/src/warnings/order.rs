//! Finds a translation whose lines are in another order than the reference's.
//!
//! A line is unmatched if it resembles its own reference no more than chance would. A sample of
//! the unmatched translations is then looked for among the unmatched references. A bad translation
//! is found nowhere; a misplaced one is found in exactly one place. In a text of a few lines, every
//! translation is compared with every reference instead.

use super::sketch::{Sketch, SketchPair};

/// How many unmatched references are kept. Later lines are not looked at.
const MAX_UNMATCHED: usize = 16_384;
/// The most translations that are looked for.
const MAX_PROBES: usize = 96;
/// A line that agrees with its reference less than this is unmatched.
const MATCHED: f32 = 0.15;
/// So is one that does not agree this much better than with the reference before.
const ABOVE_CHANCE: f32 = 0.1;
/// A line is found elsewhere if it agrees at least this well there,
const FOUND: f32 = 0.3;
/// and this much better than with any other reference.
const MARGIN: f32 = 0.1;
/// The fewest lines of the sample that must be found elsewhere.
const MIN_FOUND: usize = 4;

/// A text of up to this many lines is compared whole.
const SHORT_TEXT: usize = 12;
/// There, a pair of lines must agree this much better than either does with any other line,
const NOISE: f32 = 0.05;
/// and the leads of all such pairs must add up to this.
const ENOUGH_LEAD: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
struct SketchedLine {
    number: usize,
    sketch: Sketch,
}

/// A line of the translation, and the line of the reference that it translates.
#[derive(Clone, Copy, Debug)]
pub(super) struct Misplaced {
    pub line: usize,
    pub reference_line: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct OrderFinder {
    lines: usize,
    /// The first [`SHORT_TEXT`] lines.
    start: Vec<SketchPair>,
    previous_reference: Sketch,
    /// The references of the unmatched lines.
    references: Vec<SketchedLine>,
    /// The translations of one in every `1 << thinning` unmatched lines.
    probes: Vec<SketchedLine>,
    thinning: u32,
}

impl OrderFinder {
    /// Takes the lines in order, numbered from 1.
    pub fn add(&mut self, number: usize, pair: &SketchPair) {
        if self.references.len() == MAX_UNMATCHED {
            return;
        }
        self.lines = number;
        if number <= SHORT_TEXT {
            self.start.push(*pair);
        }
        let chance = pair.hypothesis.agreement(&self.previous_reference);
        self.previous_reference = pair.reference;
        if pair.agreement >= MATCHED.max(chance + ABOVE_CHANCE) {
            return;
        }
        if self.references.len().trailing_zeros() >= self.thinning {
            self.probes.push(SketchedLine {
                number,
                sketch: pair.hypothesis,
            });
        }
        if self.probes.len() > MAX_PROBES {
            self.probes = self.probes.iter().step_by(2).copied().collect();
            self.thinning += 1;
        }
        self.references.push(SketchedLine {
            number,
            sketch: pair.reference,
        });
    }

    /// The misplaced lines of the sample, or none if they are so few that they could be chance.
    pub fn misplaced(&self) -> Vec<Misplaced> {
        if self.lines <= SHORT_TEXT {
            return misplaced_among(&self.start);
        }
        let mut found: Vec<Misplaced> = Vec::new();
        for misplaced in self.probes.iter().filter_map(|probe| self.find(probe)) {
            // A weak model writes one stock sentence many times, and some reference resembles it.
            let is_taken = |other: &Misplaced| other.reference_line == misplaced.reference_line;
            if !found.iter().any(is_taken) {
                found.push(misplaced);
            }
        }
        if found.len() < MIN_FOUND || 6 * found.len() < self.probes.len() {
            found.clear();
        }
        found
    }

    fn find(&self, probe: &SketchedLine) -> Option<Misplaced> {
        let mut best = &self.references[0];
        let mut best_agreement = 0.0;
        let mut runner_up = 0.0_f32;
        for reference in &self.references {
            let agreement = probe.sketch.agreement(&reference.sketch);
            // A test set may hold the same line twice.
            let is_repeat = || agreement == best_agreement && reference.sketch == best.sketch;
            if agreement > best_agreement {
                runner_up = best_agreement;
                best_agreement = agreement;
                best = reference;
            } else if !is_repeat() {
                runner_up = runner_up.max(agreement);
            } else if reference.number == probe.number {
                best = reference;
            }
        }
        let is_found = best_agreement >= FOUND.max(runner_up + MARGIN);
        (is_found && best.number != probe.number).then_some(Misplaced {
            line: probe.number,
            reference_line: best.number,
        })
    }
}

/// The translations that are each the best match of another line's reference, and it of them.
fn misplaced_among(lines: &[SketchPair]) -> Vec<Misplaced> {
    let agreement = |from: usize, to: usize| lines[from].hypothesis.agreement(&lines[to].reference);
    let all_but = |left_out| (0..lines.len()).filter(move |&index| index != left_out);
    let mut found = Vec::new();
    let mut total_lead = 0.0;
    for from in 0..lines.len() {
        for to in all_but(from) {
            let other_references = all_but(to).map(|other| agreement(from, other));
            let other_translations = all_but(from).map(|other| agreement(other, to));
            let rival = other_references
                .chain(other_translations)
                .fold(0.0, f32::max);
            let lead = agreement(from, to) - rival - NOISE;
            if lead > 0.0 {
                total_lead += lead;
                found.push(Misplaced {
                    line: from + 1,
                    reference_line: to + 1,
                });
            }
        }
    }
    // Another order moves at least two lines, so one must be twice as clear.
    let needed = if found.len() == 1 { 2.0 } else { 1.0 } * ENOUGH_LEAD;
    if total_lead < needed {
        found.clear();
    }
    found
}
