//! Multi-head attention over whole, ragged sentences.
//!
//! A unit holds one head of one row in its registers and goes through that row's sentence, so the
//! forward pass stores no score. Neighbouring units have neighbouring rows, and so mostly read the
//! same key at the same time. The backward pass would need more registers than a unit has, so it
//! stores the scores' gradients, and sums with a unit for each vector.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::heads::{AttentionShape, OnlineSoftmax, ScoreTerms, blend, dot, load, store, zeros};
use super::launch::{READ_TOGETHER, launch};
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
    let most_keys = mask.keys.longest();
    fused([queries, keys_values], |[queries, keys_values]| {
        let [keys, seen_by] = mask.memo.get_or_init(|| spans(mask, &queries)).clone();
        let context = queries.empty_like();
        launch!(
            attend,
            queries,
            queries.rows * heads,
            in cubes of CUBE_UNITS,
            [
                plan.vector_size(),
                queries.arg(),
                keys_values.arg(),
                keys.arg(),
                plan.scoring(&queries),
                context.arg(),
                queries.rows
            ]
        );
        (context, move |gradient: Matrix| {
            let together = plan.vector_size();
            let places = || ScorePlacesLaunch::new(queries.rows, heads, queries.columns / together);
            let [weights, d_products] =
                [(); 2].map(|()| queries.empty([most_keys * heads, queries.rows]));
            launch!(
                product_gradients,
                queries,
                queries.rows * heads,
                in cubes of CUBE_UNITS,
                [
                    together,
                    queries.arg(),
                    keys_values.arg(),
                    keys.arg(),
                    plan.scoring(&queries),
                    gradient.arg(),
                    weights.arg(),
                    d_products.arg(),
                    places()
                ]
            );
            let [d_queries, d_keys_values] = [&queries, &keys_values].map(Matrix::empty_like);
            launch!(
                query_gradients,
                queries,
                queries.len() / together,
                [
                    together,
                    keys_values.arg(),
                    keys.arg(),
                    d_products.arg(),
                    d_queries.arg(),
                    places()
                ]
            );
            launch!(
                key_and_value_gradients,
                queries,
                keys_values.len() / 2 / together,
                [
                    together,
                    queries.arg(),
                    gradient.arg(),
                    keys.arg(),
                    seen_by.arg(),
                    weights.arg(),
                    d_products.arg(),
                    d_keys_values.arg(),
                    places()
                ]
            );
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

#[cube(launch_unchecked)]
fn attend<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    context: &mut [Vector<f32, N>],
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
}

/// Where the backward pass keeps what it knows of each score.
#[derive(CubeLaunch, CubeType)]
struct ScorePlaces {
    queries: usize,
    heads: usize,
    /// The vectors in a query, with all its heads.
    width: usize,
}

#[cube]
impl ScorePlaces {
    /// `position` counts the keys of the query's sentence.
    fn of(&self, query: usize, head: usize, position: usize) -> usize {
        (position * self.heads + head) * self.queries + query
    }

    fn head_of(&self, column: usize) -> usize {
        column / (self.width / self.heads)
    }
}

/// Writes each key's weight, and the gradient of its dot product with the query.
#[cube(launch_unchecked)]
fn product_gradients<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    gradient: &[Vector<f32, N>],
    weights: &mut [f32],
    d_products: &mut [f32],
    places: &ScorePlaces,
) {
    let row = ABSOLUTE_POS % places.queries;
    let head = ABSOLUTE_POS / places.queries;
    if head >= scoring.heads {
        terminate!();
    }
    let first = keys[2 * row] as usize;
    let end = keys[2 * row + 1] as usize;
    let query = load(scoring, queries, scoring.query_start(row, head));
    let d_context = load(scoring, gradient, scoring.query_start(row, head));
    let mut softmax = OnlineSoftmax::new();
    let mut weighted_sum = 0.0f32;
    // Until the softmax is complete, the buffers hold the scores and the weights' gradients.
    for key in first..end {
        let product = dot(scoring, &query, keys_values, scoring.key_start(key, head));
        let score = scoring.score(product, head, row, key);
        let value_start = scoring.value_start(key, head);
        let d_weight = dot(scoring, &d_context, keys_values, value_start);
        let (kept, weight) = softmax.add(score);
        weighted_sum = weighted_sum * kept + weight * d_weight;
        let place = places.of(row, head, key - first);
        weights[place] = score;
        d_products[place] = d_weight;
    }
    let log_sum = softmax.log_sum();
    let mean = weighted_sum / softmax.total;
    for key in first..end {
        let place = places.of(row, head, key - first);
        let weight = (weights[place] - log_sum).exp();
        d_products[place] = weight * (d_products[place] - mean) * scoring.scale;
        weights[place] = weight;
    }
}

#[cube(launch_unchecked)]
fn query_gradients<N: Size>(
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    d_products: &[f32],
    d_queries: &mut [Vector<f32, N>],
    places: &ScorePlaces,
) {
    if ABSOLUTE_POS >= d_queries.len() {
        terminate!();
    }
    let row = ABSOLUTE_POS / places.width;
    let column = ABSOLUTE_POS % places.width;
    let head = places.head_of(column);
    let first = keys[2 * row] as usize;
    let end = keys[2 * row + 1] as usize;
    let mut sum = Vector::<f32, N>::new(0.0f32);
    for start in range_stepped(first, end, READ_TOGETHER) {
        #[unroll]
        for offset in 0..READ_TOGETHER {
            let key = min(start + offset, end - 1);
            let counts = select(start + offset < end, 1.0f32, 0.0);
            let d_product = d_products[places.of(row, head, key - first)];
            sum += Vector::new(counts * d_product) * keys_values[2 * key * places.width + column];
        }
    }
    d_queries[ABSOLUTE_POS] = sum;
}

#[cube(launch_unchecked)]
fn key_and_value_gradients<N: Size>(
    queries: &[Vector<f32, N>],
    gradient: &[Vector<f32, N>],
    keys: &[u32],
    seen_by: &[u32],
    weights: &[f32],
    d_products: &[f32],
    d_keys_values: &mut [Vector<f32, N>],
    places: &ScorePlaces,
) {
    if 2 * ABSOLUTE_POS >= d_keys_values.len() {
        terminate!();
    }
    let key = ABSOLUTE_POS / places.width;
    let column = ABSOLUTE_POS % places.width;
    let head = places.head_of(column);
    let end = seen_by[2 * key + 1] as usize;
    let mut d_key = Vector::<f32, N>::new(0.0f32);
    let mut d_value = Vector::<f32, N>::new(0.0f32);
    for start in range_stepped(seen_by[2 * key] as usize, end, READ_TOGETHER) {
        let position = key - keys[2 * start] as usize;
        #[unroll]
        for offset in 0..READ_TOGETHER {
            let query = min(start + offset, end - 1);
            let counts = select(start + offset < end, 1.0f32, 0.0);
            let place = places.of(query, head, position);
            let at = query * places.width + column;
            d_key += Vector::new(counts * d_products[place]) * queries[at];
            d_value += Vector::new(counts * weights[place]) * gradient[at];
        }
    }
    let at = 2 * key * places.width + column;
    d_keys_values[at] = d_key;
    d_keys_values[at + places.width] = d_value;
}
