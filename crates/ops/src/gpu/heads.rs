//! What the kernels of multi-head attention share: where a head lies, and its arithmetic in a
//! unit's registers.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::LOWEST;
use super::matrix::vector_size;
use super::{Matrix, Operand};
use crate::operands::PositionBias;
use crate::reference;

/// A wider head does not fit the registers, and its loops are not unrolled.
const MAX_UNROLLED_WIDTH: usize = 128;

/// What all the kernels are told.
#[derive(Clone)]
pub struct AttentionShape {
    heads: usize,
    head_width: usize,
    /// The table of any position bias, and its reach.
    bias: Option<(Matrix, usize)>,
}

impl AttentionShape {
    pub fn new(queries: &Tensor<2>, heads: usize, bias: Option<&PositionBias>) -> Self {
        Self {
            heads,
            head_width: queries.dims()[1] / heads,
            bias: bias.map(|bias| (Matrix::constant(bias.table.clone()), bias.reach)),
        }
    }

    pub fn vector_size(&self) -> usize {
        vector_size(self.head_width)
    }

    /// `unread` stands in for a table that there is not.
    pub fn scoring(&self, unread: &Matrix) -> ScoreTermsLaunch {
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
}

#[derive(CubeLaunch, CubeType)]
pub struct ScoreTerms {
    bias: Box<[f32]>,
    /// 0 if there is no bias.
    reach: usize,
    pub heads: usize,
    pub scale: f32,
    /// The vectors in a head.
    #[cube(comptime)]
    pub vectors: usize,
    /// `unroll` must have this within `comptime!`. It silently takes a bare field for false.
    #[cube(comptime)]
    unrolls: bool,
}

#[cube]
impl ScoreTerms {
    /// The score of a query and a key with this dot product, at these places in one sentence.
    pub fn score(&self, product: f32, head: usize, query: usize, key: usize) -> f32 {
        let mut score = product * self.scale;
        if self.reach > 0 {
            let bucket = min(max(self.reach + key, query) - query, 2 * self.reach);
            score += self.bias[head * (2 * self.reach + 1) + bucket];
        }
        score
    }

    /// Where a head starts in a matrix of the queries' width.
    pub fn query_start(&self, row: usize, head: usize) -> usize {
        (row * self.heads + head) * self.vectors
    }

    pub fn key_start(&self, row: usize, head: usize) -> usize {
        (2 * row * self.heads + head) * self.vectors
    }

    pub fn value_start(&self, row: usize, head: usize) -> usize {
        self.key_start(row, head + self.heads)
    }
}

/// A head of `matrix` in registers.
#[cube]
pub fn load<N: Size>(
    scoring: &ScoreTerms,
    matrix: &[Vector<f32, N>],
    start: usize,
) -> Array<Vector<f32, N>> {
    let mut head = Array::<Vector<f32, N>>::new(scoring.vectors);
    #[unroll(comptime![scoring.unrolls])]
    for index in 0..scoring.vectors {
        head[index] = matrix[start + index];
    }
    head
}

#[cube]
pub fn zeros<N: Size>(scoring: &ScoreTerms) -> Array<Vector<f32, N>> {
    let mut head = Array::<Vector<f32, N>>::new(scoring.vectors);
    #[unroll(comptime![scoring.unrolls])]
    for index in 0..scoring.vectors {
        head[index] = Vector::new(0.0f32);
    }
    head
}

#[cube]
pub fn store<N: Size>(
    scoring: &ScoreTerms,
    head: &Array<Vector<f32, N>>,
    factor: f32,
    matrix: &mut [Vector<f32, N>],
    start: usize,
) {
    #[unroll(comptime![scoring.unrolls])]
    for index in 0..scoring.vectors {
        matrix[start + index] = head[index] * Vector::new(factor);
    }
}

#[cube]
pub fn dot<N: Size>(
    scoring: &ScoreTerms,
    head: &Array<Vector<f32, N>>,
    matrix: &[Vector<f32, N>],
    start: usize,
) -> f32 {
    let mut sums = Vector::<f32, N>::new(0.0f32);
    #[unroll(comptime![scoring.unrolls])]
    for index in 0..scoring.vectors {
        sums += head[index] * matrix[start + index];
    }
    sums.vector_sum()
}

/// `head ← kept · head + weight · matrix[start..]`
#[cube]
pub fn blend<N: Size>(
    scoring: &ScoreTerms,
    head: &mut Array<Vector<f32, N>>,
    kept: f32,
    weight: f32,
    matrix: &[Vector<f32, N>],
    start: usize,
) {
    #[unroll(comptime![scoring.unrolls])]
    for index in 0..scoring.vectors {
        head[index] = head[index] * Vector::new(kept) + matrix[start + index] * Vector::new(weight);
    }
}

/// A softmax that is taken score by score (Milakov and Gimelshein 2018).
#[derive(CubeType, CubeTypeMut)]
pub struct OnlineSoftmax {
    highest: f32,
    /// The sum of the weights so far, each relative to that of the highest score.
    pub total: f32,
}

#[cube]
impl OnlineSoftmax {
    pub fn new() -> OnlineSoftmax {
        OnlineSoftmax {
            highest: f32::new(LOWEST),
            total: 0.0,
        }
    }

    /// Returns the factor that the earlier weights shrink by, and the weight of this score.
    pub fn add(&mut self, score: f32) -> (f32, f32) {
        let highest = max(self.highest, score);
        let kept = (self.highest - highest).exp();
        let weight = (score - highest).exp();
        self.total = self.total * kept + weight;
        self.highest = highest;
        (kept, weight)
    }

    /// The logarithm of the denominator.
    pub fn log_sum(&self) -> f32 {
        self.highest + self.total.ln()
    }
}
