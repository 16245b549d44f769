//! Finds the line where a translation and its reference go out of step.
//!
//! Each line is reduced to a sketch of how it starts. For each small offset, a running sum (Page's
//! CUSUM) gathers how much better the lines agree at that offset than as they stand.

use super::sketch::SketchPair;

/// The largest slip that is looked for, in lines.
pub(super) const REACH: usize = 7;
/// Lines that agree this well are in step, and no offset is tried.
const IN_STEP: f32 = 0.3;
/// Unrelated lines differ in agreement by about this much, so it is no evidence.
const NOISE: f32 = 0.05;
/// The most evidence that one line can give.
const PER_LINE: f32 = 0.3;
/// The evidence that is needed: four clear lines.
const ENOUGH: f32 = 1.0;

/// Where a translation goes out of step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slip {
    pub line: usize,
    /// The number of lines by which the translation is late from there on.
    pub offset: isize,
}

#[derive(Clone, Copy, Debug, Default)]
struct SlipEvidence {
    amount: f32,
    /// The first line that would be out of step.
    since: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SlipFinder {
    /// The latest lines, each at its number modulo the length.
    recent: [SketchPair; REACH + 1],
    /// `[distance - 1, whether the hypothesis is early]`
    evidence: [[SlipEvidence; 2]; REACH],
    pub found: Option<Slip>,
}

impl SlipFinder {
    /// Takes the lines in order, numbered from 1.
    pub fn add(&mut self, number: usize, pair: &SketchPair) {
        if self.found.is_some() {
            return;
        }
        self.recent[number % (REACH + 1)] = *pair;
        for (distance, evidence) in (1..number).zip(&mut self.evidence) {
            let earlier = &self.recent[(number - distance) % (REACH + 1)];
            let in_step = pair.agreement.max(earlier.agreement);
            let late = (&pair.hypothesis, &earlier.reference, distance as isize);
            let early = (&earlier.hypothesis, &pair.reference, -(distance as isize));
            for (evidence, (ours, theirs, offset)) in evidence.iter_mut().zip([late, early]) {
                if evidence.amount == 0.0 {
                    if in_step >= IN_STEP {
                        continue;
                    }
                    evidence.since = number - distance;
                }
                let gain = (ours.agreement(theirs) - in_step - NOISE).min(PER_LINE);
                evidence.amount = (evidence.amount + gain).max(0.0);
                if evidence.amount >= ENOUGH {
                    let line = evidence.since;
                    self.found.get_or_insert(Slip { line, offset });
                }
            }
        }
    }
}
