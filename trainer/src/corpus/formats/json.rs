//! JSON Lines and JSON documents, as a table with a column for each path to a value.

use std::borrow::Borrow;
use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::json_document::records;
use super::json_tree::JsonTree;
use super::{CorpusFile, Loaded, PairReader, RawPair, ReadOptions, Sink, doubts};
use crate::corpus::columns::{ColumnChoice, SAMPLE_BYTES, SAMPLE_ROWS, TableRow};
use crate::corpus::language::{Languages, Orientation};
use crate::terminal::{excerpt, grouped};

/// Records with more paths than this between them are no table.
const MAX_FIELDS: usize = 2_000;

pub fn open(file: CorpusFile, options: &ReadOptions) -> Result<Box<dyn PairReader>> {
    if !has_a_record_on_each_line(&file)? {
        return Ok(Box::new(load(&file, options)?));
    }
    let mut sample = Vec::new();
    let mut bytes = 0;
    for (number, line) in (1..).zip(file.open()?) {
        let line = line?;
        if sample.len() == SAMPLE_ROWS || bytes > SAMPLE_BYTES {
            break;
        }
        bytes += line.len();
        sample.extend(parse_line(&file, number, &line)?.map(|record| (number, record)));
    }
    let sample = Vec::from_iter(sample.iter().map(|(number, record)| (*number, record)));
    Ok(Box::new(JsonLines {
        fields: Fields::choose(&sample, options).with_context(|| file.name())?,
        file,
    }))
}

/// Whether the first line is a whole value, and another follows it.
fn has_a_record_on_each_line(file: &CorpusFile) -> Result<bool> {
    // A document on one line may be too long for a line, and is then read whole.
    let lines = file.open()?.map_while(Result::ok);
    let mut lines = lines.filter(|line| !line.trim().is_empty());
    let is_whole = |line: String| serde_json::from_str::<JsonTree>(&line).is_ok();
    let starts_whole = lines.next().is_some_and(is_whole);
    Ok(starts_whole && (lines.next().is_some() || file.extension() == "jsonl"))
}

fn parse_line(file: &CorpusFile, number: usize, line: &str) -> Result<Option<JsonTree>> {
    if line.trim().is_empty() {
        return Ok(None);
    }
    serde_json::from_str(line).map(Some).map_err(|error| {
        anyhow!(
            "{}, line {number}: each line must be one whole JSON object, and this fails at column {}",
            file.name(),
            error.column()
        )
    })
}

/// The columns of the records, and which of them are read.
struct Fields {
    /// The column of each path.
    columns: HashMap<String, usize>,
    selection: ColumnChoice,
    languages: Languages,
}

impl Fields {
    /// Chooses from some records, each with its number.
    fn choose(sample: &[(usize, &JsonTree)], options: &ReadOptions) -> Result<Self> {
        let mut columns = HashMap::new();
        let mut keys = TableRow::default();
        for (_, record) in sample {
            for_each_field(record, &mut |path, _| {
                if columns.len() <= MAX_FIELDS && !columns.contains_key(path) {
                    columns.insert(path.to_owned(), columns.len());
                    keys.cells.push_field(path);
                }
            });
        }
        ensure!(!columns.is_empty(), "it holds no sentences");
        ensure!(
            columns.len() <= MAX_FIELDS,
            "it has more than {MAX_FIELDS} keys, where a corpus is an array of records with a key for each language"
        );
        let rows = Vec::from_iter(
            sample
                .iter()
                .map(|(number, record)| row(&columns, *number, record)),
        );
        let named = options.columns.as_ref();
        // Arrays have no keys, and are rows as a CSV file's are.
        let selection = match keys.cells.iter().all(|key| key.parse::<usize>().is_ok()) {
            true => ColumnChoice::of_rows(&rows, &options.languages, named),
            false => ColumnChoice::of_fields(&keys, &rows, &options.languages, named),
        }?;
        Ok(Self {
            columns,
            selection,
            languages: options.languages.clone(),
        })
    }

    /// Hands over the pair of each record, and returns warnings about the file called `name`.
    fn read<T: Borrow<JsonTree>>(
        &self,
        name: &str,
        records: impl Iterator<Item = Result<(usize, T)>>,
        sink: Sink,
    ) -> Result<Vec<String>> {
        let mut orientation = Orientation::new(&self.languages);
        let mut unlike = 0;
        for numbered in records {
            let (number, record) = numbered?;
            let record = record.borrow();
            let row = row(&self.columns, number, record);
            let Some(sides) = self.selection.sides(&row, &mut orientation) else {
                continue;
            };
            if sides.contains(&"") {
                self.ensure_strings(number, record)
                    .with_context(|| name.to_owned())?;
                unlike += usize::from(self.has_other_keys(record));
            }
            sink(RawPair::new(number, sides))?;
        }
        let mut warnings = doubts(name, &self.selection);
        warnings.extend(orientation.finish(name)?);
        if unlike > 0 {
            warnings.push(format!(
                "{} records of {name} lack {} and are left out. If they hold pairs, give them the same keys.",
                grouped(unlike),
                self.selection
            ));
        }
        Ok(warnings)
    }

    fn is_side(&self, path: &str) -> bool {
        (self.columns.get(path)).is_some_and(|at| self.selection.columns.contains(at))
    }

    /// Whether a record has keys, and none that is a side's.
    fn has_other_keys(&self, record: &JsonTree) -> bool {
        let mut has_key = false;
        let mut has_side = false;
        for_each_field(record, &mut |path, _| {
            has_key = true;
            has_side |= self.is_side(path);
        });
        has_key && !has_side
    }

    /// Refuses a record that has a list or an object where the others have a side.
    fn ensure_strings(&self, number: usize, record: &JsonTree) -> Result<()> {
        let mut nested = None;
        for_each_field(record, &mut |path, _| {
            if let Some((parent, _)) = path
                .rsplit_once('.')
                .filter(|(parent, _)| self.is_side(parent))
            {
                nested = Some(excerpt(parent));
            }
        });
        nested.map_or(Ok(()), |key| {
            bail!("in record {number}, {key:?} is not a string")
        })
    }
}

/// Hands over each value of a record with its path. Hugging Face's `translation` around the
/// languages is no part of a path, so that records with it and without it are alike.
fn for_each_field<'a>(record: &'a JsonTree, visit: &mut impl FnMut(&str, &'a str)) {
    record.for_each_leaf(&mut |path, text| {
        let inner = path.strip_prefix("translation.");
        let inner = inner.filter(|inner| inner.starts_with(char::is_alphabetic));
        visit(inner.unwrap_or(path), text);
    });
}

/// The values of a record, each in the column of its path.
fn row(columns: &HashMap<String, usize>, line: usize, record: &JsonTree) -> TableRow {
    let mut cells = vec![""; columns.len()];
    for_each_field(record, &mut |path, text| {
        if let Some(&at) = columns.get(path) {
            cells[at] = text;
        }
    });
    TableRow {
        line,
        cells: cells.into(),
    }
}

struct JsonLines {
    file: CorpusFile,
    fields: Fields,
}

impl PairReader for JsonLines {
    fn reading(&self) -> String {
        format!("JSON Lines, {}", self.fields.selection)
    }

    fn read(&self, sink: Sink) -> Result<Vec<String>> {
        let parse = |(number, line): (usize, Result<String>)| {
            let record = line.and_then(|line| parse_line(&self.file, number, &line));
            Some(record.transpose()?.map(|record| (number, record)))
        };
        let records = (1..).zip(self.file.open()?).filter_map(parse);
        self.fields.read(&self.file.name(), records, sink)
    }
}

/// Reads a document, or several values that are not one to a line.
fn load(file: &CorpusFile, options: &ReadOptions) -> Result<Loaded> {
    let name = file.name();
    let text = file.whole()?;
    let values = serde_json::Deserializer::from_str(&text).into_iter();
    let mut values: Vec<JsonTree> = values
        .collect::<Result<_, _>>()
        .with_context(|| format!("cannot read {name} as JSON"))?;
    let mut loaded = Loaded::default();
    let records = match values.len() {
        1 => records(values.remove(0), options, &mut |key| {
            loaded.warnings.push(format!(
                "{name} has several lists, and only the longest, {key:?}, is read."
            ));
        }),
        _ => values,
    };
    let sample = Vec::from_iter((1..).zip(&records).take(SAMPLE_ROWS));
    let fields = Fields::choose(&sample, options).with_context(|| name.clone())?;
    let mut keep = |row: RawPair| {
        loaded.push(row.line, row.sides);
        Ok(())
    };
    let warnings = fields.read(&name, (1..).zip(&records).map(Ok), &mut keep)?;
    loaded.warnings.extend(warnings);
    loaded.reading = format!("JSON, {}", fields.selection);
    Ok(loaded)
}
