//! The parts of the GRU encoder-decoder.

use burn::tensor::Tensor;

use crate::error::Error;
use crate::model::WeightLoader;
use crate::model::packed_sequence::PackedSequence;
use ops::{Attended, Dropout, KeyRows, Linear, Ragged, Weight};

pub struct Cell {
    input: Linear,
    state: Linear,
}

impl Cell {
    pub fn new(
        name: &str,
        inputs: usize,
        hidden: usize,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        Ok(Self {
            input: loader.linear(&format!("{name}.input"), inputs, 3 * hidden)?,
            state: loader.linear(&format!("{name}.state"), hidden, 3 * hidden)?,
        })
    }

    /// The state after each token, `[tokens, hidden]`, when they are read in the order of `sequence`.
    pub fn run(&self, inputs: Tensor<2>, sequence: &PackedSequence) -> Tensor<2> {
        let from_inputs = self.input.forward(sequence.pack(inputs));
        let hidden = from_inputs.dims()[1] / 3;
        let recurrent = self.state.packed();
        sequence.scan(from_inputs, hidden, |from_input, state| {
            ops::gru_cell(from_input, recurrent.forward(state.clone()), state)
        })
    }
}

/// The encoded sources: computed once, read at every decoding step.
pub struct EncodedSources {
    pub sentences: Ragged,
    /// `[source tokens, hidden]`
    pub states: Tensor<2>,
    /// The states' share of the attention layer, `[source tokens, hidden]`.
    pub keys: Tensor<2>,
    /// The decoder's first state, `[sentences, hidden]`.
    pub initial_state: Tensor<2>,
}

/// The layers that run at each decoding step.
pub struct DecoderCell {
    pub embedding: Weight,
    pub query: Linear,
    /// Attention's `v`, `[1, hidden]`.
    pub score: Tensor<2>,
    pub cell: Cell,
}

pub struct DecoderOutput {
    /// `[rows, 2 · hidden]`
    pub state_and_context: Tensor<2>,
    pub attention: Tensor<2>,
}

impl DecoderCell {
    /// See [`Weight::packed`].
    pub fn packed(&self) -> Self {
        Self {
            embedding: self.embedding.packed(),
            query: self.query.packed(),
            score: self.score.clone(),
            cell: Cell {
                input: self.cell.input.packed(),
                state: self.cell.state.packed(),
            },
        }
    }

    /// Feeds each row its token, and advances `state`.
    pub fn step(
        &self,
        tokens: &[u32],
        state: &mut Tensor<2>,
        memory: &EncodedSources,
        source_rows: &KeyRows,
        dropout: &mut Dropout,
    ) -> DecoderOutput {
        let embedded = dropout.apply(self.embedding.embed(tokens));
        let Attended { context, weights } = ops::additive_attention(
            self.query.forward(state.clone()),
            memory.keys.clone(),
            memory.states.clone(),
            self.score.clone(),
            source_rows,
        );
        let input = Tensor::cat(vec![embedded, context.clone()], 1);
        let from_input = self.cell.input.forward(input);
        let from_state = self.cell.state.forward(state.clone());
        *state = ops::gru_cell(from_input, from_state, state.clone());
        DecoderOutput {
            state_and_context: Tensor::cat(vec![state.clone(), context], 1),
            attention: weights,
        }
    }
}

/// The layers from the decoder's state and context to the vocabulary.
pub struct OutputHead {
    /// A tanh layer down to the embedding's width, if the embeddings are tied.
    pub readout: Option<Linear>,
    pub output: Linear,
}

impl OutputHead {
    /// See [`Linear::detached`].
    pub fn detached(&self) -> Self {
        Self {
            readout: self.readout.as_ref().map(Linear::detached),
            output: self.output.detached(),
        }
    }

    /// The input of the output layer.
    pub fn features(&self, state_and_context: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        match &self.readout {
            Some(readout) => dropout.apply(ops::tanh(readout.forward(state_and_context))),
            None => state_and_context,
        }
    }

    pub fn logits(&self, state_and_context: Tensor<2>) -> Tensor<2> {
        let features = self.features(state_and_context, &mut Dropout::off());
        self.output.forward(features)
    }
}
