//! Workbooks (xlsx, xls, xlsb and ods), through calamine. Every visible sheet of pairs is read.

use std::fs::File;
use std::io::{self, BufReader, Read};

use anyhow::{Context, Result, anyhow, ensure};
use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};

use super::file::MAX_WHOLE_BYTES;
use super::{CorpusFile, Loaded, ReadOptions, doubts};
use crate::corpus::columns::{ColumnChoice, SAMPLE_ROWS, TableRow};
use crate::corpus::language::Orientation;

/// The most bytes that a workbook may unpack to. Its XML is several times as long as its text.
const MAX_UNPACKED_BYTES: u64 = 4 * MAX_WHOLE_BYTES as u64;
/// The most cells of a sheet, counting the empty ones to the left of a filled one.
const MAX_CELLS: usize = 50_000_000;
/// A sheet that is not read and has no more rows than this is taken for a cover or a legend.
const COVER_ROWS: usize = 5;

type Workbook = Sheets<BufReader<File>>;

struct Sheet {
    name: String,
    rows: Vec<TableRow>,
    selection: Result<ColumnChoice>,
}

pub fn load(file: &CorpusFile, options: &ReadOptions) -> Result<Loaded> {
    let name = file.name();
    let mut options = options.clone();
    let sheets =
        sheets(file, &mut options).with_context(|| format!("cannot read the workbook {name}"))?;
    ensure!(!sheets.is_empty(), "{name} holds no sentences");
    // Beside sheets that say what they hold, one that merely has two columns may be anything.
    let is_certain = |sheet: &Sheet| sheet.selection.as_ref().is_ok_and(ColumnChoice::is_certain);
    let has_certain = sheets.iter().any(is_certain);
    let is_read = |sheet: &Sheet| sheet.selection.is_ok() && (is_certain(sheet) || !has_certain);
    if !sheets.iter().any(is_read) {
        let longest = sheets
            .into_iter()
            .max_by_key(|sheet| sheet.rows.len())
            .expect("there is one");
        let error = longest.selection.expect_err("none is read");
        return Err(error.context(format!("{name}, sheet {:?}", longest.name)));
    }

    let mut loaded = Loaded::default();
    let mut readings = Vec::new();
    let mut orientation = Orientation::new(&options.languages);
    for sheet in &sheets {
        let place = format!("the sheet {:?} of {name}", sheet.name);
        match &sheet.selection {
            Ok(selection) if is_read(sheet) => {
                for row in &sheet.rows {
                    if let Some(sides) = selection.sides(row, &mut orientation) {
                        loaded.push(row.line, sides);
                    }
                }
                readings.push(format!("{selection} of the sheet {:?}, from row {}", sheet.name, selection.first_line));
                loaded.warnings.extend(doubts(&place, selection));
            }
            Err(_) if sheet.rows.len() <= COVER_ROWS => {}
            _ => loaded.warnings.push(format!(
                "{place} is not read, as nothing shows that it holds pairs in the same languages. If it does, give it the same header."
            )),
        }
    }
    if readings.len() > 1 && !has_certain {
        loaded.warnings.push(format!(
            "{} sheets of {name} are read, and none names its languages. Put a header row of the two language codes on those that hold pairs.",
            readings.len()
        ));
    }
    loaded.reading = readings.join("; ");
    loaded.languages = orientation.languages();
    loaded.warnings.extend(orientation.finish(&name)?);
    Ok(loaded)
}

/// The visible sheets that are not empty. The first that names a language that `options` leaves open
/// settles it.
fn sheets(file: &CorpusFile, options: &mut ReadOptions) -> Result<Vec<Sheet>> {
    ensure_within_limit(file)?;
    let mut workbook = calamine::open_workbook_auto(&file.path)?;
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let rows = rows(&mut workbook, &sheet.name)?;
        if rows.is_empty() {
            continue;
        }
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let selection = ColumnChoice::of_rows(sample, &options.languages, options.columns.as_ref());
        if let Ok(selection) = &selection {
            let named = selection.language_headings(&options.languages);
            for (code, named) in options.languages.0.iter_mut().zip(named) {
                *code = code.take().or(named);
            }
        }
        sheets.push(Sheet {
            name: sheet.name,
            rows,
            selection,
        });
    }
    Ok(sheets)
}

/// Unpacks a zipped workbook once without keeping it, since a zip may understate its sizes.
fn ensure_within_limit(file: &CorpusFile) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(File::open(&file.path)?) else {
        return Ok(());
    };
    let too_large = || {
        anyhow!(
            "it unpacks to more than the limit of {} GiB: save its sheet as CSV",
            MAX_UNPACKED_BYTES >> 30
        )
    };
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        ensure!(member.size() <= left, too_large());
        let size = io::copy(&mut member.take(left + 1), &mut io::sink())?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    match archive.by_name("content.xml") {
        Ok(content) => super::ods::ensure_within_limit(BufReader::new(content)),
        Err(_) => Ok(()),
    }
}

/// The rows of a sheet that have any text. Those that columns are chosen from are equally wide.
fn rows(workbook: &mut Workbook, sheet: &str) -> Result<Vec<TableRow>> {
    let mut rows = GatheredRows::default();
    if let Sheets::Xlsx(workbook) = workbook {
        // A range would hold every empty cell between the first and the last.
        let mut cells = workbook.worksheet_cells_reader(sheet)?;
        while let Some(cell) = cells.next_cell()? {
            let (row, column) = cell.get_position();
            rows.add(
                row as usize,
                column as usize,
                &cell.get_value().clone().into(),
            )?;
        }
    } else {
        let range = workbook.worksheet_range(sheet)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            rows.add(top as usize + row, left as usize + column, value)?;
        }
    }
    let mut rows = rows.rows;
    let width = rows
        .iter()
        .take(SAMPLE_ROWS)
        .map(|row| row.cells.len())
        .max()
        .unwrap_or(0);
    for row in rows.iter_mut().take(SAMPLE_ROWS) {
        row.cells
            .extend(std::iter::repeat_n("", width - row.cells.len()));
    }
    Ok(rows)
}

/// Rows as they are gathered from cells, which come in the order of reading.
#[derive(Default)]
struct GatheredRows {
    rows: Vec<TableRow>,
    cells: usize,
    bytes: usize,
}

impl GatheredRows {
    /// Adds a cell. Its row and column count from 0.
    fn add(&mut self, row: usize, column: usize, value: &Data) -> Result<()> {
        let text = match value {
            Data::Empty | Data::Error(_) => return Ok(()),
            value => value.to_string(),
        };
        if text.trim().is_empty() {
            return Ok(());
        }
        if self.rows.last().is_none_or(|last| last.line != row + 1) {
            self.rows.push(TableRow {
                line: row + 1,
                ..TableRow::default()
            });
        }
        let cells = &mut self.rows.last_mut().expect("one was just added").cells;
        let gap = (column.checked_sub(cells.len()))
            .with_context(|| format!("the cells of row {} are out of order", row + 1))?;
        self.cells += gap + 1;
        self.bytes += text.len();
        ensure!(
            self.cells <= MAX_CELLS && self.bytes <= MAX_WHOLE_BYTES && column < 1 << 14,
            "a sheet is past the limit of {} million cells or {} MiB of text: save it as CSV",
            MAX_CELLS / 1_000_000,
            MAX_WHOLE_BYTES >> 20
        );
        cells.extend(std::iter::repeat_n("", gap).chain([text.as_str()]));
        Ok(())
    }
}
