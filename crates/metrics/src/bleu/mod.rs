//! BLEU (Papineni et al. 2002), as sacreBLEU, `multi-bleu.perl` and NLTK each compute it.
//!
//! All three clip n-grams and choose the reference length alike. They differ in how they cut the
//! text into tokens, and in what they do about an order without a match.

mod breakdown;
mod counts;
mod nltk;
mod score;
mod summary;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use breakdown::{Breakdown, NgramCounts};
pub use counts::{BleuCounts, OrderCounts};
pub use nltk::{NltkOptions, NltkSmoothing};
pub use score::{BleuScore, Smoothing};

use super::metric::{FloatWidth, Resample, check_option, texts};
use super::ngrams::TokenIds;
use super::signature::{case, yes_no};
use super::tokenizer::is_space;
use super::{MAX_ORDER, Metric, MetricError, Signature, Tokenizer};

/// BLEU's settings. The defaults are sacreBLEU's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BleuOptions {
    /// How text is cut into tokens.
    pub tokenizer: Tokenizer,
    /// Whether case is ignored.
    pub lowercase: bool,
    /// The longest n-gram counted, from 1 to [`MAX_ORDER`].
    pub max_order: usize,
    /// What an order without a match is worth.
    pub smoothing: Smoothing,
    /// Whether orders longer than the hypothesis are left out, instead of making the score 0.
    /// Turn it on to score single sentences.
    pub effective_order: bool,
}

impl Default for BleuOptions {
    fn default() -> Self {
        Self {
            tokenizer: Tokenizer::V13a,
            lowercase: false,
            max_order: 4,
            smoothing: Smoothing::Exponential,
            effective_order: false,
        }
    }
}

/// Whose BLEU it is.
#[derive(Clone, Debug, Default, PartialEq)]
enum BleuOrigin {
    #[default]
    SacreBleu,
    MultiBleu,
    Nltk(NltkOptions),
}

/// The BLEU [`Metric`]. The default is sacreBLEU's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bleu {
    options: BleuOptions,
    convention: BleuOrigin,
}

impl Bleu {
    /// BLEU as sacreBLEU computes it.
    ///
    /// # Errors
    ///
    /// If the order or the smoothing value is out of range.
    pub fn new(options: BleuOptions) -> Result<Self, MetricError> {
        let order = options.max_order;
        let in_range = (1..=MAX_ORDER).contains(&order);
        check_option(in_range, "the maximum order", "from 1 to 100", order)?;
        if let Smoothing::Floor(value) | Smoothing::AddK(value) = options.smoothing {
            check_constant("the smoothing value", value)?;
        }
        Ok(Self {
            options,
            convention: BleuOrigin::SacreBleu,
        })
    }

    /// BLEU as Moses's `multi-bleu.perl` computes it: on text that is already tokenised, with no
    /// smoothing. Only ASCII white space separates, and `lowercase` changes only `A` to `Z`.
    pub fn multi_bleu(lowercase: bool) -> Self {
        let options = BleuOptions {
            tokenizer: Tokenizer::None,
            lowercase,
            smoothing: Smoothing::None,
            ..BleuOptions::default()
        };
        Self {
            options,
            convention: BleuOrigin::MultiBleu,
        }
    }

    /// BLEU as NLTK's `corpus_bleu` and `sentence_bleu` compute it, times 100.
    ///
    /// # Errors
    ///
    /// If a weight or a smoothing constant is out of range, or there are too few or many weights.
    pub fn nltk(nltk: NltkOptions) -> Result<Self, MetricError> {
        nltk.check()?;
        let options = BleuOptions {
            tokenizer: nltk.tokenizer,
            lowercase: nltk.lowercase,
            max_order: nltk.weights.len(),
            smoothing: Smoothing::None,
            effective_order: false,
        };
        Ok(Self {
            options,
            convention: BleuOrigin::Nltk(nltk),
        })
    }

    /// The settings in force. NLTK's weights and smoothing are not among them.
    pub fn options(&self) -> BleuOptions {
        self.options
    }

    /// This metric for single sentences: sacreBLEU's BLEU with the effective order.
    #[must_use]
    pub fn for_sentences(&self) -> Self {
        let mut bleu = self.clone();
        bleu.options.effective_order = self.convention == BleuOrigin::SacreBleu;
        bleu
    }

    /// Checks that the program imitated has a score for these counts. Where it has none,
    /// [`Metric::score`] gives 0. sacreBLEU always has one.
    ///
    /// # Errors
    ///
    /// For `multi-bleu.perl` when either side has no words, and for NLTK's method 6 when no
    /// trigram matches.
    pub fn check_defined(&self, counts: &BleuCounts) -> Result<(), MetricError> {
        let reason = match &self.convention {
            BleuOrigin::MultiBleu if counts.reference_length() == 0 => {
                "multi-bleu.perl has no score when the references have no words"
            }
            BleuOrigin::MultiBleu if counts.hypothesis_length() == 0 => {
                "multi-bleu.perl has no score when the hypotheses have no words"
            }
            BleuOrigin::Nltk(nltk) if nltk.fails_on(&self.row(counts)) => {
                "NLTK's smoothing method 6 has no score when no trigram matches"
            }
            _ => return Ok(()),
        };
        Err(MetricError::Undefined(reason))
    }

    /// The score of each order's matches and totals, and of the hypotheses' and the references' length.
    #[doc(hidden)]
    pub fn score_numbers(
        &self,
        matches: &[f64],
        totals: &[f64],
        lengths: [f64; 2],
    ) -> Result<BleuScore, MetricError> {
        let orders = matches.iter().zip(totals).take(self.options.max_order);
        if orders.len() < self.options.max_order {
            return Err(MetricError::Undefined("there are fewer counts than orders"));
        }
        let orders = orders.flat_map(|(&matches, &total)| [matches, total]);
        let row = Vec::from_iter(lengths.into_iter().chain(orders));
        Ok(score::sacrebleu(&row, &self.options, FloatWidth::Double))
    }

    /// The hypothesis and then the references, ready for [`Self::split`].
    fn prepare<'a>(
        &self,
        hypothesis: &'a str,
        references: &'a [impl AsRef<str>],
    ) -> Vec<Cow<'a, str>> {
        texts(hypothesis, references)
            .map(|text| self.normalize(text))
            .collect()
    }

    /// A text that is ready for [`Self::split`].
    pub(crate) fn normalize<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = match (&self.convention, self.options.lowercase) {
            (BleuOrigin::MultiBleu, false) => text.into(),
            (BleuOrigin::MultiBleu, true) => text.to_ascii_lowercase().into(),
            (_, false) => text.trim_end_matches(is_space).into(),
            (_, true) => text.trim_end_matches(is_space).to_lowercase().into(),
        };
        self.options.tokenizer.rewrite(text)
    }

    pub(crate) fn split<'a>(&self, text: &'a str, tokens: &mut Vec<&'a str>) {
        if self.convention == BleuOrigin::MultiBleu {
            let words = text.split([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
            tokens.extend(words.filter(|word| !word.is_empty()));
        } else {
            self.options.tokenizer.split(text, tokens);
        }
    }

    fn number(&self, texts: &[Cow<str>]) -> TokenIds {
        TokenIds::of_words(texts, |text, tokens| self.split(text, tokens))
    }

    fn count_segment(&self, segment: &TokenIds) -> BleuCounts {
        let mut counts = BleuCounts::of(segment, self.options.max_order);
        if matches!(self.convention, BleuOrigin::Nltk(_)) {
            counts.count_like_nltk(segment);
        }
        counts
    }

    fn compute(&self, row: &[f64], precision: FloatWidth) -> BleuScore {
        match &self.convention {
            BleuOrigin::SacreBleu => score::sacrebleu(row, &self.options, precision),
            BleuOrigin::MultiBleu => score::multi_bleu(row),
            BleuOrigin::Nltk(nltk) => nltk.score(row),
        }
    }
}

impl Metric for Bleu {
    type Counts = BleuCounts;
    type Score = BleuScore;

    fn name(&self) -> String {
        "BLEU".to_owned()
    }

    fn count(&self, hypothesis: &str, references: &[impl AsRef<str>]) -> BleuCounts {
        self.count_segment(&self.number(&self.prepare(hypothesis, references)))
    }

    fn score(&self, counts: &BleuCounts) -> BleuScore {
        self.compute(&self.row(counts), FloatWidth::Double)
    }

    fn value(&self, counts: &BleuCounts) -> f64 {
        self.score(counts).score
    }

    fn signature(&self, counts: &BleuCounts) -> Signature {
        let options = &self.options;
        let case = ("case", case(options.lowercase));
        let tokenizer = ("tok", options.tokenizer.name());
        let signature = |settings: &[_]| Signature::new(counts.references, settings);
        match &self.convention {
            BleuOrigin::SacreBleu => {
                let effective = ("eff", yes_no(options.effective_order));
                let smoothing = options.smoothing.to_string();
                signature(&[case, effective, tokenizer, ("smooth", &smoothing)])
            }
            BleuOrigin::MultiBleu => signature(&[("like", "multi-bleu"), case]),
            BleuOrigin::Nltk(nltk) => Signature::new(
                counts.references,
                &[
                    ("like", "nltk"),
                    case,
                    tokenizer,
                    ("smooth", &nltk.describe_smoothing()),
                    ("weights", &nltk.describe_weights()),
                    ("reweigh", yes_no(nltk.auto_reweigh)),
                ],
            ),
        }
    }
}

impl Resample<BleuCounts> for Bleu {
    fn row(&self, counts: &BleuCounts) -> Vec<f64> {
        let mut row = counts.row(self.options.max_order);
        if matches!(&self.convention, BleuOrigin::Nltk(nltk) if nltk.reads_last_segment()) {
            row.extend(counts.last_segment());
        }
        row
    }

    fn check_additive(&self) -> Result<(), MetricError> {
        match &self.convention {
            BleuOrigin::Nltk(nltk) if nltk.reads_last_segment() => Err(MetricError::Undefined(
                "NLTK's smoothing methods 5 to 7 depend on the order of the lines, \
                 so they cannot be resampled",
            )),
            _ => Ok(()),
        }
    }

    fn score_row(&self, row: &[f64], precision: FloatWidth) -> (f64, FloatWidth) {
        (self.compute(row, precision).score, FloatWidth::Double)
    }
}

/// Refuses a constant that would make a score negative, infinite or not a number.
fn check_constant(name: &'static str, value: f64) -> Result<(), MetricError> {
    let in_range = (0.0..=1e6).contains(&value);
    check_option(in_range, name, "from 0 to 1000000", value)
}
