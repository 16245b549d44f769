//! A recipe's `[reshape]`: how the model that a run starts from is to change.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use shared::model::Architecture;
use shared::model_file::Header;
use train::VocabularyChange;

/// What is not set stays as the model has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reshape {
    encoder_layers: Option<usize>,
    decoder_layers: Option<usize>,
    feed_forward: Option<usize>,
    add_tokens: Option<usize>,
    keep_tokens: Option<usize>,
}

impl Reshape {
    pub fn changes_nothing(&self) -> bool {
        *self == Self::default()
    }

    /// The architecture that `model` is to have.
    pub fn architecture(&self, model: &Header) -> Result<Architecture> {
        let wanted = [self.encoder_layers, self.decoder_layers, self.feed_forward];
        let mut architecture = model.architecture.clone();
        let Architecture::Transformer(config) = &mut architecture else {
            ensure!(
                wanted == [None; 3],
                "only a Transformer's layers can be reshaped"
            );
            return Ok(architecture);
        };
        config.encoder_layers = self.encoder_layers.unwrap_or(config.encoder_layers);
        config.decoder_layers = self.decoder_layers.unwrap_or(config.decoder_layers);
        config.feed_forward = self.feed_forward.unwrap_or(config.feed_forward);
        Ok(architecture)
    }

    pub fn vocabulary(&self) -> VocabularyChange<'static> {
        VocabularyChange::Adapt {
            add_tokens: self.add_tokens.unwrap_or(0),
            keep_tokens: self.keep_tokens,
        }
    }
}
