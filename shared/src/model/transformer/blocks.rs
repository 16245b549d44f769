//! The residual blocks that a Transformer's layers are made of.

use burn::tensor::Tensor;

use super::config::{Activation, Normalisation, TransformerConfig};
use crate::error::Error;
use crate::model::packed_sequence::PackedSequence;
use crate::model::{Init, WeightLoader};
use ops::{
    AttentionMask, Dropout, Heads, KeyRows, KvCache, LayerNorm, Linear, PositionBias, RmsNorm,
};

/// A block's norm, which applies either to its input or to its sum with the residual.
pub enum Norm {
    Pre(LayerNorm),
    PreRms(RmsNorm),
    Post(LayerNorm),
}

impl Norm {
    fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let name = format!("{name}.norm");
        let width = config.width;
        Ok(match config.variant.norm {
            Normalisation::Before => Self::Pre(loader.layer_norm(&name, width)?),
            Normalisation::After => Self::Post(loader.layer_norm(&name, width)?),
            Normalisation::Rms => Self::PreRms(RmsNorm {
                gain: loader.vector(&format!("{name}.weight"), width, Init::Constant(1.0))?,
            }),
        })
    }

    fn pre(&self, x: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Pre(norm) => norm.forward(x),
            Self::PreRms(norm) => norm.forward(x),
            Self::Post(_) => x,
        }
    }

    fn post(&self, x: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Post(norm) => norm.forward(x),
            Self::Pre(_) | Self::PreRms(_) => x,
        }
    }
}

/// The norm that ends a pre-norm stack. A post-norm stack has none, as its last block ends with one.
pub struct FinalNorm(Option<Norm>);

impl FinalNorm {
    pub fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        Ok(Self(match config.variant.norm {
            Normalisation::After => None,
            Normalisation::Before | Normalisation::Rms => Some(Norm::new(name, config, loader)?),
        }))
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        match &self.0 {
            Some(norm) => norm.pre(x),
            None => x,
        }
    }
}

/// A block of self-attention or of cross-attention.
pub struct Attention {
    norm: Norm,
    query: Linear,
    /// The projection to keys and values. Cross-attention applies it to the encoder's output, once
    /// for all steps.
    pub key_value: Linear,
    output: Linear,
    heads: Heads,
}

impl Attention {
    /// Only a block that `aligns` the words gives its attention weights.
    pub fn new(
        name: &str,
        aligns: bool,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let width = config.width;
        Ok(Self {
            norm: Norm::new(name, config, loader)?,
            query: loader.linear(&format!("{name}.query"), width, width)?,
            key_value: loader.linear(&format!("{name}.key_value"), width, 2 * width)?,
            output: loader.linear(&format!("{name}.output"), width, width)?,
            heads: Heads {
                count: config.heads,
                aligning: match (aligns, config.variant.guided_alignment) {
                    (false, _) => 0,
                    (true, true) => 1,
                    (true, false) => config.heads,
                },
            },
        })
    }

    /// Self-attention over whole sentences.
    pub fn forward(&self, x: Tensor<2>, mask: &AttentionMask, dropout: &mut Dropout) -> Tensor<2> {
        let input = self.norm.pre(x.clone());
        let queries = self.query.forward(input.clone());
        let keys_values = self.key_value.forward(input);
        let context = ops::attention(queries, keys_values, self.heads.count, mask);
        self.add_output(x, context, dropout)
    }

    /// Cross-attention over whole sentences, to the source's keys and values in `memory`.
    pub fn forward_cross(
        &self,
        x: Tensor<2>,
        memory: Tensor<2>,
        mask: &AttentionMask,
        dropout: &mut Dropout,
    ) -> Tensor<2> {
        let queries = self.query.forward(self.norm.pre(x.clone()));
        let context = ops::attention(queries, memory, self.heads.count, mask);
        self.add_output(x, context, dropout)
    }

    /// Self-attention at one decoding step. `key_rows` includes the `new_rows`, which this step
    /// writes in the `cache`.
    pub fn step(
        &self,
        x: Tensor<2>,
        cache: &mut KvCache,
        new_rows: &[u32],
        key_rows: &KeyRows,
        bias: Option<&PositionBias>,
    ) -> Tensor<2> {
        let input = self.norm.pre(x.clone());
        let queries = self.query.forward(input.clone());
        let keys_values =
            ops::keys_values_for_steps(&self.key_value, self.key_value.forward(input));
        let keys_values = cache.write(new_rows, keys_values);
        let attended = ops::step_attention(queries, keys_values, self.heads, key_rows, bias);
        self.add_output(x, attended.context, &mut Dropout::off())
    }

    /// Cross-attention at one decoding step. Returns the block's output and the attention weights.
    pub fn step_cross(
        &self,
        x: Tensor<2>,
        memory: Tensor<2>,
        key_rows: &KeyRows,
    ) -> (Tensor<2>, Tensor<2>) {
        let queries = self.query.forward(self.norm.pre(x.clone()));
        let attended = ops::step_attention(queries, memory, self.heads, key_rows, None);
        let output = self.add_output(x, attended.context, &mut Dropout::off());
        (output, attended.weights)
    }

    /// Projects the heads' `context` and adds it to the residual `x`.
    fn add_output(&self, x: Tensor<2>, context: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        self.norm.post(dropout.add(x, self.output.forward(context)))
    }
}

/// A recurrent block in place of the decoder's self-attention. Its gates depend on the input alone,
/// so a step costs the same however long the translation is.
pub struct Ssru {
    norm: Norm,
    /// The candidate, then the forget gate.
    gates: Linear,
    width: usize,
}

impl Ssru {
    pub fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let width = config.width;
        Ok(Self {
            norm: Norm::new(name, config, loader)?,
            gates: loader.linear(&format!("{name}.gates"), width, 2 * width)?,
            width,
        })
    }

    pub fn forward(
        &self,
        x: Tensor<2>,
        sequence: &PackedSequence,
        dropout: &mut Dropout,
    ) -> Tensor<2> {
        let gates = self.gates.forward(sequence.pack(self.norm.pre(x.clone())));
        let cells = sequence.scan(gates, self.width, ops::ssru_cell);
        self.norm.post(dropout.add(x, ops::relu(cells)))
    }

    pub fn first_cell(&self, rows: usize) -> Tensor<2> {
        Tensor::zeros([rows, self.width], &self.gates.bias.device())
    }

    pub fn step(&self, x: Tensor<2>, cell: &mut Tensor<2>) -> Tensor<2> {
        let gates = self.gates.forward(self.norm.pre(x.clone()));
        cell.inplace(|cell| ops::ssru_cell(gates, cell));
        self.norm
            .post(Dropout::off().add(x, ops::relu(cell.clone())))
    }
}

pub struct FeedForward {
    norm: Norm,
    expand: Linear,
    activation: Activation,
    contract: Linear,
}

impl FeedForward {
    pub fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let width = config.width;
        let hidden = config.feed_forward;
        Ok(Self {
            norm: Norm::new(name, config, loader)?,
            expand: loader.linear(&format!("{name}.expand"), width, hidden)?,
            activation: config.variant.activation,
            contract: loader.linear(&format!("{name}.contract"), hidden, width)?,
        })
    }

    pub fn forward(&self, x: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        let hidden = self.expand.forward(self.norm.pre(x.clone()));
        let hidden = match self.activation {
            Activation::Relu => ops::relu(hidden),
            Activation::Swish => ops::swish(hidden),
        };
        self.norm
            .post(dropout.add(x, self.contract.forward(hidden)))
    }
}
