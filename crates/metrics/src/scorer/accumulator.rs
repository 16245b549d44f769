//! One metric's running counts for every system, and the results that they end in.

use super::report::TestConditions;
use super::{BleuTerms, MetricReport, PairedTest, ScoreConfig, Segment, SystemScore};
use crate::significance::randomization_test;
use crate::{Bleu, Bootstrap, Chrf, Metric, MetricError, Resampling, Ter, parallel};

/// A metric with its counts so far. The trait lets metrics of different types share a list.
pub(super) trait Accumulator: Send + Sync {
    /// Adds the next segments to the corpus.
    fn add(&mut self, segments: &[Segment]);

    /// Scores one segment by itself.
    fn sentence(&self, segment: &Segment) -> MetricReport;

    /// Scores the corpus.
    fn finish(&self) -> Result<MetricReport, MetricError>;
}

/// What a report needs of a metric beyond its score.
pub(super) trait Reported: Metric + 'static {
    const LOWER_IS_BETTER: bool = false;

    /// This metric as it scores a single segment.
    fn sentence_level(&self) -> Self {
        self.clone()
    }

    fn bleu_terms(&self, _: &Self::Counts) -> Option<BleuTerms> {
        None
    }
}

impl Reported for Bleu {
    fn sentence_level(&self) -> Self {
        self.for_sentences()
    }

    fn bleu_terms(&self, counts: &Self::Counts) -> Option<BleuTerms> {
        Some(BleuTerms {
            counts: counts.clone(),
            score: self.score(counts),
            undefined: self.check_defined(counts).err().map(|why| why.to_string()),
        })
    }
}

impl Reported for Chrf {}

impl Reported for Ter {
    const LOWER_IS_BETTER: bool = true;
}

pub(super) fn new<M: Reported>(
    metric: M,
    config: &ScoreConfig,
    systems: usize,
) -> Box<dyn Accumulator> {
    Box::new(MetricCounts {
        sentence_metric: metric.sentence_level(),
        metric,
        config: config.clone(),
        totals: vec![Default::default(); systems],
        segments: vec![Vec::new(); systems],
    })
}

struct MetricCounts<M: Metric> {
    metric: M,
    sentence_metric: M,
    config: ScoreConfig,
    /// `[system]`
    totals: Vec<M::Counts>,
    /// `[system, segment]`, kept only for resampling and for sentence scores.
    segments: Vec<Vec<M::Counts>>,
}

/// The plain scores of each system's `totals`.
fn report<M: Reported>(metric: &M, totals: &[M::Counts]) -> MetricReport {
    let system = |counts| SystemScore {
        score: metric.value(counts),
        bleu: metric.bleu_terms(counts),
        interval: None,
        paired: None,
        sentences: Vec::new(),
    };
    MetricReport {
        name: metric.name(),
        signature: metric.signature(&totals[0]),
        lower_is_better: M::LOWER_IS_BETTER,
        systems: totals.iter().map(system).collect(),
    }
}

impl<M: Reported> MetricCounts<M> {
    fn add_bootstrap(
        &self,
        resampling: Resampling,
        systems: &mut [SystemScore],
    ) -> Result<(), MetricError> {
        let draw = |counts: &Vec<_>| Bootstrap::new(&self.metric, counts, resampling);
        let drawn = parallel::map(&self.segments, draw);
        let drawn = drawn.into_iter().collect::<Result<Vec<_>, _>>()?;
        if let [system] = systems {
            system.interval = Some(drawn[0].unpaired_interval());
            return Ok(());
        }
        for (index, (system, bootstrap)) in systems.iter_mut().zip(&drawn).enumerate() {
            system.interval = Some(bootstrap.interval());
            if index > 0 {
                let comparison = bootstrap.compare(&drawn[0])?;
                let evidence =
                    self.evidence(index, comparison.p_value, comparison.p_value_with_ties);
                system.paired = Some(PairedTest {
                    p_value: comparison.p_value,
                    interval: Some(comparison.interval),
                    caveat: evidence.caveat(),
                });
            }
        }
        Ok(())
    }

    fn add_randomization(
        &self,
        resampling: Resampling,
        systems: &mut [SystemScore],
    ) -> Result<(), MetricError> {
        let baseline = &self.segments[0];
        let test = |counts: &Vec<_>| randomization_test(&self.metric, baseline, counts, resampling);
        for (index, p_values) in (1..).zip(parallel::map(&self.segments[1..], test)) {
            let p_values = p_values?;
            let evidence = self.evidence(index, p_values.strict, p_values.with_ties);
            let system = &mut systems[index];
            system.paired = Some(PairedTest {
                p_value: p_values.strict,
                interval: system.paired.and_then(|bootstrap| bootstrap.interval),
                caveat: evidence.caveat(),
            });
        }
        Ok(())
    }

    fn evidence(&self, system: usize, p_value: f64, p_value_with_ties: f64) -> TestConditions {
        let pairs = self.segments[0].iter().zip(&self.segments[system]);
        TestConditions {
            segments: pairs.len(),
            differing: pairs
                .filter(|(theirs, ours)| self.metric.row(theirs) != self.metric.row(ours))
                .count(),
            p_value,
            p_value_with_ties,
        }
    }
}

impl<M: Reported> Accumulator for MetricCounts<M> {
    fn add(&mut self, segments: &[Segment]) {
        for (system, total) in self.totals.iter_mut().enumerate() {
            let count = |one: &Segment| self.metric.count(one.systems[system], one.references);
            let counts = parallel::map(segments, count);
            // Added in order, so that TER's fractional lengths round as sacreBLEU's do.
            counts.iter().for_each(|counts| *total += counts);
            if self.config.resamples() || self.config.sentence_scores {
                self.segments[system].extend(counts);
            }
        }
    }

    fn sentence(&self, segment: &Segment) -> MetricReport {
        let count = |system: &&str| self.metric.count(system, segment.references);
        let counts: Vec<_> = segment.systems.iter().map(count).collect();
        report(&self.sentence_metric, &counts)
    }

    fn finish(&self) -> Result<MetricReport, MetricError> {
        let mut report = report(&self.metric, &self.totals);
        if self.config.sentence_scores {
            for (system, segments) in report.systems.iter_mut().zip(&self.segments) {
                let score = |counts| self.sentence_metric.value(counts);
                system.sentences = segments.iter().map(score).collect();
            }
        }
        if let Some(resampling) = self.config.bootstrap {
            self.add_bootstrap(resampling, &mut report.systems)?;
        }
        if let Some(resampling) = self.config.randomization {
            self.add_randomization(resampling, &mut report.systems)?;
        }
        Ok(report)
    }
}
