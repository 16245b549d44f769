//! A cheap fingerprint of a line, which tells whether two lines say much the same.

/// The set of four-byte strings near the start of a line, hashed to 512 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Sketch {
    bits: [u64; 8],
    /// How many bytes it was made of.
    size: u32,
}

impl Sketch {
    pub fn of(line: &str) -> Self {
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

    /// The Dice coefficient of the two sets, from 0 to nearly 1. Short lines, which agree by
    /// chance more easily, stay lower.
    pub fn agreement(&self, other: &Self) -> f32 {
        let words = self.bits.iter().zip(&other.bits);
        let shared: u32 = words.map(|(a, b)| (a & b).count_ones()).sum();
        2.0 * shared as f32 / (self.size + other.size + 8) as f32
    }
}

/// The sketches of a hypothesis and of the reference on its line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SketchPair {
    pub hypothesis: Sketch,
    pub reference: Sketch,
    pub agreement: f32,
}

impl SketchPair {
    pub fn of(hypothesis: &str, reference: &str) -> Self {
        let hypothesis = Sketch::of(hypothesis);
        let reference = Sketch::of(reference);
        Self {
            hypothesis,
            reference,
            agreement: hypothesis.agreement(&reference),
        }
    }
}
