//! What follows the backward pass: the sum of the replicas' gradients, and the updates of AdamW and
//! Muon. Each takes all the parameters at once, so that the CPU can spread them over the current
//! rayon pool, and a GPU can serve many with one launch.

use burn::tensor::{Device, Tensor};

pub use super::reference::Moments;
use super::reference::{AdamStep, AdamUpdate, MuonStep, MuonUpdate};
use super::{ProductPrecision, dispatch};

/// Adds the replicas' gradients in order, on the device of the first. Returns each parameter's sum,
/// and the `[1, 1]` squared norm of them all.
pub fn sum_gradients(replicas: Vec<Vec<Tensor<2>>>) -> (Vec<Tensor<2>>, Tensor<2>) {
    dispatch!(replicas[0][0], sum_gradients(replicas))
}

/// Copies tensors to a device, from whichever they are on. They travel to or from a GPU together, as
/// each copy waits for the device.
pub fn copy_to_device(mut tensors: Vec<Tensor<2>>, device: &Device) -> Vec<Tensor<2>> {
    for together in tensors.chunk_by_mut(|a, b| a.device() == b.device()) {
        #[cfg(feature = "gpu")]
        if let from = together[0].device()
            && from != *device
            && [&from, device]
                .map(super::Tier::of_backend)
                .contains(&super::Tier::Gpu)
        {
            super::gpu::move_to_device(together, device);
            continue;
        }
        for tensor in together {
            tensor.inplace(|it| it.to_device(device));
        }
    }
    tensors
}

/// The settings of one update of AdamW (Loshchilov and Hutter 2019).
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
    /// The step for [`adam`] that moves `weight` with these settings.
    pub fn plan<'a>(
        self,
        weight: &'a mut Tensor<2>,
        moments: &'a mut Moments,
        gradient: Tensor<2>,
    ) -> AdamStep<'a> {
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
        AdamStep {
            update,
            weight,
            moments,
            gradient,
        }
    }
}

/// Moves each weight along its `gradient · factor`. The factor is `[1, 1]`, so that clipping needs
/// no read from the device.
pub fn adam(steps: Vec<AdamStep>, factor: &Tensor<2>) {
    dispatch!(factor, adam(steps, factor));
}

/// The settings of one update of Muon (Jordan et al. 2024). A matrix moves along its momentum with
/// the singular values made about equal, so that rare directions are learnt as fast as common ones.
/// The step is scaled to the size of AdamW's (Liu et al. 2025), so that one learning rate serves both.
#[derive(Clone, Copy, Debug)]
pub struct Muon {
    pub learning_rate: f32,
    pub weight_decay: f32,
    /// The precision of the products that equalise the singular values.
    pub precision: ProductPrecision,
}

impl Muon {
    /// The step for [`muon`] that moves `weight` with these settings.
    pub fn plan<'a>(
        self,
        weight: &'a mut Tensor<2>,
        momentum: &'a mut Tensor<2>,
        gradient: Tensor<2>,
    ) -> MuonStep<'a> {
        let [rows, columns] = weight.dims();
        let update = MuonUpdate {
            step_size: 0.2 * (rows.max(columns) as f32).sqrt() * self.learning_rate,
            decay: 1.0 - self.learning_rate * self.weight_decay,
            precision: self.precision,
        };
        MuonStep {
            update,
            weight,
            momentum,
            gradient,
        }
    }
}

/// One step of Muon for each matrix. The arguments mean what those of [`adam`] do.
pub fn muon(steps: Vec<MuonStep>, factor: &Tensor<2>) {
    dispatch!(factor, muon(steps, factor));
}
