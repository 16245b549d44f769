//! Every setting of a run: a preset, overridden by a recipe file, overridden by flags.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use shared::model::Architecture;
use shared::model_file::Direction;
use toml::{Table, Value};

use crate::device::DeviceChoice;
use crate::text_file::{Encoding, TextFile};

pub const PRESETS: [(&str, &str); 4] = [
    ("tiny", include_str!("../presets/tiny.toml")),
    ("base", include_str!("../presets/base.toml")),
    ("gru", include_str!("../presets/gru.toml")),
    ("seq2seq", include_str!("../presets/seq2seq.toml")),
];

/// Groups of keys in a section that answer one question. A layer that sets any of a group replaces
/// the whole group, so that `--epochs 20` is not cut short by the preset's five minutes.
const ALTERNATIVES: [(&str, &[&str]); 3] = [
    ("training", &["max_time", "epochs", "steps"]),
    ("training", &["batch_size", "batch_tokens"]),
    ("data", &["corpus", "train"]),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub preset: String,
    #[serde(default)]
    pub data: Data,
    pub vocabulary: VocabularyPlan,
    pub model: Architecture,
    pub training: Training,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    pub corpus: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub train: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub valid: Vec<PathBuf>,
    pub from: String,
    pub to: String,
    pub both_ways: bool,
}

impl Default for Data {
    fn default() -> Self {
        Self {
            corpus: None,
            train: Vec::new(),
            valid: Vec::new(),
            from: "de".into(),
            to: "en".into(),
            both_ways: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum VocabularyPlan {
    Subwords {
        size: usize,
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
    /// How many batches' worth of examples are sorted by length together.
    pub bucket: NonZero<usize>,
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
            bucket: NonZero::new(100).unwrap(),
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
            seed: 1,
            device: DeviceChoice::Auto,
            threads: None,
        }
    }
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

/// A recipe file, not yet checked.
pub fn read_layer(path: &Path) -> Result<Table> {
    let lines: Vec<String> = TextFile::open(path, Encoding::default())?.collect::<Result<_>>()?;
    lines
        .join("\n")
        .parse()
        .with_context(|| format!("{} is not a TOML recipe", path.display()))
}

/// Whether a layer says when the run ends.
pub fn sets_limit(layer: &Table) -> bool {
    let (section, keys) = ALTERNATIVES[0];
    layer
        .get(section)
        .is_some_and(|section| keys.iter().any(|key| section.get(key).is_some()))
}

impl Recipe {
    /// Lays each of `layers` in turn over the preset that the last of them names.
    pub fn resolve(layers: &[Table]) -> Result<Self> {
        let name = layers
            .iter()
            .rev()
            .find_map(|layer| layer.get("preset")?.as_str())
            .unwrap_or("tiny");
        let Some((_, preset)) = PRESETS.iter().find(|(preset, _)| *preset == name) else {
            bail!(
                "there is no preset {name:?}; there are {}",
                PRESETS.map(|(name, _)| name).join(", ")
            );
        };
        let mut merged: Table = preset.parse().expect("the presets are TOML");
        merged.insert("preset".into(), name.into());
        layers.iter().for_each(|layer| overlay(&mut merged, layer));
        let recipe: Self = merged
            .try_into()
            .map_err(|error| anyhow::anyhow!("{}", error.to_string().trim().replace('\n', " ")))?;
        recipe.check()?;
        Ok(recipe)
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
            data.corpus.is_none() || data.train.is_empty(),
            "give either a named corpus or training files, not both"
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

fn overlay(base: &mut Table, layer: &Table) {
    for (name, value) in layer {
        match (base.get_mut(name), value) {
            // Another kind of model or vocabulary has other keys, so it inherits none.
            (Some(Value::Table(section)), Value::Table(new))
                if new
                    .get("kind")
                    .is_none_or(|kind| section.get("kind") == Some(kind)) =>
            {
                for (_, keys) in ALTERNATIVES.iter().filter(|(owner, _)| owner == name) {
                    if keys.iter().any(|key| new.contains_key(*key)) {
                        section.retain(|key, _| !keys.contains(&key));
                    }
                }
                section.extend(new.clone());
            }
            _ => drop(base.insert(name.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use shared::model::VocabularySizes;
    use shared::random::Key;

    use super::*;

    fn resolve(layers: &[&str]) -> Result<Recipe> {
        Recipe::resolve(&Vec::from_iter(
            layers.iter().map(|layer| layer.parse().unwrap()),
        ))
    }

    #[test]
    fn presets_have_their_stated_sizes() {
        for (preset, source, target, count) in [
            ("seq2seq", 8_014, 10_004, 24_451_348),
            ("tiny", 6_000, 6_000, 2_099_568),
        ] {
            let model = resolve(&[&format!("preset = '{preset}'")]).unwrap().model;
            let parameters = model.initialise(
                VocabularySizes { source, target },
                Key::new(1),
                &Device::flex(),
            );
            assert_eq!(parameters.unwrap().count(), count, "{preset}");
        }
    }

    #[test]
    fn a_resolved_recipe_reads_back_the_same() {
        for (preset, _) in PRESETS {
            let recipe = resolve(&[&format!("preset = '{preset}'")]).unwrap();
            assert_eq!(
                resolve(&[&toml::to_string(&recipe).unwrap()]).unwrap(),
                recipe
            );
        }
    }

    #[test]
    fn a_later_limit_replaces_the_earlier_ones() {
        let training = resolve(&["training = { steps = 9, seed = 7 }", "training.epochs = 3"])
            .unwrap()
            .training;
        assert_eq!(
            (
                training.max_time,
                training.steps,
                training.epochs,
                training.seed
            ),
            (None, None, NonZero::new(3), 7)
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (layer, named) in [
            ("training.dropuot = 0.1", "dropuot"),
            ("training.dropout = 1.0", "dropout is 1"),
            ("training.learning_rate = nan", "learning_rate is NaN"),
            ("training.max_time = '5'", "such as 90s"),
            ("training.teacher_forcing = [0.5, 0.5]", "for the GRU"),
            ("model.hidden = 3", "hidden"),
            ("data.to = 'de'", "both languages"),
            ("preset = 'huge'", "tiny, base"),
        ] {
            let error = resolve(&[layer]).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }
}
