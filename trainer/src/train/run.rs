//! The training loop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use shared::model::{Noise, Pair, Parameters};
use shared::model_file::{Compute, Header, ModelFile};
use shared::translator::{self, Options};

use super::alarms::Diverged;
use super::folder::{REPORT, Record, RunFolder};
use super::learner::{Learner, Update};
use super::position::Position;
use super::progress::{Progress, Tally};
use super::report::Report;
use super::validation::{Judge, Quality};
use super::{Ending, Examples, Outcome, Stream, TestResult, schedule};
use crate::corpus::{Corpus, TextPair};
use crate::files::read_model;
use crate::recipe::Recipe;
use crate::terminal::{excerpt, rounded};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(50);
const REPORT_INTERVAL: Duration = Duration::from_secs(5);
/// The most training pairs that are translated at a validation, and samples that are printed.
const KNOWN_PAIRS: usize = 200;
const SHOWN_SAMPLES: usize = 2;

pub struct Run<'a> {
    pub recipe: &'a Recipe,
    pub corpus: &'a Corpus,
    pub examples: &'a Examples,
    pub judge: Judge<'a>,
    pub folder: RunFolder,
    pub header: Header,
    pub learner: Learner,
    pub position: Position,
    pub report: Report,
    /// When this process began to learn, and the seconds that had been spent before.
    pub clock: (Instant, f64),
    pub progress: Progress,
    pub since_validation: Tally,
}

/// Why a validation is made.
#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Regular,
    Last,
    /// A run that is resumed must go on as if this one had not been made.
    Interruption,
}

impl Run<'_> {
    pub fn complete(mut self, stop: &AtomicBool) -> Result<Outcome> {
        let ending = self.learn(stop).inspect_err(|error| {
            // If the report cannot be written either, the first failure is the one to tell.
            let _ = self.save_report(&format!("Failed: {error:#}."));
        })?;
        self.progress = Progress::default();
        if let Some(set) = self
            .corpus
            .test
            .as_ref()
            .filter(|_| ending != Ending::Interrupted)
        {
            let mut best = read_model(&self.folder.path)?;
            let directions = self
                .judge
                .measure(&mut best, set, &[], Options::default().beam)?;
            self.folder.save_model(&best)?;
            self.report.test = Some(TestResult {
                set: set.name.clone(),
                directions,
            });
        }
        let status = match ending {
            Ending::Limit => "Finished.".into(),
            Ending::StoppedEarly => format!(
                "Stopped early: {} validations in a row brought too little gain.",
                self.recipe.training.patience
            ),
            Ending::Interrupted => "Interrupted.".into(),
        };
        crate::say!("{status}");
        self.save_report(&status)?;
        let outcome = Outcome {
            folder: self.folder.path.clone(),
            ending,
            warnings: self.report.warnings().cloned().collect(),
            test: self.report.test,
        };
        if ending != Ending::Interrupted {
            self.folder.close(&outcome)?;
        }
        Ok(outcome)
    }

    fn learn(&mut self, stop: &AtomicBool) -> Result<Ending> {
        let (recipe, training, examples) = (self.recipe, &self.recipe.training, self.examples);
        let closing_tokens = self.closing_tokens();
        let (mut last_checkpoint, mut last_report) = (Instant::now(), None::<Instant>);
        loop {
            let batches = examples.batches(
                training,
                Stream::Batches.key(recipe).child(self.position.epochs),
            );
            let share_done = |run: &mut Self| {
                run.position.seconds = run.seconds();
                run.position
                    .share_done(training, batches.len(), closing_tokens)
                    .min(1.0)
            };
            let remaining = batches
                .get(self.position.batches..)
                .filter(|remaining| !remaining.is_empty());
            for batch in
                remaining.context("the recipe's batches have changed since the run began")?
            {
                let (done, began) = (share_done(self), Instant::now());
                let rate = examples.with_pairs(batch, |pairs| self.update(pairs, done));
                let (done, took) = (share_done(self), began.elapsed());
                let left = (self.position.seconds - self.position.setup_seconds) * (1.0 - done)
                    / done.max(1e-9);
                self.progress.tick(
                    self.position.epochs + 1,
                    done,
                    Duration::from_secs_f64(left),
                )?;

                let (epoch, ends_epoch) = (
                    self.position.epoch(batches.len()),
                    self.position.batches == batches.len(),
                );
                if ends_epoch {
                    (self.position.epochs, self.position.batches) = (self.position.epochs + 1, 0);
                }
                if done >= 1.0 {
                    self.validate(epoch, rate, Occasion::Last)?;
                    return Ok(Ending::Limit);
                }
                let is_due = ends_epoch || self.position.updates % training.validate_every == 0;
                if is_due {
                    self.validate(epoch, rate, Occasion::Regular)?;
                    if self
                        .position
                        .watch
                        .is_out_of_patience(self.position.updates, training)
                    {
                        return Ok(Ending::StoppedEarly);
                    }
                    if last_report.is_none_or(|last| last.elapsed() >= REPORT_INTERVAL) {
                        self.save_report("Running.")?;
                        last_report = Some(Instant::now());
                    }
                }
                let is_stopped = stop.load(Ordering::Relaxed);
                if is_stopped
                    || ends_epoch
                    || last_checkpoint.elapsed() + took >= CHECKPOINT_INTERVAL
                {
                    self.save_checkpoint()?;
                    last_checkpoint = Instant::now();
                }
                if is_stopped {
                    if !is_due {
                        self.validate(epoch, rate, Occasion::Interruption)?;
                    }
                    return Ok(Ending::Interrupted);
                }
            }
        }
    }

    /// Returns the learning rate that it used.
    fn update(&mut self, pairs: &[Pair], done: f64) -> f64 {
        let (training, number) = (&self.recipe.training, self.position.updates + 1);
        let noise = Noise {
            dropout: training.dropout as f32,
            teacher_forcing: schedule::teacher_forcing(training, done) as f32,
            key: Stream::Noise.key(self.recipe).child(number),
        };
        let update = Update {
            number,
            learning_rate: schedule::learning_rate(training, number, done),
            noise,
        };
        let began = Instant::now();
        let nll = self
            .learner
            .update(pairs, &update, training, self.judge.hardware);
        let (busy, tokens) = (
            began.elapsed(),
            pairs.iter().map(|pair| pair.target.len()).sum(),
        );

        self.progress.recent.add(nll.clone(), tokens, busy);
        self.since_validation.add(nll, tokens, busy);
        self.position.updates = number;
        self.position.batches += 1;
        self.position.target_tokens += tokens as u64;
        self.position.busy_seconds += busy.as_secs_f64();
        update.learning_rate
    }

    fn seconds(&self) -> f64 {
        self.clock.1 + self.clock.0.elapsed().as_secs_f64()
    }

    /// Training pairs from all over the corpus, the same at each validation.
    fn known_pairs(&self) -> Vec<TextPair> {
        let (sample, count) = (
            &self.corpus.sample,
            self.corpus.valid.pairs.len().min(KNOWN_PAIRS),
        );
        let is_short =
            |pair: &&TextPair| pair.iter().all(|side| side.len() < super::MAX_TOKENS - 1);
        sample
            .iter()
            .step_by(sample.len().div_ceil(count))
            .filter(is_short)
            .cloned()
            .collect()
    }

    /// How many tokens could be trained on in the time that the last validation and the test take.
    /// Training on a token costs three forward passes; greedy decoding and the loss cost about
    /// four, and with a beam about nine.
    fn closing_tokens(&self) -> f64 {
        let greedy = self.corpus.valid.pairs.len() + self.known_pairs().len();
        let with_beam = self.corpus.test.as_ref().map_or(0, |test| test.pairs.len());
        let pairs = (4 * greedy + 9 * with_beam) as f64 / 3.0;
        pairs * (self.judge.directions.len() * self.examples.target_tokens()) as f64
            / self.examples.len() as f64
    }

    /// Measures the model, saves it if it is the best so far, and tells the user.
    fn validate(&mut self, epoch: f64, learning_rate: f64, occasion: Occasion) -> Result<()> {
        let (train_loss, tokens_per_second) = self
            .since_validation
            .take()?
            .expect("an update came before");
        let Position {
            updates,
            target_tokens,
            seconds,
            ..
        } = self.position;
        let mut header = self.header.clone();
        header.card.compute = Compute {
            device: self.judge.hardware.description.clone(),
            updates,
            target_tokens,
        };
        let mut model = snapshot(header, self.learner.model())?;
        let measurements = self
            .judge
            .measure(&mut model, &self.corpus.valid, &self.known_pairs(), 1)
            .map_err(|error| match error.downcast_ref() {
                Some(translator::Error::Computation(_)) => error.context(Diverged),
                _ => error,
            })?;
        let quality = Quality::of(&measurements);
        ensure!(quality.loss.is_finite(), Diverged);

        let best = self
            .position
            .watch
            .note(quality, updates, &self.recipe.training);
        if best {
            if occasion == Occasion::Interruption {
                self.folder.set_model_aside()?;
            }
            self.folder.save_model(&model)?;
        }
        let (time, mark) = (
            rounded(Duration::from_secs_f64(seconds)),
            if best { ", the best so far" } else { "" },
        );
        let mut text = format!("Validation after epoch {epoch:.1}, update {updates}, {time}{mark}");
        for validation in measurements {
            text += &format!("\n  {}", validation.figures());
            for sample in validation.samples.iter().take(SHOWN_SAMPLES) {
                text += &format!(
                    "\n    {}\n    → {}",
                    excerpt(&sample.source),
                    excerpt(&sample.translation)
                );
            }
            let warnings =
                self.position
                    .watch
                    .warnings(&validation, updates, occasion == Occasion::Last);
            text.extend(
                warnings
                    .iter()
                    .map(|warning| format!("\nwarning: {warning}")),
            );
            let record = Record {
                update: updates,
                epoch,
                seconds,
                target_tokens,
                tokens_per_second,
                learning_rate,
                train_loss,
                validation,
                best,
                warnings,
            };
            self.folder.log(&record)?;
            self.report.add(record);
        }
        self.progress.gauge.above(|| crate::say!("{text}"));
        Ok(())
    }

    fn save_checkpoint(&mut self) -> Result<()> {
        (self.position.seconds, self.position.metrics_bytes) =
            (self.seconds(), self.folder.metrics_bytes()?);
        let header = Header {
            checkpoint: Some(serde_json::to_value(&self.position)?),
            ..self.header.clone()
        };
        self.folder
            .save_checkpoint(snapshot(header, &self.learner.state())?)
    }

    fn save_report(&mut self, status: &str) -> Result<()> {
        self.report.status = status.into();
        self.folder
            .write(REPORT, self.report.to_string().as_bytes())
    }
}

/// Nothing that is not finite may replace a good model or checkpoint.
fn snapshot(header: Header, parameters: &Parameters) -> Result<ModelFile> {
    let file = pollster::block_on(ModelFile::new(header, parameters))?;
    if file.is_finite() {
        Ok(file)
    } else {
        Err(anyhow!(Diverged))
    }
}
