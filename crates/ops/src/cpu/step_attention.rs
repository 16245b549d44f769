//! Multi-head attention at one decoding step, which reads the keys where they lie.

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::position_bias::ConstantBias;
use super::simd::vector::{self, AsFloat, Reading};
use super::simd::{prefetch, vectorised};
use super::{Matrix, Operand, paired};
use crate::operands::{Attended, Heads, KeyRows, MASKED, PositionBias};
use crate::reference::score_scale;

const USUAL_HEAD_WIDTH: usize = 64;

pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    let queries = Matrix::constant(queries);
    let keys_values = Matrix::constant(keys_values);
    let width = queries.columns;
    let stride = keys_values.columns;
    let is_paired = stride != 2 * width;
    let head_width = width / heads.count;
    let scale = score_scale(head_width);
    let bias = bias.map(|bias| ConstantBias::new(bias, scale));
    let position = key_rows.query_position();

    let mut context = Matrix::zeros(queries.dims());
    let mut mean_weights = Matrix::zeros([queries.rows, key_rows.columns()]);
    let columns = mean_weights.columns;
    let mut scores = vec![0.0; heads.count * columns];
    let mut value_scales = vec![0.0; columns];
    vectorised!(|simd| {
        let keys_values = keys_values.values();
        let inputs = queries.iter().zip(key_rows.iter());
        let outputs = context.iter_mut().zip(mean_weights.iter_mut());
        for ((query, rows), (context, mean_weights)) in inputs.zip(outputs) {
            // Key by key and not head by head, so that memory is read in its own order.
            for (column, &row) in rows.iter().enumerate() {
                if !is_paired {
                    // The values are read head by head, which the processor cannot foresee.
                    prefetch(&keys_values[row as usize * stride + width..][..width]);
                }
                if let Some(&next) = rows.get(column + 2) {
                    prefetch(&keys_values[next as usize * stride..][..=width]);
                }
                let key = &keys_values[row as usize * stride..][..width];
                let scores = scores[column..].iter_mut().step_by(columns);
                if is_paired {
                    let key_scale;
                    [key_scale, value_scales[column]] = paired::scales(keys_values, row, width);
                    score_heads::<_, paired::Key>(simd, query, key, key_scale, head_width, scores);
                } else {
                    score_heads::<_, AsFloat>(simd, query, key, 1.0, head_width, scores);
                }
            }
            let by_head = scores
                .chunks_exact_mut(columns)
                .zip(context.chunks_exact_mut(head_width));
            for (head, (weights, context)) in by_head.enumerate() {
                weights[rows.len()..].fill(MASKED);
                if let Some(bias) = &bias {
                    bias.add(head, position, &mut weights[..rows.len()]);
                }
                vector::softmax(simd, weights, scale);
                if head < heads.aligning {
                    vector::add_scaled(mean_weights, 1.0 / heads.aligning as f32, weights);
                }
                let values = &keys_values[head * head_width..];
                if is_paired {
                    for (weight, scale) in weights.iter_mut().zip(&value_scales) {
                        // A weight near 0 would become subnormal, and so be slow to multiply by.
                        *weight = if *weight < 1e-12 {
                            0.0
                        } else {
                            *weight * scale
                        };
                    }
                    vector::weighted_sum::<_, paired::Value>(
                        simd, context, weights, rows, values, stride,
                    );
                } else {
                    let values = &values[width..];
                    vector::weighted_sum::<_, AsFloat>(
                        simd, context, weights, rows, values, stride,
                    );
                }
            }
        }
    });
    Attended {
        context: context.into(),
        weights: mean_weights.into(),
    }
}

#[inline(always)]
fn score_heads<'a, S: Simd, R: Reading>(
    simd: S,
    query: &[f32],
    key: &[f32],
    key_scale: f32,
    head_width: usize,
    scores: impl Iterator<Item = &'a mut f32>,
) {
    let by_head = query
        .chunks_exact(head_width)
        .zip(key.chunks_exact(head_width));
    for ((query, key), score) in by_head.zip(scores) {
        // A width that the compiler knows needs no loop.
        *score = key_scale
            * match (
                <&[f32; USUAL_HEAD_WIDTH]>::try_from(query),
                <&[f32; USUAL_HEAD_WIDTH]>::try_from(key),
            ) {
                (Ok(query), Ok(key)) => vector::dot_reading::<S, R>(simd, query, key),
                _ => vector::dot_reading::<S, R>(simd, query, key),
            };
    }
}
