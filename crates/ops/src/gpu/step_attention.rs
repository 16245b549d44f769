//! Multi-head attention for one decoding step, straight from the cache.
//!
//! A step has few queries, so a unit for each head would leave the GPU idle. One kernel has a unit
//! for each score, and the next a unit for each vector of the context.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::heads::{AttentionShape, OnlineSoftmax, ScoreTerms, dot, load};
use super::launch::{LOWEST, READ_TOGETHER, launch};
use super::{Lists, Matrix, Operand};
use crate::operands::{Attended, Heads, KeyRows, PositionBias};

pub fn step_attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: Heads,
    key_rows: &KeyRows,
    bias: Option<&PositionBias>,
) -> Attended {
    let plan = AttentionShape::new(&queries, heads.count, bias);
    let [queries, keys_values] = [queries, keys_values].map(Matrix::constant);
    let keys = listed_keys(key_rows, &queries, &keys_values);
    let columns = key_rows.columns();
    assert!(columns.is_multiple_of(READ_TOGETHER));
    let scores = queries.empty([queries.rows * heads.count, columns]);
    launch!(
        score_keys,
        queries,
        scores.len(),
        [
            plan.vector_size(),
            queries.arg(),
            keys_values.arg(),
            keys.arg(),
            plan.scoring(&queries),
            scores.arg(),
            columns
        ]
    );
    let context = queries.empty_like();
    let log_sums = queries.empty([queries.rows, heads.count]);
    launch!(
        blend_values,
        queries,
        context.len() / plan.vector_size(),
        [
            plan.vector_size(),
            scores.arg(),
            keys_values.arg(),
            keys.arg(),
            plan.scoring(&queries),
            context.arg(),
            log_sums.arg(),
            columns
        ]
    );
    let weights = queries.empty([queries.rows, columns]);
    if heads.aligning > 0 {
        launch!(
            mean_weights,
            queries,
            weights.len(),
            [
                scores.arg(),
                log_sums.arg(),
                weights.arg(),
                columns,
                heads.count,
                heads.aligning
            ]
        );
    }
    Attended {
        context: context.into(),
        weights: weights.into(),
    }
}

/// `key_rows` on the device, where every layer uses the one copy.
pub fn listed_keys(key_rows: &KeyRows, queries: &Matrix, keys: &Matrix) -> Lists {
    let (lists, last_row) = key_rows.memo.get_or_init(|| {
        let last_row = key_rows.iter().flatten().copied().max().unwrap_or(0);
        (Lists::of_rows(queries, key_rows.iter()), last_row as usize)
    });
    assert!(key_rows.iter().len() == queries.rows && *last_row < keys.rows);
    lists.clone()
}

/// Writes a row of scores for each query and head, padded with the lowest value. A query stands at
/// the last of its keys.
#[cube(launch_unchecked)]
fn score_keys<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    scores: &mut [f32],
    columns: usize,
) {
    if ABSOLUTE_POS >= scores.len() {
        terminate!();
    }
    let head = ABSOLUTE_POS / columns % scoring.heads;
    let row = ABSOLUTE_POS / columns / scoring.heads;
    let place = keys[2 * row] as usize + ABSOLUTE_POS % columns;
    let end = keys[2 * row + 1] as usize;
    let mut score = f32::new(LOWEST);
    if place < end {
        let query = load(scoring, queries, scoring.query_start(row, head));
        let key_start = scoring.key_start(keys[place] as usize, head);
        let product = dot(scoring, &query, keys_values, key_start);
        score = scoring.score(product, head, end - 1, place);
    }
    scores[ABSOLUTE_POS] = score;
}

/// Writes the context, and for each query and head the logarithm of its softmax's denominator.
#[cube(launch_unchecked)]
fn blend_values<N: Size>(
    scores: &[f32],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    context: &mut [Vector<f32, N>],
    log_sums: &mut [f32],
    columns: usize,
) {
    if ABSOLUTE_POS >= context.len() {
        terminate!();
    }
    let vector = ABSOLUTE_POS % scoring.vectors;
    let score_row = ABSOLUTE_POS / scoring.vectors;
    let head = score_row % scoring.heads;
    let row = score_row / scoring.heads;
    let first = keys[2 * row] as usize;
    let count = keys[2 * row + 1] as usize - first;
    let mut sum = Vector::<f32, N>::new(0.0f32);
    let mut softmax = OnlineSoftmax::new();
    for start in range_stepped(0, count, READ_TOGETHER) {
        #[unroll]
        for offset in 0..READ_TOGETHER {
            let column = start + offset;
            // The padding reads the last value again, and gives it no weight.
            let key = keys[first + min(column, count - 1)] as usize;
            let value = keys_values[scoring.value_start(key, head) + vector];
            let (kept, weight) = softmax.add(scores[score_row * columns + column]);
            sum = sum * Vector::new(kept) + value * Vector::new(weight);
        }
    }
    context[ABSOLUTE_POS] = sum * Vector::new(1.0 / softmax.total);
    if vector == 0 {
        log_sums[score_row] = softmax.log_sum();
    }
}

/// The weight of each key, as the mean over the first `aligning` heads.
#[cube(launch_unchecked)]
fn mean_weights(
    scores: &[f32],
    log_sums: &[f32],
    weights: &mut [f32],
    columns: usize,
    heads: usize,
    aligning: usize,
) {
    if ABSOLUTE_POS < weights.len() {
        let first = ABSOLUTE_POS / columns * heads;
        let mut sum = 0.0f32;
        for score_row in first..first + aligning {
            sum +=
                (scores[score_row * columns + ABSOLUTE_POS % columns] - log_sums[score_row]).exp();
        }
        weights[ABSOLUTE_POS] = sum / aligning as f32;
    }
}
