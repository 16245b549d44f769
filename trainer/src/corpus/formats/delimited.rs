//! CSV, TSV and their like: which separator a file has, and its rows.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, Terminator};

use super::{CorpusFile, PairReader, RawPair, ReadOptions, Sink, doubts, quoting};
use crate::corpus::columns::{
    ColumnChoice, HEADER_ROWS, SAMPLE_BYTES, SAMPLE_ROWS, TableRow, Width, below_title, naming,
};
use crate::corpus::language::{Languages, Orientation};
use crate::text_file::{Encoding, TextFile};

#[derive(Clone, Copy, PartialEq)]
struct Separator {
    text: &'static str,
    /// The separator's name, in the plural.
    name: &'static str,
}

const TAB: Separator = Separator {
    text: "\t",
    name: "tabs",
};
/// The separator of Moses and fast_align, which know no quoting.
const TRIPLE_BAR: Separator = Separator {
    text: "|||",
    name: "triple bars",
};
/// The separators in order of preference. A sentence is least likely to hold the first.
const SEPARATORS: [Separator; 5] = [
    TAB,
    TRIPLE_BAR,
    Separator {
        text: ";",
        name: "semicolons",
    },
    Separator {
        text: ",",
        name: "commas",
    },
    Separator {
        text: "|",
        name: "bars",
    },
];

impl Separator {
    /// Whether sentences hold it too, so that cells must be quoted.
    fn is_punctuation(self) -> bool {
        self != TAB && self != TRIPLE_BAR
    }

    fn byte(self) -> u8 {
        self.text.as_bytes()[0]
    }
}

#[derive(Clone, Copy)]
struct Dialect {
    separator: Separator,
    /// Quotation marks wrap cells, as a spreadsheet writes them.
    is_quoted: bool,
}

fn text_of(head: &str) -> TextFile {
    TextFile::new(
        String::new(),
        io::Cursor::new(head.to_owned()),
        Encoding::default(),
    )
}

impl Dialect {
    /// Hands over each row that has any text.
    fn scan(
        self,
        mut file: TextFile,
        mut visit: impl FnMut(&TableRow) -> Result<()>,
    ) -> Result<()> {
        let mut row = TableRow::default();
        let mut visit = |row: &TableRow| match row.filled().next() {
            Some(_) => visit(row),
            None => Ok(()),
        };
        if !self.is_quoted {
            while let Some(line) = file.next_line()? {
                row.line += 1;
                row.cells.clear();
                row.cells.extend(line.split(self.separator.text));
                visit(&row)?;
            }
            return Ok(());
        }
        let mut reader = ReaderBuilder::new()
            .delimiter(self.separator.byte())
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(Read::chain(file, &b"\n"[..]));
        while reader.read_record(&mut row.cells)? {
            // A record's own position is that of the empty lines before it.
            let lines = 1 + row.cells.as_slice().matches('\n').count();
            row.line = (reader.position().line() as usize).saturating_sub(lines);
            visit(&row)?;
        }
        Ok(())
    }

    fn rows(self, head: &str) -> Result<Vec<TableRow>> {
        let mut rows = Vec::new();
        self.scan(text_of(head), |row| {
            // Excel's hint at the separator.
            if !(row.line == 1 && row.cells.as_slice().starts_with("sep=")) {
                rows.push(row.clone());
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

pub struct Delimited {
    file: CorpusFile,
    dialect: Dialect,
    selection: ColumnChoice,
    languages: Languages,
}

impl Delimited {
    /// Tabs and no quoting.
    pub fn plain(file: CorpusFile, selection: ColumnChoice) -> Self {
        Self {
            file,
            dialect: Dialect {
                separator: TAB,
                is_quoted: false,
            },
            selection,
            languages: Languages::default(),
        }
    }

    pub fn new(file: CorpusFile, options: &ReadOptions) -> Result<Self> {
        let name = file.name();
        let head = head(&file)?;
        ensure!(!head.trim().is_empty(), "{name} holds no sentences");
        let Some(separator) = separator(&head, &options.languages)? else {
            bail!(
                "{name} is not a table: no tab, semicolon or comma divides its lines evenly into columns. Give a file for each language, or put a header row of the two language codes above the columns"
            );
        };
        let is_quoted = separator != TRIPLE_BAR
            && match quoting::first_stray(file.open()?, separator.byte())? {
                Some(line) if separator.is_punctuation() => bail!(
                    "{name}, line {line}: a quotation mark opens a cell and does not close it; within a quoted cell, write each mark twice"
                ),
                stray => stray.is_none(),
            };
        let dialect = Dialect {
            separator,
            is_quoted,
        };
        let languages = options.languages.clone();
        let selection =
            ColumnChoice::of_rows(&dialect.rows(&head)?, &languages, options.columns.as_ref());
        Ok(Self {
            selection: selection.context(name)?,
            file,
            dialect,
            languages,
        })
    }

    /// Whether there is no doubt that its columns hold pairs.
    pub fn is_evident(&self) -> bool {
        self.selection.doubts.is_empty()
    }
}

impl PairReader for Delimited {
    fn reading(&self) -> String {
        let selection = &self.selection;
        let separators = self.dialect.separator.name;
        format!(
            "{selection} between {separators}, from line {}",
            selection.first_line
        )
    }

    fn languages(&self) -> Result<Languages> {
        Ok(Languages(self.selection.language_headings(&self.languages)))
    }

    fn read(&self, sink: Sink) -> Result<Vec<String>> {
        let selection = &self.selection;
        let mut orientation = Orientation::new(&self.languages);
        self.dialect.scan(self.file.open()?, |row| {
            let Some(sides) = selection.sides(row, &mut orientation) else {
                return Ok(());
            };
            sink(RawPair {
                line: row.line,
                sides,
                has_extra_cells: (selection.width..row.cells.len())
                    .any(|at| !row.cell(at).is_empty()),
            })
        })?;
        let name = self.file.name();
        let mut warnings = doubts(&name, selection);
        warnings.extend(orientation.finish(&name)?);
        Ok(warnings)
    }
}

/// The first lines, from which the layout is judged.
fn head(file: &CorpusFile) -> Result<String> {
    let mut head = String::new();
    for line in Iterator::take(file.open()?, SAMPLE_ROWS) {
        head += &line?;
        head.push('\n');
        if head.len() > SAMPLE_BYTES {
            break;
        }
    }
    Ok(head)
}

/// The separator that reveals a header. Or else, of those that give most rows the same number of
/// cells, the first that makes sense of the quotation marks.
fn separator(head: &str, languages: &Languages) -> Result<Option<Separator>> {
    let wanted = languages.tags();
    let mut even = Vec::new();
    for separator in SEPARATORS.into_iter().filter(|it| head.contains(it.text)) {
        let is_quoted = separator.is_punctuation();
        let rows = Dialect {
            separator,
            is_quoted,
        }
        .rows(head)?;
        let body = below_title(&rows);
        let divided = |rows: &[TableRow]| rows.iter().filter(|row| row.cells.len() > 1).count();
        // A title may have a comma between two languages, but the rows below it then have none.
        let is_header = |(at, row): (usize, &TableRow)| {
            let below = &body[at + 1..];
            2 * divided(below) >= below.len() && naming(row.cells.iter(), &wanted).is_some()
        };
        let has_clear_cells = even
            .first()
            .is_some_and(|(_, it): &(bool, Separator)| !it.is_punctuation());
        if !has_clear_cells && body.iter().enumerate().take(HEADER_ROWS).any(is_header) {
            return Ok(Some(separator));
        }
        let is_even = if is_quoted {
            let usual = Width::usual(body);
            usual.cells > 1 && 10 * usual.rows >= 9 * body.len() && 2 * usual.rows >= rows.len()
        } else {
            2 * divided(body) >= rows.len().max(1)
        };
        if is_even {
            let has_stray =
                is_quoted && quoting::first_stray(text_of(head), separator.byte())?.is_some();
            even.push((has_stray, separator));
        }
    }
    let best = even.into_iter().min_by_key(|(has_stray, _)| *has_stray);
    Ok(best.map(|(_, separator)| separator))
}
