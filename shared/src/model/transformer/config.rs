//! A Transformer's sizes, and its choice of norm, positions and activation.

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::model::{MAX_LAYERS, MAX_WIDTH, check_range};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TransformerConfig {
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    pub width: usize,
    pub feed_forward: usize,
    pub heads: usize,
    #[serde(default, skip_serializing_if = "Variant::is_default")]
    pub variant: Variant,
}

/// The choices in which Transformers differ. The default is pre-norm, sinusoids and ReLU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub norm: Normalisation,
    pub positions: Positions,
    pub activation: Activation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Normalisation {
    /// Pre-norm: layer norm of each block's input, and of each stack's output.
    #[default]
    Before,
    /// Post-norm: layer norm of each block's sum, as in the paper.
    After,
    /// Pre-norm with RMS norm.
    Rms,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Positions {
    #[default]
    Sinusoidal,
    /// A bias in self-attention for each distance up to `reach`.
    Relative { reach: usize },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    #[default]
    Relu,
    Swish,
}

impl Variant {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl TransformerConfig {
    pub(crate) fn check(&self) -> Result<(), Error> {
        check_range(
            &[
                ("encoder_layers", self.encoder_layers),
                ("decoder_layers", self.decoder_layers),
            ],
            MAX_LAYERS,
        )?;
        check_range(
            &[
                ("width", self.width),
                ("feed_forward", self.feed_forward),
                ("heads", self.heads),
            ],
            MAX_WIDTH,
        )?;
        if let Positions::Relative { reach } = self.variant.positions {
            check_range(&[("reach", reach)], MAX_WIDTH)?;
        }
        if !self.width.is_multiple_of(self.heads) || !self.width.is_multiple_of(2) {
            let Self { width, heads, .. } = self;
            return Err(Error::InvalidModel(format!(
                "width is {width}, and must be even and a multiple of the {heads} heads"
            )));
        }
        Ok(())
    }
}
