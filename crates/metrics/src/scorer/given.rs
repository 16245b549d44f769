//! Scores that another program gave to each segment, as COMET does. A system's score is their mean.

use std::ops::AddAssign;

use super::accumulator::{self, Reported};
use super::{MetricReport, ScoreConfig, Segment};
use crate::metric::{FloatWidth, Resample, additive, check_length};
use crate::signature::ReferenceCount;
use crate::{Metric, MetricError, Signature};

impl ScoreConfig {
    /// The report on a metric whose score `scores[k][i]` for system `k` and segment `i` is known,
    /// with this configuration's intervals and tests.
    ///
    /// # Errors
    ///
    /// If there is no score, or the systems have different numbers of them.
    pub fn report_given(
        &self,
        name: &str,
        scores: &[Vec<f64>],
    ) -> Result<MetricReport, MetricError> {
        let segments = scores.first().map_or(0, Vec::len);
        if segments == 0 {
            return Err(MetricError::Undefined("there is no segment's score"));
        }
        for (index, system) in scores.iter().enumerate() {
            check_length("system", index, segments, system.len())?;
        }
        // A metric reads text, and a number that Rust has printed reads back as itself.
        let rows = (0..segments).flat_map(|line| scores.iter().map(move |it| it[line].to_string()));
        let rows = Vec::from_iter(rows);
        let rows = Vec::from_iter(rows.iter().map(String::as_str));
        let mut accumulator = accumulator::new(Mean(name.into()), self, scores.len());
        accumulator.add(&Segment::from_rows(&rows, scores.len(), 0));
        accumulator.finish()
    }
}

/// The metric of this name whose hypotheses are their own scores.
#[derive(Clone)]
struct Mean(String);

#[derive(Clone, Debug, Default)]
struct Total {
    sum: f64,
    segments: f64,
}

impl AddAssign<&Self> for Total {
    fn add_assign(&mut self, other: &Self) {
        self.sum += other.sum;
        self.segments += other.segments;
    }
}

additive!(Total);

impl Metric for Mean {
    type Counts = Total;
    type Score = f64;

    fn name(&self) -> String {
        self.0.clone()
    }

    fn count(&self, hypothesis: &str, _: &[impl AsRef<str>]) -> Total {
        Total {
            sum: hypothesis.parse().expect("it was printed from a number"),
            segments: 1.0,
        }
    }

    fn score(&self, total: &Total) -> f64 {
        total.sum / total.segments
    }

    fn value(&self, total: &Total) -> f64 {
        self.score(total)
    }

    fn signature(&self, _: &Total) -> Signature {
        Signature::new(ReferenceCount::NoSegments, &[("scores", "given")])
    }
}

impl Resample<Total> for Mean {
    fn row(&self, total: &Total) -> Vec<f64> {
        vec![total.sum, total.segments]
    }

    fn score_row(&self, row: &[f64], _: FloatWidth) -> (f64, FloatWidth) {
        (row[0] / row[1], FloatWidth::Double)
    }
}

impl Reported for Mean {}
