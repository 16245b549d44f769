//! Every setting of a run: a preset, overridden by a recipe file, overridden by flags.

mod compare;
mod layers;
mod reshape;

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use shared::model::Architecture;
use shared::model_file::Direction;
use toml::Table;
use train::{Shape, TrainedLanguages, TrainingConfig, VocabularyChange, VocabularyConfig};

use crate::corpus::{Corpus, Data};
use crate::device::DeviceChoice;
use crate::models;
pub use compare::ChangedSetting;
use layers::FINE_TUNE;
pub use layers::{PRESETS, parse_setting, read_layer, sets_limit};
use reshape::Reshape;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub preset: String,
    /// A model whose architecture, vocabulary and weights the run starts from.
    pub init: Option<PathBuf>,
    /// Whether the run has this recipe's architecture and a new vocabulary, and takes from `init`
    /// the weights that fit them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grow: bool,
    #[serde(default, skip_serializing_if = "Reshape::changes_nothing")]
    pub reshape: Reshape,
    /// For the model's card: what it is good and bad at.
    #[serde(rename = "limits")]
    pub limitations: Option<String>,
    #[serde(default)]
    pub data: Data,
    pub vocabulary: VocabularyConfig,
    pub model: Architecture,
    pub training: Training,
}

/// A recipe's `[training]`: the hyperparameters, and where they run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Table")]
pub struct Training {
    #[serde(flatten)]
    pub config: TrainingConfig,
    pub device: DeviceChoice,
    pub threads: Option<NonZero<usize>>,
}

/// Reading through `flatten` would lose the key's name from the message about a wrong value.
impl TryFrom<Table> for Training {
    type Error = toml::de::Error;

    fn try_from(mut table: Table) -> Result<Self, Self::Error> {
        #[derive(Deserialize)]
        struct Hardware {
            #[serde(default)]
            device: DeviceChoice,
            threads: Option<NonZero<usize>>,
        }

        let Hardware { device, threads } = table.clone().try_into()?;
        table.retain(|key, _| key != "device" && key != "threads");
        Ok(Self {
            config: table.try_into()?,
            device,
            threads,
        })
    }
}

impl Recipe {
    /// Whether the run goes on from a trained model and keeps its vocabulary.
    pub fn is_fine_tuning(&self) -> bool {
        self.init.is_some() && !self.grow
    }

    /// The shape that the run gives the model that it starts from.
    pub fn shape(&self) -> Shape<'_> {
        Shape {
            architecture: &self.model,
            vocabulary: match self.grow {
                true => VocabularyChange::Relearn(&self.vocabulary),
                false => self.reshape.vocabulary(),
            },
        }
    }

    pub fn task(&self) -> TrainedLanguages<'_> {
        TrainedLanguages {
            from: &self.data.from,
            to: &self.data.to,
            both_ways: self.data.both_ways,
        }
    }

    pub fn load_corpus(&self) -> Result<Corpus> {
        let data = &self.data;
        Corpus::load(data, &[data.from.as_str(), &data.to].into())
    }

    /// This recipe, with paths that mean the same from any working folder.
    pub fn with_absolute_paths(&self) -> Result<Self> {
        let mut recipe = self.clone();
        let Data {
            corpus,
            train,
            valid,
            valid_general,
            test,
            ..
        } = &mut recipe.data;
        let entries = corpus.iter_mut().map(|entry| &mut entry.files);
        let corpora = entries.chain(train).chain([valid, valid_general, test]);
        let init = recipe.init.iter_mut();
        let init = init.filter(|model| models::as_name(model).is_none());
        for path in corpora.flatten().chain(init) {
            *path = std::path::absolute(&path)?;
        }
        Ok(recipe)
    }

    /// The settings as a model's card states them. A model is for sharing, so its card has no paths.
    pub fn for_card(&self) -> Result<serde_json::Value> {
        let mut public = self.clone();
        for entry in &mut public.data.corpus {
            entry.files.clear();
        }
        public.data.train.clear();
        public.data.valid.clear();
        public.data.valid_general.clear();
        public.data.test.clear();
        public.init = None;
        public.limitations = None;
        // TOML leaves out what is not set.
        let mut table = Table::try_from(public)?;
        if self.is_fine_tuning() {
            // The vocabulary is then the first model's, and not learnt by these settings.
            table.remove("vocabulary");
        }
        Ok(serde_json::to_value(table)?)
    }

    pub fn check(&self) -> Result<()> {
        let data = &self.data;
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
            data.keep.iter().all(|reason| reason.can_be_kept()),
            "keep may name only untranslated, unequal, overlap and duplicate"
        );
        for entry in &data.corpus {
            entry.check(data.both_ways)?;
        }
        ensure!(
            (0.0..=1.0).contains(&data.noise),
            "noise is {}, and must be from 0 to 1",
            data.noise
        );
        ensure!(
            self.init.is_some() || !self.grow,
            "grow needs a model to grow from: give --init"
        );
        let needs_model = self.preset == FINE_TUNE
            || !self.reshape.changes_nothing()
            || !data.valid_general.is_empty();
        ensure!(
            self.is_fine_tuning() || !needs_model,
            "the preset {FINE_TUNE}, [reshape] and valid_general need a model to start from: give --init, without grow"
        );
        Ok(self.training.config.check(&self.model)?)
    }
}
