//! A difference in BLEU, split between the factors of the score.
//!
//! BLEU is a product, so the logarithm of the ratio of two scores is a sum with a term for each
//! factor. Each factor gets the share of the difference that its term has of that sum: the
//! logarithmic mean Divisia index (Ang 2005).

use serde::{Deserialize, Serialize};

use crate::BleuScore;

/// One factor of BLEU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The part's name, such as "2-gram precision" or "brevity penalty".
    pub name: String,
    /// The part's value for each system, in per cent.
    pub values: [f64; 2],
    /// The part's share of the second BLEU less the first.
    pub difference: f64,
}

pub(super) fn of(scores: &[BleuScore; 2]) -> Vec<Part> {
    // Each factor's value in per cent, and its weighted logarithm.
    let factors = |score: &BleuScore| {
        let orders = score
            .precisions
            .iter()
            .copied()
            .zip(score.weights.iter().copied());
        let all = orders.chain([(100.0 * score.brevity_penalty, 1.0)]);
        Vec::from_iter(all.map(|(value, weight)| match weight {
            0.0 => (value, 0.0),
            _ => (value, weight * (value / 100.0).ln()),
        }))
    };
    let [first, second] = scores.each_ref().map(factors);
    let difference = scores[1].score - scores[0].score;
    let has_zero = scores.iter().any(|it| it.score == 0.0);
    let terms = Vec::from_iter(
        first
            .iter()
            .zip(&second)
            .map(|(first, second)| match has_zero {
                // The factors that are 0 bear it all, which is the method's limit.
                true => f64::from(first.0 == 0.0 || second.0 == 0.0),
                false => second.1 - first.1,
            }),
    );
    let sum: f64 = terms.iter().sum();
    let scale = if sum.abs() > 1e-12 {
        difference / sum
    } else {
        scores[0].score
    };
    let part = |(index, term): (usize, &f64)| Part {
        name: match index + 1 {
            order if order < terms.len() => format!("{order}-gram precision"),
            _ => "brevity penalty".into(),
        },
        values: [first[index].0, second[index].0],
        difference: scale * term,
    };
    terms.iter().enumerate().map(part).collect()
}
