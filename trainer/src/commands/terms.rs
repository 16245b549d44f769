//! The flags for a user's glossary and translation memories, and reading those files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use shared::translator::{Direction, Glossary, Memory, Options};
use text::document::Markup;

use crate::corpus::{Pairs, ReadOptions, TextPair, read_glossary, read_pairs};
use crate::say;
use crate::terminal::{excerpt, grouped};

#[derive(clap::Args)]
pub struct TermArgs {
    /// Terms and their translations, in TBX or any corpus format. The translation uses them
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// Approved translations of whole segments, in any corpus format. Of several, the last counts most
    #[arg(long, value_name = "FILE")]
    memory: Vec<PathBuf>,
}

impl TermArgs {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        (self.glossary.iter().chain(&self.memory)).map(PathBuf::as_path)
    }

    /// `options` for one direction, with its glossary and memory. What `on_failure` makes of a
    /// file that cannot be read in that direction decides whether that is an error.
    pub fn options_for(
        &self,
        direction: &Direction,
        options: &Options,
        mut on_failure: impl FnMut(&Path, anyhow::Error) -> Result<()>,
    ) -> Result<Options> {
        let mut options = options.in_direction(direction);
        let mut or_none = |path, read: Result<Vec<TextPair>>| {
            read.or_else(|error| on_failure(path, error).map(|()| Vec::new()))
        };
        if let Some(path) = &self.glossary {
            let terms = read_glossary(path, direction).and_then(|read| announce(path, read));
            let terms = or_none(path, terms.context("cannot read the glossary"))?;
            let glossary = Glossary::new(terms.iter().map(|[source, target]| (source, target)));
            options.glossary = (!glossary.is_empty()).then(|| Arc::new(glossary));
        }
        let mut pairs = Vec::new();
        for path in &self.memory {
            let entries = read_entries(path, direction, Markup::Kept);
            pairs.extend(or_none(path, entries.context("cannot read the memory"))?);
        }
        let memory = Memory::new(pairs.iter().map(|[source, target]| (source, target)));
        options.memory = (!memory.is_empty()).then(|| memory.into());
        Ok(options)
    }
}

pub fn read_entries(path: &Path, direction: &Direction, markup: Markup) -> Result<Vec<TextPair>> {
    let options = ReadOptions {
        languages: [&*direction.from, &*direction.to].into(),
        markup,
        ..ReadOptions::default()
    };
    announce(path, read_pairs(&[path.to_owned()], &options)?)
}

/// Shows how a file was read, so that a wrong guess can be seen.
fn announce(path: &Path, read: Pairs) -> Result<Vec<TextPair>> {
    read.warnings.iter().for_each(|it| say!("warning: {it}"));
    let [source, target] = read
        .pairs
        .first()
        .with_context(|| format!("{} has no pair", path.display()))?;
    say!(
        "Read {} entries from {}, such as {:?} → {:?}.",
        grouped(read.pairs.len()),
        path.display(),
        excerpt(source),
        excerpt(target),
    );
    Ok(read.pairs)
}
