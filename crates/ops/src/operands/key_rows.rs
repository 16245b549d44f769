//! The keys that each query sees at one decoding step.

use super::{Memo, Ragged};

/// For each query, the rows of a matrix of keys that it attends to.
pub struct KeyRows {
    rows: Vec<u32>,
    /// Query `i` has `rows[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub(crate) memo: Memo,
}

impl KeyRows {
    pub fn new<Rows: IntoIterator<Item = u32>>(queries: impl IntoIterator<Item = Rows>) -> Self {
        let mut rows = Vec::new();
        let mut offsets = vec![0];
        for query in queries {
            rows.extend(query);
            offsets.push(rows.len());
        }
        Self {
            rows,
            offsets,
            memo: Memo::default(),
        }
    }

    /// Query `i` attends to the whole of source sentence `sentences[i]`.
    pub fn of_sentences(sources: &Ragged, sentences: &[usize]) -> Self {
        Self::new(
            sentences
                .iter()
                .map(|&sentence| sources.span(sentence).map(|row| row as u32)),
        )
    }

    /// The keys of the given queries, in that order.
    pub fn select(&self, queries: &[usize]) -> Self {
        Self::new(queries.iter().map(|&query| self.of(query).iter().copied()))
    }

    /// The first `count` rows that no query attends to.
    pub fn unused(&self, count: usize) -> Vec<u32> {
        let end = self.rows.iter().max().map_or(0, |&last| last as usize + 1);
        let mut is_used = vec![false; end + count];
        for &row in &self.rows {
            is_used[row as usize] = true;
        }
        let unused = (0..).zip(is_used).filter(|&(_, is_used)| !is_used);
        unused.map(|(row, _)| row).take(count).collect()
    }

    pub fn of(&self, query: usize) -> &[u32] {
        &self.rows[self.offsets[query]..self.offsets[query + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.offsets.len() - 1).map(|query| self.of(query))
    }

    /// The columns of a matrix of attention weights: enough for every query's keys, rounded up to
    /// whole SIMD vectors.
    pub(crate) fn columns(&self) -> usize {
        let longest = self.iter().map(<[u32]>::len).max().unwrap_or(0);
        longest.next_multiple_of(16)
    }

    /// The position of the queries, if all have equally many keys and stand at the last of them.
    pub(crate) fn query_position(&self) -> usize {
        self.of(0).len().saturating_sub(1)
    }
}
