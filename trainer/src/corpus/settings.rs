//! Which pairs a run reads, and how: a recipe's `[data]`.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};

use super::Fault;
use crate::text_file::Encoding;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    #[serde(deserialize_with = "one_or_several")]
    pub corpus: Vec<String>,
    /// Each corpus is one file or two.
    #[serde(deserialize_with = "one_or_several")]
    pub train: Vec<Vec<PathBuf>>,
    #[serde(deserialize_with = "one_or_several")]
    pub valid: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_several")]
    pub test: Vec<PathBuf>,
    pub encoding: Encoding,
    pub from: String,
    pub to: String,
    pub both_ways: bool,
    /// The faults that do not cost a pair its place.
    pub keep: Vec<Fault>,
    /// The most pairs that are held out for want of a validation set.
    pub hold_out: usize,
}

fn one_or_several<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    value: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "a name, or a list of files such as [\"text.de\", \"text.en\"], is due"
    )]
    enum Given<T> {
        Several(Vec<T>),
        One(T),
    }
    Ok(match Given::deserialize(value)? {
        Given::Several(items) => items,
        Given::One(item) => vec![item],
    })
}

impl Default for Data {
    fn default() -> Self {
        Self {
            corpus: Vec::new(),
            train: Vec::new(),
            valid: Vec::new(),
            test: Vec::new(),
            encoding: Encoding::default(),
            from: "de".into(),
            to: "en".into(),
            both_ways: false,
            keep: Vec::new(),
            hold_out: 1_000,
        }
    }
}
