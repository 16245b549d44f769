//! The output projection and the label-smoothed cross-entropy in one. The CPU takes a tile of rows
//! at a time through both, gradients included, so `[tokens, vocabulary]` never exists whole.

use burn::tensor::{Tensor, TensorData, activation};
use fearless_simd::Simd;

use super::cpu::gemm::{Packed, View, ViewMut, spans};
use super::cpu::{Matrix, fused, is_tracked, is_tuned, vector, vectorised};
use super::{Linear, indices};

const MAX_TILE_ROWS: usize = 256;

/// Sums over the tokens, each `[1, 1]`.
pub struct Loss {
    /// What training minimises.
    pub smoothed: Tensor<2>,
    /// The negative log-likelihood, which perplexity is made of. It carries no gradient.
    pub nll: Tensor<2>,
}

/// `features` has a row for each of `targets`, and may have filler rows after them. A share
/// `smoothing` of each target's probability is spread evenly over the vocabulary.
pub fn cross_entropy(
    features: Tensor<2>,
    output: &Linear,
    targets: &[u32],
    smoothing: f32,
) -> Loss {
    let (device, [rows, _]) = (features.device(), features.dims());
    if is_tuned(&device) {
        return tuned(
            [features, output.weight.to_float(), output.bias.clone()],
            targets,
            smoothing,
        );
    }
    let ids = indices(
        (0..rows).map(|row| targets.get(row).copied().unwrap_or(0)),
        &device,
    );
    let is_real: Vec<f32> = (0..rows)
        .map(|row| f32::from(row < targets.len()))
        .collect();
    let is_real = Tensor::<2>::from_data(TensorData::new(is_real, [rows, 1]), &device);
    let total = |per_row: Tensor<2>| -(per_row * is_real.clone()).sum_dim(0);

    let log_probabilities = activation::log_softmax(output.forward(features), 1);
    let nll = total(log_probabilities.clone().gather(1, ids.reshape([rows, 1])));
    let smoothed =
        nll.clone() * (1.0 - smoothing) + total(log_probabilities.mean_dim(1)) * smoothing;
    Loss {
        smoothed,
        nll: nll.without_autodiff(),
    }
}

fn tuned(inputs: [Tensor<2>; 3], targets: &[u32], smoothing: f32) -> Loss {
    let wants_gradients = inputs.iter().any(is_tracked);
    let scalar = |value: f64| Matrix::new(vec![value as f32], [1, 1]);
    let (mut smoothed, mut nll) = (0.0, 0.0);
    let smoothed = fused(inputs, |inputs| {
        let [features, weight, bias] = &inputs;
        let [vocabulary, width] = weight.dims();
        let tile_rows = targets
            .len()
            .div_ceil(targets.len().div_ceil(MAX_TILE_ROWS));
        // Packing the weight whole pays only if several tiles share it.
        let pack = |view| (targets.len() > tile_rows).then(|| Packed::new(view));
        let for_logits = pack(weight.view().t());
        let for_features = wants_gradients.then(|| pack(weight.view())).flatten();
        let mut gradients =
            wants_gradients.then(|| inputs.each_ref().map(|input| Matrix::zeros(input.dims())));

        let mut logits = Vec::with_capacity(tile_rows * vocabulary);
        for rows in spans(targets.len(), tile_rows) {
            let (tile, dims) = (
                features.view().block(rows.clone(), 0..width),
                [rows.len(), vocabulary],
            );
            logits.clear();
            rows.clone()
                .for_each(|_| logits.extend_from_slice(bias.values()));
            add_product(
                ViewMut::new(&mut logits, dims),
                tile,
                weight.view().t(),
                for_logits.as_ref(),
            );
            vectorised!(|simd| {
                for (row, &target) in logits
                    .chunks_exact_mut(vocabulary)
                    .zip(&targets[rows.clone()])
                {
                    let (row_smoothed, row_nll) =
                        loss_and_gradient(simd, row, target as usize, smoothing);
                    smoothed += f64::from(row_smoothed);
                    nll += f64::from(row_nll);
                    if let Some([_, _, d_bias]) = &mut gradients {
                        vector::add_scaled(d_bias.values_mut(), 1.0, row);
                    }
                }
            });
            if let Some([d_features, d_weight, _]) = &mut gradients {
                let d_logits = View::new(&logits, dims);
                add_product(
                    d_features.view_mut().block(rows, 0..width),
                    d_logits,
                    weight.view(),
                    for_features.as_ref(),
                );
                d_weight.view_mut().add_product(d_logits.t(), tile);
            }
        }
        (scalar(smoothed), move |upstream: Matrix| {
            let mut gradients = gradients.expect("an input is tracked");
            let factor = upstream.values()[0];
            if factor != 1.0 {
                gradients
                    .iter_mut()
                    .for_each(|gradient| vector::scale(gradient.values_mut(), factor));
            }
            gradients
        })
    });
    Loss {
        smoothed,
        nll: scalar(nll).into(),
    }
}

fn add_product(mut output: ViewMut, left: View, right: View, packed: Option<&Packed>) {
    match packed {
        Some(packed) => output.add_packed_product(left, packed),
        None => output.add_product(left, right),
    }
}

/// Returns one token's smoothed loss and negative log-likelihood, and overwrites its logits with
/// the former's gradient.
#[inline(always)]
fn loss_and_gradient<S: Simd>(
    simd: S,
    logits: &mut [f32],
    target: usize,
    smoothing: f32,
) -> (f32, f32) {
    let vocabulary = logits.len() as f32;
    let (max, mean, correct) = (
        vector::max(simd, logits),
        vector::sum(simd, logits) / vocabulary,
        logits[target],
    );
    let total = vector::exp_in_place(simd, logits, max, 1.0);
    let (share, floor) = (total.recip(), smoothing / vocabulary);
    for value in logits.iter_mut() {
        *value = *value * share - floor;
    }
    logits[target] -= 1.0 - smoothing;
    let normaliser = max + total.ln();
    let nll = normaliser - correct;
    (
        (1.0 - smoothing) * nll + smoothing * (normaliser - mean),
        nll,
    )
}
