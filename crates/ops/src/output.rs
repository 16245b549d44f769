//! What follows the output layer: the loss in training, and the likeliest tokens in decoding.

use burn::tensor::Tensor;

use super::{Linear, Loss, dispatch};

/// The output projection and the label-smoothed cross-entropy, as one operation.
///
/// `features` has a row for each of `targets`. A share `smoothing` of each target's probability is
/// spread evenly over the vocabulary.
pub fn cross_entropy(
    features: Tensor<2>,
    output: &Linear,
    targets: &[u32],
    smoothing: f32,
) -> Loss {
    let weight = output.weight.to_float();
    let precision = output.weight.precision();
    let bias = output.bias.clone();
    dispatch!(
        features,
        cross_entropy(features, weight, bias, targets, smoothing, precision)
    )
}

/// Turns `[rows, vocabulary]` logits into `[rows, 2 · k]`: the `k` highest log-probabilities, best
/// first, then their ids. The ids are floats so that one read from the device brings both. burn
/// needs `k` to be less than the vocabulary.
pub fn top_k(logits: Tensor<2>, k: usize) -> Tensor<2> {
    dispatch!(logits, top_k(logits, k))
}

/// The id of each row's highest logit. It waits for the device, which a browser cannot do.
pub fn likeliest(logits: Tensor<2>) -> Vec<u32> {
    let best = top_k(logits, 1).into_data();
    let ids = best.iter::<f32>().skip(1).step_by(2);
    ids.map(|id| id as u32).collect()
}
