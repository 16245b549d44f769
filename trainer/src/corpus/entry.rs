//! One corpus of a recipe, and what is said of it: an item of `data.corpus`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::Value;

/// An epoch's list of examples grows with the weight, so it has a limit.
const MAX_WEIGHT: f64 = 100.0;

/// A corpus has a name or files. A recipe may give just the name in place of the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CorpusEntry {
    pub name: Option<String>,
    /// One file, or source then target.
    #[serde(
        deserialize_with = "one_or_several",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub files: Vec<PathBuf>,
    /// How many times an epoch holds each pair.
    pub weight: f64,
    /// The weight from the target to the source under `both_ways`, if it is another.
    pub reverse_weight: Option<f64>,
    /// The side that a machine wrote. Such pairs are never held out for validation.
    pub synthetic: Option<SyntheticSide>,
    /// For the model's card, as are `credit` and `terms`: the model that wrote that side.
    pub teacher: Option<String>,
    pub credit: Option<String>,
    pub terms: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SyntheticSide {
    Source,
    Target,
}

impl Default for CorpusEntry {
    fn default() -> Self {
        Self {
            name: None,
            files: Vec::new(),
            weight: 1.0,
            reverse_weight: None,
            synthetic: None,
            teacher: None,
            credit: None,
            terms: None,
        }
    }
}

impl CorpusEntry {
    pub fn named(name: &str) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::default()
        }
    }

    pub fn of_files(files: &[PathBuf]) -> Self {
        Self {
            files: files.into(),
            ..Self::default()
        }
    }

    /// The weight in each direction.
    pub fn weights(&self) -> [f64; 2] {
        [self.weight, self.reverse_weight.unwrap_or(self.weight)]
    }

    pub fn check(&self, both_ways: bool) -> Result<()> {
        ensure!(
            self.name.is_some() == self.files.is_empty(),
            "each corpus must have either a name or files"
        );
        ensure!(
            both_ways || self.reverse_weight.is_none(),
            "reverse_weight needs both_ways"
        );
        let weights = self.weights();
        for weight in weights {
            ensure!(
                (0.0..=MAX_WEIGHT).contains(&weight) && weights != [0.0; 2],
                "a corpus's weight is {weight}, and must be at most {MAX_WEIGHT}, and above 0 in at least one direction"
            );
        }
        ensure!(
            self.teacher.is_none() || self.synthetic.is_some(),
            "a corpus with a teacher must say which side it wrote: synthetic = \"source\" or \"target\""
        );
        Ok(())
    }
}

/// Reads a name, a table, or a list of either.
pub(super) fn read_list<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<CorpusEntry>, D::Error> {
    let read = |item| match item {
        Value::String(name) => Ok(CorpusEntry::named(&name)),
        table => table.try_into().map_err(D::Error::custom),
    };
    let items: Vec<Value> = one_or_several(value)?;
    items.into_iter().map(read).collect()
}

/// Writes just the name of a corpus of which nothing else is said.
pub(super) fn write_list<S: Serializer>(
    entries: &[CorpusEntry],
    out: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Written<'a> {
        Name(&'a str),
        Table(&'a CorpusEntry),
    }
    out.collect_seq(entries.iter().map(|entry| match &entry.name {
        Some(name) if *entry == CorpusEntry::named(name) => Written::Name(name),
        _ => Written::Table(entry),
    }))
}

/// Reads a value, or a list of them.
pub(super) fn one_or_several<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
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
