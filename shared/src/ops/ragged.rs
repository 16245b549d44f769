//! Which rows of a `[tokens, width]` matrix belong together.

use std::ops::Range;
use std::sync::OnceLock;

use burn::tensor::{Device, Int, Tensor, TensorData};

use super::{MASKED, indices, is_tuned};

/// A GPU tunes and pools by shape, so there sentence counts and lengths are rounded up to this...
pub(super) const SHAPE_STEP: usize = 8;
/// ...and token counts to this.
const ROW_STEP: usize = 64;

/// Sentences laid end to end, one row a token.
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
        let rows = if is_tuned(device) {
            tokens
        } else {
            tokens.next_multiple_of(ROW_STEP)
        };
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

/// For each query, the rows of a matrix of keys that it attends to.
#[derive(Debug)]
pub struct KeyRows {
    rows: Vec<u32>,
    /// Query `i` has `rows[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
    padded: OnceLock<(Tensor<1, Int>, Tensor<2>)>,
}

impl KeyRows {
    pub fn new<Rows: IntoIterator<Item = u32>>(queries: impl IntoIterator<Item = Rows>) -> Self {
        let (mut rows, mut offsets) = (Vec::new(), vec![0]);
        for query in queries {
            rows.extend(query);
            offsets.push(rows.len());
        }
        Self {
            rows,
            offsets,
            padded: OnceLock::new(),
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

    pub fn of(&self, query: usize) -> &[u32] {
        &self.rows[self.offsets[query]..self.offsets[query + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.offsets.len() - 1).map(|query| self.of(query))
    }

    /// The columns of a matrix of attention weights: enough for every query's keys.
    pub(super) fn columns(&self) -> usize {
        let longest = self.iter().map(<[u32]>::len).max().unwrap_or(0);
        longest.next_multiple_of(2 * SHAPE_STEP)
    }

    /// Each query's keys from `matrix`, `[queries, columns, width]`, and the `[queries, columns]`
    /// to add to their scores so that the padding is masked.
    pub(super) fn pad(&self, matrix: Tensor<2>) -> (Tensor<3>, Tensor<2>) {
        let (device, [_, width]) = (matrix.device(), matrix.dims());
        let (queries, columns) = (self.iter().len(), self.columns());
        let (rows, mask) = self.padded.get_or_init(|| {
            let slots = || {
                self.iter()
                    .flat_map(|rows| (0..columns).map(|column| rows.get(column)))
            };
            let mask = slots().map(|row| row.map_or(MASKED, |_| 0.0)).collect();
            (
                indices(slots().map(|row| row.copied().unwrap_or(0)), &device),
                Tensor::from_data(TensorData::new::<f32, _>(mask, [queries, columns]), &device),
            )
        });
        (
            matrix
                .select(0, rows.clone())
                .reshape([queries, columns, width]),
            mask.clone(),
        )
    }
}
