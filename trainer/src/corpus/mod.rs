//! Parallel text: a run's training, validation and test pairs, from files or by name.
//!
//! [`formats`] reads files, with [`columns`] for those that are tables. [`stats`] goes over the
//! pairs once and fills a [`filter`], and [`summary`] tells what was found. Nothing here prints.

mod columns;
mod credit;
mod drift;
mod entry;
mod filter;
mod formats;
mod language;
mod lengths;
mod named;
mod set;
mod settings;
mod stats;
mod summary;
pub mod test_sets;
mod warnings;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::terminal::escape;
pub use columns::Columns;
use credit::Credits;
pub use credit::followed_by;
pub use entry::CorpusEntry;
pub use filter::DropReason;
use filter::Filter;
pub use formats::{CorpusFiles, Pairs, RawPair, ReadOptions, read_glossary, read_pairs};
pub use language::Languages;
pub use named::{DEMO, MULTI30K, Unavailable, is_named_corpus};
use named::{Split, Store};
pub use set::Set;
pub use settings::Data;
use stats::CorpusStats;
pub use summary::Summary;

/// A validation set of fewer pairs says too little, and is added to.
const MIN_VALIDATION_PAIRS: usize = 100;
/// At most one pair in this many is held out.
const HOLD_OUT_EVERY: usize = 20;

/// A source sentence and its translation.
pub type TextPair = [String; 2];

/// The training pairs stay in their files, and are read again when they are wanted.
pub struct Corpus {
    /// Whose pairs they are, and on what terms, for the model's card.
    pub credit: String,
    pub terms: String,
    inputs: Vec<CorpusFiles>,
    /// For each input, its weight in each direction.
    weights: Vec<[f64; 2]>,
    filter: Filter,
    /// Training pairs from all over the corpus: all of them, unless it is large or has weights below 1.
    pub sample: Vec<TextPair>,
    pub valid: Set,
    /// The second validation set.
    pub general: Option<Set>,
    pub test: Option<Set>,
    pub summary: Summary,
}

impl Corpus {
    /// Reads and checks what `data` names. `languages` are what is looked for in its files.
    pub fn load(data: &Data, languages: &Languages) -> Result<Self> {
        let store = Store::from_environment();
        let codes = [data.from.as_str(), &data.to];
        let options = data.read_options(languages);
        let plain = data.train.iter().map(|files| CorpusEntry::of_files(files));
        let mut corpora = Vec::new();
        for entry in data.corpus.iter().cloned().chain(plain) {
            let named = entry.name.as_deref().map(named::find).transpose()?;
            corpora.push((entry, named));
        }
        let mut inputs = Vec::new();
        // The corpus that each input belongs to.
        let mut origins = Vec::new();
        for corpus in &corpora {
            match corpus {
                (_, Some(named)) => {
                    let part = (named.open)(Split::Train, codes, &store)?;
                    inputs.extend(part.into_iter().flat_map(|part| part.inputs));
                }
                (entry, None) => inputs.push(CorpusFiles::of_files(&entry.files, &options)?),
            }
            origins.resize(inputs.len(), corpus);
        }
        let first_named = corpora.iter().find_map(|(_, named)| *named);
        let mut caveat = None;
        let mut scored_set = |split, name: &str, paths: &[PathBuf]| match first_named {
            _ if !paths.is_empty() => Set::read(name, paths, &options).map(Some),
            Some(corpus) => {
                let part = (corpus.open)(split, codes, &store)?;
                caveat = part.as_ref().and_then(|part| part.caveat);
                part.map(Set::of_part).transpose()
            }
            None => Ok(None),
        };
        let mut valid = scored_set(Split::Valid, "validation", &data.valid)?.unwrap_or_default();
        let test = scored_set(Split::Test, "test", &data.test)?;
        let general = Some(&data.valid_general).filter(|paths| !paths.is_empty());
        let general = general.map(|paths| Set::read("general text", paths, &options));
        let general = general.transpose()?;

        let entries = Vec::from_iter(origins.iter().map(|(entry, _)| entry));
        let sample_bytes = usize::from(data.sample_megabytes.get()).saturating_mul(1 << 20);
        let mut stats = CorpusStats::of(&inputs, &entries, sample_bytes)?;
        let mut credits = Credits::default();
        for ((input, found), (entry, named)) in inputs.iter().zip(&mut stats.inputs).zip(&origins) {
            credits.add(entry, *named, found.range.len(), codes);
            if named.is_none() {
                let sample = stats.sample.within(&found.range);
                found
                    .warnings
                    .extend(warnings::about_text(&input.name, &sample, languages));
            }
        }
        exclude_overlap(&mut stats, &valid.pairs, data);
        for set in test.iter().chain(&general) {
            exclude_overlap(&mut stats, &set.pairs, data);
        }
        fill_validation_set(&mut stats, &mut valid, data);

        let [credit, terms] = credits.finish();
        let mut summary = Summary::new(&inputs, &stats, &valid, test.as_ref(), caveat);
        let general_warnings = general.iter().flat_map(|set| &set.warnings);
        summary.warnings.extend(general_warnings.cloned());
        let filter = stats.filter;
        let kept = stats
            .sample
            .pairs
            .into_iter()
            .filter(|(index, _)| filter.reason(*index).is_none());
        Ok(Self {
            credit,
            terms,
            inputs,
            weights: entries.iter().map(|entry| entry.weights()).collect(),
            sample: kept.map(|(_, pair)| pair).collect(),
            filter,
            valid,
            general,
            test,
            summary,
        })
    }

    /// Hands over every pair that was read, with its input, its weights, and the reason if it is dropped.
    pub fn for_each<'a>(
        &'a self,
        mut visit: impl FnMut(&'a CorpusFiles, RawPair, [f64; 2], Option<DropReason>) -> Result<()>,
    ) -> Result<()> {
        const CHANGED: &str = "the training files changed while they were being read";
        let mut indices = 0..self.filter.len();
        for (input, &weights) in self.inputs.iter().zip(&self.weights) {
            input.for_each(|row| {
                let index = indices.next().context(CHANGED)?;
                visit(input, row, weights, self.filter.reason(index))
            })?;
        }
        ensure!(indices.is_empty(), CHANGED);
        Ok(())
    }
}

impl Data {
    fn read_options(&self, languages: &Languages) -> ReadOptions {
        ReadOptions {
            encoding: self.encoding,
            languages: languages.clone(),
            columns: self.columns.clone(),
            ..ReadOptions::default()
        }
    }

    /// The languages of the first corpus in files, as far as it names those that are not `given`.
    pub fn declared_languages(&self, given: &Languages) -> Result<Languages> {
        let mut files = self
            .corpus
            .iter()
            .map(|entry| &entry.files)
            .chain(&self.train);
        let Some(files) = files.find(|files| !files.is_empty()) else {
            return Ok(given.clone());
        };
        let declared = CorpusFiles::of_files(files, &self.read_options(given))?.languages()?;
        let code = |side: usize| {
            Some(
                language::LanguageTag::new(declared.0[side].as_ref()?)
                    .code()
                    .to_owned(),
            )
        };
        Ok(Languages(
            [0, 1].map(|side| given.0[side].clone().or_else(|| code(side))),
        ))
    }
}

/// Drops the training pairs whose source is also in `scored`. Both ways, either side is a source.
fn exclude_overlap(stats: &mut CorpusStats, scored: &[TextPair], data: &Data) {
    stats.mark_overlap(scored, 0);
    if data.both_ways {
        stats.mark_overlap(scored, 1);
    }
    stats.filter.enforce_all_but(&data.keep);
}

/// Moves training pairs to a validation set that is too small.
fn fill_validation_set(stats: &mut CorpusStats, valid: &mut Set, data: &Data) {
    let spare = stats
        .filter
        .kept()
        .div_ceil(HOLD_OUT_EVERY)
        .min(data.hold_out);
    if valid.pairs.len() >= MIN_VALIDATION_PAIRS.min(spare) {
        return;
    }
    let pairs = stats.hold_out(spare - valid.pairs.len());
    exclude_overlap(stats, &pairs, data);
    valid.name = match valid.pairs.is_empty() {
        true => "held-out pairs".into(),
        false => format!("{} and held-out pairs", valid.name),
    };
    valid.pairs.extend(pairs);
}

/// Adds a line of JSON to a list of dropped pairs. Control characters are escaped, as the list may
/// go to a terminal.
pub fn list_dropped(
    list: &mut impl Write,
    input: &CorpusFiles,
    line: usize,
    [source, target]: [&str; 2],
    reason: DropReason,
) -> Result<()> {
    let record = json!({ "file": input.name, "line": line, "reason": reason, "source": source, "target": target });
    Ok(writeln!(list, "{}", escape(&record.to_string()))?)
}
