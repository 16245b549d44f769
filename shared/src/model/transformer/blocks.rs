//! The residual blocks that a Transformer's layers are made of.

use burn::tensor::Tensor;

use super::config::{Activation, Normalisation, TransformerConfig};
use crate::error::Error;
use crate::model::{Init, WeightLoader};
use crate::ops::{self, Dropout, LayerNorm, Linear, RmsNorm};

/// A norm and its place in a block.
pub enum Norm {
    Before(LayerNorm),
    After(LayerNorm),
    Rms(RmsNorm),
}

impl Norm {
    fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let (name, width) = (format!("{name}.norm"), config.width);
        Ok(match config.variant.norm {
            Normalisation::Before => Self::Before(loader.layer_norm(&name, width)?),
            Normalisation::After => Self::After(loader.layer_norm(&name, width)?),
            Normalisation::Rms => Self::Rms(RmsNorm {
                gain: loader.vector(&format!("{name}.weight"), width, Init::Constant(1.0))?,
            }),
        })
    }

    /// The norm that ends a stack, unless its last block ends with one.
    pub fn last(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Option<Self>, Error> {
        let is_needed = config.variant.norm != Normalisation::After;
        is_needed
            .then(|| Self::new(name, config, loader))
            .transpose()
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Before(norm) | Self::After(norm) => norm.forward(x),
            Self::Rms(norm) => norm.forward(x),
        }
    }

    fn residual(
        &self,
        x: Tensor<2>,
        dropout: &mut Dropout,
        branch: impl FnOnce(Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        if let Self::After(_) = self {
            return self.forward(dropout.add(x.clone(), branch(x)));
        }
        let change = branch(self.forward(x.clone()));
        dropout.add(x, change)
    }
}

pub struct Attention {
    norm: Norm,
    query: Linear,
    pub key_value: Linear,
    output: Linear,
}

impl Attention {
    pub fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let width = config.width;
        Ok(Self {
            norm: Norm::new(name, config, loader)?,
            query: loader.linear(&format!("{name}.query"), width, width)?,
            key_value: loader.linear(&format!("{name}.key_value"), width, 2 * width)?,
            output: loader.linear(&format!("{name}.output"), width, width)?,
        })
    }

    /// `attend` maps the block's input and its queries to the context: where the keys come from is
    /// all that differs between uses.
    pub fn forward(
        &self,
        x: Tensor<2>,
        dropout: &mut Dropout,
        attend: impl FnOnce(Tensor<2>, Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        self.norm.residual(x, dropout, |input| {
            let context = attend(input.clone(), self.query.forward(input));
            self.output.forward(context)
        })
    }
}

pub struct FeedForward {
    norm: Norm,
    expand: Linear,
    activation: fn(Tensor<2>) -> Tensor<2>,
    contract: Linear,
}

impl FeedForward {
    pub fn new(
        name: &str,
        config: &TransformerConfig,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let (width, hidden) = (config.width, config.feed_forward);
        Ok(Self {
            norm: Norm::new(name, config, loader)?,
            expand: loader.linear(&format!("{name}.expand"), width, hidden)?,
            activation: match config.variant.activation {
                Activation::Relu => ops::relu,
                Activation::Swish => ops::swish,
            },
            contract: loader.linear(&format!("{name}.contract"), hidden, width)?,
        })
    }

    pub fn forward(&self, x: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        self.norm.residual(x, dropout, |input| {
            let hidden = (self.activation)(self.expand.forward(input));
            self.contract.forward(hidden)
        })
    }
}
