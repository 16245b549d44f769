//! Multi-head attention at one decoding step, which reads the keys where they lie.

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::position_bias::ConstantBias;
use super::simd::{prefetch, vector, vectorised};
use super::{Matrix, Operand, any_tracked};
use crate::operands::{Attended, Heads, KeyRows, MASKED, PositionBias};
use crate::reference::{self, score_scale};

/// The bits of a word that hold the value. The others are the first bits of the key.
const VALUE_BITS: u32 = 16;
const USUAL_HEAD_WIDTH: usize = 64;

/// Each key and its value in one word, both as exact as bf16. The word as a whole is near the key.
pub fn pair_keys_with_values(keys_values: Tensor<2>) -> Tensor<2> {
    const HALF: u32 = 1 << (VALUE_BITS - 1);
    let pair = |(key, value): (&f32, &f32)| {
        let value = value.to_bits().saturating_add(HALF) >> VALUE_BITS;
        let (sign, size) = (key.to_bits() & 1 << 31, key.abs().to_bits());
        let key = (size + HALF).saturating_sub(value) >> VALUE_BITS << VALUE_BITS;
        f32::from_bits(sign | key | value)
    };
    let keys_values = Matrix::constant(keys_values);
    let dims @ [rows, width] = [keys_values.rows, keys_values.columns / 2];
    let mut words = Vec::with_capacity(rows * width);
    for row in keys_values.iter() {
        words.extend(row[..width].iter().zip(&row[width..]).map(pair));
    }
    Matrix::new(words, dims).into()
}

pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    if any_tracked(
        [&queries, &keys_values]
            .into_iter()
            .chain(bias.map(|bias| &bias.table)),
    ) {
        return reference::step_attention(queries, keys_values, heads, key_rows, bias);
    }
    let queries = Matrix::constant(queries);
    let keys_values = Matrix::constant(keys_values);
    let width = queries.columns;
    let stride = keys_values.columns;
    let is_paired = stride == width;
    let head_width = width / heads.count;
    let scale = score_scale(head_width);
    let bias = bias.map(|bias| ConstantBias::new(bias, scale));
    let position = key_rows.query_position();

    let mut context = Matrix::zeros(queries.dims());
    let mut mean_weights = Matrix::zeros([queries.rows, key_rows.columns()]);
    let columns = mean_weights.columns;
    let mut scores = vec![0.0; heads.count * columns];
    vectorised!(|simd| {
        let keys_values = keys_values.values();
        let inputs = queries.iter().zip(key_rows.iter());
        let outputs = context.iter_mut().zip(mean_weights.iter_mut());
        for ((query, rows), (context, mean_weights)) in inputs.zip(outputs) {
            // Key by key and not head by head, so that memory is read in its own order.
            for (column, &row) in rows.iter().enumerate() {
                // The values are read head by head, which the processor cannot foresee.
                prefetch(&keys_values[row as usize * stride..][width..stride]);
                if let Some(&next) = rows.get(column + 2) {
                    prefetch(&keys_values[next as usize * stride..][..width]);
                }
                let key = &keys_values[row as usize * stride..][..width];
                let scores = scores[column..].iter_mut().step_by(columns);
                match head_width {
                    // A width that the compiler knows needs no loop.
                    USUAL_HEAD_WIDTH => score_heads(simd, query, key, USUAL_HEAD_WIDTH, scores),
                    _ => score_heads(simd, query, key, head_width, scores),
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
                let values = &keys_values[stride - width + head * head_width..];
                match is_paired {
                    true => vector::weighted_sum::<_, VALUE_BITS>(
                        simd, context, weights, rows, values, stride,
                    ),
                    false => {
                        vector::weighted_sum::<_, 0>(simd, context, weights, rows, values, stride)
                    }
                }
                if head < heads.aligning {
                    vector::add_scaled(mean_weights, 1.0 / heads.aligning as f32, weights);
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
fn score_heads<'a>(
    simd: impl Simd,
    query: &[f32],
    key: &[f32],
    head_width: usize,
    scores: impl Iterator<Item = &'a mut f32>,
) {
    let by_head = query
        .chunks_exact(head_width)
        .zip(key.chunks_exact(head_width));
    for ((query, key), score) in by_head.zip(scores) {
        *score = vector::dot(simd, query, key);
    }
}
