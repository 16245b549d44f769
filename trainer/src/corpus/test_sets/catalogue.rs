//! Which test sets there are, and where their files come from. `scripts/peers/test_sets.py` writes
//! the list from sacreBLEU's, whose names, addresses, checksums and tags of documents it has.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

const CATALOGUE: &str = include_str!("catalogue.jsonl");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestSetLayout {
    /// A file of lines for the source, and one for each reference.
    Text,
    /// SGML, as which IWSLT's XML is read too. A further reference may be plain text.
    Sgml,
    /// One file of WMT's XML.
    Xml,
}

#[derive(Deserialize)]
pub struct Listing {
    pub name: &'static str,
    pub kind: TestSetLayout,
    /// Each address, with its MD5.
    pub downloads: Vec<[&'static str; 2]>,
    #[serde(borrow)]
    pub pairs: BTreeMap<&'static str, PairFiles>,
    /// The country and the topic of some documents, by their ids.
    #[serde(default)]
    pub tags: BTreeMap<&'static str, &'static str>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct PairFiles {
    /// The index of each file's download, and its path in there, which is empty if that is the file.
    pub files: Vec<(usize, &'static str)>,
    /// The translators of an XML set whose references are scored against.
    #[serde(default)]
    pub translators: Vec<&'static str>,
}

impl Listing {
    /// Every set, in order of name.
    pub fn all() -> impl Iterator<Item = Self> {
        let parse = |line| serde_json::from_str(line).expect("the catalogue is well formed");
        CATALOGUE.lines().map(parse)
    }

    pub fn find(name: &str) -> Result<Self> {
        let found = Self::all().find(|listing| listing.name == name);
        found.with_context(|| format!("there is no test set {name:?}: score --list names them"))
    }

    pub fn pair(&self, pair: &str) -> Result<&PairFiles> {
        self.pairs.get(pair).with_context(|| {
            format!(
                "{} has no pair {pair:?}. It has: {}",
                self.name,
                self.pair_names()
            )
        })
    }

    pub fn pair_names(&self) -> String {
        Vec::from_iter(self.pairs.keys().copied()).join(" ")
    }
}
