//! Multi-head attention at one decoding step: each query has its own list of keys. Inference only.

use burn::tensor::Tensor;
use fearless_simd::prelude::*;

use super::attention::{padded_attention, score_factor};
use super::cpu::{Matrix, is_tuned, vector, vectorised};
use super::{KeyRows, MASKED, PositionBias};

pub struct Attended {
    /// `[queries, width]`
    pub context: Tensor<2>,
    /// `[queries, at least the most keys]`: the weight of each of a query's keys, then zeros.
    pub weights: Tensor<2>,
}

/// `queries` is `[queries, width]`; `keys_values` is `[any, 2 · width]`, keys first. The weights
/// returned are the mean over the heads. With a `bias`, all queries have equally many keys, and
/// stand at the last of them.
pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    keys: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    let ([count, width], columns) = (queries.dims(), keys.columns());
    let position = keys.of(0).len().saturating_sub(1);
    if !is_tuned(&queries.device()) {
        let (keys_values, mask) = keys.pad(keys_values);
        let mut mask = mask.reshape([count, 1, 1, columns]);
        if let Some(bias) = bias {
            mask = mask + bias.padded(position..position + 1, columns);
        }
        let (context, weights) =
            padded_attention(queries.reshape([count, 1, width]), keys_values, heads, mask);
        return Attended {
            context: context.reshape([count, width]),
            weights: weights.mean_dim(1).reshape([count, columns]),
        };
    }

    let (queries, keys_values) = (Matrix::from(queries), Matrix::from(keys_values));
    let (mut context, mut mean_weights) = (
        Matrix::zeros([count, width]),
        Matrix::zeros([count, columns]),
    );
    let head_width = width / heads;
    let mut weights = vec![0.0; columns];
    let add_bias = bias.map(|bias| bias.adder(score_factor(head_width)));
    vectorised!(|simd| {
        let keys_values = keys_values.values();
        let outputs = context.iter_mut().zip(mean_weights.iter_mut());
        for ((query, rows), (context, mean_weights)) in queries.iter().zip(keys.iter()).zip(outputs)
        {
            let heads_of_row = query
                .chunks_exact(head_width)
                .zip(context.chunks_exact_mut(head_width));
            for (head, (query, context)) in heads_of_row.enumerate() {
                let keys = &keys_values[head * head_width..];
                weights[rows.len()..].fill(MASKED);
                for (score, &row) in weights.iter_mut().zip(rows) {
                    *score =
                        vector::dot(simd, query, &keys[row as usize * 2 * width..][..head_width]);
                }
                if let Some(add_bias) = &add_bias {
                    add_bias(head, position, &mut weights[..rows.len()]);
                }
                vector::softmax(simd, &mut weights, score_factor(head_width));
                mix(simd, context, &weights, rows, &keys[width..], 2 * width);
                vector::add_scaled(mean_weights, 1.0 / heads as f32, &weights);
            }
        }
    });
    Attended {
        context: context.into(),
        weights: mean_weights.into(),
    }
}

/// `output = Σ weights[i] · values[rows[i]]`, where the rows of `values` are `stride` apart.
#[inline(always)]
pub(super) fn mix<S: Simd>(
    simd: S,
    output: &mut [f32],
    weights: &[f32],
    rows: &[u32],
    values: &[f32],
    stride: usize,
) {
    let lanes = S::f32s::LEN;
    let whole = output.len() - output.len() % (2 * lanes);
    let (vectors, tail) = output.split_at_mut(whole);
    for (index, output) in vectors.chunks_exact_mut(2 * lanes).enumerate() {
        let (mut low, mut high) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 0.0));
        for (&weight, &row) in weights.iter().zip(rows) {
            let values = &values[row as usize * stride + index * 2 * lanes..][..2 * lanes];
            low = S::f32s::from_slice(simd, &values[..lanes]).mul_add(weight, low);
            high = S::f32s::from_slice(simd, &values[lanes..]).mul_add(weight, high);
        }
        low.store_slice(&mut output[..lanes]);
        high.store_slice(&mut output[lanes..]);
    }
    if !tail.is_empty() {
        for (&weight, &row) in weights.iter().zip(rows) {
            vector::add_scaled(tail, weight, &values[row as usize * stride + whole..]);
        }
    }
}
