//! Telling when a model is learning its corpus by heart.

use super::validation::Quality;

/// A warning, if the model is far better on training pairs than on validation pairs. A healthy
/// model is somewhat better on them too.
pub fn overfitting(training: Quality, validation: Quality) -> Option<String> {
    // BLEU alone would not do: early on it jumps about on so few sentences, while the losses agree.
    let bleu_is_far_ahead = training.bleu > validation.bleu + (validation.bleu + 5.0).min(40.0)
        && validation.loss > training.loss + 0.5;
    let loss_is_far_ahead =
        training.bleu > 1.5 * validation.bleu + 1.0 && validation.loss > training.loss + 1.25;
    (bleu_is_far_ahead || loss_is_far_ahead).then(|| format!(
        "the model is overfitting: BLEU is {:.1} on sentences that it trains on and {:.1} on the validation set (loss {:.2} and {:.2}). It is learning the corpus by heart, and more time will help little. Add data, fine-tune a trained model, raise dropout, or choose a smaller model. Check too that the validation set is the same kind of text.",
        training.bleu, validation.bleu, training.loss, validation.loss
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
        for (training, validation, is_due) in [
            ((99.0, 0.1), (9.0, 6.0), true),
            ((99.0, 0.1), (55.0, 1.0), true),
            ((7.4, 2.85), (4.1, 4.18), true),
            ((12.3, 2.09), (1.8, 2.3), false),
            ((0.9, 4.0), (0.1, 5.5), false),
            ((70.0, 0.6), (41.0, 1.7), false),
            ((4.0, 4.0), (0.5, 4.2), false),
        ] {
            assert_eq!(
                overfitting(quality(training), quality(validation)).is_some(),
                is_due,
                "{training:?} against {validation:?}"
            );
        }
    }
}
