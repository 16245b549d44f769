//! The two architectures, behind one interface: `encode`, then `step` by step, or a whole
//! teacher-forced pass.

mod gru;
mod loader;
mod packed_sequence;
mod parameters;
#[cfg(test)]
pub(crate) mod tests;
mod transformer;

use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};

use crate::error::Error;
pub use gru::GruConfig;
use loader::{Init, Initialiser, ParameterLoader, Recorder};
pub(crate) use loader::{ParameterSpec, WeightLoader};
use ops::random::Key;
use ops::{Linear, Loss, ProductPrecision, cross_entropy};
pub use parameters::{Parameter, ParameterRole, Parameters};
pub use text::VocabularySizes;
pub use transformer::{
    Activation, HistoryKind, Normalisation, Positions, TransformerConfig, Variant,
};

const MAX_WIDTH: usize = 16_384;
const MAX_LAYERS: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Architecture {
    Transformer(TransformerConfig),
    Gru(GruConfig),
}

impl Architecture {
    /// Builds the model around whatever weights `loader` hands out. This is the one description
    /// of a model's parameters: initialising, training and loading differ only in the loader.
    pub(crate) fn assemble(
        &self,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Box<dyn Model>, Error> {
        Ok(match self {
            Self::Transformer(config) => {
                Box::new(transformer::Transformer::new(config, vocabulary, loader)?)
            }
            Self::Gru(config) => Box::new(gru::Gru::new(config, vocabulary, loader)?),
        })
    }

    /// The parameters that the model asks of `loader`, in that order, all trainable.
    pub(crate) fn load_parameters(
        &self,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Parameters, Error> {
        let mut recorder = Recorder {
            loader,
            parameters: Vec::new(),
        };
        self.assemble(vocabulary, &mut recorder)?;
        Ok(Parameters(recorder.parameters))
    }

    /// The most values that a token has in any layer but the output.
    pub fn widest_activation(&self) -> usize {
        match self {
            Self::Transformer(config) => config.feed_forward.max(2 * config.width),
            Self::Gru(config) => (3 * config.hidden).max(config.embedding + config.hidden),
        }
    }

    pub fn attention_heads(&self) -> usize {
        match self {
            Self::Transformer(config) => config.heads,
            Self::Gru(_) => 1,
        }
    }

    /// How many values a layer caches for each token that a search writes, if it caches any.
    pub(crate) fn cache_width(&self) -> Option<usize> {
        match self {
            Self::Transformer(config) => config.cache_width(),
            Self::Gru(_) => None,
        }
    }

    /// Random parameters to start training from.
    pub fn initialise(
        &self,
        vocabulary: VocabularySizes,
        key: Key,
        device: &Device,
    ) -> Result<Parameters, Error> {
        let mut initialiser = Initialiser {
            key,
            device,
            drawn: 0,
        };
        self.load_parameters(vocabulary, &mut initialiser)
    }

    /// The model with these parameters. Gradients reach those that require them.
    pub fn build(
        &self,
        vocabulary: VocabularySizes,
        parameters: &Parameters,
        precision: ProductPrecision,
    ) -> Result<Box<dyn Model>, Error> {
        let mut loader = ParameterLoader {
            parameters,
            precision,
        };
        self.assemble(vocabulary, &mut loader)
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Transformer(config) => write!(
                f,
                "Transformer, {}+{} layers, width {}, feed-forward {}, {} heads",
                config.encoder_layers,
                config.decoder_layers,
                config.width,
                config.feed_forward,
                config.heads
            ),
            Self::Gru(config) => write!(
                f,
                "GRU with attention, {}+1 layers, embedding {}, hidden {}",
                config.encoder_layers, config.embedding, config.hidden
            ),
        }
    }
}

/// One example. `source` and `target` both finish with the end token.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub source: &'a [u32],
    pub target: &'a [u32],
    /// The decoder's first input, which names the target language if there is a choice.
    pub start: u32,
}

impl Pair<'_> {
    /// The true input of the step that predicts `target[position]`.
    fn input(&self, position: usize) -> u32 {
        position
            .checked_sub(1)
            .map_or(self.start, |previous| self.target[previous])
    }
}

/// The settings of a teacher-forced pass.
#[derive(Clone, Copy, Debug)]
pub struct ForwardOptions {
    pub dropout: f32,
    /// The probability that a step is fed the true token and not the model's own. The Transformer
    /// takes all steps at once, so it is always fed the truth.
    pub teacher_forcing: f32,
    /// Decides the dropout masks, and which steps are teacher-forced.
    pub key: Key,
}

impl ForwardOptions {
    /// No dropout, and always the true token.
    pub fn inference() -> Self {
        Self {
            dropout: 0.0,
            teacher_forcing: 1.0,
            key: Key::new(0),
        }
    }
}

pub trait Model: Send + Sync {
    /// Starts decoding, with one row for each source sentence.
    fn encode(&self, sources: &[&[u32]]) -> Box<dyn Decoder + '_>;

    /// What [`Model::output`] turns into logits: a row for each target token in order.
    fn teacher_forced(&self, pairs: &[Pair], options: ForwardOptions) -> Tensor<2>;

    fn output(&self) -> &Linear;

    fn loss(&self, pairs: &[Pair], options: ForwardOptions, label_smoothing: f32) -> Loss {
        let targets: Vec<u32> = pairs.iter().flat_map(|pair| pair.target).copied().collect();
        cross_entropy(
            self.teacher_forced(pairs, options),
            self.output(),
            &targets,
            label_smoothing,
        )
    }
}

/// The state of a decoding: a row for each partial translation.
pub trait Decoder: Send {
    /// Feeds each row its token.
    fn step(&mut self, tokens: &[u32]) -> Step;

    /// Makes row `i` continue from the present row `parents[i]`. Rows may repeat or go.
    fn reorder(&mut self, parents: &[usize]);

    /// Before the first step, gives each sentence's candidates from a shortlist. The logits then
    /// have a column for each candidate. A decoder that cannot use them scores every token.
    fn restrict(&mut self, _candidates: Vec<Vec<u32>>) {}

    /// The id of the token that a column of a row's logits is for.
    fn token(&self, _row: usize, column: usize) -> u32 {
        column as u32
    }
}

pub struct Step {
    /// `[rows, vocabulary]`, unless the decoder is [restricted](Decoder::restrict).
    pub logits: Tensor<2>,
    /// `[rows, at least the longest source]`: the attention on each token of the row's source.
    pub attention: Tensor<2>,
}

fn check_range(settings: &[(&str, usize)], max: usize) -> Result<(), Error> {
    match settings
        .iter()
        .find(|(_, value)| !(1..=max).contains(value))
    {
        Some((name, value)) => Err(Error::InvalidModel(format!(
            "{name} is {value}, and must be from 1 to {max}"
        ))),
        None => Ok(()),
    }
}

/// The size of the one vocabulary that tied embeddings need.
fn joint_size(vocabulary: VocabularySizes) -> Result<usize, Error> {
    if vocabulary.source != vocabulary.target {
        return Err(Error::InvalidModel(
            "tied embeddings need one vocabulary for both languages".into(),
        ));
    }
    Ok(vocabulary.target)
}
