//! Multi-head attention over whole, ragged sentences.
//!
//! A unit holds one head of one row in its registers and goes through that row's sentence, so no
//! score is ever stored. Neighbouring units have neighbouring rows, and so mostly read the same key
//! at the same time.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::heads::{AttentionShape, OnlineSoftmax, ScoreTerms, blend, dot, load, store, zeros};
use super::launch::launch;
use super::{Lists, Matrix, any_tracked, fused};
use crate::operands::AttentionMask;
use crate::reference;

/// The units in a cube. They are few, since these kernels use many registers.
const CUBE_UNITS: usize = 64;

pub fn attention(
    queries: Tensor<2>,
    keys_values: Tensor<2>,
    heads: usize,
    mask: &AttentionMask,
) -> Tensor<2> {
    if any_tracked(mask.bias.iter().map(|bias| &bias.table)) {
        return reference::attention(queries, keys_values, heads, mask);
    }
    assert_eq!(
        [queries.dims()[0], keys_values.dims()[0]],
        [mask.queries.rows(), mask.keys.rows()]
    );
    let plan = AttentionShape::new(&queries, heads, mask.bias.as_ref());
    fused([queries, keys_values], |[queries, keys_values]| {
        let [keys, seen_by] = mask.memo.get_or_init(|| spans(mask, &queries)).clone();
        let context = queries.empty_like();
        let log_sums = queries.empty([queries.rows, heads]);
        launch!(
            attend,
            queries,
            log_sums.len(),
            in cubes of CUBE_UNITS,
            [
                plan.vector_size(),
                queries.arg(),
                keys_values.arg(),
                keys.arg(),
                plan.scoring(&queries),
                context.arg(),
                log_sums.arg(),
                queries.rows
            ]
        );
        (context.clone(), move |gradient: Matrix| {
            let [d_queries, d_keys_values] = [&queries, &keys_values].map(Matrix::empty_like);
            let softmaxes = queries.empty([log_sums.len(), 2]);
            launch!(
                describe_softmaxes,
                queries,
                log_sums.len(),
                in cubes of CUBE_UNITS,
                [
                    plan.vector_size(),
                    plan.scoring(&queries),
                    context.arg(),
                    log_sums.arg(),
                    gradient.arg(),
                    softmaxes.arg()
                ]
            );
            launch!(
                query_gradients,
                queries,
                log_sums.len(),
                in cubes of CUBE_UNITS,
                [
                    plan.vector_size(),
                    queries.arg(),
                    keys_values.arg(),
                    keys.arg(),
                    plan.scoring(&queries),
                    softmaxes.arg(),
                    gradient.arg(),
                    d_queries.arg(),
                    queries.rows
                ]
            );
            for of_keys in [true, false] {
                launch!(
                    key_or_value_gradients,
                    queries,
                    keys_values.rows * heads,
                    in cubes of CUBE_UNITS,
                    [
                        plan.vector_size(),
                        queries.arg(),
                        keys_values.arg(),
                        seen_by.arg(),
                        plan.scoring(&queries),
                        softmaxes.arg(),
                        gradient.arg(),
                        d_keys_values.arg(),
                        keys_values.rows,
                        of_keys
                    ]
                );
            }
            [d_queries, d_keys_values]
        })
    })
}

/// The keys that each query sees, and the queries that see each key.
fn spans(mask: &AttentionMask, beside: &Matrix) -> [Lists; 2] {
    let (mut keys_seen, mut seen_by) = (Vec::new(), Vec::new());
    for (queries, keys) in mask.queries.spans().zip(mask.keys.spans()) {
        if mask.is_causal {
            keys_seen.extend(queries.clone().map(|query| keys.start..query + 1));
            seen_by.extend(keys.map(|key| key..queries.end));
        } else {
            keys_seen.extend(queries.clone().map(|_| keys.clone()));
            seen_by.extend(keys.map(|_| queries.clone()));
        }
    }
    [keys_seen, seen_by].map(|spans| Lists::of_spans(beside, spans.into_iter()))
}

/// Writes the context, and for each row and head the logarithm of its softmax's denominator.
#[cube(launch_unchecked)]
fn attend<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    context: &mut [Vector<f32, N>],
    log_sums: &mut [f32],
    rows: usize,
) {
    let row = ABSOLUTE_POS % rows;
    let head = ABSOLUTE_POS / rows;
    if head >= scoring.heads {
        terminate!();
    }
    let start = scoring.query_start(row, head);
    let query = load(scoring, queries, start);
    let mut sum = zeros::<N>(scoring);
    let mut softmax = OnlineSoftmax::new();
    for key in keys[2 * row] as usize..keys[2 * row + 1] as usize {
        let product = dot(scoring, &query, keys_values, scoring.key_start(key, head));
        let (kept, weight) = softmax.add(scoring.score(product, head, row, key));
        let value_start = scoring.value_start(key, head);
        blend(scoring, &mut sum, kept, weight, keys_values, value_start);
    }
    store(scoring, &sum, 1.0 / softmax.total, context, start);
    log_sums[row * scoring.heads + head] = softmax.log_sum();
}

/// Writes two values for each row and head: its log-sum, and the weighted mean of its weights'
/// gradients.
#[cube(launch_unchecked)]
fn describe_softmaxes<N: Size>(
    scoring: &ScoreTerms,
    context: &[Vector<f32, N>],
    log_sums: &[f32],
    gradient: &[Vector<f32, N>],
    softmaxes: &mut [f32],
) {
    if ABSOLUTE_POS < log_sums.len() {
        let start = ABSOLUTE_POS * scoring.vectors;
        softmaxes[2 * ABSOLUTE_POS] = log_sums[ABSOLUTE_POS];
        softmaxes[2 * ABSOLUTE_POS + 1] =
            dot(scoring, &load(scoring, gradient, start), context, start);
    }
}

#[cube(launch_unchecked)]
fn query_gradients<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    softmaxes: &[f32],
    gradient: &[Vector<f32, N>],
    d_queries: &mut [Vector<f32, N>],
    rows: usize,
) {
    let row = ABSOLUTE_POS % rows;
    let head = ABSOLUTE_POS / rows;
    if head >= scoring.heads {
        terminate!();
    }
    let start = scoring.query_start(row, head);
    let query = load(scoring, queries, start);
    let d_context = load(scoring, gradient, start);
    let log_sum = softmaxes[2 * (row * scoring.heads + head)];
    let mean = softmaxes[2 * (row * scoring.heads + head) + 1];
    let mut sum = zeros::<N>(scoring);
    for key in keys[2 * row] as usize..keys[2 * row + 1] as usize {
        let key_start = scoring.key_start(key, head);
        let score = scoring.score(dot(scoring, &query, keys_values, key_start), head, row, key);
        let d_weight = dot(
            scoring,
            &d_context,
            keys_values,
            scoring.value_start(key, head),
        );
        let d_score = (score - log_sum).exp() * (d_weight - mean);
        blend(scoring, &mut sum, 1.0, d_score, keys_values, key_start);
    }
    store(scoring, &sum, scoring.scale, d_queries, start);
}

/// The gradients of a key and of a value would not fit a unit's registers together.
#[cube(launch_unchecked)]
fn key_or_value_gradients<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    seen_by: &[u32],
    scoring: &ScoreTerms,
    softmaxes: &[f32],
    gradient: &[Vector<f32, N>],
    d_keys_values: &mut [Vector<f32, N>],
    rows: usize,
    #[comptime] of_keys: bool,
) {
    let row = ABSOLUTE_POS % rows;
    let head = ABSOLUTE_POS / rows;
    if head >= scoring.heads {
        terminate!();
    }
    let key_start = scoring.key_start(row, head);
    let value_start = scoring.value_start(row, head);
    let key = load(scoring, keys_values, key_start);
    let value = load(scoring, keys_values, value_start);
    let mut sum = zeros::<N>(scoring);
    for query in seen_by[2 * row] as usize..seen_by[2 * row + 1] as usize {
        let start = scoring.query_start(query, head);
        let score = scoring.score(dot(scoring, &key, queries, start), head, query, row);
        let softmax = 2 * (query * scoring.heads + head);
        let weight = (score - softmaxes[softmax]).exp();
        if of_keys {
            let d_weight = dot(scoring, &value, gradient, start);
            let d_score = weight * (d_weight - softmaxes[softmax + 1]);
            blend(scoring, &mut sum, 1.0, d_score, queries, start);
        } else {
            blend(scoring, &mut sum, 1.0, weight, gradient, start);
        }
    }
    if of_keys {
        store(scoring, &sum, scoring.scale, d_keys_values, key_start);
    } else {
        store(scoring, &sum, 1.0, d_keys_values, value_start);
    }
}
