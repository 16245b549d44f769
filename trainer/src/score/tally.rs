//! One metric's running counts for every system, and the results they end in.

use anyhow::Result;
use rayon::prelude::*;
use shared::metrics::{
    Bleu, BleuScore, Bootstrap, Chrf, Interval, Metric, MetricError, Signature, Ter,
    approximate_randomization,
};

use super::corpus::Segment;
use super::settings::{Test, TestKind};

/// What one metric says of one system, or of one segment.
pub struct Outcome {
    pub metric: String,
    pub signature: Signature,
    pub score: f64,
    pub bleu: Option<BleuScore>,
    pub interval: Option<Interval>,
    pub p_value: Option<f64>,
    /// Why the tool imitated would fail instead.
    pub failure: Option<MetricError>,
}

/// Lets metrics of different types share a list.
pub trait Tally: Send + Sync {
    /// Adds the next segments to the corpus.
    fn add(&mut self, segments: &[Segment]);

    /// Scores the first system's segment by itself.
    fn sentence(&self, segment: Segment) -> Outcome;

    /// Each system's outcome on the corpus.
    fn finish(&self) -> Result<Vec<Outcome>>;
}

/// A metric, with what only BLEU has to add to an outcome.
pub trait Reported: Metric + 'static {
    fn complete(&self, _: &Self::Counts, _: &mut Outcome) {}
}

impl Reported for Bleu {
    fn complete(&self, counts: &Self::Counts, outcome: &mut Outcome) {
        outcome.bleu = Some(self.score(counts));
        outcome.failure = self.check_defined(counts).err();
    }
}

impl Reported for Chrf {}

impl Reported for Ter {}

pub fn new<M: Reported>(metric: M, systems: usize, test: Option<Test>) -> Box<dyn Tally> {
    Box::new(Counts {
        metric,
        test,
        totals: vec![Default::default(); systems],
        segments: vec![Vec::new(); systems],
    })
}

struct Counts<M: Metric> {
    metric: M,
    test: Option<Test>,
    /// `[system]`
    totals: Vec<M::Counts>,
    /// `[system, segment]`, kept only for a test.
    segments: Vec<Vec<M::Counts>>,
}

impl<M: Reported> Counts<M> {
    fn outcome(&self, counts: &M::Counts) -> Outcome {
        let mut outcome = Outcome {
            metric: self.metric.name(),
            signature: self.metric.signature(counts),
            score: self.metric.value(counts),
            bleu: None,
            interval: None,
            p_value: None,
            failure: None,
        };
        self.metric.complete(counts, &mut outcome);
        outcome
    }

    fn resample(&self, test: Test, outcomes: &mut [Outcome]) -> Result<(), MetricError> {
        let (metric, resampling) = (&self.metric, test.resampling);
        if test.kind == TestKind::PairedRandomization {
            let systems = outcomes.par_iter_mut().zip(&self.segments).skip(1);
            return systems.try_for_each(|(outcome, system)| {
                let p = approximate_randomization(metric, &self.segments[0], system, resampling)?;
                outcome.p_value = Some(p);
                Ok(())
            });
        }
        let draw = |system: &Vec<_>| Bootstrap::new(metric, system, resampling);
        let drawn: Vec<_> = self
            .segments
            .par_iter()
            .map(draw)
            .collect::<Result<_, _>>()?;
        if test.kind == TestKind::Confidence {
            // sacreBLEU leaves out an interval whose mean is 0.
            outcomes[0].interval = Some(drawn[0].unpaired_interval()).filter(|ci| ci.mean > 0.0);
            return Ok(());
        }
        for (index, (outcome, system)) in outcomes.iter_mut().zip(&drawn).enumerate() {
            outcome.interval = Some(system.interval());
            if index > 0 {
                outcome.p_value = Some(system.compare(&drawn[0])?.p_value);
            }
        }
        Ok(())
    }
}

impl<M: Reported> Tally for Counts<M> {
    fn add(&mut self, segments: &[Segment]) {
        for (system, total) in self.totals.iter_mut().enumerate() {
            let count = |one: &Segment| self.metric.count(one.systems[system], one.references);
            let counts: Vec<_> = segments.par_iter().with_max_len(64).map(count).collect();
            // Added in order, so that TER's fractional lengths round as sacreBLEU's do.
            counts.iter().for_each(|counts| *total += counts);
            if self.test.is_some() {
                self.segments[system].extend(counts);
            }
        }
    }

    fn sentence(&self, segment: Segment) -> Outcome {
        self.outcome(&self.metric.count(segment.systems[0], segment.references))
    }

    fn finish(&self) -> Result<Vec<Outcome>> {
        let mut outcomes: Vec<_> = self
            .totals
            .iter()
            .map(|total| self.outcome(total))
            .collect();
        if let Some(test) = self.test {
            self.resample(test, &mut outcomes)?;
            for outcome in &mut outcomes {
                outcome.signature = test.sign(outcome.signature.clone());
            }
        }
        Ok(outcomes)
    }
}
