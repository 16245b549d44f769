//! The parts of NumPy that decide sacreBLEU's resampled figures: its generator and its mean.

use crate::metric::FloatWidth;

const MULTIPLIER: u128 = 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645;

/// `numpy.random.default_rng(seed)`: O'Neill's PCG64, read 32 bits at a time.
pub(super) struct Generator {
    state: u128,
    increment: u128,
    /// The high half of the last output, if it has not been used.
    spare: Option<u32>,
    /// The bits of the last word that no toss has used, lowest first.
    coins: u64,
    coins_left: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let [start, stream] = seed_sequence(seed);
        let increment = stream << 1 | 1;
        Self {
            state: step(increment.wrapping_add(start), increment),
            increment,
            spare: None,
            coins: 0,
            coins_left: 0,
        }
    }

    fn word(&mut self) -> u32 {
        self.spare.take().unwrap_or_else(|| {
            self.state = step(self.state, self.increment);
            let [low, high] = output(self.state);
            self.spare = Some(high);
            low
        })
    }

    /// Fills `indices` with numbers below its length, by Lemire's multiply-and-reject.
    pub fn resample(&mut self, indices: &mut [u32]) {
        let bound = indices.len() as u32;
        let threshold = bound.wrapping_neg() % bound;
        let scale = |word: u32| {
            let product = u64::from(word) * u64::from(bound);
            (product as u32 >= threshold).then_some((product >> 32) as u32)
        };
        let mut filled = 0;
        while filled < indices.len() {
            // Whole outputs at a time, up to the rare one with a word to reject.
            if self.spare.is_none() {
                let mut state = self.state;
                for pair in indices[filled..].as_chunks_mut().0 {
                    let next = step(state, self.increment);
                    let [low, high] = output(next);
                    let (Some(low), Some(high)) = (scale(low), scale(high)) else {
                        break;
                    };
                    *pair = [low, high];
                    state = next;
                    filled += 2;
                }
                self.state = state;
            }
            if filled < indices.len()
                && let Some(index) = scale(self.word())
            {
                indices[filled] = index;
                filled += 1;
            }
        }
    }

    /// Tosses a coin for each index into `indices`, and returns those that win.
    pub fn toss<'a>(&mut self, indices: &'a mut [u32]) -> &'a [u32] {
        let mut filled = 0;
        for first in (0..indices.len()).step_by(32) {
            let needed = (indices.len() - first).min(32);
            if self.coins_left < needed {
                self.coins |= u64::from(self.word()) << self.coins_left;
                self.coins_left += 32;
            }
            for coin in 0..needed {
                indices[filled] = (first + coin) as u32;
                filled += (self.coins >> coin & 1) as usize;
            }
            self.coins >>= needed;
            self.coins_left -= needed;
        }
        &indices[..filled]
    }
}

#[inline(always)]
fn output(state: u128) -> [u32; 2] {
    let bits = ((state >> 64) as u64 ^ state as u64).rotate_right((state >> 122) as u32);
    [bits as u32, (bits >> 32) as u32]
}

#[inline(always)]
fn step(state: u128, increment: u128) -> u128 {
    state.wrapping_mul(MULTIPLIER).wrapping_add(increment)
}

/// NumPy's `SeedSequence`, which spreads a small seed over the generator's 256 bits.
fn seed_sequence(seed: u64) -> [u128; 2] {
    let hasher = |mut key: u32, multiplier: u32| {
        move |value: u32| {
            let keyed = value ^ key;
            key = key.wrapping_mul(multiplier);
            let product = keyed.wrapping_mul(key);
            product ^ product >> 16
        }
    };
    let mut hash = hasher(0x43B0_D7E5, 0x931E_8875);
    let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
    for from in 0..4 {
        for to in (0..4).filter(|&to| to != from) {
            let added = hash(pool[from]).wrapping_mul(0x4973_F715);
            let mixed = pool[to].wrapping_mul(0xCA01_F9DD).wrapping_sub(added);
            pool[to] = mixed ^ mixed >> 16;
        }
    }
    let mut hash = hasher(0x8B51_F9DD, 0x58F3_8DED);
    [(); 2].map(|()| {
        let [a, b, c, d] = pool.map(|word| u128::from(hash(word)));
        b << 96 | a << 64 | d << 32 | c
    })
}

/// `values.mean()`, with the rounding of NumPy's pairwise summation.
pub(super) fn mean(values: &[f64], precision: FloatWidth) -> f64 {
    precision.round(pairwise_sum(values, precision) / values.len() as f64)
}

fn pairwise_sum(values: &[f64], precision: FloatWidth) -> f64 {
    let add = |a: f64, b: f64| precision.round(a + b);
    if values.len() > 128 {
        let (left, right) = values.split_at(values.len() / 16 * 8);
        return add(
            pairwise_sum(left, precision),
            pairwise_sum(right, precision),
        );
    }
    let (blocks, rest) = values.as_chunks::<8>();
    let lanes = blocks.iter().fold([0.0; 8], |lanes: [f64; 8], block| {
        std::array::from_fn(|lane| add(lanes[lane], block[lane]))
    });
    let [a, b, c, d, e, f, g, h] = lanes;
    let sum = add(add(add(a, b), add(c, d)), add(add(e, f), add(g, h)));
    rest.iter().copied().fold(sum, add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_seed_draws_what_numpy_draws() {
        let mut generator = Generator::new(12345);
        assert_eq!(generator.state, 0x1905e0335aae96349199b0d09775add5);
        assert_eq!(generator.increment, 0xc9c7353e6e2b1f287d761f2d4027fae7);
        let mut indices = [0; 1000];
        generator.resample(&mut indices);
        assert_eq!(indices[..6], [699, 227, 788, 316, 204, 797]);
    }

    /// Some words are rejected on the way, and an odd length leaves spare ones.
    #[test]
    fn rejections_keep_the_stream_in_step_with_numpy() {
        let mut generator = Generator::new(12345);
        let mut indices = vec![0; 300_001];
        generator.resample(&mut indices);
        generator.resample(&mut indices);
        assert_eq!(indices[299_998..], [133705, 16669, 248566]);
    }
}
