//! The loss and the likeliest tokens.

use burn::tensor::{Tensor, TensorData, activation};

use super::linear;
use crate::ops::operands::{Loss, ProductPrecision, indices};

pub fn cross_entropy(
    features: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    targets: &[u32],
    smoothing: f32,
    precision: ProductPrecision,
) -> Loss {
    let device = features.device();
    let [rows, _] = features.dims();
    let ids = (0..rows).map(|row| targets.get(row).copied().unwrap_or(0));
    let ids = indices(ids, &device).reshape([rows, 1]);
    // 1 for a token's row and 0 for a filler row.
    let is_token = Vec::from_iter((0..rows).map(|row| f32::from(row < targets.len())));
    let is_token = Tensor::<2>::from_data(TensorData::new(is_token, [rows, 1]), &device);
    let sum_tokens = |per_row: Tensor<2>| (per_row * is_token.clone()).sum_dim(0);

    let log_probabilities = activation::log_softmax(linear(features, weight, bias, precision), 1);
    let nll = -sum_tokens(log_probabilities.clone().gather(1, ids));
    let uniform_loss = -sum_tokens(log_probabilities.mean_dim(1));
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
