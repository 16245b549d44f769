//! JSON Lines and JSON documents, as a table with a column for each path to a value.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::json_tree::Tree;
use super::{CorpusFile, Loaded, ReadOptions, Reader, Row, Sink, doubts};
use crate::corpus::columns::{Record, SAMPLE_BYTES, SAMPLE_ROWS, Selection, naming};
use crate::corpus::language::{Languages, Orientation};
use crate::terminal::excerpt;

/// Records with more paths than this between them are no table.
const MAX_FIELDS: usize = 2_000;

pub fn open(file: CorpusFile, options: &ReadOptions) -> Result<Box<dyn Reader>> {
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
        languages: options.languages.clone(),
        file,
    }))
}

/// Whether the first line is a whole value, and another follows it.
fn has_a_record_on_each_line(file: &CorpusFile) -> Result<bool> {
    // A document on one line may be too long for a line, and is then read whole.
    let lines = file.open()?.map_while(Result::ok);
    let mut lines = lines.filter(|line| !line.trim().is_empty());
    let is_whole = |line: String| serde_json::from_str::<Tree>(&line).is_ok();
    let starts_whole = lines.next().is_some_and(is_whole);
    Ok(starts_whole && (lines.next().is_some() || file.extension() == "jsonl"))
}

fn parse_line(file: &CorpusFile, number: usize, line: &str) -> Result<Option<Tree>> {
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
    selection: Selection,
}

impl Fields {
    /// Chooses from some records, each with its number.
    fn choose(sample: &[(usize, &Tree)], options: &ReadOptions) -> Result<Self> {
        let mut columns = HashMap::new();
        let mut keys = Record::default();
        for (_, record) in sample {
            record.for_each_leaf(&mut |path, _| {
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
        let rows = Vec::from_iter(sample.iter().map(|(number, record)| row(&columns, *number, record)));
        let named = options.columns.as_ref();
        // Arrays have no keys, and are rows as a CSV file's are.
        let selection = match keys.cells.iter().all(|key| key.parse::<usize>().is_ok()) {
            true => Selection::of_rows(&rows, &options.languages, named),
            false => Selection::of_fields(&keys, &rows, &options.languages, named),
        }?;
        Ok(Self { columns, selection })
    }

    fn read(&self, number: usize, record: &Tree, orientation: &mut Orientation, sink: Sink) -> Result<()> {
        let row = row(&self.columns, number, record);
        let Some(sides) = self.selection.sides(&row, orientation) else {
            return Ok(());
        };
        if sides.contains(&"") {
            self.ensure_strings(number, record)?;
        }
        sink(Row::new(number, sides))
    }

    /// Refuses a record that has a list or an object where the others have a side.
    fn ensure_strings(&self, number: usize, record: &Tree) -> Result<()> {
        let is_side = |path: &str| (self.columns.get(path)).is_some_and(|at| self.selection.columns.contains(at));
        let mut nested = None;
        record.for_each_leaf(&mut |path, _| {
            if let Some((parent, _)) = path.rsplit_once('.').filter(|(parent, _)| is_side(parent)) {
                nested = Some(excerpt(parent));
            }
        });
        nested.map_or(Ok(()), |key| bail!("in record {number}, {key:?} is not a string"))
    }
}

/// The values of a record, each in the column of its path.
fn row(columns: &HashMap<String, usize>, line: usize, record: &Tree) -> Record {
    let mut cells = vec![""; columns.len()];
    record.for_each_leaf(&mut |path, text| {
        if let Some(&at) = columns.get(path) {
            cells[at] = text;
        }
    });
    Record { line, cells: cells.into() }
}

struct JsonLines {
    file: CorpusFile,
    fields: Fields,
    languages: Languages,
}

impl Reader for JsonLines {
    fn reading(&self) -> String {
        format!("JSON Lines, {}", self.fields.selection)
    }

    fn read(&self, sink: Sink) -> Result<Vec<String>> {
        let name = self.file.name();
        let mut orientation = Orientation::new(&self.languages);
        for (number, line) in (1..).zip(self.file.open()?) {
            if let Some(record) = parse_line(&self.file, number, &line?)? {
                (self.fields.read(number, &record, &mut orientation, sink)).with_context(|| name.clone())?;
            }
        }
        let mut warnings = doubts(&name, &self.fields.selection);
        warnings.extend(orientation.finish(&name)?);
        Ok(warnings)
    }
}

/// Reads a document, or several values that are not one to a line.
fn load(file: &CorpusFile, options: &ReadOptions) -> Result<Loaded> {
    let name = file.name();
    let text = file.whole()?;
    let values = serde_json::Deserializer::from_str(&text).into_iter();
    let mut values: Vec<Tree> = values.collect::<Result<_, _>>().with_context(|| format!("cannot read {name} as JSON"))?;
    let mut loaded = Loaded::default();
    let records = match values.len() {
        1 => records(values.remove(0), &options.languages, &mut |key| {
            loaded.warnings.push(format!("{name} has several lists, and only the longest, {key:?}, is read."));
        }),
        _ => values,
    };
    let sample = Vec::from_iter((1..).zip(&records).take(SAMPLE_ROWS));
    let fields = Fields::choose(&sample, options).with_context(|| name.clone())?;
    let mut orientation = Orientation::new(&options.languages);
    for (number, record) in (1..).zip(&records) {
        let mut keep = |row: Row| {
            loaded.push(row.line, row.sides);
            Ok(())
        };
        (fields.read(number, record, &mut orientation, &mut keep)).with_context(|| name.clone())?;
    }
    loaded.reading = format!("JSON, {}", fields.selection);
    loaded.warnings.extend(doubts(&name, &fields.selection));
    loaded.warnings.extend(orientation.finish(&name)?);
    Ok(loaded)
}

/// The records of a document. `chose` is told the key of the list that is read, if there are others.
fn records(document: Tree, languages: &Languages, chose: &mut dyn FnMut(&str)) -> Vec<Tree> {
    let mut fields = match document {
        Tree::Object(fields) => fields,
        Tree::Array(records) => return records,
        Tree::Leaf(_) => return Vec::new(),
    };
    let containers = fields.iter().filter(|(_, value)| !value.is_leaf());
    let wanted = languages.tags();
    if naming(containers.map(|(key, _)| key.as_str()), &wanted).is_some() {
        return transpose(&fields);
    }
    let lists = Vec::from_iter(fields.iter().map(|(_, value)| longest_list(value)));
    let longest = (0..lists.len()).max_by_key(|&at| lists[at]);
    if let Some(at) = longest.filter(|&at| lists[at] > 0) {
        let (key, value) = fields.swap_remove(at);
        if lists.iter().filter(|&&length| length > 0).count() > 1 {
            chose(&excerpt(&key));
        }
        return records(value, languages, chose);
    }
    if fields.len() > 1 && fields.iter().all(|(_, value)| matches!(value, Tree::Array(_))) {
        return transpose(&fields);
    }
    // The records may stand under their ids.
    if fields.iter().all(|(_, value)| !value.is_leaf()) {
        return match fields.len() {
            1 => records(fields.remove(0).1, languages, chose),
            _ => fields.into_iter().map(|(_, record)| record).collect(),
        };
    }
    vec![Tree::Object(fields)]
}

/// The length of the longest array of records in `tree`.
fn longest_list(tree: &Tree) -> usize {
    match tree {
        Tree::Array(items) if !items.iter().any(Tree::is_leaf) => items.len(),
        Tree::Object(fields) => fields.iter().map(|(_, value)| longest_list(value)).max().unwrap_or(0),
        _ => 0,
    }
}

/// The records of a document that has a key for each column, as in `{"de": […], "en": […]}`. Values
/// with the same path below those keys belong together.
fn transpose(columns: &[(String, Tree)]) -> Vec<Tree> {
    let mut places = HashMap::new();
    let mut records: Vec<Vec<(String, Tree)>> = Vec::new();
    for (key, column) in columns.iter().filter(|(_, column)| !column.is_leaf()) {
        column.for_each_leaf(&mut |path, text| {
            let at = *places.entry(path.to_owned()).or_insert(records.len());
            if at == records.len() {
                records.push(Vec::new());
            }
            records[at].push((key.clone(), Tree::Leaf(text.into())));
        });
    }
    records.into_iter().map(Tree::Object).collect()
}
