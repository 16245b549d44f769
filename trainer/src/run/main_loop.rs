//! The loop around [`Trainer::step`]: when to show progress, to save and to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use shared::model_file::ModelFile;
use shared::translator::Options;
use train::{Due, Trainer, Trigger, ValidationResult, Validator};

use super::cluster::Cluster;
use super::folder::{REPORT, RunFolder, ValidationRecord};
use super::gain::{self, Gain};
use super::progress::{Meter, Reading, describe, status_line};
use super::report::Report;
use super::{Ending, RunResult, TestResult};
use crate::corpus::{Corpus, Set};
use crate::models::read_model;
use crate::terminal::ProgressBar;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(50);
/// A large model is saved less often: after training for this many times as long as saving takes.
const TRAINING_PER_SAVING: u32 = 50;
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

pub struct Run<'a> {
    trainer: Trainer,
    validator: Validator<'a>,
    general: Option<&'a Set>,
    test: Option<&'a Set>,
    folder: RunFolder,
    report: Report,
    /// The other processes that share the run.
    cluster: Option<Cluster>,
    checkpoint_interval: Duration,
    /// When this process began to train.
    began: Instant,
    /// The time that the run had taken by then.
    time_before: Duration,
    bar: ProgressBar,
    since_shown: Meter,
    since_validation: Meter,
    /// The last update's.
    learning_rate: f64,
}

impl<'a> Run<'a> {
    pub fn new(
        mut trainer: Trainer,
        validator: Validator<'a>,
        corpus: &'a Corpus,
        folder: RunFolder,
        report: Report,
        cluster: Option<Cluster>,
    ) -> Self {
        // A time limit includes the last validation and the test.
        let [general, test] = [corpus.general.as_ref(), corpus.test.as_ref()];
        let sentences = |pairs: usize| validator.directions.len() * pairs;
        let size = |set: Option<&Set>| set.map_or(0, |set| set.pairs.len());
        trainer.reserve_time_for(
            sentences(validator.sentence_count() + size(general)),
            sentences(size(test)),
        );
        Self {
            began: Instant::now(),
            time_before: Duration::try_from_secs_f64(trainer.state.seconds).unwrap_or_default(),
            trainer,
            validator,
            general,
            test,
            folder,
            report,
            cluster,
            checkpoint_interval: CHECKPOINT_INTERVAL,
            bar: ProgressBar::default(),
            since_shown: Meter::default(),
            since_validation: Meter::default(),
            learning_rate: 0.0,
        }
    }

    /// Measures and keeps the model as it is before its first update, so that only a better one
    /// replaces it. A run that is past that point is left as it is.
    pub fn validate_start(&mut self) -> Result<()> {
        if self.trainer.state.updates > 0 || !self.report.records.is_empty() {
            return Ok(());
        }
        self.validate(Trigger::Start)?;
        self.trainer.state.setup_seconds = self.elapsed().as_secs_f64();
        self.save_checkpoint()
    }

    /// Trains until the run ends or `stop` is set. A run that has ended is tested and closed.
    pub fn complete(mut self, stop: &AtomicBool) -> Result<RunResult> {
        let ending = self.train(stop).inspect_err(|error| {
            // If the report cannot be written either, the first failure is the one to tell.
            let _ = self.save_report(&format!("Failed: {error:#}."));
        })?;
        self.bar = ProgressBar::default();
        let is_over = ending != Ending::Interrupted;
        self.report.gains = Gain::on_validation(self.validator.name, &self.report.records);
        if is_over {
            self.check_gains()?;
            self.report.test = self.test.map(|set| self.test_best(set)).transpose()?;
        }
        let status = match ending {
            Ending::Limit => "Finished.".into(),
            Ending::StoppedEarly => format!(
                "Stopped early: {} validations in a row brought too little gain.",
                self.trainer.config().patience
            ),
            Ending::Interrupted => "Interrupted.".into(),
        };
        crate::say!("{status}");
        self.save_report(&status)?;
        let outcome = RunResult {
            folder: self.folder.path.clone(),
            ending,
            warnings: self.report.warnings().cloned().collect(),
            gains: self.report.gains,
            test: self.report.test,
            data_fingerprint: self.trainer.state.data_fingerprint,
        };
        if is_over {
            self.folder.close(&outcome)?;
        }
        Ok(outcome)
    }

    fn train(&mut self, stop: &AtomicBool) -> Result<Ending> {
        let mut last_checkpoint = Instant::now();
        let mut last_report: Option<Instant> = None;
        loop {
            let took = self.step()?;
            let due = self.trainer.due();
            if due == Due::End {
                self.validate(Trigger::Last)?;
                return Ok(Ending::Limit);
            }
            let is_validated = due == Due::Validation;
            if is_validated {
                self.validate(Trigger::Regular)?;
                if self.trainer.should_stop_early() {
                    return Ok(Ending::StoppedEarly);
                }
                if last_report.is_none_or(|last| last.elapsed() >= REPORT_INTERVAL) {
                    self.save_report("Running.")?;
                    last_report = Some(Instant::now());
                }
            }
            // A checkpoint follows each validation, so that it is never older than the best model.
            let is_stopping = stop.load(Ordering::Relaxed);
            if is_validated
                || is_stopping
                || last_checkpoint.elapsed() + took >= self.checkpoint_interval
            {
                self.save_checkpoint()?;
                last_checkpoint = Instant::now();
            }
            if is_stopping {
                if !is_validated {
                    self.validate(Trigger::Interruption)?;
                }
                return Ok(Ending::Interrupted);
            }
        }
    }

    /// Makes an update, shows the progress if it is time to, and returns how long the update took.
    fn step(&mut self) -> Result<Duration> {
        self.trainer.record_time(self.elapsed(), Duration::ZERO);
        let began = Instant::now();
        let step = match &self.cluster {
            Some(cluster) => cluster.step(&mut self.trainer, self.validator.replicas)?,
            None => self.trainer.step(self.validator.replicas),
        };
        // A GPU runs behind its thread. Before a speed is reported, the wait for it must count.
        let is_shown = self.bar.is_due();
        if is_shown || self.trainer.due() != Due::Step {
            self.validator.replicas.wait()?;
        }
        let took = began.elapsed();
        self.trainer.record_time(self.elapsed(), took);

        self.learning_rate = step.learning_rate;
        self.since_shown.add(step.loss.clone(), took);
        self.since_validation.add(step.loss, took);
        if is_shown {
            let line = status_line(&self.trainer, self.since_shown.read()?);
            self.bar.show(self.trainer.share_done(), &line);
        }
        Ok(took)
    }

    fn elapsed(&self) -> Duration {
        self.time_before + self.began.elapsed()
    }

    /// Measures the model, saves it if it is the best so far, and tells the user.
    fn validate(&mut self, trigger: Trigger) -> Result<()> {
        let is_start = trigger == Trigger::Start;
        let training = (!is_start)
            .then(|| self.since_validation.read())
            .transpose()?;
        let at = self.trainer.progress();
        let mut validation = self.trainer.validate(&self.validator, trigger)?;
        if validation.is_best {
            if trigger == Trigger::Interruption {
                self.folder.set_model_aside()?;
            }
            self.folder.save_model(&validation.model)?;
        }
        let text = describe(&validation, at);
        let mut on_general = match is_start {
            true => self.measure_general(&mut validation.model)?.into_iter(),
            false => Default::default(),
        };
        for (result, warnings) in validation.results.into_iter().zip(validation.warnings) {
            // Before any update, the loss on the sample of training pairs stands in.
            let training = training.unwrap_or(Reading {
                loss: result
                    .on_training
                    .map_or(result.evaluation.loss, |it| it.loss),
                tokens_per_second: 0.0,
            });
            let record = ValidationRecord {
                update: at.updates,
                epoch: at.epochs,
                seconds: at.seconds,
                target_tokens: at.target_tokens,
                tokens_per_second: training.tokens_per_second,
                learning_rate: self.learning_rate,
                train_loss: training.loss,
                validation: result,
                general_bleu: on_general.next().map(|it| it.evaluation.bleu),
                best: validation.is_best,
                warnings,
            };
            self.folder.log(&record)?;
            self.report.records.push(record);
        }
        self.bar.above(|| crate::say!("{text}"));
        Ok(())
    }

    /// Greedily, in each direction. Nothing if there is no second validation set.
    fn measure_general(&self, model: &mut ModelFile) -> Result<Vec<ValidationResult>> {
        let Some(set) = self.general else {
            return Ok(Vec::new());
        };
        let config = self.trainer.config();
        Ok(self
            .validator
            .test(model, config, &set.name, &set.pairs, 1)?)
    }

    /// Warns if fine-tuning has gained nothing, or has cost too much on general text.
    fn check_gains(&mut self) -> Result<()> {
        let records = &self.report.records;
        self.report
            .closing_warnings
            .extend(gain::none_gained(records).or_else(|| gain::unmeasured(records)));
        if let Some(set) = self.general {
            let after = self.measure_general(&mut read_model(&self.folder.path)?)?;
            let after = after.iter().map(|result| &result.evaluation);
            let gains = Gain::on_general(&set.name, records, after);
            let warnings = gains.iter().filter_map(Gain::forgetting);
            self.report.closing_warnings.extend(warnings);
            self.report.gains.extend(gains);
        }
        Ok(())
    }

    /// Measures the best model, and saves it with the scores on its card.
    fn test_best(&self, set: &Set) -> Result<TestResult> {
        let mut best = read_model(&self.folder.path)?;
        let config = self.trainer.config();
        let beam = Options::for_model(&best.header).beam;
        let directions = self
            .validator
            .test(&mut best, config, &set.name, &set.pairs, beam)?;
        self.folder.save_model(&best)?;
        Ok(TestResult {
            set: set.name.clone(),
            directions,
        })
    }

    fn save_checkpoint(&mut self) -> Result<()> {
        self.trainer.record_time(self.elapsed(), Duration::ZERO);
        self.trainer.state.metrics_bytes = self.folder.metrics_bytes()?;
        let began = Instant::now();
        let checkpoint = self.trainer.checkpoint()?;
        if let Some(cluster) = &self.cluster {
            cluster.align(&checkpoint)?;
        }
        self.folder.save_checkpoint(checkpoint)?;
        self.checkpoint_interval = CHECKPOINT_INTERVAL.max(TRAINING_PER_SAVING * began.elapsed());
        Ok(())
    }

    fn save_report(&mut self, status: &str) -> Result<()> {
        self.report.status = status.into();
        let page = self.report.to_html();
        self.folder.write(REPORT, page.as_bytes())
    }
}
