//! From counts to a score. The order of the arithmetic is each peer's own, to keep its last digit.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::BleuOptions;
use crate::metric::FloatWidth;

/// What an order without a match is worth: methods 0 to 3 of Chen and Cherry 2014.
/// It displays as in a signature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Smoothing {
    /// `none`: nothing, so the score is 0.
    None,
    /// `floor`: this many matches. sacreBLEU's default is 0.1.
    Floor(f64),
    /// `add-k`: this is added to the matches and the total of every order but the first, matched
    /// or not. sacreBLEU's default is 1.
    AddK(f64),
    /// `exp`: half a match for the first such order, a quarter for the next, and so on.
    #[default]
    #[serde(rename = "exp")]
    Exponential,
}

impl Smoothing {
    /// `floor` with sacreBLEU's default value.
    pub const FLOOR: Self = Self::Floor(0.1);
    /// `add-k` with sacreBLEU's default value.
    pub const ADD_K: Self = Self::AddK(1.0);

    /// sacreBLEU's name for the method.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Floor(_) => "floor",
            Self::AddK(_) => "add-k",
            Self::Exponential => "exp",
        }
    }

    /// The method's constant, if it has one.
    #[doc(hidden)]
    pub fn value_mut(&mut self) -> Option<&mut f64> {
        match self {
            Self::Floor(value) | Self::AddK(value) => Some(value),
            Self::None | Self::Exponential => None,
        }
    }
}

impl fmt::Display for Smoothing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name();
        match self {
            Self::Floor(value) | Self::AddK(value) => write!(f, "{name}[{value:.2}]"),
            Self::None | Self::Exponential => f.write_str(name),
        }
    }
}

/// A BLEU score and its terms: `score = 100 × brevity_penalty × Π (precision / 100) ^ weight`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BleuScore {
    /// BLEU, from 0 to 100.
    pub score: f64,
    /// Each order's precision after smoothing, in percent, unigrams first.
    pub precisions: Vec<f64>,
    /// Each order's share in the geometric mean: 0 for an order that was left out.
    pub weights: Vec<f64>,
    /// The brevity penalty, from 0 to 1: below 1 when the hypotheses are shorter than the references.
    pub brevity_penalty: f64,
    /// The hypotheses' length in tokens.
    pub hypothesis_length: u64,
    /// The length in tokens of the references closest to the hypotheses'.
    pub reference_length: u64,
}

impl BleuScore {
    /// A score of 0 with the lengths and the brevity penalty of `row`.
    pub(super) fn zero(row: &[f64], max_order: usize) -> Self {
        let hypothesis = row[0];
        let reference = row[1];
        let brevity_penalty = if hypothesis < reference {
            (1.0 - reference / hypothesis).exp()
        } else {
            1.0
        };
        Self {
            score: 0.0,
            precisions: vec![0.0; max_order],
            weights: vec![1.0 / max_order as f64; max_order],
            brevity_penalty,
            hypothesis_length: hypothesis as u64,
            reference_length: reference as u64,
        }
    }

    /// The hypotheses' length over the references', or 0 if the references are empty.
    pub fn length_ratio(&self) -> f64 {
        match self.reference_length {
            0 => 0.0,
            length => self.hypothesis_length as f64 / length as f64,
        }
    }

    /// What sacreBLEU prints after the score:
    /// `57.1/50.0/40.0/25.0 (BP = 1.000 ratio = 1.000 hyp_len = 7 ref_len = 7)`.
    pub fn details(&self) -> String {
        format!(
            "{} (BP = {:.3} ratio = {:.3} hyp_len = {} ref_len = {})",
            self.joined_precisions(),
            self.brevity_penalty,
            self.length_ratio(),
            self.hypothesis_length,
            self.reference_length,
        )
    }

    /// The score as `multi-bleu.perl` prints it.
    pub fn multi_bleu_line(&self) -> String {
        format!(
            "BLEU = {:.2}, {} (BP={:.3}, ratio={:.3}, hyp_len={}, ref_len={})",
            self.score,
            self.joined_precisions(),
            self.brevity_penalty,
            self.length_ratio(),
            self.hypothesis_length,
            self.reference_length,
        )
    }

    fn joined_precisions(&self) -> String {
        let precisions: Vec<_> = self.precisions.iter().map(|p| format!("{p:.1}")).collect();
        precisions.join("/")
    }
}

impl fmt::Display for BleuScore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let decimals = f.precision().unwrap_or(2);
        write!(f, "BLEU = {:.decimals$} {}", self.score, self.details())
    }
}

/// The matches and the total of each order in a row of counts.
pub(super) fn orders(row: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    row[2..].chunks_exact(2).map(|order| (order[0], order[1]))
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub(super) fn sacrebleu(row: &[f64], options: &BleuOptions, precision: FloatWidth) -> BleuScore {
    let mut bleu = BleuScore::zero(row, options.max_order);
    if orders(row).all(|(matches, _)| matches == 0.0) {
        return bleu;
    }
    let round = |value| precision.round(value);
    let mut used = options.max_order;
    let mut divisor = 1.0;
    for (index, (mut matches, mut total)) in orders(row).enumerate() {
        if let (Smoothing::AddK(k), 1..) = (options.smoothing, index) {
            matches = round(matches + round(k));
            total = round(total + round(k));
        }
        if total == 0.0 {
            break;
        }
        if options.effective_order {
            used = index + 1;
        }
        bleu.precisions[index] = round(match options.smoothing {
            _ if matches > 0.0 => round(100.0 * matches) / total,
            Smoothing::Exponential => {
                divisor *= 2.0;
                100.0 / round(divisor * total)
            }
            Smoothing::Floor(value) => round(100.0 * value) / total,
            Smoothing::None | Smoothing::AddK(_) => 0.0,
        });
    }
    bleu.weights[..used].fill(1.0 / used as f64);
    bleu.weights[used..].fill(0.0);
    bleu.score = bleu.brevity_penalty * geometric_mean(&bleu.precisions[..used]);
    bleu
}

pub(super) fn multi_bleu(row: &[f64]) -> BleuScore {
    let mut bleu = BleuScore::zero(row, 4);
    let fractions = orders(row).map(|(matches, total)| matches / total.max(1.0));
    let fractions: Vec<f64> = fractions.collect();
    bleu.score = 100.0 * (bleu.brevity_penalty * geometric_mean(&fractions));
    bleu.precisions = fractions.iter().map(|fraction| 100.0 * fraction).collect();
    bleu
}
