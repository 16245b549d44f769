//! From an input to its scores, BLEU first.

use serde::{Deserialize, Serialize};
use shared::metrics::{
    BleuCounts, Bootstrap, Checker, Interval, Metric, MetricError, Problem, Resampling, Side,
    approximate_randomization,
};

use super::settings::sentence;
use super::{Corpus, Input, Settings, Slot};

/// In bytes. TER's time grows faster than a segment's length.
const LONGEST_FOR_TER: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub enum Stage {
    Bleu(Report),
    Another(Measure),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Of the first candidate.
    pub counts: BleuCounts,
    /// For each candidate, each segment's own BLEU.
    pub segments: Vec<Vec<f64>>,
    /// Each with its box and its line, counting from 1.
    pub warnings: Vec<(Problem, Slot, usize)>,
    /// BLEU, and then the others as they are done.
    pub measures: Vec<Measure>,
}

/// One metric's results.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub name: String,
    pub signature: String,
    pub lower_is_better: bool,
    /// One for each candidate, or none if the metric was left out.
    pub scores: Vec<f64>,
    /// Of the score, if there is one candidate of several segments.
    pub interval: Option<Interval>,
    /// If there are two candidates of several segments.
    pub difference: Option<Difference>,
    /// Why a result is missing.
    pub note: Option<String>,
}

/// The second candidate's score less the first's.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub interval: Interval,
    pub p_value: f64,
}

/// Hands each result to `deliver` as soon as it is known. `input` is complete.
pub fn score(input: &Input, mut deliver: impl FnMut(Stage)) -> Result<(), String> {
    let (corpus, settings) = (Corpus::of(input)?, &input.settings);
    let (bleu, chrf, resampling) = (settings.bleu()?, settings.chrf()?, settings.resampling()?);
    let test = (settings, resampling);

    let (counts, each) = (count(&bleu, &corpus), settings.sentence_bleu()?);
    let values = |counts: &Vec<_>| counts.iter().map(|counts| each.value(counts)).collect();
    let mut warnings = Vec::new();
    for (index, lines) in corpus.candidates.iter().enumerate() {
        let mut checker = Checker::default();
        for (segment, line) in lines.iter().enumerate() {
            checker.add(line, &corpus.references_of(segment));
        }
        for warning in checker.warnings(Some(&bleu)) {
            let slot = match warning.side {
                Side::Hypothesis => Slot::Candidate(index),
                Side::Reference(index) => corpus.reference_slots[index],
            };
            let warning = (warning.problem, slot, warning.line);
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
    }
    deliver(Stage::Bleu(Report {
        counts: counts[0].iter().sum(),
        segments: counts.iter().map(values).collect(),
        warnings,
        measures: vec![measure(&bleu, &counts, test)],
    }));
    if !settings.is_sacrebleu() {
        return Ok(());
    }

    deliver(Stage::Another(measure(&chrf, &count(&chrf, &corpus), test)));
    let mut lines = corpus.candidates.iter().chain(&corpus.references).flatten();
    let (ter, fits) = (
        settings.ter(),
        lines.all(|line| line.len() <= LONGEST_FOR_TER),
    );
    let counts = if fits {
        count(&ter, &corpus)
    } else {
        Vec::new()
    };
    let mut measure = measure(&ter, &counts, test);
    measure.lower_is_better = true;
    if !fits {
        measure.note = Some("TER is left out, because a line is longer than 10 kB.".into());
    }
    deliver(Stage::Another(measure));
    Ok(())
}

/// `[candidate, segment]`
fn count<M: Metric>(metric: &M, corpus: &Corpus) -> Vec<Vec<M::Counts>> {
    let one = |(segment, line): (usize, &&str)| metric.count(line, &corpus.references_of(segment));
    let all = |lines: &Vec<&str>| lines.iter().enumerate().map(one).collect();
    corpus.candidates.iter().map(all).collect()
}

fn measure<M: Metric>(
    metric: &M,
    counts: &[Vec<M::Counts>],
    test: (&Settings, Resampling),
) -> Measure {
    let totals = Vec::from_iter(counts.iter().map(|segments| segments.iter().cloned().sum()));
    let mut measure = Measure {
        name: metric.name(),
        signature: totals
            .first()
            .map(|it| metric.signature(it).to_string())
            .unwrap_or_default(),
        lower_is_better: false,
        scores: totals.iter().map(|total| metric.value(total)).collect(),
        interval: None,
        difference: None,
        note: None,
    };
    if counts.first().is_some_and(|segments| segments.len() > 1) {
        measure.note = resample(metric, counts, test, &mut measure)
            .err()
            .map(sentence);
    }
    measure
}

fn resample<M: Metric>(
    metric: &M,
    counts: &[Vec<M::Counts>],
    (settings, resampling): (&Settings, Resampling),
    measure: &mut Measure,
) -> Result<(), MetricError> {
    // An interval always comes from the bootstrap.
    let bootstrap = match settings.randomises() {
        true => Resampling::new(Resampling::BOOTSTRAP.samples, resampling.seed),
        false => resampling,
    };
    let first = Bootstrap::new(metric, &counts[0], bootstrap)?;
    let Some(second) = counts.get(1) else {
        measure.interval = Some(first.unpaired_interval());
        return Ok(());
    };
    let comparison = Bootstrap::new(metric, second, bootstrap)?.compare(&first)?;
    measure.difference = Some(Difference {
        interval: comparison.interval,
        p_value: match settings.randomises() {
            true => approximate_randomization(metric, &counts[0], second, resampling)?,
            false => comparison.p_value,
        },
    });
    Ok(())
}
