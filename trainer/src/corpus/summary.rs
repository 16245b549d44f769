//! What was found in a corpus, as `inspect` and `train` tell it.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::filter::DropReason;
use super::lengths::{correlation, quantile};
use super::stats::{CorpusStats, InputStats, Misalignment};
use super::warnings::about_preparation;
use super::{CorpusFiles, Set, TextPair};
use crate::terminal::{excerpt, grouped};

/// Among this many pairs, lengths that correlate less than this are not those of translations.
/// Sentences reach about 0.9, and single words about 0.4.
const UNRELATED_PAIRS: usize = 200;
const UNRELATED_CORRELATION: f32 = 0.15;

/// Serialised for `inspect --json`, so the names of its fields are public.
#[derive(Serialize)]
pub struct Summary {
    /// How many training pairs were read.
    pub pairs: usize,
    /// How many of those are trained on.
    pub kept: usize,
    inputs: Vec<InputSummary>,
    first_pair: Option<TextPair>,
    source_length: Lengths,
    target_length: Lengths,
    faults: BTreeMap<DropReason, Count>,
    validation_pairs: usize,
    test_pairs: usize,
    pub warnings: Vec<String>,
    /// What to bear in mind about a named corpus's scores.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

#[derive(Serialize)]
struct InputSummary {
    name: String,
    reading: String,
    pairs: usize,
    drift_line: Option<u32>,
}

/// The lengths of one side's sentences, in characters.
#[derive(Serialize)]
struct Lengths {
    median: u32,
    percentile_95: u32,
    longest: u32,
}

impl Lengths {
    fn of(stats: &CorpusStats, side: usize) -> Self {
        let at = |share| quantile(stats.pairs.iter().map(|pair| pair.characters[side]), share);
        Self {
            median: at(0.5),
            percentile_95: at(0.95),
            longest: at(1.0),
        }
    }
}

/// The pairs to which one reason for dropping applies.
#[derive(Serialize)]
struct Count {
    pairs: usize,
    dropped: bool,
    /// Where the first of them is.
    first: Option<String>,
}

impl Count {
    fn of(reason: DropReason, inputs: &[CorpusFiles], stats: &CorpusStats) -> Self {
        let place = |index: usize| {
            let line = stats.pairs[index].line;
            let input = stats
                .inputs
                .partition_point(|input| input.range.end <= index);
            match inputs {
                [_] => format!("line {line}"),
                _ => format!("line {line} of {}", inputs[input].name),
            }
        };
        Self {
            pairs: stats.filter.marked(reason).count(),
            dropped: stats.filter.enforces(reason),
            first: stats.filter.marked(reason).next().map(place),
        }
    }
}

impl Summary {
    pub(super) fn new(
        inputs: &[CorpusFiles],
        stats: &CorpusStats,
        valid: &Set,
        test: Option<&Set>,
        note: Option<&'static str>,
    ) -> Self {
        let pairs = stats.filter.len();
        let mut warnings = Vec::new();
        let mut summaries = Vec::new();
        for (input, found) in inputs.iter().zip(&stats.inputs) {
            let misalignment = stats.misalignment(&found.range);
            warnings.extend(found.warnings.iter().cloned());
            warnings.extend(match misalignment {
                Some(misalignment) => Some(drift_warning(&input.name, misalignment)),
                None => unrelated_warning(&input.name, found, stats),
            });
            summaries.push(InputSummary {
                name: input.name.clone(),
                reading: input.reading(),
                pairs: found.range.len(),
                drift_line: misalignment.map(|it| it.line),
            });
        }
        let faults = BTreeMap::from(
            DropReason::ALL.map(|reason| (reason, Count::of(reason, inputs, stats))),
        );
        warnings.extend(
            faults
                .iter()
                .filter_map(|(reason, count)| count_warning(*reason, count, pairs)),
        );
        warnings.extend(about_preparation(
            stats.sample.pairs.iter().map(|(_, pair)| pair),
        ));
        for warning in test
            .into_iter()
            .chain([valid])
            .flat_map(|set| &set.warnings)
        {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        Self {
            pairs,
            kept: stats.filter.kept(),
            inputs: summaries,
            first_pair: stats.sample.pairs.first().map(|(_, pair)| pair.clone()),
            source_length: Lengths::of(stats, 0),
            target_length: Lengths::of(stats, 1),
            faults,
            validation_pairs: valid.pairs.len(),
            test_pairs: test.map_or(0, |test| test.pairs.len()),
            warnings,
            note,
        }
    }
}

fn drift_warning(name: &str, Misalignment { line, offset }: Misalignment) -> String {
    let lines = offset.unsigned_abs();
    let when = if offset > 0 { "late" } else { "early" };
    let plural = if lines == 1 { "" } else { "s" };
    format!(
        "the two sides of {name} drift apart at about line {line}: from there the target is {lines} line{plural} {when}, and a model learns nonsense. Look there for a missing, merged or extra line."
    )
}

/// A warning if a long source is no likelier to have a long target, as when one side was shuffled.
fn unrelated_warning(name: &str, input: &InputStats, stats: &CorpusStats) -> Option<String> {
    let whole = input.range.clone().zip(stats.log_lengths(&input.range));
    let whole = whole.filter(|(index, _)| !stats.filter.is_marked(*index, DropReason::Empty));
    let lengths = Vec::from_iter(whole.map(|(_, lengths)| lengths));
    (lengths.len() >= UNRELATED_PAIRS && correlation(&lengths)? < UNRELATED_CORRELATION).then(|| {
        format!("the lengths of the two sides of {name} are unrelated, so they are unlikely to be translations. Check the files or the columns, and that both are in the same order.")
    })
}

fn count_warning(reason: DropReason, count: &Count, total: usize) -> Option<String> {
    let share = format!("{} of {} pairs", grouped(count.pairs), grouped(total));
    let is_most = 2 * count.pairs > total;
    match reason {
        DropReason::Overlap if count.pairs > 0 && !count.dropped => Some(format!(
            "{share} are also in the validation or test set and are kept, so its scores will reward memory. Validate on other sentences."
        )),
        DropReason::Untranslated if is_most => Some(format!(
            "{share} have the same text on both sides, so a model will learn to copy. Check that the two languages are really there."
        )),
        DropReason::ExtraCells if count.pairs > 0 => Some(format!(
            "{share} have more cells than the table has columns, and are dropped. Put quotation marks around a cell that holds the separator."
        )),
        DropReason::Empty | DropReason::TooLong | DropReason::Unequal
            if is_most || (5 * count.pairs > total && total >= 20) =>
        {
            Some(format!(
                "{share} are {}. Check that each row holds one sentence and its translation.",
                reason.description()
            ))
        }
        _ => None,
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for input in &self.inputs {
            let pairs = grouped(input.pairs);
            writeln!(
                f,
                "Read    {pairs} pairs from {} ({})",
                input.name, input.reading
            )?;
        }
        if let Some([source, target]) = &self.first_pair {
            writeln!(
                f,
                "First   {}\n        → {}",
                excerpt(source),
                excerpt(target)
            )?;
        }
        writeln!(f, "Length  source: {}", self.source_length)?;
        writeln!(f, "        target: {}", self.target_length)?;
        let found = Vec::from_iter(self.faults.iter().filter(|(_, count)| count.pairs > 0));
        if found.is_empty() {
            writeln!(
                f,
                "Found   no empty, duplicate, untranslated, unequal or overlapping pair"
            )?;
        }
        for (row, (reason, count)) in found.into_iter().enumerate() {
            let label = if row == 0 { "Found" } else { "" };
            write!(
                f,
                "{label:<8}{} {}",
                grouped(count.pairs),
                reason.description()
            )?;
            if let Some(first) = count
                .first
                .as_ref()
                .filter(|_| *reason != DropReason::HeldOut)
            {
                let fate = if count.dropped { "dropped" } else { "kept" };
                write!(f, ", {fate} (the first is {first})")?;
            }
            writeln!(f)?;
        }
        if let Some(note) = self.note {
            writeln!(f, "Note    {note}")?;
        }
        write!(f, "Pairs   {} to train on", grouped(self.kept))?;
        for (pairs, purpose) in [
            (self.validation_pairs, "validate"),
            (self.test_pairs, "test"),
        ] {
            if pairs > 0 {
                write!(f, ", {} to {purpose} on", grouped(pairs))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "median {} characters, 95% within {}, longest {}",
            self.median, self.percentile_95, self.longest
        )
    }
}
