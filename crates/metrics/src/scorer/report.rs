//! The results of scoring, which every front end only renders.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{BleuCounts, BleuScore, Interval, Signature, Warning};

/// The largest p-value that is called significant, as in sacreBLEU.
const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// Fewer segments make too small a test set: the paired bootstrap then finds a difference between
/// equally good systems far more often than one time in twenty.
const MIN_SEGMENTS: usize = 50;
/// Systems that differ in fewer segments hardly differ: only those segments inform a paired test.
const MIN_DIFFERING: usize = 20;

/// Every metric's results for every system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScoreReport {
    /// How many segments were scored.
    pub segments: usize,
    /// A report for each of [`ScoreConfig::metrics`](super::ScoreConfig::metrics).
    pub metrics: Vec<MetricReport>,
    /// What looks wrong with the text.
    pub warnings: Vec<Warning>,
}

impl ScoreReport {
    /// Why a system's p-values are no evidence, with the first metric that shows it.
    pub fn caveat(&self, system: usize) -> Option<(&MetricReport, Caveat)> {
        (self.metrics.iter())
            .find_map(|metric| Some((metric, metric.systems.get(system)?.paired?.caveat?)))
    }
}

/// One metric's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MetricReport {
    /// Such as `BLEU` or `chrF2++`.
    pub name: String,
    /// The metric's own settings, without those of any resampling.
    pub signature: Signature,
    /// True of TER, which counts errors.
    pub lower_is_better: bool,
    /// Each system's score, in the order given.
    pub systems: Vec<SystemScore>,
}

/// What one metric says of one system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SystemScore {
    /// The score, from 0 to 100.
    pub score: f64,
    /// The terms of the score, if the metric is BLEU.
    pub bleu: Option<BleuTerms>,
    /// The 95% confidence interval, if a bootstrap was drawn.
    pub interval: Option<Interval>,
    /// The test against the first system, if one was asked for and this is not the first.
    pub paired: Option<PairedTest>,
    /// Each segment's own score, if those were asked for. BLEU's use the effective order.
    pub sentences: Vec<f64>,
}

/// What a BLEU score is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BleuTerms {
    /// The matches and the lengths.
    pub counts: BleuCounts,
    /// The precisions and the brevity penalty.
    pub score: BleuScore,
    /// Why the tool that is imitated would fail here, where the score is given as 0.
    pub undefined: Option<String>,
}

/// Whether the difference between a system and the first could be chance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairedTest {
    /// The p-value as sacreBLEU computes it. See `caveat` before relying on it.
    pub p_value: f64,
    /// The confidence interval of this system's score minus the first's, if a bootstrap was drawn.
    pub interval: Option<Interval>,
    /// Why the p-value is no evidence, if it is none.
    pub caveat: Option<Caveat>,
}

impl PairedTest {
    /// Whether the p-value is at most 0.05, which sacreBLEU marks with a star whatever the caveat.
    pub fn is_starred(&self) -> bool {
        self.p_value <= SIGNIFICANCE_LEVEL
    }

    /// Whether the difference is unlikely to be chance.
    pub fn is_significant(&self) -> bool {
        self.is_starred() && self.caveat.is_none()
    }
}

/// Why a p-value is no evidence. It displays as a sentence without its full stop; the wording may
/// change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Caveat {
    /// The systems hardly differ: their counts differ in only this many segments.
    HardlyDiffer(usize),
    /// The test set is too small: it has only this many segments.
    TooFewSegments(usize),
    /// The p-value is small only because sacreBLEU leaves out the samples that tie with the
    /// observed difference.
    Ties,
}

/// What decides whether a p-value can be relied on.
pub(super) struct TestConditions {
    pub segments: usize,
    /// The segments in which the two systems' counts differ.
    pub differing: usize,
    pub p_value: f64,
    pub p_value_with_ties: f64,
}

impl TestConditions {
    pub fn caveat(&self) -> Option<Caveat> {
        if self.differing < MIN_DIFFERING && 2 * self.differing < self.segments {
            Some(Caveat::HardlyDiffer(self.differing))
        } else if self.segments < MIN_SEGMENTS {
            Some(Caveat::TooFewSegments(self.segments))
        } else {
            let needs_ties_left_out =
                self.p_value <= SIGNIFICANCE_LEVEL && self.p_value_with_ties > SIGNIFICANCE_LEVEL;
            needs_ties_left_out.then_some(Caveat::Ties)
        }
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        match *self {
            Self::HardlyDiffer(0) => f.write_str(
                "the two systems do not differ at all (every segment's counts are identical), so \
                 the p-value means nothing",
            ),
            Self::HardlyDiffer(count) => write!(
                f,
                "the two systems hardly differ (in only {count} segment{}), so a small p-value is \
                 no evidence",
                plural(count)
            ),
            Self::TooFewSegments(count) => write!(
                f,
                "the test set is too small ({count} segment{}, where a significance test needs at \
                 least {MIN_SEGMENTS}), so a small p-value is no evidence",
                plural(count)
            ),
            Self::Ties => f.write_str(
                "the two systems hardly differ: the p-value is small only because samples that tie \
                 with their difference are not counted",
            ),
        }
    }
}
