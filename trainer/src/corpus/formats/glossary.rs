//! A glossary's file: a table or a termbase as the page reads it too, or else any corpus.

use std::path::Path;

use anyhow::{Context, Result};
use text::{Direction, TermList};

use super::{CorpusFile, CorpusFormat, Pairs, ReadOptions, read_pairs};
use crate::corpus::language::{Identified, identify};

pub fn read_glossary(path: &Path, direction: &Direction) -> Result<Pairs> {
    let codes = [&*direction.from, &direction.to];
    let options = ReadOptions {
        languages: codes.into(),
        ..ReadOptions::default()
    };
    let file = CorpusFile::new(path, options.encoding)?;
    let is_termbase = file
        .start()
        .is_ok_and(|start| TermList::is_termbase(&start));
    if !is_termbase && CorpusFormat::of(&file)? != CorpusFormat::Text {
        return read_pairs(&[path.to_owned()], &options);
    }
    let mut list = TermList::read(&file.whole()?, codes).with_context(|| file.name())?;
    let [first, second] = [0, 1].map(|side| identify(list.terms.iter().map(|it| &*it[side])));
    if !list.is_labelled && Identified::are([&second, &first], &options.languages.tags()) {
        list.terms.iter_mut().for_each(|pair| pair.reverse());
    }
    Ok(Pairs {
        warnings: Vec::from_iter(list.problem().map(|it| format!("{}: {it}", file.name()))),
        pairs: list.terms,
    })
}
