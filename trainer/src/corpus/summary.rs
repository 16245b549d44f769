//! What a survey found, as `inspect` and `train` tell it.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use shared::metrics::{Bleu, Checker, Problem, Side};

use super::health::{Fault, Survey, quantile};
use super::{Input, Set, TextPair};
use crate::terminal::{excerpt, grouped};

const SIDES: [&str; 2] = ["source", "target"];

#[derive(Serialize)]
pub struct Summary {
    /// Read, and of those fit to train on.
    pub pairs: usize,
    pub kept: usize,
    inputs: Vec<InputSummary>,
    first_pair: Option<TextPair>,
    /// In characters.
    source_length: Lengths,
    target_length: Lengths,
    faults: BTreeMap<Fault, Count>,
    validation_pairs: usize,
    test_pairs: usize,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct InputSummary {
    name: String,
    reading: String,
    pairs: usize,
    drift_line: Option<u32>,
}

#[derive(Serialize)]
struct Lengths {
    median: u32,
    percentile_95: u32,
    longest: u32,
}

#[derive(Serialize)]
struct Count {
    pairs: usize,
    dropped: bool,
    /// Where the first of them is.
    first: Option<String>,
}

impl Summary {
    pub fn new(inputs: &[Input], survey: &Survey, valid: &Set, test: Option<&Set>) -> Self {
        let (verdicts, mut warnings) = (&survey.verdicts, Vec::new());
        let describe = |(index, input): (usize, &Input)| {
            let drift = survey.drift(index);
            warnings.extend(drift.map(|drift| drift_warning(&input.name, drift)));
            InputSummary {
                name: input.name.clone(),
                reading: input.reading(),
                pairs: survey.range(index).len(),
                drift_line: drift.map(|(line, _)| line),
            }
        };
        let summaries = inputs.iter().enumerate().map(describe).collect();
        let place = |index: usize| {
            let line = format!("line {}", survey.entries[index].line);
            match inputs {
                [_] => line,
                _ => format!(
                    "{line} of {}",
                    inputs[survey.ends.partition_point(|&end| end <= index)].name
                ),
            }
        };
        let count = |fault| Count {
            pairs: verdicts.having(fault).count(),
            dropped: verdicts.drops(fault),
            first: verdicts.having(fault).next().map(place),
        };
        let faults = BTreeMap::from(Fault::ALL.map(|fault| (fault, count(fault))));
        warnings.extend(
            faults
                .iter()
                .filter_map(|(fault, count)| fault_warning(*fault, count, verdicts.len())),
        );
        warnings.extend(preparation_warnings(survey));
        let [source_length, target_length] = [0, 1].map(|side| {
            let [median, percentile_95, longest] =
                [0.5, 0.95, 1.0].map(|share| quantile(&survey.entries, side, share));
            Lengths {
                median,
                percentile_95,
                longest,
            }
        });
        Self {
            pairs: verdicts.len(),
            kept: verdicts.kept(),
            inputs: summaries,
            first_pair: survey.sample.first().map(|(_, pair)| pair.clone()),
            source_length,
            target_length,
            faults,
            validation_pairs: valid.pairs.len(),
            test_pairs: test.map_or(0, |test| test.pairs.len()),
            warnings,
        }
    }
}

fn drift_warning(name: &str, (line, offset): (u32, isize)) -> String {
    let (lines, when) = (
        offset.unsigned_abs(),
        if offset > 0 { "late" } else { "early" },
    );
    let plural = if lines == 1 { "" } else { "s" };
    format!(
        "the two sides of {name} drift apart at about line {line}: from there the target is {lines} line{plural} {when}, and a model learns nonsense. Look there for a missing, merged or extra line."
    )
}

fn fault_warning(fault: Fault, count: &Count, total: usize) -> Option<String> {
    let share = format!("{} of {} pairs", grouped(count.pairs), grouped(total));
    match fault {
        Fault::Overlap if count.pairs > 0 && !count.dropped => Some(format!(
            "{share} are also in the validation or test set and are kept, so its scores will reward memory. Validate on other sentences."
        )),
        Fault::Untranslated if 2 * count.pairs > total => Some(format!(
            "{share} have the same text on both sides, so a model will learn to copy. Check that the two languages are really there."
        )),
        Fault::ExtraCells if count.pairs > 0 => Some(format!(
            "{share} have more cells than the table has columns, and are dropped. Put quotation marks around a cell that holds the separator."
        )),
        Fault::Empty | Fault::TooLong | Fault::Unequal
            if 5 * count.pairs > total && total >= 20 =>
        {
            Some(format!(
                "{share} are {}. Check that each row holds one sentence and its translation.",
                adjective(fault)
            ))
        }
        _ => None,
    }
}

fn adjective(fault: Fault) -> &'static str {
    match fault {
        Fault::HeldOut => "held out for validation",
        Fault::ExtraCells => "with extra cells",
        Fault::Empty => "empty on one side",
        Fault::TooLong => "too long",
        Fault::Untranslated => "untranslated",
        Fault::Unequal => "wildly unequal in length",
        Fault::Overlap => "overlapping the validation or test set",
        Fault::Duplicate => "duplicate",
    }
}

/// Signs that another tool has already worked on the text. The scorer knows them.
fn preparation_warnings(survey: &Survey) -> Vec<String> {
    let mut checker = Checker::default();
    survey
        .sample
        .iter()
        .for_each(|(_, pair)| checker.add("", pair));
    let warnings = checker.warnings(Some(&Bleu::default()));
    let found = [
        (
            Problem::Tokenized,
            "looks already tokenised (lines end in \" .\")",
        ),
        (Problem::SubwordMarks, "has subword marks (@@ or ▁)"),
    ];
    let warning = |(problem, sign): (Problem, &str)| {
        let has = |side: &usize| {
            warnings
                .iter()
                .any(|warning| warning.problem == problem && warning.side == Side::Reference(*side))
        };
        let sides = Vec::from_iter((0..2).filter(has).map(|side| SIDES[side])).join(" and ");
        (!sides.is_empty()).then(|| format!("the {sides} text {sign}. The model will expect and write such text, and its BLEU cannot be compared with published scores. Give raw text if you have it."))
    };
    found.into_iter().filter_map(warning).collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for InputSummary {
            name,
            reading,
            pairs,
            ..
        } in &self.inputs
        {
            writeln!(
                f,
                "Read    {} pairs from {name} ({})",
                grouped(*pairs),
                excerpt(reading)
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
        for (label, side, lengths) in [
            ("Length", SIDES[0], &self.source_length),
            ("", SIDES[1], &self.target_length),
        ] {
            let Lengths {
                median,
                percentile_95,
                longest,
            } = lengths;
            writeln!(
                f,
                "{label:<8}{side}: median {median} characters, 95% within {percentile_95}, longest {longest}"
            )?;
        }
        let mut found = self
            .faults
            .iter()
            .filter(|(_, count)| count.pairs > 0)
            .peekable();
        if found.peek().is_none() {
            writeln!(
                f,
                "Found   no empty, duplicate, untranslated, unequal or overlapping pair"
            )?;
        }
        for (
            row,
            (
                fault,
                Count {
                    pairs,
                    dropped,
                    first,
                },
            ),
        ) in found.enumerate()
        {
            let label = if row == 0 { "Found" } else { "" };
            write!(f, "{label:<8}{} {}", grouped(*pairs), adjective(*fault))?;
            match first.as_ref().filter(|_| *fault != Fault::HeldOut) {
                Some(first) => writeln!(
                    f,
                    ", {} (the first is {first})",
                    if *dropped { "dropped" } else { "kept" }
                ),
                None => writeln!(f),
            }?;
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
