//! Choosing the source's and the target's column in a table: a CSV file, a sheet or JSON records.
//!
//! There is no rule for any one tool. A column is judged by what it holds ([`profile`]), a heading
//! is evidence only over a column that holds text ([`heading`], [`table`]), and what stays ambiguous
//! is an error that shows the candidates.

mod choice;
mod header;
mod pairing;
mod profile;
mod row_languages;
mod table;

use std::fmt;

use anyhow::{Context, Result};
use csv::StringRecord;

use super::language::{Languages, Orientation};
use crate::terminal::excerpt;
pub use choice::Columns;
pub use header::{HEADER_ROWS, are_headings, below_title, naming};
use profile::ColumnKind;
use row_languages::RowLanguages;
use table::{ChosenColumns, ColumnEvidence, Table};

/// The columns are chosen from this many rows at the start of a table, or this many bytes.
pub const SAMPLE_ROWS: usize = 1_000;
pub const SAMPLE_BYTES: usize = 2 << 20;

/// A row of a table.
#[derive(Clone, Debug, Default)]
pub struct TableRow {
    /// The line on which the row starts, counted from 1.
    pub line: usize,
    pub cells: StringRecord,
}

impl TableRow {
    /// The cell without white space around it. One past the end is empty.
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).unwrap_or_default().trim()
    }

    /// The columns in which it has text.
    pub fn filled(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&at| !self.cell(at).is_empty())
    }
}

/// A number of cells in a row, and how many rows have it.
#[derive(Default)]
pub struct Width {
    pub cells: usize,
    pub rows: usize,
}

impl Width {
    /// The commonest among `rows`.
    pub fn usual(rows: &[TableRow]) -> Self {
        let mut widths = Vec::from_iter(rows.iter().map(|row| row.cells.len()));
        widths.sort_unstable();
        let usual = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
        usual.map_or_else(Self::default, |run| Self {
            cells: run[0],
            rows: run.len(),
        })
    }
}

/// Where a table's pairs are.
#[derive(Debug)]
pub struct ColumnChoice {
    /// The source's and the target's column.
    pub columns: [usize; 2],
    /// How many columns the table has.
    pub width: usize,
    /// Nothing before this line is a pair.
    pub first_line: usize,
    /// What is uncertain about the choice, as the end of a sentence about the table.
    pub doubts: Vec<String>,
    /// The headings of `columns`.
    headings: Option<[String; 2]>,
    row_languages: Option<RowLanguages>,
    evidence: ColumnEvidence,
}

impl ColumnChoice {
    /// A selection that reads these columns of every row.
    pub fn fixed(columns: [usize; 2]) -> Self {
        Self {
            columns,
            width: usize::MAX,
            first_line: 1,
            doubts: Vec::new(),
            headings: None,
            row_languages: None,
            evidence: ColumnEvidence::User,
        }
    }

    /// Chooses from the first rows of a table, which may start with a title and a header.
    pub fn of_rows(
        rows: &[TableRow],
        languages: &Languages,
        named: Option<&Columns>,
    ) -> Result<Self> {
        let rows = below_title(rows);
        let usual = Width::usual(rows).cells;
        let named_header = named.and_then(|named| {
            let at = (rows.iter().take(HEADER_ROWS)).position(|row| named.among(row).is_some())?;
            Some(header::TableHeader {
                row: &rows[at],
                body: at + 1,
            })
        });
        let header = named_header.or_else(|| header::find(rows, usual, &languages.tags()));
        let Some(mut header) = header else {
            let table = Table::new(None, rows, usual, languages);
            return Self::of_table(&table, rows.first().map_or(1, |row| row.line), named);
        };
        header.body += usize::from(rows.get(header.body).is_some_and(header::is_rule));
        let body = &rows[header.body..];
        let table = Table::new(Some(header.row), body, header.row.cells.len(), languages);
        let selection = Self::of_table(&table, rows[header.body - 1].line + 1, named);
        let mut selection =
            selection.with_context(|| format!("line {} is a header", header.row.line))?;
        // A first row that names neither side may be a preamble, and narrower than the table.
        if matches!(
            selection.evidence,
            ColumnEvidence::Text | ColumnEvidence::Position
        ) {
            selection.width = selection.width.max(usual);
        }
        Ok(selection)
    }

    /// Chooses from the first records of a file whose fields have these `keys`.
    pub fn of_fields(
        keys: &TableRow,
        rows: &[TableRow],
        languages: &Languages,
        named: Option<&Columns>,
    ) -> Result<Self> {
        let table = Table::new(Some(keys), rows, keys.cells.len(), languages);
        let selection = Self::of_table(&table, 0, named)?;
        // Unlike that of columns, the order of keys means nothing.
        if !selection.is_certain() && languages.0.iter().any(Option::is_some) {
            return Err(table.refusal(
                "the keys do not name the two languages. Name the source's and the target's with --columns A,B",
            ));
        }
        Ok(selection)
    }

    fn of_table(table: &Table, first_line: usize, named: Option<&Columns>) -> Result<Self> {
        let ChosenColumns {
            mut columns,
            mut evidence,
        } = match named {
            Some(named) => ChosenColumns {
                columns: Self::find_named(table, named)?,
                evidence: ColumnEvidence::User,
            },
            None => table.choose()?,
        };
        let is_open = matches!(
            evidence,
            ColumnEvidence::RoleHeadings | ColumnEvidence::Position
        );
        let row_languages = is_open
            .then(|| RowLanguages::find(columns, &table.columns, &table.headings, &table.wanted))
            .flatten();
        if is_open
            && row_languages.is_none()
            && let Some(ordered) = table.order_by_text(columns)
        {
            columns = ordered;
            evidence = ColumnEvidence::Text;
        }
        let mut selection = Self {
            columns,
            width: table.columns.len(),
            first_line,
            doubts: Vec::new(),
            headings: table
                .header
                .map(|_| columns.map(|at| table.heading(at).to_owned())),
            row_languages,
            evidence,
        };
        if is_open {
            selection.doubts = selection.doubts_about(table);
        }
        Ok(selection)
    }

    fn find_named(table: &Table, named: &Columns) -> Result<[usize; 2]> {
        let by_heading = table.header.and_then(|header| named.among(header));
        let exists = |columns: &[usize; 2]| {
            columns[0] != columns[1] && columns.iter().all(|&at| at < table.columns.len())
        };
        (by_heading.or_else(|| named.positions()).filter(exists)).ok_or_else(|| {
            table.refusal(&format!(
                "it lacks the columns {named} that --columns names"
            ))
        })
    }

    fn doubts_about(&self, table: &Table) -> Vec<String> {
        let mut doubts = Vec::new();
        if self.evidence == ColumnEvidence::Position && table.is_doubtful(self.columns) {
            let [source, target] = self.columns.map(|at| table.columns[at].content.name());
            doubts.push(format!("is read from {self}, which hold {source} and {target}. If those are not the source and the target, name them with --columns A,B."));
        } else if !self.is_certain()
            && self.headings.is_some()
            && table.wanted.iter().any(Option::is_some)
        {
            doubts.push(format!("is read from {self}, in that order, though the headings name no language. If it is the other way round, say so with --columns A,B."));
        }
        let is_mixed = |at: &usize| {
            table.columns[*at].content == ColumnKind::Languages && table.columns[*at].distinct > 1
        };
        if self.row_languages.is_none()
            && let Some(at) = (0..table.columns.len()).find(is_mixed)
        {
            doubts.push(format!("names several languages in column {}, and every row is read. If they are the languages of the text, keep only the rows that you want.", at + 1));
        }
        doubts
    }

    /// Whether more than their order tells the source from the target.
    pub fn is_certain(&self) -> bool {
        self.evidence != ColumnEvidence::Position || self.row_languages.is_some()
    }

    /// The headings of the source and the target, if they are what names the languages.
    pub fn language_headings(&self, languages: &Languages) -> [Option<String>; 2] {
        let wanted = languages.tags();
        [0, 1].map(|side| {
            let heading = text::language::Heading::new(&self.headings.as_ref()?[side], &wanted);
            Some(heading.language?.language().to_owned())
        })
    }

    /// The source and the target in `row`, unless it is a header or in other languages.
    pub fn sides<'a>(
        &self,
        row: &'a TableRow,
        orientation: &mut Orientation,
    ) -> Option<[&'a str; 2]> {
        let texts = self.columns.map(|at| row.cell(at));
        // Files that were joined repeat their header.
        let is_header =
            self.first_line > 1 && self.headings.as_ref().is_some_and(|it| *it == texts);
        if row.line < self.first_line || is_header {
            return None;
        }
        match self.row_languages {
            Some(languages) => orientation.apply(languages.of(row), texts),
            None => Some(texts),
        }
    }
}

impl fmt::Display for ColumnChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.headings, self.columns) {
            (Some([source, target]), _) => write!(
                f,
                "the columns {:?} and {:?}",
                excerpt(source),
                excerpt(target)
            ),
            (None, [source, target]) => write!(f, "columns {} and {}", source + 1, target + 1),
        }?;
        match self.row_languages {
            Some(_) => f.write_str(" (ordered by each row's languages)"),
            None if self.evidence == ColumnEvidence::Text && self.columns[0] > self.columns[1] => {
                f.write_str(" (ordered by the languages of their text)")
            }
            None => Ok(()),
        }
    }
}
