//! Telling when a run is going wrong, and when it has nothing more to gain.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::examples::Examples;
use super::validation::{Measured, Quality};
use crate::recipe::Training;
use crate::terminal::grouped;

/// The parameters that a target token can support, in text that keeps repeating itself as captions
/// do, and in text as varied as news.
const PARAMETERS_PER_TOKEN: [usize; 2] = [80, 3];
/// The [`Examples::novelty`] from which text is varied. Multi30k has about 0.4, toy-ende 0.67.
const VARIED: f64 = 0.55;
/// However short its epochs, a run is given this many updates to make a gain.
const FEWEST_UPDATES: u64 = 100;
/// Once a model is overfitting, only this much more BLEU or less loss is a gain. Annealing brings
/// smaller ones for as long as it lasts.
const WORTHWHILE: Quality = Quality {
    bleu: 1.0,
    loss: 0.1,
};
/// Until this update, a model may well give every input the same answer.
const EARLY_UPDATES: u64 = 300;

/// The loss or a weight is no longer a finite number.
#[derive(Debug)]
pub struct Diverged;

impl std::fmt::Display for Diverged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the loss is no longer a finite number, so the run has stopped. Its best model and last good checkpoint, if it had any, are untouched. Start again with a lower --lr, from that model with --init if you like")
    }
}

pub fn too_large(parameters: usize, examples: &Examples) -> Option<String> {
    let tokens = examples.target_tokens();
    let [repetitive, varied] = PARAMETERS_PER_TOKEN.map(|ratio| ratio * tokens);
    let is_too_large =
        parameters > repetitive || (parameters > varied && examples.novelty() > VARIED);
    is_too_large.then(|| format!(
        "the model is too large for this corpus: {} parameters for {} target tokens. It will fit these sentences and translate new ones badly. Add data, fine-tune a trained model with --init, or choose a smaller model and more dropout.",
        grouped(parameters), grouped(tokens)
    ))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Alarm {
    Overfitting,
    SameOutput,
}

/// What the validations so far have shown.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watch {
    best: Option<Quality>,
    lowest_loss: Option<f64>,
    /// The validations since the last gain in BLEU or loss, and the update and result of that gain.
    stale: u32,
    last_gain: u64,
    gained: Option<Quality>,
    raised: Vec<Alarm>,
}

impl Watch {
    /// Notes a validation, and returns whether it is the best so far.
    pub fn note(&mut self, quality: Quality, update: u64, training: &Training) -> bool {
        let is_best = self
            .best
            .is_none_or(|best| quality.beats(best, training.keep_best));
        let is_lowest = self.lowest_loss.is_none_or(|lowest| quality.loss < lowest);
        self.best = is_best.then_some(quality).or(self.best);
        self.lowest_loss = is_lowest.then_some(quality.loss).or(self.lowest_loss);
        let is_gain = match self.gained {
            Some(gained) if self.raised.contains(&Alarm::Overfitting) => {
                (is_best && quality.bleu >= gained.bleu + WORTHWHILE.bleu)
                    || (is_lowest && quality.loss <= gained.loss - WORTHWHILE.loss)
            }
            _ => is_best || is_lowest,
        };
        if is_gain {
            (self.stale, self.last_gain, self.gained) = (0, update, Some(quality));
        } else {
            self.stale += 1;
        }
        is_best
    }

    pub fn is_out_of_patience(&self, update: u64, training: &Training) -> bool {
        training.patience > 0
            && self.stale >= training.patience
            && update >= self.last_gain + FEWEST_UPDATES
    }

    /// The warnings that the validation just noted calls for. Each is given once in a run.
    pub fn warnings(&mut self, measured: &Measured, update: u64, is_last: bool) -> Vec<String> {
        let overfitting = measured
            .on_training
            .as_ref()
            .and_then(|known| overfitting(*known, measured.quality()));
        let same_output = same_output(&measured.uncopied, measured.distinct_references)
            .filter(|_| is_last || update >= EARLY_UPDATES);
        let mut warnings = Vec::new();
        for (alarm, warning) in [
            (Alarm::Overfitting, overfitting),
            (Alarm::SameOutput, same_output),
        ] {
            if let Some(warning) = warning.filter(|_| !self.raised.contains(&alarm)) {
                self.raised.push(alarm);
                warnings.push(warning);
            }
        }
        warnings
    }
}

/// A healthy model scores better on what it was trained on too, but not by this much.
fn overfitting(known: Quality, new: Quality) -> Option<String> {
    // Early on, BLEU on a few sentences jumps about while the losses still agree.
    let is_far_ahead =
        known.bleu > new.bleu + (new.bleu + 5.0).min(40.0) && new.loss > known.loss + 0.5;
    let has_parted = known.bleu > 1.5 * new.bleu + 1.0 && new.loss > known.loss + 1.25;
    (is_far_ahead || has_parted).then(|| format!(
        "the model is overfitting: BLEU is {:.1} on sentences that it trains on and {:.1} on the validation set (loss {:.2} and {:.2}). It is learning the corpus by heart, and more time will help little. Add data, fine-tune a trained model with --init, raise dropout, or choose a smaller model. Check too that the validation set is the same kind of text.",
        known.bleu, new.bleu, known.loss, new.loss
    ))
}

fn same_output(translations: &[String], distinct_references: usize) -> Option<String> {
    let mut counts = HashMap::<&str, usize>::new();
    translations
        .iter()
        .for_each(|translation| *counts.entry(translation).or_default() += 1);
    let (most, all) = (counts.into_values().max()?, translations.len());
    (10 * most >= 9 * all && distinct_references >= (all / 2).max(3)).then(|| format!(
        "nearly every input gets the same output: {most} of {all} validation sentences. The model is ignoring its source. Train for longer if it has only begun; otherwise lower --lr, and check with `inspect` that the two sides are in step."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quality((bleu, loss): (f64, f64)) -> Quality {
        Quality { bleu, loss }
    }

    #[test]
    fn only_a_wide_gap_is_overfitting() {
        for (known, new, is_due) in [
            ((99.0, 0.1), (9.0, 6.0), true),
            ((99.0, 0.1), (55.0, 1.0), true),
            ((7.4, 2.85), (4.1, 4.18), true),
            ((12.3, 2.09), (1.8, 2.3), false),
            ((0.9, 4.0), (0.1, 5.5), false),
            ((70.0, 0.6), (41.0, 1.7), false),
            ((4.0, 4.0), (0.5, 4.2), false),
        ] {
            assert_eq!(
                overfitting(quality(known), quality(new)).is_some(),
                is_due,
                "{known:?} against {new:?}"
            );
        }
    }

    #[test]
    fn a_creeping_gain_keeps_only_a_healthy_run_going() {
        let training = Training::default();
        let last = |raised: &[Alarm]| {
            let mut watch = Watch {
                raised: raised.into(),
                ..Watch::default()
            };
            (1..30).find(|&number| {
                watch.note(
                    quality((4.0, 4.2 - 0.015 * number as f64)),
                    200 * number,
                    &training,
                );
                watch.is_out_of_patience(200 * number, &training)
            })
        };
        assert_eq!([last(&[]), last(&[Alarm::Overfitting])], [None, Some(6)]);
    }

    #[test]
    fn patience_runs_out_when_neither_bleu_nor_loss_gains() {
        let (mut watch, training) = (
            Watch::default(),
            Training {
                patience: 2,
                ..Training::default()
            },
        );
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
            let is_best = watch.note(quality(figures), 200 * number, &training);
            match watch.is_out_of_patience(200 * number, &training) {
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
