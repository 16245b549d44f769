//! The parts of NumPy that decide sacreBLEU's resampled figures: its generator and its mean.

use crate::metrics::metric::Precision;

const MULTIPLIER: u128 = 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645;

/// `numpy.random.default_rng(seed)`: O'Neill's PCG64, read 32 bits at a time.
#[derive(Clone, Copy)]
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

    #[inline(always)]
    fn word(&mut self) -> u32 {
        if let Some(word) = self.spare.take() {
            return word;
        }
        self.state = step(self.state, self.increment);
        let folded = (self.state >> 64) as u64 ^ self.state as u64;
        let output = folded.rotate_right((self.state >> 122) as u32);
        self.spare = Some((output >> 32) as u32);
        output as u32
    }

    /// Folds over `count` numbers drawn below `count`, by Lemire's multiply-and-reject.
    #[inline(always)]
    pub fn resample<A>(&mut self, count: usize, mut folded: A, take: impl Fn(A, usize) -> A) -> A {
        let bound = count as u32;
        let threshold = bound.wrapping_neg() % bound;
        let mut drawn = 0;
        while drawn < count {
            let product = u64::from(self.word()) * u64::from(bound);
            if product as u32 >= threshold {
                folded = take(folded, (product >> 32) as usize);
                drawn += 1;
            }
        }
        folded
    }

    /// Tosses a coin for each number below `count`, and folds over those that win.
    #[inline(always)]
    pub fn toss<A>(&mut self, count: usize, mut folded: A, take: impl Fn(A, usize) -> A) -> A {
        for first in (0..count).step_by(32) {
            let needed = (count - first).min(32);
            if self.coins_left < needed {
                self.coins |= u64::from(self.word()) << self.coins_left;
                self.coins_left += 32;
            }
            let mut won = self.coins & ((1 << needed) - 1);
            (self.coins, self.coins_left) = (self.coins >> needed, self.coins_left - needed);
            while won != 0 {
                folded = take(folded, first + won.trailing_zeros() as usize);
                won &= won - 1;
            }
        }
        folded
    }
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
pub(super) fn mean(values: &[f64], precision: Precision) -> f64 {
    precision.round(pairwise_sum(values, precision) / values.len() as f64)
}

fn pairwise_sum(values: &[f64], precision: Precision) -> f64 {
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
        let indices = generator.resample(1000, vec![], |all, index| [all, vec![index]].concat());
        assert_eq!(indices[..6], [699, 227, 788, 316, 204, 797]);
    }
}
