//! A Transformer's sizes, and the choices in which published ones differ.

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
    #[serde(default, skip_serializing_if = "HistoryKind::is_attention")]
    pub history: HistoryKind,
    /// Whether the source has an embedding of its own, beside the one that is tied to the output.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub source_embedding: bool,
    /// Whether the first head of the last layer's cross-attention was trained to align words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guided_alignment: bool,
}

/// How the decoder sees the tokens that it has written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HistoryKind {
    #[default]
    Attention,
    /// The simpler simple recurrent unit (Kim et al. 2019).
    Ssru,
}

impl HistoryKind {
    fn is_attention(&self) -> bool {
        *self == Self::Attention
    }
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
    /// The sinusoids of Marian's own engine, whose frequencies end at 1/10,000 and not a step before.
    Marian,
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
    /// A key and a value, unless the decoder is recurrent.
    pub(crate) fn cache_width(&self) -> Option<usize> {
        self.variant
            .history
            .is_attention()
            .then_some(2 * self.width)
    }

    pub fn check(&self) -> Result<(), Error> {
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
            if self.variant.history == HistoryKind::Ssru {
                return Err(Error::InvalidModel(
                    "relative positions need self-attention in the decoder".into(),
                ));
            }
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
