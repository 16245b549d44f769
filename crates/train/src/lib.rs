//! Training and evaluation, with no files, clock or printing.
//!
//! [`new_header`] learns a vocabulary, a [`Dataset`] holds the pairs as token ids, and
//! [`Trainer::step`] makes one update, with gradients from an [`Executor`]. The caller owns the
//! loop: it reports the time, asks what is [`Due`], and saves what [`Trainer::validate`] and
//! [`Trainer::checkpoint`] return.

mod agreement;
mod augmentation;
mod batches;
mod config;
mod dataset;
pub mod distill;
mod early_stopping;
mod ema;
mod evaluation;
mod executor;
mod fingerprint;
mod optimizer;
mod overfitting;
mod ranks;
mod reshape;
mod sampled_softmax;
mod schedule;
mod setup;
mod state;
#[cfg(test)]
mod tests;
mod trainer;
mod validation;
mod warnings;

pub use batches::epoch_batches;
pub use config::{Criterion, Decay, OptimizerKind, TimeSpan, TrainingConfig};
pub use dataset::{Dataset, DatasetBuilder, MAX_TOKENS};
pub use evaluation::{Attempt, Evaluation, Evaluator};
pub use executor::{Executor, Gradients, Objective, Serial};
pub use fingerprint::Fingerprint;
pub use ranks::Rank;
pub use reshape::{DroppedLayer, Shape, StartingPoint, VocabularyChange};
pub use setup::{TrainedLanguages, VocabularyConfig, new_header};
use shared::replicas::Replicas;
pub use state::{Progress, TrainState};
pub use trainer::{Due, LossSum, Trainer, UpdateResult};
pub use validation::{
    AttentionMap, Quality, SampleTranslation, Trigger, Validation, ValidationResult, Validator,
};
pub use warnings::TooLarge;

/// A source sentence and its translation.
pub type TextPair = [String; 2];

/// Why training cannot start or go on. The message is fit to show to a user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings, the data or a checkpoint do not allow it.
    #[error("{0}")]
    Invalid(String),
    /// The loss or a weight is no longer a finite number.
    #[error(
        "the loss is no longer a finite number, so the run has stopped. Its best model and last good checkpoint, if it had any, are untouched. Start again with a lower learning rate, from that model if you like"
    )]
    Diverged,
    #[error(transparent)]
    Model(#[from] shared::translator::Error),
}

impl From<text::InvalidVocabulary> for Error {
    fn from(error: text::InvalidVocabulary) -> Self {
        Self::Model(error.into())
    }
}

/// Returns [`Error::Invalid`] with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)*)));
        }
    }};
}
use require;

/// A tensor's values. Training runs where a thread may block, unlike translation in a browser.
fn read(tensor: burn::tensor::Tensor<2>) -> Result<Vec<f32>, Error> {
    pollster::block_on(ops::read(tensor)).map_err(|error| Error::Model(error.into()))
}
