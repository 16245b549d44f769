//! Multi-head attention over ragged sentences, and for one step straight from the cache.
//!
//! A unit holds one head of one row in its registers and goes through that row's sentence, with an
//! online softmax (Milakov and Gimelshein 2018), so no score is ever stored. Neighbouring units have
//! neighbouring rows, and so mostly read the same key at the same time.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{LOWEST, launch};
use super::{Lists, Matrix, Operand, any_tracked, fused};
use crate::operands::{Attended, AttentionMask, Heads, KeyRows, PositionBias};
use crate::reference;

/// The units in a cube. They are few, since these kernels use many registers.
const CUBE_UNITS: usize = 64;
/// A wider head does not fit the registers, and its loops are not unrolled.
const MAX_UNROLLED_WIDTH: usize = 128;

/// What all the kernels are told.
#[derive(Clone)]
struct AttentionShape {
    heads: usize,
    head_width: usize,
    /// The table of any position bias, and its reach.
    bias: Option<(Matrix, usize)>,
}

impl AttentionShape {
    fn new(queries: &Tensor<2>, heads: usize, bias: Option<&PositionBias>) -> Self {
        Self {
            heads,
            head_width: queries.dims()[1] / heads,
            bias: bias.map(|bias| (Matrix::constant(bias.table.clone()), bias.reach)),
        }
    }

    /// The values that are read together.
    fn vector_size(&self) -> usize {
        if self.head_width.is_multiple_of(4) {
            4
        } else {
            1
        }
    }

    /// `unread` stands in for a table that there is not.
    fn scoring(&self, unread: &Matrix) -> ScoreTermsLaunch {
        let (table, reach) = self.bias.as_ref().map_or((unread, 0), |it| (&it.0, it.1));
        ScoreTermsLaunch::new(
            table.arg(),
            reach,
            self.heads,
            reference::score_scale(self.head_width),
            self.head_width / self.vector_size(),
            self.head_width <= MAX_UNROLLED_WIDTH,
        )
    }

    /// The context, and for each row and head the logarithm of its softmax's denominator.
    fn attend(
        &self,
        queries: &Matrix,
        keys_values: &Matrix,
        keys: &Lists,
        is_step: bool,
    ) -> [Matrix; 2] {
        let context = queries.empty_like();
        let log_sums = queries.empty([queries.rows, self.heads]);
        launch!(attend, queries, log_sums.len(), in cubes of CUBE_UNITS, [self.vector_size(), queries.arg(), keys_values.arg(), keys.arg(), self.scoring(queries), context.arg(), log_sums.arg(), queries.rows, is_step]);
        [context, log_sums]
    }
}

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
        let [context, log_sums] = plan.attend(&queries, &keys_values, &keys, false);
        (context.clone(), move |gradient: Matrix| {
            let [d_queries, d_keys_values] = [&queries, &keys_values].map(Matrix::empty_like);
            let softmaxes = queries.empty([log_sums.len(), 2]);
            launch!(describe_softmaxes, queries, log_sums.len(), in cubes of CUBE_UNITS, [plan.vector_size(), plan.scoring(&queries), context.arg(), log_sums.arg(), gradient.arg(), softmaxes.arg()]);
            launch!(query_gradients, queries, log_sums.len(), in cubes of CUBE_UNITS, [plan.vector_size(), queries.arg(), keys_values.arg(), keys.arg(), plan.scoring(&queries), softmaxes.arg(), gradient.arg(), d_queries.arg(), queries.rows]);
            launch!(key_value_gradients, queries, keys_values.rows * 2 * heads, in cubes of CUBE_UNITS, [plan.vector_size(), queries.arg(), keys_values.arg(), seen_by.arg(), plan.scoring(&queries), softmaxes.arg(), gradient.arg(), d_keys_values.arg(), keys_values.rows]);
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
            .chain(bias.map(|it| &it.table)),
    ) {
        return reference::step_attention(queries, keys_values, heads, key_rows, bias);
    }
    let plan = AttentionShape::new(&queries, heads.count, bias);
    let [queries, keys_values] = [queries, keys_values].map(Matrix::constant);
    let keys = listed_keys(key_rows, &queries, &keys_values);
    let [context, log_sums] = plan.attend(&queries, &keys_values, &keys, true);
    let weights = queries.empty([queries.rows, key_rows.columns()]);
    launch!(
        mean_weights,
        queries,
        weights.len(),
        [
            plan.vector_size(),
            queries.arg(),
            keys_values.arg(),
            keys.arg(),
            plan.scoring(&queries),
            log_sums.arg(),
            weights.arg(),
            weights.columns,
            heads.aligning
        ]
    );
    Attended {
        context: context.into(),
        weights: weights.into(),
    }
}

/// `key_rows` on the device, where every layer uses the one copy.
pub(super) fn listed_keys(key_rows: &KeyRows, queries: &Matrix, keys: &Matrix) -> Lists {
    let (lists, last_row) = key_rows.memo.get_or_init(|| {
        let last_row = key_rows.iter().flatten().copied().max().unwrap_or(0);
        (Lists::of_rows(queries, key_rows.iter()), last_row as usize)
    });
    assert!(key_rows.iter().len() == queries.rows && *last_row < keys.rows);
    lists.clone()
}

#[derive(CubeLaunch, CubeType)]
struct ScoreTerms {
    bias: Box<[f32]>,
    /// 0 if there is no bias.
    reach: usize,
    heads: usize,
    scale: f32,
    /// The vectors in a head.
    #[cube(comptime)]
    vectors: usize,
    #[cube(comptime)]
    unrolls: bool,
}

#[cube]
impl ScoreTerms {
    /// The score of a query and a key with this dot product, at these places in one sentence.
    fn score(&self, product: f32, head: usize, query: usize, key: usize) -> f32 {
        let mut score = product * self.scale;
        if self.reach > 0 {
            let bucket = min(max(self.reach + key, query) - query, 2 * self.reach);
            score += self.bias[head * (2 * self.reach + 1) + bucket];
        }
        score
    }

    /// Where a head starts in a matrix of the queries' width.
    fn query_start(&self, row: usize, head: usize) -> usize {
        (row * self.heads + head) * self.vectors
    }

    fn key_start(&self, row: usize, head: usize) -> usize {
        (2 * row * self.heads + head) * self.vectors
    }

    fn value_start(&self, row: usize, head: usize) -> usize {
        self.key_start(row, head + self.heads)
    }
}

/// A head of `matrix` in registers.
#[cube]
fn load<N: Size>(
    scoring: &ScoreTerms,
    matrix: &[Vector<f32, N>],
    start: usize,
) -> Array<Vector<f32, N>> {
    let mut head = Array::<Vector<f32, N>>::new(scoring.vectors);
    #[unroll(scoring.unrolls)]
    for index in 0..scoring.vectors {
        head[index] = matrix[start + index];
    }
    head
}

#[cube]
fn zeros<N: Size>(scoring: &ScoreTerms) -> Array<Vector<f32, N>> {
    let mut head = Array::<Vector<f32, N>>::new(scoring.vectors);
    #[unroll(scoring.unrolls)]
    for index in 0..scoring.vectors {
        head[index] = Vector::new(0.0f32);
    }
    head
}

#[cube]
fn store<N: Size>(
    scoring: &ScoreTerms,
    head: &Array<Vector<f32, N>>,
    factor: f32,
    matrix: &mut [Vector<f32, N>],
    start: usize,
) {
    #[unroll(scoring.unrolls)]
    for index in 0..scoring.vectors {
        matrix[start + index] = head[index] * Vector::new(factor);
    }
}

#[cube]
fn dot<N: Size>(
    scoring: &ScoreTerms,
    head: &Array<Vector<f32, N>>,
    matrix: &[Vector<f32, N>],
    start: usize,
) -> f32 {
    let mut sums = Vector::<f32, N>::new(0.0f32);
    #[unroll(scoring.unrolls)]
    for index in 0..scoring.vectors {
        sums += head[index] * matrix[start + index];
    }
    sums.vector_sum()
}

/// `head ← kept · head + weight · matrix[start..]`
#[cube]
fn blend<N: Size>(
    scoring: &ScoreTerms,
    head: &mut Array<Vector<f32, N>>,
    kept: f32,
    weight: f32,
    matrix: &[Vector<f32, N>],
    start: usize,
) {
    #[unroll(scoring.unrolls)]
    for index in 0..scoring.vectors {
        head[index] = head[index] * Vector::new(kept) + matrix[start + index] * Vector::new(weight);
    }
}

/// Attention's forward pass. In a decoding step the keys are listed, and the query stands at the
/// last. Otherwise they are spans.
#[cube(launch_unchecked)]
fn attend<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    context: &mut [Vector<f32, N>],
    log_sums: &mut [f32],
    rows: usize,
    #[comptime] is_step: bool,
) {
    let row = ABSOLUTE_POS % rows;
    let head = ABSOLUTE_POS / rows;
    if head >= scoring.heads {
        terminate!();
    }
    let end = keys[2 * row + 1] as usize;
    let own_place = if is_step { end - 1 } else { row };
    let query = load(scoring, queries, scoring.query_start(row, head));
    let mut sum = zeros::<N>(scoring);
    let mut highest = f32::new(LOWEST);
    let mut total = 0.0f32;
    for place in keys[2 * row] as usize..end {
        let key = if is_step { keys[place] as usize } else { place };
        let product = dot(scoring, &query, keys_values, scoring.key_start(key, head));
        let score = scoring.score(product, head, own_place, place);
        let new_highest = max(highest, score);
        let kept = (highest - new_highest).exp();
        let weight = (score - new_highest).exp();
        blend(
            scoring,
            &mut sum,
            kept,
            weight,
            keys_values,
            scoring.value_start(key, head),
        );
        total = total * kept + weight;
        highest = new_highest;
    }
    store(
        scoring,
        &sum,
        1.0 / total,
        context,
        scoring.query_start(row, head),
    );
    log_sums[row * scoring.heads + head] = highest + total.ln();
}

/// The weight of each key of a step, as the mean over the first `aligning` heads.
#[cube(launch_unchecked)]
fn mean_weights<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    keys: &[u32],
    scoring: &ScoreTerms,
    log_sums: &[f32],
    weights: &mut [f32],
    columns: usize,
    aligning: usize,
) {
    if ABSOLUTE_POS >= weights.len() {
        terminate!();
    }
    let row = ABSOLUTE_POS / columns;
    let place = keys[2 * row] as usize + ABSOLUTE_POS % columns;
    let end = keys[2 * row + 1] as usize;
    let mut sum = 0.0f32;
    for head in 0..select(place < end, aligning, 0) {
        let query = load(scoring, queries, scoring.query_start(row, head));
        let key_start = scoring.key_start(keys[place] as usize, head);
        let score = scoring.score(
            dot(scoring, &query, keys_values, key_start),
            head,
            end - 1,
            place,
        );
        sum += (score - log_sums[row * scoring.heads + head]).exp();
    }
    weights[ABSOLUTE_POS] = sum / aligning as f32;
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

/// A unit sums the gradient of a key or of a value, as both together would not fit its registers.
#[cube(launch_unchecked)]
fn key_value_gradients<N: Size>(
    queries: &[Vector<f32, N>],
    keys_values: &[Vector<f32, N>],
    seen_by: &[u32],
    scoring: &ScoreTerms,
    softmaxes: &[f32],
    gradient: &[Vector<f32, N>],
    d_keys_values: &mut [Vector<f32, N>],
    rows: usize,
) {
    let row = ABSOLUTE_POS % rows;
    // The keys' heads, and then the values'.
    let part = ABSOLUTE_POS / rows;
    if part >= 2 * scoring.heads {
        terminate!();
    }
    let head = part % scoring.heads;
    let key = load(scoring, keys_values, scoring.key_start(row, head));
    let value = load(scoring, keys_values, scoring.value_start(row, head));
    let mut sum = zeros::<N>(scoring);
    for query in seen_by[2 * row] as usize..seen_by[2 * row + 1] as usize {
        let start = scoring.query_start(query, head);
        let score = scoring.score(dot(scoring, &key, queries, start), head, query, row);
        let softmax = 2 * (query * scoring.heads + head);
        let weight = (score - softmaxes[softmax]).exp();
        if part < scoring.heads {
            let d_weight = dot(scoring, &value, gradient, start);
            let d_score = weight * (d_weight - softmaxes[softmax + 1]);
            blend(
                scoring,
                &mut sum,
                1.0,
                d_score * scoring.scale,
                queries,
                start,
            );
        } else {
            blend(scoring, &mut sum, 1.0, weight, gradient, start);
        }
    }
    store(
        scoring,
        &sum,
        1.0,
        d_keys_values,
        scoring.key_start(row, part),
    );
}
