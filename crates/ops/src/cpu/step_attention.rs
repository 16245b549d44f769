//! Multi-head attention at one decoding step, which reads the keys where they lie.

use burn::tensor::Tensor;

use super::position_bias::ConstantBias;
use super::simd::{prefetch, vector, vectorised};
use super::{Matrix, Operand, any_tracked};
use crate::operands::{Attended, Heads, KeyRows, MASKED, PositionBias};
use crate::reference::{self, score_scale};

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
                prefetch(&keys_values[(2 * row as usize + 1) * width..][..width]);
                if let Some(&next) = rows.get(column + 2) {
                    prefetch(&keys_values[next as usize * 2 * width..][..width]);
                }
                let key = &keys_values[row as usize * 2 * width..][..width];
                let by_head = query
                    .chunks_exact(head_width)
                    .zip(key.chunks_exact(head_width));
                for (head, (query, key)) in by_head.enumerate() {
                    scores[head * columns + column] = vector::dot(simd, query, key);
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
                let values = &keys_values[width + head * head_width..];
                vector::weighted_sum(simd, context, weights, rows, values, 2 * width);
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
