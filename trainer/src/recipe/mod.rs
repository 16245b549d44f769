//! Every setting of a run: a preset, overridden by a recipe file, overridden by flags.

mod layers;

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use shared::model::Architecture;
use shared::model_file::Direction;

use crate::corpus::Data;
use crate::device::DeviceChoice;
pub use layers::{PRESETS, read_layer, sets_limit};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub preset: String,
    /// A model whose architecture, vocabulary and weights the run starts from.
    pub init: Option<PathBuf>,
    /// For the model's card: what it is good and bad at.
    pub limits: Option<String>,
    #[serde(default)]
    pub data: Data,
    pub vocabulary: VocabularyPlan,
    pub model: Architecture,
    pub training: Training,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum VocabularyPlan {
    Subwords {
        size: usize,
        /// Learn from the text as it is: no lexicons, markers or lessons.
        #[serde(default)]
        plain: bool,
    },
    Words {
        source_min_count: u64,
        target_words: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    /// The run ends at whichever of these three it reaches first.
    pub max_time: Option<TimeSpan>,
    pub epochs: Option<NonZero<u64>>,
    pub steps: Option<NonZero<u64>>,
    /// A batch holds at most this many sentences, and at most this many target tokens.
    pub batch_size: Option<NonZero<usize>>,
    pub batch_tokens: Option<NonZero<usize>>,
    /// How many batches' gradients are summed for one update.
    pub accumulate: NonZero<usize>,
    /// How many batches' worth of examples are sorted by length together.
    pub bucket: NonZero<usize>,
    pub optimiser: Optimiser,
    pub learning_rate: f64,
    /// In updates.
    pub warmup: u64,
    pub decay: Decay,
    pub betas: [f64; 2],
    pub epsilon: f64,
    pub weight_decay: f64,
    pub grad_clip: f64,
    pub dropout: f64,
    pub label_smoothing: f64,
    /// The ratio at the start and at the end of the run.
    pub teacher_forcing: [f64; 2],
    /// In updates. Each epoch's end is validated too.
    pub validate_every: NonZero<u64>,
    pub keep_best: Criterion,
    /// The run ends after this many validations in a row without a gain. 0 is never.
    pub patience: u32,
    /// What is validated and saved is a running mean of about this many updates' weights.
    pub average: u64,
    pub seed: u32,
    pub device: DeviceChoice,
    pub threads: Option<NonZero<usize>>,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            max_time: None,
            epochs: None,
            steps: None,
            batch_size: None,
            batch_tokens: None,
            accumulate: NonZero::<usize>::MIN,
            bucket: NonZero::new(100).unwrap(),
            optimiser: Optimiser::AdamW,
            learning_rate: 0.001,
            warmup: 0,
            decay: Decay::None,
            betas: [0.9, 0.98],
            epsilon: 1e-8,
            weight_decay: 0.0,
            grad_clip: 1.0,
            dropout: 0.0,
            label_smoothing: 0.1,
            teacher_forcing: [1.0, 1.0],
            validate_every: NonZero::new(2000).unwrap(),
            keep_best: Criterion::Bleu,
            patience: 5,
            average: 0,
            seed: 1,
            device: DeviceChoice::Auto,
            threads: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    AdamW,
    /// For the matrices inside the model. Those that face the vocabulary, and vectors, keep AdamW.
    Muon,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decay {
    Linear,
    InverseSqrt,
    None,
}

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

impl Recipe {
    /// With paths that mean the same from any working folder.
    pub fn anchored(&self) -> Result<Self> {
        let mut recipe = self.clone();
        let Data {
            train, valid, test, ..
        } = &mut recipe.data;
        for path in train
            .iter_mut()
            .chain([valid, test])
            .flatten()
            .chain(&mut recipe.init)
        {
            *path = std::path::absolute(&path)?;
        }
        Ok(recipe)
    }

    /// Without its paths, which are private, where a model is for sharing.
    pub fn public(&self) -> Self {
        let data = Data {
            train: Vec::new(),
            valid: Vec::new(),
            test: Vec::new(),
            ..self.data.clone()
        };
        Self {
            init: None,
            limits: None,
            data,
            ..self.clone()
        }
    }

    fn check(&self) -> Result<()> {
        let Self { data, training, .. } = self;
        for code in [&data.from, &data.to] {
            ensure!(
                Direction::is_language_code(code),
                "{code:?} is not a language code such as de or pt-BR"
            );
        }
        ensure!(
            !data.from.eq_ignore_ascii_case(&data.to),
            "both languages are {}: set --from and --to",
            data.from
        );
        ensure!(
            data.keep.iter().all(|fault| fault.can_be_kept()),
            "keep may name only untranslated, unequal, overlap and duplicate"
        );

        for (name, value) in [
            ("learning_rate", training.learning_rate),
            ("epsilon", training.epsilon),
            ("grad_clip", training.grad_clip),
        ] {
            ensure!(
                value > 0.0 && (value as f32).is_normal(),
                "{name} is {value}, and must be a number above 0"
            );
        }
        for (name, value) in [
            ("dropout", training.dropout),
            ("label_smoothing", training.label_smoothing),
            ("weight_decay", training.weight_decay),
            ("the first of betas", training.betas[0]),
            ("the second of betas", training.betas[1]),
        ] {
            ensure!(
                (0.0..1.0).contains(&value),
                "{name} is {value}, and must be at least 0 and below 1"
            );
        }
        ensure!(
            training
                .teacher_forcing
                .iter()
                .all(|ratio| (0.0..=1.0).contains(ratio)),
            "teacher_forcing must be two ratios from 0 to 1"
        );
        ensure!(
            matches!(self.model, Architecture::Gru(_)) || training.teacher_forcing == [1.0; 2],
            "teacher_forcing is for the GRU: the Transformer is always fed the true tokens"
        );
        Ok(())
    }
}
