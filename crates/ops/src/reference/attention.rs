//! Attention, one sentence or one query at a time.

use std::ops::Range;

use burn::tensor::{Tensor, TensorData, activation};

use super::split_rows;
use crate::operands::{Attended, AttentionMask, Heads, KeyRows, PositionBias, Ragged, indices};

/// What the dot product of a query and a key is multiplied by.
pub fn score_scale(head_width: usize) -> f32 {
    (head_width as f32).sqrt().recip()
}

/// The result of [`scaled_dot_product`].
pub struct BatchAttended {
    /// `[batch, query_len, width]`
    pub context: Tensor<3>,
    /// `[batch, heads, query_len, key_len]`
    pub weights: Tensor<4>,
}

/// Multi-head attention (Vaswani et al. 2017). `queries` is `[batch, query_len, width]`,
/// `keys_values` is `[batch, key_len, 2 · width]`, and `mask` is added to the scores.
pub fn scaled_dot_product(
    queries: Tensor<3>,
    keys_values: Tensor<3>,
    heads: usize,
    mask: Tensor<4>,
) -> BatchAttended {
    let [batch, query_len, width] = queries.dims();
    let by_head = |rows: Tensor<3>| {
        let [_, length, _] = rows.dims();
        rows.reshape([batch, length, heads, width / heads])
            .swap_dims(1, 2)
    };
    let keys = by_head(keys_values.clone().narrow(2, 0, width));
    let values = by_head(keys_values.narrow(2, width, width));
    let scores = by_head(queries).matmul(keys.swap_dims(2, 3)) * score_scale(width / heads);
    let weights = activation::softmax(scores + mask, 3);
    let context = weights.clone().matmul(values).swap_dims(1, 2);
    BatchAttended {
        context: context.reshape([batch, query_len, width]),
        weights,
    }
}

/// `mask` plus any bias, for queries at `positions`. The last axis of `mask` has the keys.
pub fn add_position_bias(
    mask: Tensor<4>,
    bias: Option<&PositionBias>,
    positions: Range<usize>,
) -> Tensor<4> {
    let Some(bias) = bias else {
        return mask;
    };
    let [.., keys] = mask.dims();
    let heads = bias.table.dims()[1] / bias.buckets();
    let queries = positions.len();
    let buckets =
        positions.flat_map(|query| (0..keys).map(move |key| bias.bucket(query, key) as u32));
    let buckets = indices(buckets, &bias.table.device());
    let by_head = bias.table.clone().reshape([heads, bias.buckets()]);
    mask + by_head
        .select(1, buckets)
        .reshape([1, heads, queries, keys])
}

pub fn attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    mask: &AttentionMask,
) -> Tensor<2> {
    let device = queries.device();
    let by_sentence = |matrix, sentences: &Ragged| {
        let lengths = Vec::from_iter(sentences.spans().map(|span| span.len()));
        split_rows(matrix, &lengths).into_iter()
    };
    let queries = by_sentence(queries, &mask.queries);
    let keys_values = by_sentence(keys_values, &mask.keys);

    let mut contexts = Vec::new();
    for (queries, keys_values) in queries.zip(keys_values) {
        let [query_len, width] = queries.dims();
        let [key_len, _] = keys_values.dims();
        let additive = mask.additive(key_len, [query_len, key_len]);
        let additive = Tensor::from_data(
            TensorData::new(additive, [1, 1, query_len, key_len]),
            &device,
        );
        let additive = add_position_bias(additive, mask.bias.as_ref(), 0..query_len);
        let attended = scaled_dot_product(
            queries.unsqueeze(),
            keys_values.unsqueeze(),
            heads,
            additive,
        );
        contexts.push(attended.context.reshape([query_len, width]));
    }
    Tensor::cat(contexts, 0)
}

pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    let device = queries.device();
    let [_, width] = queries.dims();
    let position = key_rows.query_position();
    attend_each(queries, key_rows, |query, rows| {
        let keys_values = keys_values
            .clone()
            .select(0, indices(rows.iter().copied(), &device));
        let mask = Tensor::zeros([1, 1, 1, rows.len()], &device);
        let mask = add_position_bias(mask, bias, position..position + 1);
        let attended = scaled_dot_product(
            query.unsqueeze(),
            keys_values.unsqueeze(),
            heads.count,
            mask,
        );
        let aligning = attended.weights.narrow(1, 0, heads.aligning.max(1));
        Attended {
            context: attended.context.reshape([1, width]),
            weights: aligning.mean_dim(1).reshape([1, rows.len()]),
        }
    })
}

pub fn additive_attention(
    queries: Tensor<2>,
    keys: Tensor<2>,
    values: Tensor<2>,
    v: Tensor<2>,
    key_rows: &KeyRows,
) -> Attended {
    attend_each(queries, key_rows, |query, rows| {
        let rows = indices(rows.iter().copied(), &query.device());
        let energy = activation::relu(keys.clone().select(0, rows.clone()) + query);
        let weights = activation::softmax(v.clone().matmul(energy.transpose()), 1);
        Attended {
            context: weights.clone().matmul(values.clone().select(0, rows)),
            weights,
        }
    })
}

/// Calls `attend` with each `[1, width]` query and its keys' rows, and stacks the results.
fn attend_each(
    queries: Tensor<2>,
    key_rows: &KeyRows,
    attend: impl Fn(Tensor<2>, &[u32]) -> Attended,
) -> Attended {
    let [count, _] = queries.dims();
    let mut contexts = Vec::new();
    let mut weights =
        Tensor::zeros([count, key_rows.columns()], &queries.device()).without_autodiff();
    for (index, rows) in key_rows.iter().enumerate() {
        let attended = attend(queries.clone().narrow(0, index, 1), rows);
        contexts.push(attended.context);
        weights = weights.slice_assign(
            [index..index + 1, 0..rows.len()],
            attended.weights.without_autodiff(),
        );
    }
    Attended {
        context: Tensor::cat(contexts, 0),
        weights,
    }
}
