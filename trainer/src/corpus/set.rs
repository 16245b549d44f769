//! A set of pairs that is held in memory whole, such as a validation or test set.

use std::path::PathBuf;

use anyhow::{Context, Result};
use text::is_unspaced;
use train::MAX_TOKENS;

use super::formats::{CorpusFiles, Pairs, ReadOptions};
use super::language::LanguageTag;
use super::named::{self, NamedSplit, Split, Store};
use super::{TextPair, warnings};

/// The most characters that one token has in a script without spaces.
const UNSPACED_TOKEN_CHARACTERS: usize = 4;

/// Pairs under the name that their scores are reported by. None of a file's is dropped.
#[derive(Default)]
pub struct Set {
    pub name: String,
    pub pairs: Vec<TextPair>,
    /// What the user should know about them, for the caller to print.
    pub warnings: Vec<String>,
}

impl Set {
    /// Reads one file or two, as [`CorpusFiles::of_files`] does.
    pub fn read(name: &str, paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let input = CorpusFiles::of_files(paths, options)?;
        let Pairs {
            pairs,
            mut warnings,
        } = input.read_whole()?;
        warnings.extend(warnings::about_text(
            &input.name,
            &Vec::from_iter(&pairs),
            &options.languages,
        ));
        let is_too_long = |side: &String| fewest_tokens(side) > MAX_TOKENS;
        if pairs.iter().all(|pair| pair.iter().any(is_too_long)) {
            warnings.push(format!(
                "every pair of {} has a side of more than {MAX_TOKENS} tokens, which is too long to be scored. Put one sentence on each line.",
                input.name
            ));
        }
        Ok(Self {
            name: name.into(),
            pairs,
            warnings,
        })
    }

    /// The test set of a named corpus. The languages are a model's, and may be `eng` or `cmn_Hans`.
    pub fn named_test(corpus: &str, languages: [&str; 2]) -> Result<Self> {
        let languages = languages.map(|code| LanguageTag::new(code).short_code().unwrap_or(code));
        let part = (named::find(corpus)?.open)(Split::Test, languages, &Store::from_environment())?;
        let part = part.with_context(|| {
            format!("this copy of {corpus} has no test set: give one with --test")
        })?;
        let caveat = part.caveat;
        let mut set = Self::of_part(part)?;
        set.warnings.extend(caveat.map(str::to_owned));
        Ok(set)
    }

    pub(super) fn of_part(part: NamedSplit) -> Result<Self> {
        let pairs = part
            .inputs
            .iter()
            .map(CorpusFiles::pairs)
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name: part.name,
            pairs: pairs.concat(),
            warnings: Vec::new(),
        })
    }
}

/// A lower bound on the tokens of a text, whatever the vocabulary.
fn fewest_tokens(text: &str) -> usize {
    let unspaced = text.chars().filter(|&character| is_unspaced(character));
    let words = text.split_whitespace().count();
    words.max(unspaced.count() / UNSPACED_TOKEN_CHARACTERS)
}
