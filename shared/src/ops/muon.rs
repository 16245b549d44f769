//! The update of Muon (Jordan et al. 2024): a matrix moves along its momentum with the singular
//! values made about equal, so that rare directions are learnt as fast as common ones. The step is
//! scaled to the size of AdamW's (Liu et al. 2025), so that one learning rate serves both.

use burn::tensor::Tensor;

use super::reference::MuonUpdate;
use super::{ProductPrecision, dispatch};

/// The settings of one update.
#[derive(Clone, Copy, Debug)]
pub struct Muon {
    pub learning_rate: f32,
    pub weight_decay: f32,
    /// The precision of the products that equalise the singular values.
    pub precision: ProductPrecision,
}

impl Muon {
    /// Moves `weight` along `gradient · factor`, where the factor is `[1, 1]`.
    pub fn step(
        self,
        weight: &mut Tensor<2>,
        momentum: &mut Tensor<2>,
        gradient: Tensor<2>,
        factor: Tensor<2>,
    ) {
        let [rows, columns] = weight.dims();
        let update = MuonUpdate {
            step_size: 0.2 * (rows.max(columns) as f32).sqrt() * self.learning_rate,
            decay: 1.0 - self.learning_rate * self.weight_decay,
            precision: self.precision,
        };
        dispatch!(weight, muon(update, weight, momentum, gradient, factor));
    }
}
