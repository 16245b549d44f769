//! The layout of a batch without padding.

use std::ops::Range;

/// Which rows of a `[tokens, width]` matrix belong to which sentence. The sentences lie end to end,
/// one row for each token.
#[derive(Clone, Debug)]
pub struct Ragged {
    /// Where each sentence starts, and then where the last one ends. No sentence is empty.
    offsets: Vec<usize>,
}

impl Ragged {
    pub fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut offsets = vec![0];
        let mut tokens = 0;
        for length in lengths {
            assert!(length > 0, "a sentence has at least its end token");
            tokens += length;
            offsets.push(tokens);
        }
        Self { offsets }
    }

    pub fn sentences(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn rows(&self) -> usize {
        self.offsets[self.sentences()]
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
}
