//! From a configuration and a corpus to a report: counts, totals, resampling and warnings.

mod accumulator;
mod config;
mod given;
mod report;

pub use config::{BleuConfig, MetricKind, ScoreConfig};
pub use report::{BleuTerms, Caveat, MetricReport, PairedTest, ScoreReport, SystemScore};

use super::metric::check_length;
use super::{Bleu, Checker, Chrf, MetricError, Side, Ter, Warning, parallel};
use accumulator::Accumulator;

/// One line of every text of a corpus.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    /// Each system's translation.
    pub systems: &'a [&'a str],
    /// Each reference.
    pub references: &'a [&'a str],
}

/// Scores a corpus that arrives in pieces. Its memory does not grow with the corpus, unless it
/// resamples or keeps sentence scores. [`ScoreConfig::score`] takes a corpus whole.
pub struct Scorer {
    /// An accumulator for each metric.
    accumulators: Vec<Box<dyn Accumulator>>,
    /// A checker for each system, or none if warnings are off.
    checkers: Vec<Checker>,
    bleu: Option<Bleu>,
    segments: usize,
}

impl Scorer {
    /// A scorer for this many systems.
    ///
    /// # Errors
    ///
    /// If there is no system, a setting is out of range, or the metric cannot be resampled.
    pub fn new(config: &ScoreConfig, systems: usize) -> Result<Self, MetricError> {
        if systems == 0 {
            return Err(MetricError::Undefined("there is no system to score"));
        }
        config.check_resampling()?;
        let mut bleu = None;
        let mut accumulators = Vec::new();
        for metric in &config.metrics {
            accumulators.push(match metric {
                MetricKind::Bleu => {
                    let bleu = bleu.insert(config.bleu.build()?);
                    accumulator::new(bleu.clone(), config, systems)
                }
                MetricKind::Chrf => accumulator::new(Chrf::new(config.chrf)?, config, systems),
                MetricKind::Ter => accumulator::new(Ter::new(config.ter), config, systems),
            });
        }
        Ok(Self {
            accumulators,
            checkers: vec![Checker::default(); if config.warnings { systems } else { 0 }],
            bleu,
            segments: 0,
        })
    }

    /// Adds the next segments to the corpus.
    ///
    /// # Panics
    ///
    /// If a segment has fewer systems than the scorer.
    pub fn add(&mut self, segments: &[Segment]) {
        self.segments += segments.len();
        parallel::join(
            || check(&mut self.checkers, segments),
            || {
                for accumulator in &mut self.accumulators {
                    accumulator.add(segments);
                }
            },
        );
    }

    /// Checks the next segments and scores each by itself, without
    /// adding them to the corpus. Gives `render` of each segment's report for each metric.
    #[doc(hidden)]
    pub fn sentences<T: Send>(
        &mut self,
        segments: &[Segment],
        render: impl Fn(&[MetricReport]) -> T + Send + Sync,
    ) -> Vec<T> {
        let score = |segment: &Segment| {
            let reports = self.accumulators.iter().map(|it| it.sentence(segment));
            render(&reports.collect::<Vec<_>>())
        };
        parallel::join(
            || check(&mut self.checkers, segments),
            || parallel::map(segments, score),
        )
    }

    /// What looks wrong with the text so far. A fault in a reference is given once, though
    /// several systems show it.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (system, checker) in self.checkers.iter().enumerate() {
            for mut warning in checker.warnings(self.bleu.as_ref()) {
                if warning.side == Side::Hypothesis {
                    warning.system = system;
                }
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
        warnings
    }

    /// The report on all that has been added.
    ///
    /// # Errors
    ///
    /// If resampling is asked for and there is no segment.
    pub fn report(&self) -> Result<ScoreReport, MetricError> {
        let metrics = parallel::map(&self.accumulators, |it| it.finish());
        Ok(ScoreReport {
            segments: self.segments,
            metrics: metrics.into_iter().collect::<Result<_, _>>()?,
            warnings: self.warnings(),
        })
    }
}

fn check(checkers: &mut [Checker], segments: &[Segment]) {
    parallel::for_each(checkers, |(system, checker)| {
        for segment in segments {
            checker.add(segment.systems[system], segment.references);
        }
    });
}

impl ScoreConfig {
    /// Scores a corpus, where `systems[k][i]` and `references[k][i]` belong to segment `i`.
    ///
    /// # Errors
    ///
    /// As for [`Scorer::new`], and if there is no reference or the texts differ in length.
    pub fn score<'a>(
        &self,
        systems: &[impl AsRef<[&'a str]>],
        references: &[impl AsRef<[&'a str]>],
    ) -> Result<ScoreReport, MetricError> {
        let mut scorer = Scorer::new(self, systems.len())?;
        if references.is_empty() {
            return Err(MetricError::Undefined("there is no reference"));
        }
        let length = systems[0].as_ref().len();
        let mut texts = Vec::new();
        for (index, system) in systems.iter().enumerate() {
            check_length("system", index, length, system.as_ref().len())?;
            texts.push(system.as_ref());
        }
        for (index, reference) in references.iter().enumerate() {
            check_length("reference", index, length, reference.as_ref().len())?;
            texts.push(reference.as_ref());
        }
        let rows = (0..length).flat_map(|line| texts.iter().map(move |text| text[line]));
        let rows: Vec<&str> = rows.collect();
        scorer.add(&Segment::from_rows(&rows, systems.len(), references.len()));
        scorer.report()
    }
}

impl<'a> Segment<'a> {
    /// Groups `texts`, which has for each segment every system's line and then every reference's.
    #[doc(hidden)]
    pub fn from_rows(texts: &'a [&'a str], systems: usize, references: usize) -> Vec<Self> {
        let segment = |row: &'a [&'a str]| Self {
            systems: &row[..systems],
            references: &row[systems..],
        };
        (texts.chunks_exact(systems + references).map(segment)).collect()
    }
}
