//! Sentence pairs from the files that people keep them in. A corpus may be larger than memory, so
//! each format hands over one pair at a time, as often as it is asked to.

pub mod aligned;
mod json_lines;
mod quoting;
mod table;
#[cfg(test)]
mod tests;
mod tmx;

use std::borrow::Cow;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Languages, TextPair};
use crate::text_file::{Encoding, TextFile};

/// One pair as it stands in its file.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Counted from 1. In TMX and SGML, the number of the unit.
    pub line: usize,
    pub sides: [&'a str; 2],
    /// The row has more cells than its table has columns, so a side may have been cut in two.
    pub has_extra_cells: bool,
}

impl<'a> Row<'a> {
    fn new(line: usize, sides: [&'a str; 2]) -> Self {
        Self {
            line,
            sides,
            has_extra_cells: false,
        }
    }
}

type Sink<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

/// One corpus, in one file or two, whose format is known.
pub struct Input {
    /// What messages call it.
    pub name: String,
    format: Format,
}

enum Format {
    Aligned([Text; 2]),
    Table(Text, table::Layout),
    JsonLines(Text, Languages),
    Tmx(Text, Languages),
    Memory(Vec<TextPair>),
}

/// A text file that can be read again.
struct Text {
    path: PathBuf,
    encoding: Encoding,
}

impl Text {
    fn new(path: &Path, encoding: Encoding) -> Result<Self> {
        let name = path.display();
        let metadata = path
            .metadata()
            .with_context(|| format!("cannot open {name}"))?;
        ensure!(
            metadata.is_file(),
            "{name} is a folder or a pipe, where a corpus must be a file"
        );
        let text = Self {
            path: path.to_owned(),
            encoding,
        };
        ensure!(
            !text.is_called(&["xlsx", "xls", "ods", "numbers"]),
            "{name} is a workbook: save its sheet as CSV in UTF-8"
        );
        ensure!(
            !text.is_called(&["zip", "tar", "tgz"]),
            "{name} is an archive: unpack it, and name the files inside"
        );
        Ok(text)
    }

    fn open(&self) -> Result<TextFile> {
        Ok(TextFile::open(&self.path, self.encoding)?.wary())
    }

    fn is_called(&self, extensions: &[&str]) -> bool {
        let name = self.path.to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit_once('.');
        extension.is_some_and(|(_, extension)| extensions.contains(&extension))
    }

    /// The first few characters that are not white space.
    fn start(&self) -> Result<String> {
        let mut file = self.open()?;
        Ok(String::from_utf8_lossy(file.fill_buf()?)
            .trim_start()
            .chars()
            .take(100)
            .collect())
    }
}

impl Input {
    /// Two files are source then target. One holds both.
    pub fn open(paths: &[PathBuf], encoding: Encoding, languages: &Languages) -> Result<Self> {
        let name = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(" + ");
        let format = match paths {
            [both] => Format::of(Text::new(both, encoding)?, languages)?,
            [source, target] => {
                let texts = [Text::new(source, encoding)?, Text::new(target, encoding)?];
                if let Some(text) = texts.iter().find(|text| text.is_called(&["tmx", "jsonl"])) {
                    bail!(
                        "{} holds both languages, and two files are taken for source and target: give each corpus a --train of its own",
                        text.path.display()
                    );
                }
                Format::Aligned(texts)
            }
            _ => bail!(
                "{} files were given, where a corpus is two, source then target, or one with both",
                paths.len()
            ),
        };
        Ok(Self { name, format })
    }

    /// A file of tab-separated text with no header, and the columns of the source and the target.
    pub fn columns(path: &Path, columns: [usize; 2]) -> Result<Self> {
        let format = Format::Table(
            Text::new(path, Encoding::default())?,
            table::Layout::plain(columns),
        );
        Ok(Self {
            name: path.display().to_string(),
            format,
        })
    }

    pub fn memory(name: &str, pairs: Vec<TextPair>) -> Self {
        Self {
            name: name.into(),
            format: Format::Memory(pairs),
        }
    }

    /// How it is read, so that a wrong guess can be seen.
    pub fn reading(&self) -> String {
        match &self.format {
            Format::Aligned(_) => "a file for each language".into(),
            Format::Table(_, layout) => layout.to_string(),
            Format::JsonLines(..) => "JSON Lines".into(),
            Format::Tmx(..) => "TMX".into(),
            Format::Memory(_) => "built in".into(),
        }
    }

    /// Hands over each pair, trimmed and with its accents composed, as a model writes them. A row
    /// with no text on either side is no pair.
    pub fn for_each(&self, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let mut is_empty = true;
        let sink: Sink = &mut |row| {
            let sides = row.sides.map(|side| {
                side.trim_matches(|character: char| {
                    character.is_whitespace() || character == '\u{feff}'
                })
            });
            if sides == ["", ""] {
                return Ok(());
            }
            is_empty = false;
            let [source, target] = sides.map(|side| match side.is_ascii() || is_nfc(side) {
                true => Cow::Borrowed(side),
                false => side.nfc().collect(),
            });
            visit(Row {
                sides: [&source, &target],
                ..row
            })
        };
        match &self.format {
            Format::Aligned(texts) => aligned::read(texts, sink),
            Format::Table(text, layout) => layout.read(text.open()?, sink),
            Format::JsonLines(text, languages) => json_lines::read(text.open()?, languages, sink),
            Format::Tmx(text, languages) => tmx::read(text.open()?, languages, sink),
            Format::Memory(pairs) => (1..)
                .zip(pairs)
                .try_for_each(|(line, [source, target])| sink(Row::new(line, [source, target]))),
        }?;
        ensure!(!is_empty, "{} holds no sentences", self.name);
        Ok(())
    }

    /// Every pair, for a set that is scored and so may lose none.
    pub fn pairs(&self) -> Result<Vec<TextPair>> {
        let mut pairs = Vec::new();
        self.for_each(|row| {
            ensure!(!row.has_extra_cells, "{}, line {}: the row has more cells than the table has columns; put quotation marks around a cell that holds the separator", self.name, row.line);
            pairs.push(row.sides.map(str::to_owned));
            Ok(())
        })?;
        Ok(pairs)
    }
}

impl Format {
    /// The format of a file that holds both languages.
    fn of(text: Text, languages: &Languages) -> Result<Self> {
        let start = text.start()?;
        let is_json = start
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"'));
        ensure!(
            !crate::sgml::is_sgml(&text.path.to_string_lossy(), &start),
            "{} is SGML, which holds one language: give the source's file, then the reference's",
            text.path.display()
        );
        Ok(
            if text.is_called(&["tmx"]) || start.starts_with("<?xml") || start.starts_with("<tmx") {
                Self::Tmx(text, languages.clone())
            } else if text.is_called(&["jsonl", "ndjson", "json"]) || is_json {
                Self::JsonLines(text, languages.clone())
            } else {
                let layout = table::Layout::of(&text, languages)?;
                Self::Table(text, layout)
            },
        )
    }
}
