//! What a run shows on standard error while it trains.

use std::time::Duration;

use anyhow::Result;
use train::{Evaluation, LossSum, Progress, Trainer, Validation, ValidationResult};

use crate::terminal::{excerpt, rounded};

/// The translations that are printed at a validation, in each direction.
const SHOWN_SAMPLES: usize = 2;

/// The loss and speed of the updates since it was last read.
#[derive(Default)]
pub struct Meter {
    loss: Option<LossSum>,
    busy: Duration,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub loss: f64,
    pub tokens_per_second: f64,
}

impl Meter {
    pub fn add(&mut self, loss: LossSum, busy: Duration) {
        self.loss = Some(match self.loss.take() {
            Some(sum) => sum + loss,
            None => loss,
        });
        self.busy += busy;
    }

    /// Starts afresh. There must have been an update since the last reading.
    pub fn read(&mut self) -> Result<Reading> {
        let Self { loss, busy } = std::mem::take(self);
        let loss = loss.expect("an update comes before each reading");
        Ok(Reading {
            tokens_per_second: loss.target_tokens as f64 / busy.as_secs_f64(),
            loss: loss.mean()?,
        })
    }
}

/// The text beside the progress bar.
pub fn status_line(trainer: &Trainer, recent: Reading) -> String {
    let done = trainer.share_done();
    let spent = trainer.state.seconds - trainer.state.setup_seconds;
    let left = Duration::try_from_secs_f64(spent * (1.0 - done) / done.max(1e-9));
    format!(
        "epoch {}  loss {:.2}  ppl {:.1}  {:.0} tok/s  {} left",
        trainer.state.epochs + 1,
        recent.loss,
        recent.loss.exp(),
        recent.tokens_per_second,
        rounded(left.unwrap_or_default())
    )
}

pub fn describe(validation: &Validation, at: Progress) -> String {
    let mut text = format!(
        "Validation after epoch {:.1}, update {}, {}{}",
        at.epochs,
        at.updates,
        rounded(Duration::from_secs_f64(at.seconds)),
        if validation.is_best {
            ", the best so far"
        } else {
            ""
        }
    );
    if at.updates == 0 {
        text = "Validation before the first update".into();
    }
    for (result, warnings) in validation.results.iter().zip(&validation.warnings) {
        text += &format!("\n  {}", figures(result));
        for sample in result.samples.iter().take(SHOWN_SAMPLES) {
            let source = excerpt(&sample.source);
            text += &format!("\n    {source}\n    → {}", excerpt(&sample.translation));
        }
        for warning in warnings {
            text += &format!("\nwarning: {warning}");
        }
    }
    text
}

/// A result on one line.
pub fn figures(result: &ValidationResult) -> String {
    let Evaluation {
        from,
        to,
        bleu,
        beam,
        loss,
        perplexity,
        ..
    } = &result.evaluation;
    let mut figures = format!(
        "{from}→{to}  BLEU {bleu:.2} (beam {beam})  loss {loss:.3}  perplexity {perplexity:.2}"
    );
    if let Some(loss) = result.free_running_loss {
        let perplexity = loss.exp();
        figures += &format!(" (fed its own tokens: loss {loss:.3}, perplexity {perplexity:.2})");
    }
    if let Some(training) = result.on_training {
        figures += &format!("  training BLEU {:.2}", training.bleu);
    }
    figures
}
