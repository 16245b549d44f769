//! How much of a score, or of a difference between two, could be chance.
//!
//! The bootstrap is Koehn's (2004) and approximate randomisation is Riezler and Maxwell's (2005).
//! For the same seed, both draw the samples that sacreBLEU draws.

mod numpy;
mod rows;

use serde::{Deserialize, Serialize};

use super::metric::{FloatWidth, check_option};
use super::{Metric, MetricError};
use numpy::{Generator, mean};
use rows::SegmentRows;

/// How many samples to draw, and from which seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resampling {
    /// The number of samples, from 1 to 1,000,000.
    pub samples: usize,
    /// The generator's seed. The same seed draws the same samples.
    pub seed: u64,
}

impl Resampling {
    /// sacreBLEU's default for the bootstrap.
    pub const BOOTSTRAP: Self = Self::new(1000, 12345);
    /// sacreBLEU's default for approximate randomisation.
    pub const RANDOMIZATION: Self = Self::new(10_000, 12345);

    /// Settings that draw `samples` samples from `seed`.
    pub const fn new(samples: usize, seed: u64) -> Self {
        Self { samples, seed }
    }

    pub(super) fn check_samples(self) -> Result<(), MetricError> {
        let in_range = (1..=1_000_000).contains(&self.samples);
        check_option(
            in_range,
            "the number of samples",
            "from 1 to 1000000",
            self.samples,
        )
    }

    fn check<M: Metric>(self, metric: &M, segments: &[M::Counts]) -> Result<(), MetricError> {
        self.check_samples()?;
        if segments.is_empty() {
            return Err(MetricError::Undefined("there is no segment to resample"));
        }
        metric.check_additive()
    }
}

/// A 95% confidence interval, as sacreBLEU reports it: `mean ± half_width`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interval {
    /// The mean over the samples.
    pub mean: f64,
    /// Half the distance between the 2.5th and the 97.5th percentile.
    pub half_width: f64,
}

impl Interval {
    fn of(mut values: Vec<f64>, precision: FloatWidth) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let tail = values.len() / 40;
        let width = precision.round(values[values.len() - 1 - tail] - values[tail]);
        Self {
            mean: mean(&values, precision),
            half_width: width / 2.0,
        }
    }
}

/// The outcome of a paired bootstrap test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The system's score minus the baseline's.
    pub difference: f64,
    /// The confidence interval of that difference.
    pub interval: Interval,
    /// How often chance alone would give a larger difference, in either direction. As in
    /// sacreBLEU, ties are not counted, so identical systems get the smallest value possible.
    pub p_value: f64,
    /// The p-value with the ties counted, which is 1 for identical systems.
    #[doc(hidden)]
    #[serde(default)]
    pub p_value_with_ties: f64,
}

/// How often the differences that chance gave reach the observed one.
pub(super) struct PValues {
    /// sacreBLEU's, which counts only the larger differences.
    pub strict: f64,
    /// The textbook's, which counts the equal ones too.
    pub with_ties: f64,
}

impl PValues {
    fn of(observed: f64, by_chance: impl Iterator<Item = f64>) -> Self {
        // Equal differences may have been rounded differently.
        const TOLERANCE: f64 = 1e-9;
        // The observed difference counts as a sample, so that no p-value is 0.
        let mut samples = 1.0;
        let mut larger = 1.0;
        let mut as_large = 1.0;
        for difference in by_chance {
            samples += 1.0;
            larger += f64::from(difference > observed);
            as_large += f64::from(difference >= observed - TOLERANCE);
        }
        Self {
            strict: larger / samples,
            with_ties: as_large / samples,
        }
    }
}

/// One system's scores on corpora drawn, with replacement, from its segments.
///
/// ```
/// use metrics::{Bootstrap, Chrf, Metric, Resampling};
///
/// let chrf = Chrf::default();
/// let pairs = [("a small house", "a little house"), ("it rains", "it is raining")];
/// let segments = pairs.map(|(hypothesis, reference)| chrf.count(hypothesis, &[reference]));
/// let interval = Bootstrap::new(&chrf, &segments, Resampling::BOOTSTRAP)?.interval();
/// assert!(interval.half_width > 0.0);
/// # Ok::<(), metrics::MetricError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bootstrap {
    score: f64,
    /// Never empty.
    samples: Vec<f64>,
    precision: FloatWidth,
    resampling: Resampling,
    segments: usize,
}

impl Bootstrap {
    /// Resamples the counts of each segment.
    ///
    /// # Errors
    ///
    /// If there is no segment, the number of samples is out of range, or the metric depends on
    /// the order of the segments.
    pub fn new<M: Metric>(
        metric: &M,
        segments: &[M::Counts],
        resampling: Resampling,
    ) -> Result<Self, MetricError> {
        resampling.check(metric, segments)?;
        // Adding in `f32`, as sacreBLEU does, rounds sums past 2²⁴.
        let rows = SegmentRows::new(segments.iter().map(|counts| metric.row(counts)), |n| {
            n as f32
        });
        let mut generator = Generator::new(resampling.seed);
        let mut indices = vec![0; segments.len()];
        let mut precision = FloatWidth::Single;
        let samples = (0..resampling.samples).map(|_| {
            generator.resample(&mut indices);
            let row = rows.sum(&indices);
            let (score, held_as) = metric.score_row(&row, FloatWidth::Single);
            precision = precision.widen(held_as);
            score
        });
        Ok(Self {
            samples: samples.collect(),
            score: metric.value(&total::<M>(segments)),
            precision,
            resampling,
            segments: segments.len(),
        })
    }

    /// The 95% confidence interval of the score.
    pub fn interval(&self) -> Interval {
        Interval::of(self.samples.clone(), self.precision)
    }

    /// The interval as sacreBLEU gives it for a single system, whose mean is rounded only once.
    #[doc(hidden)]
    pub fn unpaired_interval(&self) -> Interval {
        let mean = self
            .precision
            .round(mean(&self.samples, FloatWidth::Double));
        Interval {
            mean,
            ..self.interval()
        }
    }

    /// Tests this system against a baseline that was scored by the same metric.
    ///
    /// # Errors
    ///
    /// If the two have different numbers of segments, or were resampled differently.
    pub fn compare(&self, baseline: &Self) -> Result<Comparison, MetricError> {
        check_paired(baseline.segments, self.segments)?;
        if self.resampling != baseline.resampling {
            return Err(MetricError::Undefined(
                "a paired test needs the same seed and number of samples for both systems",
            ));
        }
        let precision = self.precision.widen(baseline.precision);
        let round = |value| precision.round(value);
        let pairs = self.samples.iter().zip(&baseline.samples);
        let differences: Vec<f64> = pairs.map(|(ours, theirs)| round(ours - theirs)).collect();
        let sizes: Vec<f64> = differences
            .iter()
            .map(|difference| difference.abs())
            .collect();
        let difference = self.score - baseline.score;
        let centre = mean(&sizes, precision);
        let centred = sizes.iter().map(|size| round(size - centre));
        let p_values = PValues::of(round(difference.abs()), centred);
        Ok(Comparison {
            difference,
            interval: Interval::of(differences, FloatWidth::Double),
            p_value: p_values.strict,
            p_value_with_ties: p_values.with_ties,
        })
    }
}

/// The p-value of the difference between two systems: how often swapping their segments at random
/// gives a larger one. As in sacreBLEU, ties are not counted, so systems that hardly differ get a
/// small value. A [`Scorer`](super::Scorer) says when that is so.
///
/// # Errors
///
/// As for [`Bootstrap::new`], and if the two have different numbers of segments.
pub fn approximate_randomization<M: Metric>(
    metric: &M,
    baseline: &[M::Counts],
    system: &[M::Counts],
    resampling: Resampling,
) -> Result<f64, MetricError> {
    Ok(randomization_test(metric, baseline, system, resampling)?.strict)
}

pub(super) fn randomization_test<M: Metric>(
    metric: &M,
    baseline: &[M::Counts],
    system: &[M::Counts],
    resampling: Resampling,
) -> Result<PValues, MetricError> {
    resampling.check(metric, baseline)?;
    check_paired(baseline.len(), system.len())?;
    let totals = [baseline, system].map(|segments| metric.row(&total::<M>(segments)));
    // What each swap moves from the baseline to the system.
    let moves = baseline.iter().zip(system).map(|(theirs, ours)| {
        let columns = metric.row(theirs).into_iter().zip(metric.row(ours));
        columns.map(|(theirs, ours)| theirs - ours).collect()
    });
    let moves = SegmentRows::new(moves, |n| n);
    let gap = |moved: &[f64]| {
        let score = |total: &[f64], sign: f64| {
            let row: Vec<f64> = total
                .iter()
                .zip(moved)
                .map(|(n, by)| n + sign * by)
                .collect();
            metric.score_row(&row, FloatWidth::Double).0
        };
        (score(&totals[0], -1.0) - score(&totals[1], 1.0)).abs()
    };

    let observed = gap(&vec![0.0; totals[0].len()]);
    let mut generator = Generator::new(resampling.seed);
    let mut indices = vec![0; system.len()];
    let gaps = (0..resampling.samples).map(|_| gap(&moves.sum(generator.toss(&mut indices))));
    Ok(PValues::of(observed, gaps))
}

fn total<M: Metric>(segments: &[M::Counts]) -> M::Counts {
    let mut total = M::Counts::default();
    segments.iter().for_each(|counts| total += counts);
    total
}

fn check_paired(expected: usize, found: usize) -> Result<(), MetricError> {
    if expected == found {
        return Ok(());
    }
    let name = "the system".to_owned();
    Err(MetricError::UnequalLengths {
        name,
        expected,
        found,
    })
}
