//! Finds the line where a translation and its reference go out of step.
//!
//! Each line is reduced to a sketch of how it starts. For each small offset, a running sum (Page's
//! CUSUM) gathers how much better the lines agree at that offset than as they stand.

/// The largest slip that is looked for, in lines.
const REACH: usize = 7;
/// Lines that agree this well are in step, and no offset is tried.
const IN_STEP: f32 = 0.3;
/// Unrelated lines differ in agreement by about this much, so it is no evidence.
const NOISE: f32 = 0.05;
/// The most evidence that one line can give.
const PER_LINE: f32 = 0.3;
/// The evidence that is needed: four clear lines.
const ENOUGH: f32 = 1.0;

/// The set of four-byte strings near the start of a line, hashed to 512 bits.
#[derive(Clone, Copy, Debug, Default)]
struct Sketch {
    bits: [u64; 8],
    size: u32,
}

impl Sketch {
    fn of(line: &str) -> Self {
        let mut bits = [0; 8];
        let start = &line.as_bytes()[..line.len().min(64)];
        for bytes in start.array_windows() {
            let bit = u32::from_le_bytes(*bytes).wrapping_mul(0x9E37_79B1) >> 23;
            bits[bit as usize / 64] |= 1 << (bit % 64);
        }
        Self {
            bits,
            size: start.len() as u32,
        }
    }

    /// From 0 to nearly 1. Short lines, which agree by chance more easily, stay lower.
    fn agreement(&self, other: &Self) -> f32 {
        let shared = self
            .bits
            .iter()
            .zip(&other.bits)
            .map(|(a, b)| (a & b).count_ones());
        2.0 * shared.sum::<u32>() as f32 / (self.size + other.size + 8) as f32
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Line {
    hypothesis: Sketch,
    reference: Sketch,
    agreement: f32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    amount: f32,
    /// The first line that would be out of step.
    since: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SlipFinder {
    /// The latest lines, each at its number modulo the length.
    recent: [Line; REACH + 1],
    /// `[distance - 1, whether the hypothesis is early]`
    evidence: [[Evidence; 2]; REACH],
    /// The first line out of step, and by how many lines the hypothesis is late from there.
    pub found: Option<(usize, isize)>,
}

impl SlipFinder {
    /// Takes the lines in order, numbered from 1.
    pub fn add(&mut self, number: usize, hypothesis: &str, reference: &str) {
        if self.found.is_some() {
            return;
        }
        let (hypothesis, reference) = (Sketch::of(hypothesis), Sketch::of(reference));
        let agreement = hypothesis.agreement(&reference);
        self.recent[number % (REACH + 1)] = Line {
            hypothesis,
            reference,
            agreement,
        };
        for (distance, evidence) in (1..number).zip(&mut self.evidence) {
            let earlier = &self.recent[(number - distance) % (REACH + 1)];
            let in_step = agreement.max(earlier.agreement);
            let late = (&hypothesis, &earlier.reference, distance as isize);
            let early = (&earlier.hypothesis, &reference, -(distance as isize));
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
                    self.found.get_or_insert((evidence.since, offset));
                }
            }
        }
    }
}
