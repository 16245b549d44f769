//! Relative positions as T5 has them (Raffel et al. 2020): each head adds to a score a number that
//! depends on how far the key is from the query. Inference only.

use burn::tensor::Tensor;

use super::cpu::Matrix;
use super::indices;

#[derive(Clone)]
pub struct PositionBias {
    /// `[1, heads · (2 · reach + 1)]`: for each head, from `reach` before the query to `reach`
    /// after it. Keys further away share the ends.
    pub table: Tensor<2>,
    pub reach: usize,
}

impl PositionBias {
    fn span(&self) -> usize {
        2 * self.reach + 1
    }

    fn slot(&self, query: usize, key: usize) -> usize {
        (self.reach + key).saturating_sub(query).min(2 * self.reach)
    }

    /// The definition: `[1, heads, queries, keys]`, for the queries at these positions.
    pub(super) fn padded(&self, queries: std::ops::Range<usize>, keys: usize) -> Tensor<4> {
        let (heads, count) = (self.table.dims()[1] / self.span(), queries.len());
        let slots =
            queries.flat_map(|query| (0..keys).map(move |key| self.slot(query, key) as u32));
        let slots = indices(slots, &self.table.device());
        let by_head = self.table.clone().reshape([heads, self.span()]);
        by_head.select(1, slots).reshape([1, heads, count, keys])
    }

    /// On the CPU: a function of a head, a query's position and its scores, which adds the bias to
    /// scores that are still to be multiplied by `factor`.
    pub(super) fn adder(&self, factor: f32) -> impl Fn(usize, usize, &mut [f32]) {
        let table = Matrix::from(self.table.clone());
        move |head, query, scores| {
            let biases = &table.values()[head * self.span()..];
            for (key, score) in scores.iter_mut().enumerate() {
                *score += biases[self.slot(query, key)] / factor;
            }
        }
    }
}
