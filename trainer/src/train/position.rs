//! How far a run has come, and how far it has to go.

use serde::{Deserialize, Serialize};

use super::alarms::Watch;
use crate::recipe::Training;

/// With the learner's tensors, this is all that a checkpoint needs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Position {
    /// Whole epochs, and batches of the next.
    pub epochs: u64,
    pub batches: usize,
    pub updates: u64,
    pub target_tokens: u64,
    /// In all, before the first update, and in updates alone.
    pub seconds: f64,
    pub setup_seconds: f64,
    pub busy_seconds: f64,
    pub watch: Watch,
    /// Of the data.
    pub fingerprint: String,
    /// The length of `metrics.jsonl` at this point.
    pub metrics_bytes: u64,
}

impl Position {
    pub fn epoch(&self, batches_in_epoch: usize) -> f64 {
        self.epochs as f64 + self.batches as f64 / batches_in_epoch as f64
    }

    /// The share of the run that is over, by the limit that is nearest. It is 1 at the end. The
    /// last validation and the test take as long as training on `closing_tokens`.
    pub fn share_done(
        &self,
        training: &Training,
        batches_in_epoch: usize,
        closing_tokens: f64,
    ) -> f64 {
        let by_time = training.max_time.map(|limit| {
            let closing = closing_tokens * self.busy_seconds / self.target_tokens.max(1) as f64;
            let limit = limit.0.as_secs_f64();
            // However slow the rest, half of the time goes to learning.
            (self.seconds - self.setup_seconds)
                / (0.995 * limit - self.setup_seconds - closing).max(limit / 2.0)
        });
        let by_epochs = training
            .epochs
            .map(|limit| self.epoch(batches_in_epoch) / limit.get() as f64);
        let by_steps = training
            .steps
            .map(|limit| self.updates as f64 / limit.get() as f64);
        [by_time, by_epochs, by_steps]
            .into_iter()
            .flatten()
            .fold(0.0, f64::max)
    }
}
