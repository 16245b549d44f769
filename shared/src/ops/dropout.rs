//! Dropout whose mask is a hash of the element's index: nothing is stored for the backward pass,
//! and every device drops the same elements.

use burn::tensor::{DType, Int, Tensor};

use super::cpu::{Matrix, fused, is_tuned, vector, vectorised};
use crate::random::Key;

/// The dropout of one forward pass. Each call draws a new mask.
pub struct Dropout {
    rate: f32,
    key: Key,
    calls: u64,
}

impl Dropout {
    pub fn new(rate: f32, key: Key) -> Self {
        Self {
            rate,
            key,
            calls: 0,
        }
    }

    pub fn off() -> Self {
        Self::new(0.0, Key::new(0))
    }

    fn next_mask(&mut self) -> Option<Mask> {
        self.calls += 1;
        (self.rate > 0.0).then(|| Mask {
            seed: self.key.child(self.calls).bits() as u32,
            threshold: (f64::from(self.rate) * f64::from(u32::MAX)) as u32,
            gain: (1.0 - self.rate).recip(),
        })
    }

    pub fn apply(&mut self, input: Tensor<2>) -> Tensor<2> {
        let Some(mask) = self.next_mask() else {
            return input;
        };
        if !is_tuned(&input.device()) {
            return mask.apply_plain(input);
        }
        fused([input], |[input]| {
            (mask.apply(input), move |gradient| [mask.apply(gradient)])
        })
    }

    /// `residual + dropout(branch)`
    pub fn add(&mut self, residual: Tensor<2>, branch: Tensor<2>) -> Tensor<2> {
        if !is_tuned(&branch.device()) {
            return residual + self.apply(branch);
        }
        let mask = self.next_mask();
        let drop = move |values| match mask {
            Some(mask) => mask.apply(values),
            None => values,
        };
        fused([residual, branch], |[residual, branch]| {
            let mut sum = drop(branch);
            vectorised!(|_| vector::add_scaled(sum.values_mut(), 1.0, residual.values()));
            (sum, move |gradient: Matrix| {
                [gradient.clone(), drop(gradient)]
            })
        })
    }
}

#[derive(Clone, Copy)]
struct Mask {
    seed: u32,
    /// An element is dropped if its hash is below this.
    threshold: u32,
    gain: f32,
}

/// The golden ratio spreads the indices; the rounds, a shift and a multiplier each, are those of
/// Wellons's `lowbias32`.
const SPREAD: u32 = 0x9e37_79b9;
const ROUNDS: [(u32, u32); 2] = [(16, 0x7feb_352d), (15, 0x846c_a68b)];

impl Mask {
    fn apply(self, mut matrix: Matrix) -> Matrix {
        vectorised!(|_| {
            for (index, value) in matrix.values_mut().iter_mut().enumerate() {
                let mut hash = (index as u32).wrapping_mul(SPREAD).wrapping_add(self.seed);
                for (shift, multiplier) in ROUNDS {
                    hash = (hash ^ (hash >> shift)).wrapping_mul(multiplier);
                }
                *value *= if hash < self.threshold {
                    0.0
                } else {
                    self.gain
                };
            }
        });
        matrix
    }

    fn apply_plain(self, input: Tensor<2>) -> Tensor<2> {
        let (device, [rows, columns]) = (input.device(), input.dims());
        // Two short ranges, since burn builds a range on the host.
        let range = |end: usize| Tensor::<1, Int>::arange(0..end as i64, &device).cast(DType::U32);
        let index = range(rows).reshape([rows, 1]).mul_scalar(columns as u32)
            + range(columns).reshape([1, columns]);
        let mut hash = index.mul_scalar(SPREAD).add_scalar(self.seed);
        for (shift, multiplier) in ROUNDS {
            hash = hash
                .clone()
                .bitwise_xor(hash.bitwise_right_shift_scalar(shift))
                .mul_scalar(multiplier);
        }
        input.mask_fill(hash.lower_scalar(self.threshold), 0.0) * self.gain
    }
}
