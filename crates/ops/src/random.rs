//! Counter-based randomness: a draw depends on where it is made, not on the draws before it, so
//! replicas need no shared generator and a run can be repeated.

/// Names one source of random bits, such as (seed, update, shard, site).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    pub fn new(seed: u64) -> Self {
        Self(0).child(seed)
    }

    /// An independent key for each `index`, by SplitMix64's mixing function.
    pub fn child(self, index: u64) -> Self {
        let step = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0.wrapping_add(step);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ (bits >> 31))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    /// Uniform in `[0, 1)`.
    pub fn uniform(self) -> f32 {
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    /// Standard normal, by the Box–Muller transform.
    pub fn normal(self) -> f32 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f32::consts::TAU * self.child(0).uniform()).cos()
    }
}
