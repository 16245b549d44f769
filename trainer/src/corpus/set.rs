//! A set of pairs that is held in memory whole, such as a validation or test set.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::formats::{Input, ReadOptions};
use super::language::Languages;
use super::named::{self, Part, Split, Store};
use super::{TextPair, warnings};
use crate::text_file::Encoding;

/// A side of more words than this has more tokens than training takes.
const PARAGRAPH_WORDS: usize = 256;

/// Pairs under the name that their scores are reported by. None of a file's is dropped.
#[derive(Default)]
pub struct Set {
    pub name: String,
    pub pairs: Vec<TextPair>,
    /// What the user should know about them, for the caller to print.
    pub warnings: Vec<String>,
}

impl Set {
    /// Reads one file or two, as [`Input::of_files`] does.
    pub fn read(name: &str, paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let input = Input::of_files(paths, options)?;
        let (pairs, mut warnings) = input.pairs_and_warnings()?;
        warnings.extend(warnings::about_text(&input.name, &Vec::from_iter(&pairs), &options.languages));
        let is_paragraph = |side: &String| side.split_whitespace().count() > PARAGRAPH_WORDS;
        if pairs.iter().all(|pair| pair.iter().any(is_paragraph)) {
            warnings.push(format!(
                "every pair of {} has a side of over {PARAGRAPH_WORDS} words, which is too long to be scored. Put one sentence on each line.",
                input.name
            ));
        }
        Ok(Self { name: name.into(), pairs, warnings })
    }

    /// As [`Self::read`], with the columns chosen by their headings and their content.
    pub fn of_files(name: &str, paths: &[PathBuf], encoding: Encoding, languages: &Languages) -> Result<Self> {
        let options = ReadOptions {
            encoding,
            languages: languages.clone(),
            columns: None,
        };
        Self::read(name, paths, &options)
    }

    /// The test set of a named corpus.
    pub fn named_test(corpus: &str, languages: [&str; 2]) -> Result<Self> {
        let part = (named::find(corpus)?.open)(Split::Test, languages, &Store::from_environment())?;
        let part = part.with_context(|| format!("this copy of {corpus} has no test set: give one with --test"))?;
        let caveat = part.caveat;
        let mut set = Self::of_part(part)?;
        set.warnings.extend(caveat.map(str::to_owned));
        Ok(set)
    }

    pub(super) fn of_part(part: Part) -> Result<Self> {
        let pairs = part.inputs.iter().map(Input::pairs).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name: part.name,
            pairs: pairs.concat(),
            warnings: Vec::new(),
        })
    }
}
