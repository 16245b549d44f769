//! Which pairs a run reads, and how: a recipe's `[data]`.

use std::num::NonZero;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{self, CorpusEntry, one_or_several};
use super::{Columns, DropReason};
use crate::text_file::Encoding;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    /// Named corpora, and any that have a weight or a credit.
    #[serde(
        deserialize_with = "entry::read_list",
        serialize_with = "entry::write_list"
    )]
    pub corpus: Vec<CorpusEntry>,
    /// More corpora, each one file or two, of which nothing else is said.
    #[serde(deserialize_with = "one_or_several")]
    pub train: Vec<Vec<PathBuf>>,
    #[serde(deserialize_with = "one_or_several")]
    pub valid: Vec<PathBuf>,
    /// A second validation set, of the text that a fine-tuned model should not forget.
    #[serde(deserialize_with = "one_or_several")]
    pub valid_general: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_several")]
    pub test: Vec<PathBuf>,
    pub encoding: Encoding,
    /// The source's and the target's column in every table and JSON file.
    pub columns: Option<Columns>,
    pub from: String,
    pub to: String,
    pub both_ways: bool,
    /// The reasons for which no pair is dropped.
    pub keep: Vec<DropReason>,
    /// The most pairs that are held out for want of a validation set.
    pub hold_out: usize,
    /// How many examples with noise are added for each example of the corpora.
    pub noise: f64,
    /// The most memory for the sample that the vocabulary, the lexicons and augmentation draw on.
    pub sample_megabytes: NonZero<u16>,
}

impl Default for Data {
    fn default() -> Self {
        Self {
            corpus: Vec::new(),
            train: Vec::new(),
            valid: Vec::new(),
            valid_general: Vec::new(),
            test: Vec::new(),
            encoding: Encoding::default(),
            columns: None,
            from: "de".into(),
            to: "en".into(),
            both_ways: false,
            keep: Vec::new(),
            hold_out: 1_000,
            noise: 0.0,
            sample_megabytes: NonZero::new(48).unwrap(),
        }
    }
}
