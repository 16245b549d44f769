//! The layout of a batch without padding.

use std::ops::Range;

use burn::tensor::{Device, Int, Tensor};

use super::indices;
use crate::ops::tier::Tier;

/// Which rows of a `[tokens, width]` matrix belong to which sentence. The sentences lie end to end,
/// one row for each token.
#[derive(Clone, Debug)]
pub struct Ragged {
    /// Where each sentence starts, and then where the last one ends. No sentence is empty.
    offsets: Vec<usize>,
    /// The tokens and, on a GPU, filler rows after them, which no real row ever reads.
    rows: usize,
}

impl Ragged {
    pub fn new(lengths: impl IntoIterator<Item = usize>, device: &Device) -> Self {
        let mut offsets = vec![0];
        let mut tokens = 0;
        for length in lengths {
            assert!(length > 0, "a sentence has at least its end token");
            tokens += length;
            offsets.push(tokens);
        }
        let rows = tokens.next_multiple_of(Tier::of(device).row_multiple());
        Self { offsets, rows }
    }

    pub fn sentences(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn span(&self, sentence: usize) -> Range<usize> {
        self.offsets[sentence]..self.offsets[sentence + 1]
    }

    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|pair| pair[0]..pair[1])
    }

    pub fn longest(&self) -> usize {
        self.spans().map(|span| span.len()).max().unwrap_or(0)
    }

    /// One index for each row: `values` for the tokens, 0 for the filler.
    pub fn per_row(
        &self,
        values: impl IntoIterator<Item = u32>,
        device: &Device,
    ) -> Tensor<1, Int> {
        indices(
            values
                .into_iter()
                .chain(std::iter::repeat(0))
                .take(self.rows),
            device,
        )
    }
}
