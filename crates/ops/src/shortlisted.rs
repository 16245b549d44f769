//! An output layer that scores only each sentence's own candidates.

use burn::tensor::{Tensor, TensorData};

use super::operands::{MASKED, indices};
use super::{Linear, is_cpu};

/// Rows of logits are padded to a multiple of this, so that the sums over a row are made in the
/// same order whatever else is in its batch.
const COLUMNS_MULTIPLE: usize = 64;
/// A sentence gets a copy of its candidates' weights if they are at most one in this many.
const MIN_SAVING: usize = 8;

/// Column `c` of a row's logits is its sentence's candidate `c`. The columns after the last are masked.
pub struct ShortlistedLinear {
    /// For each sentence, `columns` ids. Those of the padding are 0.
    candidates: Vec<Vec<u32>>,
    /// For each sentence, what is added to its `columns` logits.
    masks: Vec<Vec<f32>>,
    columns: usize,
    layers: Layers,
}

enum Layers {
    /// A small layer for each sentence, with the mask in its bias.
    BySentence(Vec<Linear>),
    /// All logits are computed, and the candidates' picked out. A GPU does better with one large product.
    Whole(Box<Linear>),
}

impl ShortlistedLinear {
    pub fn new(whole: &Linear, mut candidates: Vec<Vec<u32>>) -> Self {
        let longest = candidates.iter().map(Vec::len).max().unwrap_or(0);
        let columns = longest.next_multiple_of(COLUMNS_MULTIPLE);
        let mut masks = Vec::new();
        for tokens in &mut candidates {
            let mut mask = vec![0.0; tokens.len()];
            mask.resize(columns, MASKED);
            masks.push(mask);
            tokens.resize(columns, 0);
        }

        let device = whole.bias.device();
        let select = |(tokens, mask): (&Vec<u32>, &Vec<f32>)| {
            let mut layer = whole.select_outputs(tokens).packed();
            let mask = TensorData::new(mask.clone(), [1, columns]);
            layer.bias = layer.bias + Tensor::from_data(mask, &device);
            layer
        };
        let [_, outputs] = whole.bias.dims();
        let layers = if is_cpu(&device) && columns * MIN_SAVING <= outputs {
            Layers::BySentence(candidates.iter().zip(&masks).map(select).collect())
        } else {
            Layers::Whole(Box::new(whole.clone()))
        };
        Self {
            candidates,
            masks,
            columns,
            layers,
        }
    }

    /// The id of a sentence's candidate.
    pub fn token(&self, sentence: usize, column: usize) -> u32 {
        self.candidates[sentence][column]
    }

    /// `[rows, inputs]` to `[rows, columns]`, where `sentences` has each row's.
    pub fn forward(&self, input: Tensor<2>, sentences: &[usize]) -> Tensor<2> {
        match &self.layers {
            Layers::BySentence(layers) => {
                let mut first = 0;
                let project = |rows: &[usize]| {
                    let part = input.clone().narrow(0, first, rows.len());
                    first += rows.len();
                    layers[rows[0]].forward(part)
                };
                Tensor::cat(sentences.chunk_by(usize::eq).map(project).collect(), 0)
            }
            Layers::Whole(layer) => {
                let device = input.device();
                let dims = [sentences.len(), self.columns];
                let tokens = sentences.iter().flat_map(|&at| &self.candidates[at]);
                let tokens = indices(tokens.copied(), &device).reshape(dims);
                let masks = sentences.iter().flat_map(|&at| &self.masks[at]);
                let masks = TensorData::new(Vec::from_iter(masks.copied()), dims);
                layer.forward(input).gather(1, tokens) + Tensor::from_data(masks, &device)
            }
        }
    }
}
