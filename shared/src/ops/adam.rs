//! The sum of the replicas' gradients, and the update of AdamW (Loshchilov and Hutter 2019). On the
//! CPU both spread over the current rayon pool.

use burn::tensor::Tensor;

use super::dispatch;
use super::reference::AdamUpdate;
pub use super::reference::Moments;

/// Adds `gradients` in order, on the device of the first. Returns the sum and its `[1, 1]` squared
/// norm.
pub fn sum_gradients(gradients: Vec<Tensor<2>>) -> (Tensor<2>, Tensor<2>) {
    let mut others = gradients.into_iter();
    let first = others.next().expect("there is at least one replica");
    dispatch!(first, sum_gradients(first, others))
}

/// The settings of one update.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    pub learning_rate: f32,
    pub betas: [f32; 2],
    pub epsilon: f32,
    pub weight_decay: f32,
    /// The number of this update, counted from 1.
    pub update: u64,
}

impl Adam {
    /// Moves `weight` along `gradient · factor`. The factor is `[1, 1]`, so that clipping needs no
    /// read from the device.
    pub fn step(
        self,
        weight: &mut Tensor<2>,
        moments: &mut Moments,
        gradient: Tensor<2>,
        factor: Tensor<2>,
    ) {
        let [first_correction, second_correction] = self
            .betas
            .map(|beta| (1.0 - f64::from(beta).powf(self.update as f64)).recip() as f32);
        let update = AdamUpdate {
            betas: self.betas,
            epsilon: self.epsilon,
            step_size: self.learning_rate * first_correction,
            bias_correction: second_correction.sqrt(),
            decay: 1.0 - self.learning_rate * self.weight_decay,
        };
        dispatch!(weight, adam(update, weight, moments, gradient, factor));
    }
}
