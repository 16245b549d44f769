//! The hyperparameters of a run: a recipe's `[training]`.

use std::num::NonZero;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Error, require};
use ops::ProductPrecision;
use ops::random::Key;
use shared::model::Architecture;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingConfig {
    /// The run ends at whichever of these three limits it reaches first.
    pub max_time: Option<TimeSpan>,
    pub epochs: Option<NonZero<u64>>,
    pub steps: Option<NonZero<u64>>,
    /// The most sentences in a batch.
    pub batch_size: Option<NonZero<usize>>,
    /// The most target tokens in a batch.
    pub batch_tokens: Option<NonZero<usize>>,
    /// Gradient accumulation: how many batches' gradients are summed for one update.
    pub accumulate: NonZero<usize>,
    /// How many batches' worth of examples are sorted by length together.
    pub bucket: NonZero<usize>,
    #[serde(rename = "optimiser")]
    pub optimizer: OptimizerKind,
    /// The peak of the schedule.
    pub learning_rate: f64,
    /// Whether the rate is a share of each matrix's own size at the start, as in Adafactor. One rate
    /// then suits models whose weights differ in scale.
    pub relative_steps: bool,
    /// The parameters whose names hold one of these texts are not trained.
    pub freeze: Vec<String>,
    /// The updates over which the learning rate rises to its peak.
    pub warmup: u64,
    pub decay: Decay,
    pub betas: [f64; 2],
    pub epsilon: f64,
    pub weight_decay: f64,
    /// The largest global norm of the mean loss's gradient.
    pub grad_clip: f64,
    pub dropout: f64,
    pub label_smoothing: f64,
    /// On a CPU, train the output layer on a shard's likely tokens and this many others, and not on all.
    pub sampled_softmax: Option<NonZero<usize>>,
    /// The teacher-forcing ratio at the start and at the end of the run.
    pub teacher_forcing: [f64; 2],
    /// The updates between validations. Each epoch's end is validated too.
    pub validate_every: NonZero<u64>,
    pub keep_best: Criterion,
    /// Early stopping ends the run after this many validations in a row without a gain. 0 is never.
    pub patience: u32,
    /// What is validated and saved is an exponential moving average (EMA) of about this many
    /// updates' weights. 0 is the last weights alone.
    #[serde(rename = "average")]
    pub ema_updates: u64,
    /// The precision of the products with a weight. Muon and the output layer go no lower than
    /// bf16, and validation is always `f32`.
    pub precision: ProductPrecision,
    pub seed: u32,
}

impl Default for TrainingConfig {
    fn default() -> Self {
        Self {
            max_time: None,
            epochs: None,
            steps: None,
            batch_size: None,
            batch_tokens: None,
            accumulate: NonZero::<usize>::MIN,
            bucket: NonZero::new(100).unwrap(),
            optimizer: OptimizerKind::AdamW,
            learning_rate: 0.001,
            relative_steps: false,
            freeze: Vec::new(),
            warmup: 0,
            decay: Decay::None,
            betas: [0.9, 0.98],
            epsilon: 1e-8,
            weight_decay: 0.0,
            grad_clip: 1.0,
            dropout: 0.0,
            label_smoothing: 0.1,
            sampled_softmax: None,
            teacher_forcing: [1.0, 1.0],
            validate_every: NonZero::new(2000).unwrap(),
            keep_best: Criterion::Bleu,
            patience: 5,
            ema_updates: 0,
            precision: ProductPrecision::F32,
            seed: 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    AdamW,
    /// Muon for the hidden matrices. Embeddings and vectors keep AdamW.
    Muon,
}

/// How the learning rate falls after the warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decay {
    Linear,
    InverseSqrt,
    None,
}

/// What chooses the best model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    Bleu,
    Loss,
}

/// A duration written as `90s`, `10m` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TimeSpan(pub Duration);

impl TryFrom<String> for TimeSpan {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match humantime::parse_duration(&text) {
            Ok(duration) if !duration.is_zero() => Ok(Self(duration)),
            _ => Err(format!(
                "{text:?} is not a length of time such as 90s, 10m or 2h"
            )),
        }
    }
}

impl From<TimeSpan> for String {
    fn from(span: TimeSpan) -> Self {
        humantime::format_duration(span.0).to_string()
    }
}

/// A run's independent streams of random numbers.
#[derive(Clone, Copy)]
pub(super) enum RandomStream {
    Parameters,
    Batches,
    /// Dropout, teacher forcing and the sampled softmax.
    Forward,
    /// The order in which the examples of a fractional weight take their turns.
    Turns,
}

impl TrainingConfig {
    pub(super) fn key(&self, stream: RandomStream) -> Key {
        Key::new(self.seed.into()).child(stream as u64)
    }

    /// Whether the decoder is sometimes fed its own tokens in training.
    pub(super) fn feeds_own_tokens(&self) -> bool {
        self.teacher_forcing != [1.0; 2]
    }

    /// Checks that a model of this architecture can be trained with these settings.
    pub fn check(&self, architecture: &Architecture) -> Result<(), Error> {
        for (name, value) in [
            ("learning_rate", self.learning_rate),
            ("epsilon", self.epsilon),
            ("grad_clip", self.grad_clip),
        ] {
            require!(
                value > 0.0 && (value as f32).is_normal(),
                "{name} is {value}, and must be a number above 0"
            );
        }
        for (name, value) in [
            ("dropout", self.dropout),
            ("label_smoothing", self.label_smoothing),
            ("weight_decay", self.weight_decay),
            ("the first of betas", self.betas[0]),
            ("the second of betas", self.betas[1]),
        ] {
            require!(
                (0.0..1.0).contains(&value),
                "{name} is {value}, and must be at least 0 and below 1"
            );
        }
        let is_ratio = |ratio: &f64| (0.0..=1.0).contains(ratio);
        require!(
            self.teacher_forcing.iter().all(is_ratio),
            "teacher_forcing must be two ratios from 0 to 1"
        );
        require!(
            matches!(architecture, Architecture::Gru(_)) || !self.feeds_own_tokens(),
            "teacher_forcing is for the GRU: the Transformer is always fed the true tokens"
        );
        Ok(())
    }
}
