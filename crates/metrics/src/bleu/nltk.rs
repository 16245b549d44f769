//! NLTK's BLEU: weighted orders, and the seven smoothing methods of Chen and Cherry 2014.

use serde::{Deserialize, Serialize};

use super::score::orders;
use super::{BleuScore, check_constant};
use crate::metric::check_option;
use crate::ngrams::total;
use crate::{MAX_ORDER, MetricError, Tokenizer};

/// The methods of NLTK's `SmoothingFunction`.
///
/// Methods 5 to 7 were made for sentences. On a corpus NLTK takes some of their counts from the
/// last segment alone, so the score depends on the order of the lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NltkSmoothing {
    /// None: a precision of 0 becomes the smallest normal number.
    #[default]
    Method0,
    /// An order without a match gets `epsilon` matches.
    Method1,
    /// One is added to the matches and the total of every order but the first.
    Method2,
    /// Orders without a match get half a match, a quarter, and so on.
    Method3,
    /// Method 3's smoothing, scaled by the logarithm of the hypothesis's length over `k`.
    Method4,
    /// Each precision is averaged with its two neighbours.
    Method5,
    /// From trigrams on, a prior from the two orders below is mixed in with weight `alpha`.
    Method6,
    /// Method 4, then method 5.
    Method7,
}

impl NltkSmoothing {
    /// Every method, indexed by its number.
    pub const ALL: &[Self] = &[
        Self::Method0,
        Self::Method1,
        Self::Method2,
        Self::Method3,
        Self::Method4,
        Self::Method5,
        Self::Method6,
        Self::Method7,
    ];
}

/// The settings of [`Bleu::nltk`](super::Bleu::nltk). The names and defaults are NLTK's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NltkOptions {
    /// NLTK takes tokens. The default makes them as Python's `text.split()` does.
    pub tokenizer: Tokenizer,
    /// Whether case is ignored.
    pub lowercase: bool,
    /// The weight of each order, unigrams first. The weights need not add up to 1.
    pub weights: Vec<f64>,
    /// What an order without a match is worth.
    pub smoothing: NltkSmoothing,
    /// Method 1's constant.
    pub epsilon: f64,
    /// Method 6's constant.
    pub alpha: f64,
    /// The constant of methods 4 and 7.
    pub k: f64,
    /// Whether the default weights are spread over fewer orders for fewer than four tokens.
    pub auto_reweigh: bool,
}

impl Default for NltkOptions {
    fn default() -> Self {
        Self {
            tokenizer: Tokenizer::None,
            lowercase: false,
            weights: vec![0.25; 4],
            smoothing: NltkSmoothing::Method0,
            epsilon: 0.1,
            alpha: 5.0,
            k: 5.0,
            auto_reweigh: false,
        }
    }
}

impl NltkOptions {
    pub(super) fn check(&self) -> Result<(), MetricError> {
        let name = "the number of weights";
        let orders = self.weights.len();
        let in_range = (1..=MAX_ORDER).contains(&orders);
        check_option(in_range, name, "from 1 to 100", orders)?;
        let enough = orders >= 3 || self.smoothing != NltkSmoothing::Method6;
        check_option(enough, name, "at least 3 for method 6", orders)?;
        for &weight in &self.weights {
            check_constant("a weight", weight)?;
        }
        for (name, value) in [("alpha", self.alpha), ("k", self.k)] {
            check_option(value > 0.0, name, "above 0", value)?;
            check_constant(name, value)?;
        }
        check_constant("epsilon", self.epsilon)
    }

    /// Whether a row of counts must end with those of the last segment.
    pub(super) fn reads_last_segment(&self) -> bool {
        use NltkSmoothing::{Method5, Method6, Method7};
        matches!(self.smoothing, Method5 | Method6 | Method7)
    }

    pub(super) fn fails_on(&self, row: &[f64]) -> bool {
        let matched = |order: usize| orders(row).nth(order - 1).is_some_and(|(n, _)| n > 0.0);
        self.smoothing == NltkSmoothing::Method6 && matched(1) && !matched(3)
    }

    pub(super) fn describe_smoothing(&self) -> String {
        let method = self.smoothing as u8;
        match self.smoothing {
            NltkSmoothing::Method1 => format!("method1[{}]", self.epsilon),
            NltkSmoothing::Method6 => format!("method6[{}]", self.alpha),
            NltkSmoothing::Method4 | NltkSmoothing::Method7 => {
                format!("method{method}[{}]", self.k)
            }
            _ => format!("method{method}"),
        }
    }

    pub(super) fn describe_weights(&self) -> String {
        let weights: Vec<_> = self.weights.iter().map(f64::to_string).collect();
        weights.join(",")
    }

    pub(super) fn score(&self, row: &[f64]) -> BleuScore {
        let mut bleu = BleuScore::zero(row, self.weights.len());
        bleu.weights.clone_from(&self.weights);
        let length = bleu.hypothesis_length as usize;
        if length == 0 {
            bleu.brevity_penalty = 0.0;
        }
        if row[2] == 0.0 || self.fails_on(row) {
            return bleu;
        }
        if self.auto_reweigh && length < 4 && self.weights == [0.25; 4] {
            bleu.weights[..length].fill(1.0 / length as f64);
            bleu.weights[length..].fill(0.0);
        }
        let precisions = self.smooth(row);
        let mut logarithm = 0.0;
        for (weight, &precision) in bleu.weights.iter_mut().zip(&precisions) {
            if precision > 0.0 {
                logarithm += *weight * precision.ln();
            } else {
                *weight = 0.0;
            }
        }
        bleu.score = 100.0 * (bleu.brevity_penalty * logarithm.exp());
        bleu.precisions = precisions.iter().map(|p| 100.0 * p).collect();
        bleu
    }

    /// The precisions, as fractions.
    fn smooth(&self, row: &[f64]) -> Vec<f64> {
        use NltkSmoothing::*;
        let (row, last) = row.split_at(2 + 2 * self.weights.len());
        let mut divisor = 1.0;
        let mut halve = || {
            divisor *= 2.0;
            divisor
        };
        let smooth = |(index, (matches, total)): (usize, (f64, f64))| match self.smoothing {
            Method2 if index > 0 => (matches + 1.0) / (total + 1.0),
            _ if matches > 0.0 => matches / total,
            Method0 => f64::MIN_POSITIVE,
            Method1 => self.epsilon / total,
            Method3 => 1.0 / (halve() * total),
            Method4 | Method7 if row[0] > 1.0 => 1.0 / (halve() * self.k / row[0].ln()) / total,
            _ => 0.0,
        };
        let mut precisions: Vec<f64> = orders(row).enumerate().map(smooth).collect();
        let last_total = |order| total(last[0] as usize, order) as f64;
        match self.smoothing {
            Method5 | Method7 => {
                // The order above the last is taken to be 5, however many weights there are.
                let beyond = last[1] / last_total(5).max(1.0);
                let mut below = precisions[0] + 1.0;
                for index in 0..precisions.len() {
                    let above = precisions.get(index + 1).copied().unwrap_or(beyond);
                    below = (below + precisions[index] + above) / 3.0;
                    precisions[index] = below;
                }
            }
            Method6 => {
                for (index, (matches, _)) in orders(row).enumerate().skip(2) {
                    let prior = match precisions[index - 2] {
                        0.0 => 0.0,
                        lower => precisions[index - 1].powi(2) / lower,
                    };
                    precisions[index] =
                        (matches + self.alpha * prior) / (last_total(index + 1) + self.alpha);
                }
            }
            _ => {}
        }
        precisions
    }
}
