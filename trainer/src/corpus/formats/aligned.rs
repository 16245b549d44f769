//! A file for each language: plain lines, or the segments of a test set in SGML or XML.

use std::fmt;

use anyhow::{Context, Result, bail};
use shared::metrics::test_set::{Order, TextRole};

use super::delimited::Delimited;
use super::{CorpusFile, CorpusFormat, PairReader, RawPair, ReadOptions, Sink, bilingual};
use crate::corpus::columns::are_headings;
use crate::corpus::language::{LanguageTag, Languages};

type LineStream = Box<dyn Iterator<Item = Result<String>>>;

/// The two files have different numbers of lines.
#[derive(Debug)]
pub struct NotParallel {
    names: [String; 2],
    lines: [usize; 2],
}

impl fmt::Display for NotParallel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [source, target] = &self.names;
        let [sources, targets] = self.lines;
        write!(
            f,
            "the corpus is not parallel: {source} has {sources} lines, {target} has {targets}"
        )
    }
}

impl std::error::Error for NotParallel {}

pub struct Aligned {
    files: [CorpusFile; 2],
    formats: [CorpusFormat; 2],
    languages: Languages,
}

impl Aligned {
    pub fn new(files: [CorpusFile; 2], options: &ReadOptions) -> Result<Self> {
        let formats = [CorpusFormat::of(&files[0])?, CorpusFormat::of(&files[1])?];
        for (file, format) in files.iter().zip(formats) {
            let holds_both = match format {
                CorpusFormat::Text => is_table(file, options)?,
                CorpusFormat::TestSet(format) => {
                    bilingual::holds_both(&bilingual::parse(file, format)?)
                }
                _ => true,
            };
            if holds_both {
                bail!(
                    "{} is {format}, and two files are taken for source and target, a sentence to a line. If it holds both languages, give each corpus a --train of its own",
                    file.name()
                );
            }
        }
        Ok(Self {
            files,
            formats,
            languages: options.languages.clone(),
        })
    }

    /// The lines of one side. The first test set fixes `order`, which the second is arranged in.
    fn lines(&self, side: usize, order: &mut Order) -> Result<LineStream> {
        let file = &self.files[side];
        let CorpusFormat::TestSet(format) = self.formats[side] else {
            return Ok(Box::new(file.open()?));
        };
        let role = [TextRole::Source, TextRole::Reference][side];
        let texts = bilingual::parse(file, format)?.texts(role, order);
        let mut texts =
            texts.with_context(|| format!("cannot read {} as {format}", file.name()))?;
        Ok(Box::new(texts.swap_remove(0).lines.into_iter().map(Ok)))
    }

    /// A warning if the names of the files end in the two languages, the wrong way round.
    fn swapped_names(&self) -> Option<String> {
        let [Some(from), Some(to)] = self.languages.tags() else {
            return None;
        };
        let is_called = |side: usize, wanted: &LanguageTag| {
            let name = self.files[side]
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            let last = name
                .rsplit(['.', '_'])
                .filter_map(LanguageTag::of_label)
                .find(LanguageTag::is_common);
            last.is_some_and(|tag| wanted.fit(&tag).is_some())
        };
        let is_swapped = is_called(0, &to) && is_called(1, &from) && !is_called(0, &from);
        let [source, target] = self.files.each_ref().map(CorpusFile::name);
        is_swapped.then(|| {
            format!(
                "{source} and {target} look swapped by their names: the first file is read as the source, and the languages are {}. Swap the files, or set --from and --to.",
                self.languages.list()
            )
        })
    }
}

/// Whether a text file holds a table of pairs. Commas alone do not make it one, unless its name says so.
fn is_table(file: &CorpusFile, options: &ReadOptions) -> Result<bool> {
    let start = file.start()?;
    let lines = start.lines().filter(|line| !line.trim().is_empty());
    let divided = lines
        .clone()
        .filter(|line| line.trim().contains('\t') || line.contains("|||"));
    let may_be =
        ["csv", "tsv"].contains(&&*file.extension()) || 10 * divided.count() > 9 * lines.count();
    let options = ReadOptions {
        encoding: options.encoding,
        ..ReadOptions::default()
    };
    Ok(may_be && Delimited::new(file.clone(), &options).is_ok_and(|table| table.is_evident()))
}

impl PairReader for Aligned {
    fn reading(&self) -> String {
        "a file for each language".into()
    }

    /// The languages that the files' extensions name, if they are two.
    fn languages(&self) -> Result<Languages> {
        let codes = self.files.each_ref().map(|file| {
            Some(file.extension())
                .filter(|code| LanguageTag::of_label(code).is_some_and(|it| it.is_common()))
        });
        let are_two = codes[0] != codes[1] && codes.iter().all(Option::is_some);
        Ok(Languages(if are_two { codes } else { [None, None] }))
    }

    fn read(&self, sink: Sink) -> Result<Vec<String>> {
        let mut order = Order::default();
        let mut sources = self.lines(0, &mut order)?;
        let mut targets = self.lines(1, &mut order)?;
        let mut counts = [0; 2];
        // Blank lines after the end of the shorter file shift nothing.
        let mut has_surplus = false;
        loop {
            let lines = [sources.next().transpose()?, targets.next().transpose()?];
            for (count, line) in counts.iter_mut().zip(&lines) {
                *count += usize::from(line.is_some());
            }
            match &lines {
                [None, None] => break,
                [Some(source), Some(target)] => {
                    let sides = [source.as_str(), target];
                    // Columns that were saved apart keep their headings.
                    let is_header = counts[0] == 1 && are_headings(sides, &self.languages.tags());
                    if !is_header {
                        sink(RawPair::new(counts[0], sides))?;
                    }
                }
                [Some(line), None] | [None, Some(line)] => has_surplus |= !line.trim().is_empty(),
            }
        }
        if has_surplus {
            let names = self.files.each_ref().map(CorpusFile::name);
            return Err(NotParallel {
                names,
                lines: counts,
            }
            .into());
        }
        Ok(Vec::from_iter(self.swapped_names()))
    }
}
