//! The loss and the likeliest tokens.

use burn::tensor::{Tensor, activation};

use super::linear;
use crate::operands::{Loss, ProductPrecision, indices};

pub fn cross_entropy(
    features: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    targets: &[u32],
    smoothing: f32,
    precision: ProductPrecision,
) -> Loss {
    let ids = indices(targets.iter().copied(), &features.device()).reshape([targets.len(), 1]);
    let log_probabilities = activation::log_softmax(linear(features, weight, bias, precision), 1);
    let nll = -log_probabilities.clone().gather(1, ids).sum_dim(0);
    let uniform_loss = -log_probabilities.mean_dim(1).sum_dim(0);
    Loss {
        smoothed: nll.clone() * (1.0 - smoothing) + uniform_loss * smoothing,
        nll: nll.without_autodiff(),
    }
}

pub fn top_k(logits: Tensor<2>, k: usize) -> Tensor<2> {
    let ids = logits.clone().argtopk(k, 1);
    let best = activation::log_softmax(logits, 1).gather(1, ids.clone());
    Tensor::cat(vec![best, ids.float()], 1)
}
