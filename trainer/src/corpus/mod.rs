//! Parallel text: the named corpora, and a user's files.

mod demo;
mod download;
mod multi30k;
mod read;

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use crate::recipe::Data;
pub use multi30k::Unavailable;
pub use read::read_pairs;

pub const DEMO: &str = "demo";
pub const MULTI30K: &str = "multi30k";

/// A source sentence and its translation.
pub type TextPair = [String; 2];

#[derive(Clone, Copy)]
pub enum Split {
    Train,
    Valid,
    Test,
}

/// Pairs under the name that their scores are reported by.
pub struct Set {
    pub name: String,
    pub pairs: Vec<TextPair>,
}

pub struct Corpus {
    /// For the model's card.
    pub credit: String,
    pub terms: &'static str,
    pub train: Vec<TextPair>,
    pub valid: Set,
    pub test: Option<Set>,
}

/// One split of a named corpus.
pub fn named(name: &str, split: Split, languages: [&str; 2]) -> Result<Set> {
    match name {
        MULTI30K => multi30k::load(split, languages),
        DEMO => demo::load(split, languages),
        _ => bail!("there is no corpus {name:?}; there are {MULTI30K} and {DEMO}"),
    }
}

impl Corpus {
    pub fn load(data: &Data) -> Result<Self> {
        let languages = [data.from.as_str(), data.to.as_str()];
        let name = data.corpus.as_deref();
        let split = |split| name.map(|name| named(name, split, languages)).transpose();

        let mut train = match split(Split::Train)? {
            Some(set) => set.pairs,
            None => read_pairs(&data.train, languages)?,
        };
        let before = train.len();
        train.retain(|pair| pair.iter().all(|side| !side.trim().is_empty()));
        if train.len() < before {
            crate::say!(
                "Left out {} training pairs with an empty side.",
                before - train.len()
            );
        }
        ensure!(
            !train.is_empty(),
            "there are no training pairs with text on both sides"
        );

        let valid = if !data.valid.is_empty() {
            Set {
                name: "validation".into(),
                pairs: read_pairs(&data.valid, languages)?,
            }
        } else if let Some(set) = split(Split::Valid)? {
            set
        } else {
            hold_out(&mut train)?
        };
        let (credit, terms) = match name {
            Some(MULTI30K) => (multi30k::CREDIT.into(), multi30k::TERMS),
            Some(_) => (demo::CREDIT.into(), demo::TERMS),
            None => (
                format!(
                    "{} pairs supplied by whoever trained the model",
                    train.len()
                ),
                "not stated",
            ),
        };
        Ok(Self {
            credit,
            terms,
            train,
            valid,
            test: split(Split::Test)?,
        })
    }
}

/// Moves one pair in twenty, and at most 1,000, to a validation set. Other pairs with the same
/// source go too, or validation would reward memory.
fn hold_out(train: &mut Vec<TextPair>) -> Result<Set> {
    let count = train.len().div_ceil(20).min(1_000);
    let pairs: Vec<TextPair> = (0..count)
        .map(|index| train[index * train.len() / count].clone())
        .collect();
    let (sources, before): (HashSet<&String>, _) = (
        pairs.iter().map(|[source, _]| source).collect(),
        train.len(),
    );
    train.retain(|[source, _]| !sources.contains(source));
    ensure!(
        !train.is_empty(),
        "there are too few different sentences to hold some out for validation: add more, or give --valid"
    );
    crate::say!(
        "Held out {count} pairs for validation, and {} more that repeat their sources.",
        before - train.len() - count
    );
    Ok(Set {
        name: "held-out pairs".into(),
        pairs,
    })
}
