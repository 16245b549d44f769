//! How far a run has come, and how far it has to go.

use serde::{Deserialize, Serialize};

use super::config::TrainingConfig;
use super::early_stopping::EarlyStopping;

/// The share of a time limit that is planned for. The rest is slack.
const PLANNED_TIME: f64 = 0.995;

/// A point in a run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub updates: u64,
    /// Passes over the data, with the fraction of the present one.
    pub epochs: f64,
    pub seconds: f64,
    pub target_tokens: u64,
}

impl Progress {
    /// Whether the run has reached one of its limits.
    pub fn is_past(&self, config: &TrainingConfig) -> bool {
        let time = config.max_time.map(|limit| limit.0.as_secs_f64());
        time.is_some_and(|limit| self.seconds >= limit)
            || config
                .epochs
                .is_some_and(|limit| self.epochs >= limit.get() as f64)
            || config
                .steps
                .is_some_and(|limit| self.updates >= limit.get())
    }
}

/// All that a checkpoint holds beside its tensors. The names are those of the stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TrainState {
    /// The epochs that are complete.
    pub epochs: u64,
    /// The batches of the present epoch that are done.
    pub batches: usize,
    pub updates: u64,
    pub target_tokens: u64,
    /// The time since the run began, without its pauses.
    pub seconds: f64,
    /// What `seconds` was at the schedule's first update.
    pub setup_seconds: f64,
    /// The time spent in updates since the schedule began.
    pub busy_seconds: f64,
    /// Where the schedule began: at zero, unless a finished run was extended.
    #[serde(default)]
    pub schedule_start: Progress,
    #[serde(rename = "watch")]
    pub(super) early_stopping: EarlyStopping,
    /// The [`Fingerprint`](super::Fingerprint) of the training and validation pairs.
    pub data_fingerprint: Option<String>,
    /// What version 1 of the run folder has in place of that.
    #[serde(rename = "fingerprint", skip_serializing_if = "Option::is_none")]
    pub(super) token_fingerprint: Option<String>,
    /// The length of the caller's log of validations, which it cuts back to this when resuming.
    pub metrics_bytes: u64,
}

impl TrainState {
    pub(super) fn progress(&self, batches_in_epoch: usize) -> Progress {
        Progress {
            updates: self.updates,
            epochs: self.epochs as f64 + self.batches as f64 / batches_in_epoch as f64,
            seconds: self.seconds,
            target_tokens: self.target_tokens,
        }
    }

    /// The share of the schedule that is over, by the limit that is nearest, from 0 to 1. Time is
    /// left at the end for training on `reserved_tokens`.
    pub(super) fn share_done(
        &self,
        config: &TrainingConfig,
        batches_in_epoch: usize,
        reserved_tokens: f64,
    ) -> f64 {
        let start = self.schedule_start;
        let now = self.progress(batches_in_epoch);
        let by_time = config.max_time.map(|limit| {
            let limit = limit.0.as_secs_f64();
            let tokens = (now.target_tokens - start.target_tokens).max(1);
            let reserved = reserved_tokens * self.busy_seconds / tokens as f64;
            let available = PLANNED_TIME * limit - self.setup_seconds - reserved;
            // However slow the rest, half of the time goes to learning.
            (now.seconds - self.setup_seconds) / available.max((limit - start.seconds) / 2.0)
        });
        let by_epochs = config
            .epochs
            .map(|limit| (now.epochs - start.epochs) / (limit.get() as f64 - start.epochs));
        let by_steps = config.steps.map(|limit| {
            (now.updates - start.updates) as f64 / (limit.get() as f64 - start.updates as f64)
        });
        let shares = [by_time, by_epochs, by_steps].into_iter().flatten();
        shares.fold(0.0, f64::max).min(1.0)
    }
}
