//! The corpora that have a name: where each comes from, and how it is laid out.

mod demo;
mod download;
mod multi30k;
mod store;
mod tatoeba;
#[cfg(test)]
mod tests;
mod wmt;

use anyhow::{Context, Result, bail};

use super::CorpusFiles;
pub use download::Remote;
pub use store::{Store, Unavailable, file_name};

pub const DEMO: &str = "demo";
pub const MULTI30K: &str = "multi30k";

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    Train,
    Valid,
    Test,
}

/// One split of a corpus, under the name that its scores are reported by.
pub struct NamedSplit {
    pub name: String,
    pub inputs: Vec<CorpusFiles>,
    /// What to bear in mind about scores on it.
    pub caveat: Option<&'static str>,
}

impl NamedSplit {
    fn new(name: impl Into<String>, inputs: Vec<CorpusFiles>) -> Self {
        Self {
            name: name.into(),
            inputs,
            caveat: None,
        }
    }
}

pub struct Named {
    pub name: &'static str,
    /// For the model's card.
    pub credit: &'static str,
    pub terms: &'static str,
    /// A split in the given source and target language. A copy may lack its test set.
    pub open: fn(Split, [&str; 2], &Store) -> Result<Option<NamedSplit>>,
}

const CORPORA: [Named; 5] = [
    multi30k::CORPUS,
    tatoeba::CORPUS,
    wmt::TOY,
    wmt::WMT14,
    demo::CORPUS,
];

pub fn is_named_corpus(name: &str) -> bool {
    find(name).is_ok()
}

pub fn find(name: &str) -> Result<&'static Named> {
    let known = || CORPORA.map(|corpus| corpus.name).join(", ");
    CORPORA
        .iter()
        .find(|corpus| corpus.name == name)
        .with_context(|| format!("there is no corpus {name:?}; there are {}", known()))
}

/// Orders an English and a German value as source and target.
fn in_order<T>(corpus: &str, [english, german]: [T; 2], languages: [&str; 2]) -> Result<[T; 2]> {
    match languages {
        ["en", "de"] => Ok([english, german]),
        ["de", "en"] => Ok([german, english]),
        [from, to] => bail!("the corpus {corpus} is in de and en, not {from} and {to}"),
    }
}
