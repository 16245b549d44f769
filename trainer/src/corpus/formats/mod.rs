//! Sentence pairs from the files that people keep them in. A corpus may be larger than memory, so
//! the formats that can be streamed hand over one pair at a time, as often as they are asked to.

mod aligned;
mod bilingual;
mod delimited;
mod detect;
mod file;
mod glossary;
mod json;
mod json_document;
mod json_tree;
mod ods;
mod quoting;
#[cfg(test)]
mod tests;
mod tmx;
mod workbook;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use text::document::Markup;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::TextPair;
use super::columns::{ColumnChoice, Columns};
use super::language::Languages;
use crate::text_file::Encoding;
pub use aligned::NotParallel;
use detect::CorpusFormat;
use file::CorpusFile;
pub use glossary::read_glossary;

/// How a user's files are to be read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub encoding: Encoding,
    pub languages: Languages,
    /// For tables and JSON. Without it the columns are chosen by their headings and their content.
    pub columns: Option<Columns>,
    /// For TMX, XLIFF and PO.
    pub markup: Markup,
}

/// One pair as it stands in its file.
#[derive(Clone, Copy)]
pub struct RawPair<'a> {
    /// Counted from 1. In TMX, a test set and a JSON array, the number of the unit.
    pub line: usize,
    pub sides: [&'a str; 2],
    /// The row has more cells than its table has columns, so a side may have been cut in two.
    pub has_extra_cells: bool,
}

impl<'a> RawPair<'a> {
    fn new(line: usize, sides: [&'a str; 2]) -> Self {
        Self {
            line,
            sides,
            has_extra_cells: false,
        }
    }
}

/// What a format hands its rows to.
type Sink<'a> = &'a mut dyn FnMut(RawPair) -> Result<()>;

/// A file whose layout is known, so that its pairs can be read.
trait PairReader: Send + Sync {
    /// Describes how the file is read, so that a wrong guess can be seen.
    fn reading(&self) -> String;

    /// The source and the target, as far as the file names them.
    fn languages(&self) -> Result<Languages> {
        Ok(Languages::default())
    }

    /// Hands over every row, and returns warnings about how they were read.
    fn read(&self, sink: Sink) -> Result<Vec<String>>;
}

/// Pairs in memory: generated, or from a format that has to be parsed whole.
#[derive(Default)]
struct Loaded {
    reading: String,
    languages: Languages,
    /// Each with its line.
    pairs: Vec<(usize, TextPair)>,
    warnings: Vec<String>,
}

impl Loaded {
    fn new(reading: String) -> Self {
        Self {
            reading,
            ..Self::default()
        }
    }

    fn push(&mut self, line: usize, sides: [&str; 2]) {
        self.pairs.push((line, sides.map(str::to_owned)));
    }
}

impl PairReader for Loaded {
    fn reading(&self) -> String {
        self.reading.clone()
    }

    fn languages(&self) -> Result<Languages> {
        Ok(self.languages.clone())
    }

    fn read(&self, sink: Sink) -> Result<Vec<String>> {
        for (line, [source, target]) in &self.pairs {
            sink(RawPair::new(*line, [source, target]))?;
        }
        Ok(self.warnings.clone())
    }
}

/// One corpus, in one file or two, whose format is known.
pub struct CorpusFiles {
    /// What messages call it.
    pub name: String,
    reader: Box<dyn PairReader>,
}

impl CorpusFiles {
    /// Two files are source then target. One holds both.
    pub fn of_files(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let file = |path: &PathBuf| CorpusFile::new(path, options.encoding);
        let reader = match paths {
            [both] => single_file(file(both)?, options)?,
            [source, target] => Box::new(aligned::Aligned::new(
                [file(source)?, file(target)?],
                options,
            )?),
            _ => bail!(
                "{} files were given, where a corpus is two, source then target, or one with both",
                paths.len()
            ),
        };
        let name = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(" + ");
        Ok(Self { name, reader })
    }

    /// A file of tab-separated text with no header, and the columns of the source and the target.
    pub fn of_columns(path: &Path, columns: [usize; 2]) -> Result<Self> {
        let file = CorpusFile::new(path, Encoding::default())?;
        Ok(Self {
            name: file.name(),
            reader: Box::new(delimited::Delimited::plain(
                file,
                ColumnChoice::fixed(columns),
            )),
        })
    }

    pub fn in_memory(name: &str, pairs: Vec<TextPair>) -> Self {
        let loaded = Loaded {
            pairs: (1..).zip(pairs).collect(),
            ..Loaded::new("built in".into())
        };
        Self {
            name: name.into(),
            reader: Box::new(loaded),
        }
    }

    /// Describes how the input is read, so that a wrong guess can be seen.
    pub fn reading(&self) -> String {
        self.reader.reading()
    }

    /// The source and the target, as far as the files name them.
    pub fn languages(&self) -> Result<Languages> {
        self.reader.languages()
    }

    /// Hands over each pair, trimmed and with its accents composed, as a model writes them. A row
    /// with no text on either side is no pair. Returns warnings about how the file was read.
    pub fn for_each(&self, mut visit: impl FnMut(RawPair) -> Result<()>) -> Result<Vec<String>> {
        let mut is_empty = true;
        let warnings = self.reader.read(&mut |row| {
            let is_padding = |character: char| character.is_whitespace() || character == '\u{feff}';
            let sides = row.sides.map(|side| side.trim_matches(is_padding));
            if sides == ["", ""] {
                return Ok(());
            }
            is_empty = false;
            let [source, target] = sides.map(|side| match side.is_ascii() || is_nfc(side) {
                true => Cow::Borrowed(side),
                false => side.nfc().collect(),
            });
            visit(RawPair {
                sides: [&source, &target],
                ..row
            })
        })?;
        ensure!(!is_empty, "{} holds no sentences", self.name);
        Ok(warnings)
    }

    /// Every pair, for a set that is scored and so may lose none.
    pub fn pairs(&self) -> Result<Vec<TextPair>> {
        Ok(self.read_whole()?.pairs)
    }

    /// Reads all the pairs, as [`Self::pairs`] does, and returns the warnings too.
    pub(super) fn read_whole(&self) -> Result<Pairs> {
        let mut pairs = Vec::new();
        let warnings = self.for_each(|row| {
            ensure!(!row.has_extra_cells, "{}, line {}: the row has more cells than the table has columns; put quotation marks around a cell that holds the separator", self.name, row.line);
            pairs.push(row.sides.map(str::to_owned));
            Ok(())
        })?;
        Ok(Pairs { pairs, warnings })
    }
}

/// The pairs of a whole corpus, in the order of its files.
pub struct Pairs {
    pub pairs: Vec<TextPair>,
    /// About how they were read, for the caller to print.
    pub warnings: Vec<String>,
}

/// Every pair that has both sides, as a glossary or a translation memory needs them: none of
/// training's checks drops one. `paths` are as for [`CorpusFiles::of_files`].
pub fn read_pairs(paths: &[PathBuf], options: &ReadOptions) -> Result<Pairs> {
    let input = CorpusFiles::of_files(paths, options)?;
    let mut read = input.read_whole()?;
    read.pairs.retain(|pair| !pair.iter().any(String::is_empty));
    ensure!(
        !read.pairs.is_empty(),
        "{} has no row with text on both sides",
        input.name
    );
    Ok(read)
}

/// The reader for a file that holds both languages.
fn single_file(file: CorpusFile, options: &ReadOptions) -> Result<Box<dyn PairReader>> {
    let languages = &options.languages;
    Ok(match CorpusFormat::of(&file)? {
        CorpusFormat::Text => Box::new(delimited::Delimited::new(file, options)?),
        CorpusFormat::Json => json::open(file, options)?,
        CorpusFormat::Workbook => Box::new(workbook::load(&file, options)?),
        CorpusFormat::Tmx => Box::new(tmx::Tmx::new(file, options)),
        CorpusFormat::Xliff => Box::new(bilingual::xliff(&file, options)?),
        CorpusFormat::Po => Box::new(bilingual::po(&file, options)?),
        CorpusFormat::TestSet(format) => Box::new(bilingual::test_set(&file, format, languages)?),
    })
}

/// The warnings about a table called `name` whose columns are in doubt.
fn doubts(name: &str, selection: &ColumnChoice) -> Vec<String> {
    let warning = |doubt| format!("{name} {doubt}");
    selection.doubts.iter().map(warning).collect()
}
