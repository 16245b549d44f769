//! Dropout (Srivastava et al. 2014), with masks drawn from a [`Key`].

use burn::tensor::Tensor;

use super::dispatch;
use super::operands::DropoutMask;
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

    fn next_mask(&mut self) -> Option<DropoutMask> {
        self.calls += 1;
        (self.rate > 0.0).then(|| DropoutMask {
            seed: self.key.child(self.calls).bits() as u32,
            threshold: (f64::from(self.rate) * f64::from(u32::MAX)) as u32,
            gain: (1.0 - self.rate).recip(),
        })
    }

    pub fn apply(&mut self, input: Tensor<2>) -> Tensor<2> {
        match self.next_mask() {
            Some(mask) => dispatch!(input, dropout(input, mask)),
            None => input,
        }
    }

    /// `residual + dropout(branch)`
    pub fn add(&mut self, residual: Tensor<2>, branch: Tensor<2>) -> Tensor<2> {
        let mask = self.next_mask();
        dispatch!(branch, add_dropout(residual, branch, mask))
    }
}
