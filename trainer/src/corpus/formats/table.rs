//! CSV and TSV as spreadsheets save them: any usual separator, a title, a header, other columns.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Terminator};

use super::{Row, Sink, Text, quoting};
use crate::corpus::Languages;
use crate::text_file::{Encoding, TextFile};

/// In order of preference: a sentence is least likely to hold the first.
const SEPARATORS: [(u8, &str); 4] = [
    (b'\t', "tabs"),
    (b';', "semicolons"),
    (b',', "commas"),
    (b'|', "bars"),
];
/// The layout is judged from this many lines, and a header is looked for in this many rows.
const HEAD_LINES: usize = 500;
const HEADER_ROWS: usize = 12;

pub struct Layout {
    dialect: Dialect,
    /// Of the source and the target.
    columns: [usize; 2],
    width: usize,
    /// Nothing before this line is a pair.
    first_line: usize,
    /// The headings of `columns`.
    header: Option<[String; 2]>,
}

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    is_quoted: bool,
}

/// A row that has some text, and the line that it starts on.
type Record = (usize, StringRecord);

impl Dialect {
    fn scan(
        self,
        text: impl Read,
        mut visit: impl FnMut(usize, &StringRecord) -> Result<()>,
    ) -> Result<()> {
        let mut reader = ReaderBuilder::new()
            .delimiter(self.separator)
            .quoting(self.is_quoted)
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(text.chain(&b"\n"[..]));
        let mut record = StringRecord::new();
        while reader.read_record(&mut record)? {
            if filled(&record).next().is_some() {
                // A record's own position is that of the empty lines before it.
                let lines = 1 + record.as_slice().matches('\n').count();
                visit(
                    (reader.position().line() as usize).saturating_sub(lines),
                    &record,
                )?;
            }
        }
        Ok(())
    }

    fn records(self, text: &str) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        self.scan(text.as_bytes(), |line, record| {
            // Excel's hint at the separator.
            if !(line == 1 && record.as_slice().starts_with("sep=")) {
                records.push((line, record.clone()));
            }
            Ok(())
        })?;
        Ok(records)
    }
}

impl Layout {
    pub fn plain(columns: [usize; 2]) -> Self {
        Self {
            dialect: Dialect {
                separator: b'\t',
                is_quoted: false,
            },
            columns,
            width: usize::MAX,
            first_line: 1,
            header: None,
        }
    }

    pub(super) fn of(text: &Text, languages: &Languages) -> Result<Self> {
        let name = text.path.display();
        let head = Iterator::take(text.open()?, HEAD_LINES)
            .collect::<Result<Vec<_>>>()?
            .join("\n");
        ensure!(!head.trim().is_empty(), "{name} holds no sentences");
        let Some(separator) = separator(&head, languages)? else {
            bail!(
                "{name} is not a table: no tab, semicolon or comma divides its lines evenly. Give a file for each language, or put a header row of the two language codes above the columns"
            );
        };
        let stray = quoting::first_stray(text.open()?, separator)?;
        if let Some(line) = stray.filter(|_| separator != b'\t') {
            bail!(
                "{name}, line {line}: a quotation mark opens a cell and does not close it; within a quoted cell, write each mark twice"
            );
        }
        let dialect = Dialect {
            separator,
            is_quoted: stray.is_none(),
        };
        let records = dialect.records(&head)?;
        if let Some(((line, header), columns)) =
            header(&records, languages).with_context(|| name.to_string())?
        {
            let headings = columns.map(|at| header[at].trim().to_owned());
            return Ok(Self {
                dialect,
                columns,
                width: header.len(),
                first_line: line + 1,
                header: Some(headings),
            });
        }
        let body = below_title(&records);
        let columns = text_columns(body).with_context(|| {
            format!(
                "{name} has text in only one column, where a single file must hold both languages"
            )
        })?;
        Ok(Self {
            dialect,
            columns,
            width: usual_width(body).0,
            first_line: body[0].0,
            header: None,
        })
    }

    pub(super) fn read(&self, text: impl Read, sink: Sink) -> Result<()> {
        self.dialect.scan(text, |line, record| {
            let sides = self
                .columns
                .map(|at| record.get(at).unwrap_or_default().trim());
            // Files that were joined repeat their header.
            if line < self.first_line || self.header.as_ref().is_some_and(|header| *header == sides)
            {
                return Ok(());
            }
            sink(Row {
                line,
                sides,
                has_extra_cells: filled(record).any(|at| at >= self.width),
            })
        })
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (_, separators) = SEPARATORS
            .iter()
            .find(|(byte, _)| *byte == self.dialect.separator)
            .expect("it was chosen from these");
        match (&self.header, self.columns) {
            (Some([source, target]), _) => write!(f, "the columns {source:?} and {target:?}"),
            (None, [source, target]) => write!(f, "columns {} and {}", source + 1, target + 1),
        }?;
        write!(f, " between {separators}, from line {}", self.first_line)
    }
}

/// The columns of a row that have text.
fn filled(record: &StringRecord) -> impl Iterator<Item = usize> {
    (0..record.len()).filter(|&at| !record[at].trim().is_empty())
}

/// The one that reveals a header. Or else, of those that give most rows the same number of cells,
/// the first that makes sense of the quotation marks.
fn separator(head: &str, languages: &Languages) -> Result<Option<u8>> {
    let mut even = Vec::new();
    for (separator, _) in SEPARATORS {
        let records = Dialect {
            separator,
            is_quoted: separator != b'\t',
        }
        .records(head)?;
        if !matches!(header(&records, languages), Ok(None)) {
            return Ok(Some(separator));
        }
        let body = below_title(&records);
        let is_even = if separator == b'\t' {
            2 * body.iter().filter(|(_, record)| record.len() > 1).count() >= records.len().max(1)
        } else {
            let (width, rows) = usual_width(body);
            width > 1 && 10 * rows >= 9 * body.len() && 2 * rows >= records.len()
        };
        if is_even {
            let head = io::Cursor::new(head.to_owned());
            let head = TextFile::new(String::new(), head, Encoding::default());
            let has_stray = separator != b'\t' && quoting::first_stray(head, separator)?.is_some();
            even.push((has_stray, separator));
        }
    }
    let best = even.into_iter().min_by_key(|(has_stray, _)| *has_stray);
    Ok(best.map(|(_, separator)| separator))
}

fn header<'a>(
    records: &'a [Record],
    languages: &Languages,
) -> Result<Option<(&'a Record, [usize; 2])>> {
    let mut rows = records
        .iter()
        .take(HEADER_ROWS)
        .filter(|(_, record)| filled(record).count() > 1);
    let choose = |(_, record): &Record| {
        languages.choose(&Vec::from_iter(
            record.iter().map(|cell| cell.trim().trim_matches('"')),
        ))
    };
    if let Some(found) = rows.clone().find_map(|row| Some((row, choose(row).ok()??))) {
        return Ok(Some(found));
    }
    // Weaker signs count only in the first row, as a word list may hold any of them by chance.
    let Some(first @ (line, record)) = rows.next() else {
        return Ok(None);
    };
    choose(first).with_context(|| format!("line {line} is a header"))?;
    let Some(columns) = text_columns(below_title(records)).filter(|_| rows.next().is_some()) else {
        return Ok(None);
    };
    let order = languages.choose_by_one(columns.map(|at| record.get(at).unwrap_or_default()));
    Ok(order
        .map(|order| (first, order.map(|at| columns[at])))
        .filter(|(_, columns)| columns.iter().all(|&at| at < record.len())))
}

/// A spreadsheet pads a title's row with empty cells.
fn below_title(records: &[Record]) -> &[Record] {
    let is_title = |(at, (_, record)): &(usize, &Record)| {
        record.len() == 1 || (*at < HEADER_ROWS && filled(record).eq([0]))
    };
    &records[records.iter().enumerate().take_while(is_title).count()..]
}

/// The commonest number of cells, and the rows that have it.
fn usual_width(records: &[Record]) -> (usize, usize) {
    let mut widths = Vec::from_iter(records.iter().map(|(_, record)| record.len()));
    widths.sort_unstable();
    let usual = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    usual.map_or((0, 0), |run| (run[0], run.len()))
}

/// The first two columns that hold sentences and not numbers, dates or identifiers.
fn text_columns(records: &[Record]) -> Option<[usize; 2]> {
    let first_two = |is_text: fn(&str) -> bool| {
        let count = |at: usize| {
            records
                .iter()
                .filter(|(_, record)| record.get(at).is_some_and(|cell| is_text(cell.trim())))
                .count()
        };
        let mut columns = (0..usual_width(records).0).filter(|&at| 2 * count(at) >= records.len());
        Some([columns.next()?, columns.next()?])
    };
    let is_sentence = |cell: &str| {
        cell.contains(char::is_alphabetic)
            && (cell.contains(' ') || !cell.is_ascii() || !cell.contains(char::is_numeric))
    };
    first_two(is_sentence).or_else(|| first_two(|cell| !cell.is_empty()))
}
