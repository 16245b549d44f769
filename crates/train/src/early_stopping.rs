//! Choosing the best model, and ending a run that has nothing more to gain.

use serde::{Deserialize, Serialize};

use super::config::TrainingConfig;
use super::overfitting::overfitting;
use super::validation::{Quality, Trigger, ValidationResult};
use super::warnings::WarningKind;

/// However short its epochs, a run is given this many updates to make a gain.
const MIN_UPDATES_WITHOUT_GAIN: u64 = 100;
/// Once a model is overfitting, only this much more BLEU or less loss is a gain. A falling learning
/// rate brings smaller ones for as long as it falls.
const MIN_GAIN_WHEN_OVERFITTING: Quality = Quality {
    bleu: 1.0,
    loss: 0.1,
};
/// Until this update, a healthy model may give every input the same output.
const EARLY_UPDATES: u64 = 300;

/// What the validations so far have shown. It is stored in a checkpoint.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EarlyStopping {
    best: Option<Quality>,
    lowest_loss: Option<f64>,
    /// The validations since the last gain in BLEU or loss.
    #[serde(rename = "stale")]
    validations_without_gain: u32,
    #[serde(rename = "last_gain")]
    last_gain_update: u64,
    #[serde(rename = "gained")]
    last_gain_quality: Option<Quality>,
    /// The warnings that have been given.
    raised: Vec<WarningKind>,
}

impl EarlyStopping {
    /// A state that has all its patience left at `update`, and a model to beat.
    pub fn after(best: Quality, update: u64) -> Self {
        Self {
            best: Some(best),
            last_gain_update: update,
            ..Self::default()
        }
    }

    /// Records a validation, and returns whether it is the best so far.
    pub fn record(&mut self, quality: Quality, update: u64, config: &TrainingConfig) -> bool {
        let is_best = self
            .best
            .is_none_or(|best| quality.beats(best, config.keep_best));
        if is_best {
            self.best = Some(quality);
        }
        let is_lowest = self.lowest_loss.is_none_or(|lowest| quality.loss < lowest);
        if is_lowest {
            self.lowest_loss = Some(quality.loss);
        }
        let is_gain = match self.last_gain_quality {
            Some(last) if self.raised.contains(&WarningKind::Overfitting) => {
                (is_best && quality.bleu >= last.bleu + MIN_GAIN_WHEN_OVERFITTING.bleu)
                    || (is_lowest && quality.loss <= last.loss - MIN_GAIN_WHEN_OVERFITTING.loss)
            }
            _ => is_best || is_lowest,
        };
        if is_gain {
            self.validations_without_gain = 0;
            self.last_gain_update = update;
            self.last_gain_quality = Some(quality);
        } else {
            self.validations_without_gain += 1;
        }
        is_best
    }

    pub fn is_out_of_patience(&self, update: u64, config: &TrainingConfig) -> bool {
        config.patience > 0
            && self.validations_without_gain >= config.patience
            && update >= self.last_gain_update + MIN_UPDATES_WITHOUT_GAIN
    }

    /// The warnings that the validation just recorded calls for. Each is given once in a run.
    pub fn new_warnings(
        &mut self,
        result: &ValidationResult,
        update: u64,
        trigger: Trigger,
    ) -> Vec<String> {
        if trigger == Trigger::Start {
            return Vec::new();
        }
        let overfitting = result
            .on_training
            .and_then(|training| overfitting(training, result.evaluation.quality()));
        let same_output = result
            .same_output
            .filter(|_| trigger == Trigger::Last || update >= EARLY_UPDATES)
            .map(|same| same.to_string());
        let mut warnings = Vec::new();
        for (kind, warning) in [
            (WarningKind::Overfitting, overfitting),
            (WarningKind::SameOutput, same_output),
        ] {
            if let Some(warning) = warning.filter(|_| !self.raised.contains(&kind)) {
                self.raised.push(kind);
                warnings.push(warning);
            }
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quality((bleu, loss): (f64, f64)) -> Quality {
        Quality { bleu, loss }
    }

    #[test]
    fn a_creeping_gain_keeps_only_a_healthy_run_going() {
        let config = TrainingConfig::default();
        let last = |raised: &[WarningKind]| {
            let mut stopping = EarlyStopping {
                raised: raised.into(),
                ..EarlyStopping::default()
            };
            (1..30).find(|&number| {
                stopping.record(
                    quality((4.0, 4.2 - 0.015 * number as f64)),
                    200 * number,
                    &config,
                );
                stopping.is_out_of_patience(200 * number, &config)
            })
        };
        assert_eq!(
            [last(&[]), last(&[WarningKind::Overfitting])],
            [None, Some(6)]
        );
    }

    #[test]
    fn patience_runs_out_when_neither_bleu_nor_loss_gains() {
        let mut stopping = EarlyStopping::default();
        let config = TrainingConfig {
            patience: 2,
            ..TrainingConfig::default()
        };
        // At first BLEU is noise, and the loss chooses.
        let validations = [
            (1.0, 5.0),
            (0.5, 4.0),
            (2.0, 4.5),
            (20.0, 3.0),
            (19.0, 2.9),
            (21.0, 3.1),
            (20.0, 3.2),
            (20.0, 3.0),
        ];
        let seen = (1..).zip(validations).map(|(number, figures)| {
            let is_best = stopping.record(quality(figures), 200 * number, &config);
            match stopping.is_out_of_patience(200 * number, &config) {
                true => "stop",
                false if is_best => "best",
                false => "-",
            }
        });
        assert_eq!(
            Vec::from_iter(seen).join(" "),
            "best best - best - best - stop"
        );
    }
}
