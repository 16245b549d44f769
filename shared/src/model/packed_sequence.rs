//! The order in which a recurrent layer visits a batch, as PyTorch's `PackedSequence` has it.
//! No step is spent on padding: sentences run longest first, and leave the batch as they end.

use std::cmp::Reverse;

use burn::tensor::Tensor;

use ops::Ragged;

#[derive(Clone, Copy)]
pub enum ReadingOrder {
    Forward,
    Backward,
}

/// A batch's tokens, rearranged from one sentence after another to one time step after another.
pub struct PackedSequence {
    /// The sentences' numbers, longest first.
    pub sorted_sentences: Vec<usize>,
    /// How many of them are still running at each time step.
    pub batch_sizes: Vec<usize>,
    /// For each packed row, its row in sentence order.
    sentence_rows: Vec<u32>,
    /// For each row in sentence order, its packed row.
    packed_rows: Vec<u32>,
}

impl PackedSequence {
    pub fn new(sentences: &Ragged, order: ReadingOrder) -> Self {
        let length = |sentence: &usize| sentences.span(*sentence).len();
        let mut sorted_sentences = Vec::from_iter(0..sentences.sentences());
        sorted_sentences.sort_by_key(|sentence| Reverse(length(sentence)));
        let running = |step| sorted_sentences.partition_point(|sentence| length(sentence) > step);
        let batch_sizes = Vec::from_iter((0..sentences.longest()).map(running));

        let mut sentence_rows = Vec::new();
        let mut packed_rows = vec![0; sentences.rows()];
        for (step, &batch_size) in batch_sizes.iter().enumerate() {
            for &sentence in &sorted_sentences[..batch_size] {
                let span = sentences.span(sentence);
                let row = match order {
                    ReadingOrder::Forward => span.start + step,
                    ReadingOrder::Backward => span.end - 1 - step,
                };
                packed_rows[row] = sentence_rows.len() as u32;
                sentence_rows.push(row as u32);
            }
        }
        Self {
            sorted_sentences,
            batch_sizes,
            sentence_rows,
            packed_rows,
        }
    }

    /// Reorders rows from sentence order to the order of the time steps.
    pub fn pack(&self, rows: Tensor<2>) -> Tensor<2> {
        ops::gather_rows(rows, &self.sentence_rows)
    }

    /// Runs a cell over packed `inputs` from a state of zeros, and gives the state after each token
    /// in sentence order. `next` takes a time step's inputs and the states before it.
    pub fn scan(
        &self,
        inputs: Tensor<2>,
        width: usize,
        next: impl Fn(Tensor<2>, Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        let mut state = Tensor::zeros([self.batch_sizes[0], width], &inputs.device());
        let mut states = Vec::new();
        let steps = ops::split_rows(inputs, &self.batch_sizes);
        for (input, &batch_size) in steps.into_iter().zip(&self.batch_sizes) {
            state = next(input, running_rows(state, batch_size));
            states.push(state.clone());
        }
        self.unpack(states)
    }

    /// Joins one matrix for each time step into one in sentence order.
    pub fn unpack(&self, steps: Vec<Tensor<2>>) -> Tensor<2> {
        ops::gather_rows(Tensor::cat(steps, 0), &self.packed_rows)
    }
}

/// The rows of the `batch_size` sentences that are still running.
pub fn running_rows(matrix: Tensor<2>, batch_size: usize) -> Tensor<2> {
    if matrix.dims()[0] == batch_size {
        matrix
    } else {
        matrix.narrow(0, 0, batch_size)
    }
}

pub fn select_rows(matrix: Tensor<2>, rows: &[usize]) -> Tensor<2> {
    ops::gather_rows(matrix, &Vec::from_iter(rows.iter().map(|&row| row as u32)))
}
