//! Relative positions as T5 has them (Raffel et al. 2020).

use burn::tensor::Tensor;

/// A number that each head adds to a score, which depends on how far the key is from the query.
#[derive(Clone)]
pub struct PositionBias {
    /// `[1, heads · (2 · reach + 1)]`: for each head, from `reach` before the query to `reach`
    /// after it. Keys further away share the ends.
    pub table: Tensor<2>,
    pub reach: usize,
}

impl PositionBias {
    /// The entries that each head has in the table.
    pub(crate) fn buckets(&self) -> usize {
        2 * self.reach + 1
    }

    /// The entry of a head for a query and a key at these positions.
    #[inline]
    pub(crate) fn bucket(&self, query: usize, key: usize) -> usize {
        (self.reach + key).saturating_sub(query).min(2 * self.reach)
    }
}
