//! The output projection fused with the cross-entropy. A tile of rows at a time goes through both,
//! gradients included, so the `[tokens, vocabulary]` logits never exist whole.

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::simd::gemm::{Kernel, Right, View, ViewMut, spans};
use super::simd::{vector, vectorised};
use super::{Matrix, any_tracked, float_kernel_for, fused};
use crate::operands::{Loss, ProductPrecision};

const MAX_TILE_ROWS: usize = 256;

pub fn cross_entropy(
    features: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    targets: &[u32],
    smoothing: f32,
    precision: ProductPrecision,
) -> Loss {
    let kernel = float_kernel_for(precision);
    let inputs = [features, weight, bias];
    let needs_gradients = any_tracked(&inputs);
    let mut nll = 0.0;
    let smoothed = fused(inputs, |inputs| {
        let mut gradients =
            needs_gradients.then(|| inputs.each_ref().map(|input| Matrix::zeros(input.dims())));
        let sums = sum_losses(kernel, &inputs, targets, smoothing, gradients.as_mut());
        nll = sums.nll;
        let backward = move |upstream: Matrix| {
            let mut gradients = gradients.expect("an input is tracked");
            let factor = upstream.values()[0];
            if factor != 1.0 {
                for gradient in &mut gradients {
                    vector::scale(gradient.values_mut(), factor);
                }
            }
            gradients
        };
        (Matrix::scalar(sums.smoothed as f32), backward)
    });
    Loss {
        smoothed,
        nll: Matrix::scalar(nll as f32).into(),
    }
}

#[derive(Default)]
struct LossSums {
    smoothed: f64,
    nll: f64,
}

/// Sums the tokens' losses, and adds the smoothed loss's gradients to any `gradients`.
fn sum_losses(
    kernel: Kernel,
    [features, weight, bias]: &[Matrix; 3],
    targets: &[u32],
    smoothing: f32,
    mut gradients: Option<&mut [Matrix; 3]>,
) -> LossSums {
    let [vocabulary, width] = weight.dims();
    let tiles = targets.len().div_ceil(MAX_TILE_ROWS);
    let tile_rows = targets.len().div_ceil(tiles);
    let for_logits = Right::new(kernel, weight.view().t(), tiles > 1);
    let for_features = Right::new(kernel, weight.view(), tiles > 1 && gradients.is_some());

    let mut sums = LossSums::default();
    let mut logits = Vec::with_capacity(tile_rows * vocabulary);
    for rows in spans(targets.len(), tile_rows) {
        let tile = features.view().block(rows.clone(), 0..width);
        let dims = [rows.len(), vocabulary];
        logits.clear();
        for _ in rows.clone() {
            logits.extend_from_slice(bias.values());
        }
        for_logits.add_product(ViewMut::new(&mut logits, dims), tile);
        vectorised!(|simd| {
            for (row, &target) in logits
                .chunks_exact_mut(vocabulary)
                .zip(&targets[rows.clone()])
            {
                add_token_loss(simd, &mut sums, row, target as usize, smoothing);
                if let Some([_, _, d_bias]) = &mut gradients {
                    vector::add_scaled(d_bias.values_mut(), 1.0, row);
                }
            }
        });
        if let Some([d_features, d_weight, _]) = &mut gradients {
            let d_logits = View::new(&logits, dims);
            for_features.add_product(d_features.view_mut().block(rows, 0..width), d_logits);
            d_weight.view_mut().add_product(kernel, d_logits.t(), tile);
        }
    }
    sums
}

/// Adds one token's losses to `sums`, and overwrites its logits with the smoothed loss's gradient.
#[inline(always)]
fn add_token_loss<S: Simd>(
    simd: S,
    sums: &mut LossSums,
    logits: &mut [f32],
    target: usize,
    smoothing: f32,
) {
    let vocabulary = logits.len() as f32;
    let max = vector::max(simd, logits);
    let mean = vector::sum(simd, logits) / vocabulary;
    let target_logit = logits[target];
    let total = vector::exp_in_place(simd, logits, max, 1.0);

    // The gradient is the softmax less the smoothed target distribution.
    let to_probability = total.recip();
    let uniform = smoothing / vocabulary;
    for value in logits.iter_mut() {
        *value = *value * to_probability - uniform;
    }
    logits[target] -= 1.0 - smoothing;

    let log_sum_exp = max + total.ln();
    let nll = log_sum_exp - target_logit;
    sums.smoothed += f64::from((1.0 - smoothing) * nll + smoothing * (log_sum_exp - mean));
    sums.nll += f64::from(nll);
}
