//! Attention on padded batches, so that one kernel launch serves every sentence.

use std::iter::repeat;
use std::ops::Range;

use burn::tensor::{Device, Int, Tensor, TensorData, activation};

use crate::ops::operands::{
    Attended, AttentionMask, Heads, KeyRows, MASKED, PositionBias, Ragged, indices,
};
use crate::ops::reference::{add_position_bias, scaled_dot_product};

/// Sentence counts and lengths are rounded up to a multiple of this. A GPU tunes kernels and pools
/// memory by shape, so it should meet few shapes.
const SHAPE_MULTIPLE: usize = 8;

pub fn attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    mask: &AttentionMask,
) -> Tensor<2> {
    let padded = mask
        .memo
        .get_or_init(|| PaddedBatch::new(mask, &queries.device()));
    let [sentences, _, query_len, key_len] = padded.mask.dims();
    let [_, width] = queries.dims();
    let queries = queries
        .select(0, padded.query_rows.clone())
        .reshape([sentences, query_len, width]);
    let keys_values =
        keys_values
            .select(0, padded.key_rows.clone())
            .reshape([sentences, key_len, 2 * width]);
    scaled_dot_product(queries, keys_values, heads, padded.mask.clone())
        .context
        .reshape([sentences * query_len, width])
        .select(0, padded.query_slots.clone())
}

/// The indices that take ragged rows to `[sentence, position]` slots and back.
struct PaddedBatch {
    /// The row that fills each slot. Row 0 fills the padding.
    query_rows: Tensor<1, Int>,
    key_rows: Tensor<1, Int>,
    /// The slot of each query row.
    query_slots: Tensor<1, Int>,
    /// `[sentences, 1 or heads, query_len, key_len]`, with any position bias in it.
    mask: Tensor<4>,
}

impl PaddedBatch {
    fn new(mask: &AttentionMask, device: &Device) -> Self {
        let sentences = mask.queries.sentences().next_multiple_of(SHAPE_MULTIPLE);
        let query_len = mask.queries.longest().next_multiple_of(SHAPE_MULTIPLE);
        let key_len = mask.keys.longest().next_multiple_of(SHAPE_MULTIPLE);
        // A filler sentence has one token, so that its softmax has something to weigh.
        let spans =
            |side: &Ragged| Vec::from_iter(side.spans().chain(repeat(0..1)).take(sentences));
        let rows_of_slots = |side, length| {
            let pad = |span: Range<usize>| span.chain(repeat(0)).take(length);
            let rows = spans(side).into_iter().flat_map(pad);
            indices(rows.map(|row| row as u32), device)
        };

        let mut query_slots = Vec::new();
        for (sentence, span) in mask.queries.spans().enumerate() {
            let first = (sentence * query_len) as u32;
            query_slots.extend(first..first + span.len() as u32);
        }
        let mut additive = Vec::with_capacity(sentences * query_len * key_len);
        for keys in spans(&mask.keys) {
            additive.extend(mask.additive(keys.len(), [query_len, key_len]));
        }
        let additive = TensorData::new(additive, [sentences, 1, query_len, key_len]);
        let additive = Tensor::from_data(additive, device);
        Self {
            query_rows: rows_of_slots(&mask.queries, query_len),
            key_rows: rows_of_slots(&mask.keys, key_len),
            query_slots: mask.queries.per_row(query_slots, device),
            mask: add_position_bias(additive, mask.bias.as_ref(), 0..query_len),
        }
    }
}

pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    let padded = PaddedKeys::of(key_rows, &queries.device());
    let [count, width] = queries.dims();
    let [_, columns] = padded.mask.dims();
    let position = key_rows.query_position();
    let mask = padded.mask.clone().reshape([count, 1, 1, columns]);
    let mask = add_position_bias(mask, bias, position..position + 1);
    let queries = queries.reshape([count, 1, width]);
    let attended = scaled_dot_product(queries, padded.gather(keys_values), heads.count, mask);
    Attended {
        context: attended.context.reshape([count, width]),
        weights: attended
            .weights
            .detach()
            .narrow(1, 0, heads.aligning)
            .mean_dim(1)
            .reshape([count, columns]),
    }
}

pub fn additive_attention(
    queries: Tensor<2>,
    keys: Tensor<2>,
    values: Tensor<2>,
    v: Tensor<2>,
    key_rows: &KeyRows,
) -> Attended {
    let padded = PaddedKeys::of(key_rows, &queries.device());
    let [count, width] = queries.dims();
    let [_, columns] = padded.mask.dims();
    let keys = padded.gather(keys);
    let values = padded.gather(values);
    let energy = activation::relu(keys + queries.reshape([count, 1, width]));
    // `v` keeps its shape. With a gradient that came through a reshape, burn 0.22's fused update
    // of it was seen to write only a quarter of its values.
    let scores = (energy.reshape([count * columns, width]) * v).sum_dim(1);
    let weights = activation::softmax(scores.reshape([count, columns]) + padded.mask.clone(), 1);
    let context = weights.clone().reshape([count, 1, columns]).matmul(values);
    Attended {
        context: context.reshape([count, width]),
        weights: weights.detach(),
    }
}

/// Each query's list of keys, padded to one length.
struct PaddedKeys {
    /// The row that fills each `[query, column]`. Row 0 fills the padding.
    rows: Tensor<1, Int>,
    /// `[queries, columns]`, to add to the scores.
    mask: Tensor<2>,
}

impl PaddedKeys {
    fn of<'a>(key_rows: &'a KeyRows, device: &Device) -> &'a Self {
        key_rows.memo.get_or_init(|| {
            let columns = key_rows.columns();
            let mut rows = Vec::new();
            let mut mask: Vec<f32> = Vec::new();
            for keys in key_rows.iter() {
                rows.extend(keys.iter().copied().chain(repeat(0)).take(columns));
                mask.extend(keys.iter().map(|_| 0.0).chain(repeat(MASKED)).take(columns));
            }
            let mask = TensorData::new(mask, [key_rows.iter().len(), columns]);
            Self {
                rows: indices(rows, device),
                mask: Tensor::from_data(mask, device),
            }
        })
    }

    /// Each query's rows of `matrix`, `[queries, columns, width]`.
    fn gather(&self, matrix: Tensor<2>) -> Tensor<3> {
        let [queries, columns] = self.mask.dims();
        let [_, width] = matrix.dims();
        matrix
            .select(0, self.rows.clone())
            .reshape([queries, columns, width])
    }
}
