//! chrF (Popović 2015), the F-score of character n-grams, and chrF++ (2017), which adds words.

use std::borrow::Cow;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::metric::{FloatWidth, Resample, additive, check_option, texts};
use super::ngrams::{TokenIds, total};
use super::signature::{ReferenceCount, case, yes_no};
use super::{MAX_ORDER, Metric, MetricError, Signature, Tokenizer, is_space};

/// chrF's settings. The defaults are sacreBLEU's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ChrfOptions {
    /// The longest character n-gram, up to [`MAX_ORDER`].
    pub char_order: usize,
    /// The longest word n-gram, up to [`MAX_ORDER`]: 0 for chrF and 2 for chrF++.
    pub word_order: usize,
    /// How many times as much recall matters as precision.
    pub beta: u16,
    /// Whether case is ignored.
    pub lowercase: bool,
    /// Whether white space counts as characters.
    pub whitespace: bool,
    /// Whether to average the F-scores of all orders, as NLTK and the original script do, instead
    /// of the precisions and recalls of the orders that the text is long enough to have.
    pub eps_smoothing: bool,
}

impl Default for ChrfOptions {
    fn default() -> Self {
        Self {
            char_order: 6,
            word_order: 0,
            beta: 2,
            lowercase: false,
            whitespace: false,
            eps_smoothing: false,
        }
    }
}

/// What [`Chrf`] has counted in one segment, against its best reference, or in many.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChrfCounts {
    /// The n-grams in the hypothesis, in the reference and in both: character orders, then words.
    orders: Vec<[u64; 3]>,
    references: ReferenceCount,
}

impl AddAssign<&Self> for ChrfCounts {
    fn add_assign(&mut self, other: &Self) {
        if self.orders.len() < other.orders.len() {
            self.orders.resize(other.orders.len(), [0; 3]);
        }
        let sums = self.orders.as_flattened_mut().iter_mut();
        for (sum, count) in sums.zip(other.orders.as_flattened()) {
            *sum += count;
        }
        self.references.merge(other.references);
    }
}

additive!(ChrfCounts);

/// A chrF score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChrfScore {
    /// chrF, from 0 to 100.
    pub score: f64,
    name: String,
}

impl fmt::Display for ChrfScore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let decimals = f.precision().unwrap_or(2);
        write!(f, "{} = {:.decimals$}", self.name, self.score)
    }
}

/// The chrF [`Metric`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chrf {
    options: ChrfOptions,
}

impl Chrf {
    /// chrF with these settings.
    ///
    /// # Errors
    ///
    /// If an order is out of range, or both are 0.
    pub fn new(options: ChrfOptions) -> Result<Self, MetricError> {
        let longest = options.char_order.max(options.word_order);
        let in_range = (1..=MAX_ORDER).contains(&longest);
        check_option(in_range, "chrF's longest order", "from 1 to 100", longest)?;
        Ok(Self { options })
    }

    /// The settings in force.
    pub fn options(&self) -> ChrfOptions {
        self.options
    }

    fn orders(&self) -> usize {
        self.options.char_order + self.options.word_order
    }

    fn count_texts(&self, texts: &[Cow<str>]) -> ChrfCounts {
        let options = &self.options;
        let characters = TokenIds::of_characters(texts, |c| options.whitespace | !is_space(c));
        let words = (options.word_order > 0).then(|| TokenIds::of_words(texts, split_words));
        let mut each = vec![Vec::with_capacity(self.orders()); texts.len() - 1];
        count_orders(&characters, options.char_order, &mut each);
        if let Some(words) = &words {
            count_orders(words, options.word_order, &mut each);
        }
        let references = ReferenceCount::Each(each.len());
        let each = each
            .into_iter()
            .map(|orders| ChrfCounts { orders, references });
        let best = each.reduce(|best, next| {
            if self.value(&next) > self.value(&best) {
                next
            } else {
                best
            }
        });
        best.unwrap_or(ChrfCounts {
            orders: Vec::new(),
            references,
        })
    }
}

/// Appends the counts of each order to the list of each reference.
fn count_orders(segment: &TokenIds, max_order: usize, each: &mut [Vec<[u64; 3]>]) {
    for (reference, orders) in segment.references().zip(each) {
        let matches = segment.matches([reference], max_order);
        orders.extend(matches.into_iter().zip(1..).map(|(matches, order)| {
            // An order that the reference is too short for costs the hypothesis nothing.
            match total(reference.len(), order) {
                0 => [0; 3],
                wanted => [total(segment.hypothesis().len(), order), wanted, matches],
            }
        }));
    }
}

/// Splits at white space, and takes one punctuation mark off a word: the last, or else the first.
fn split_words<'a>(text: &'a str, tokens: &mut Vec<&'a str>) {
    let mut words = Vec::new();
    Tokenizer::None.split(text, &mut words);
    for word in words {
        match word.as_bytes() {
            [_, .., last] if last.is_ascii_punctuation() => {
                tokens.extend(<[_; 2]>::from(word.split_at(word.len() - 1)));
            }
            [first, _, ..] if first.is_ascii_punctuation() => {
                tokens.extend(<[_; 2]>::from(word.split_at(1)));
            }
            _ => tokens.push(word),
        }
    }
}

impl Metric for Chrf {
    type Counts = ChrfCounts;
    type Score = ChrfScore;

    fn name(&self) -> String {
        let ChrfOptions {
            beta, word_order, ..
        } = self.options;
        format!("chrF{beta}{}", "+".repeat(word_order))
    }

    fn count(&self, hypothesis: &str, references: &[impl AsRef<str>]) -> ChrfCounts {
        let texts = texts(hypothesis, references).map(|text| match self.options.lowercase {
            true => text.to_lowercase().into(),
            false => text.into(),
        });
        self.count_texts(&texts.collect::<Vec<_>>())
    }

    fn score(&self, counts: &ChrfCounts) -> ChrfScore {
        ChrfScore {
            score: self.value(counts),
            name: self.name(),
        }
    }

    fn value(&self, counts: &ChrfCounts) -> f64 {
        self.score_row(&self.row(counts), FloatWidth::Double).0
    }

    fn signature(&self, counts: &ChrfCounts) -> Signature {
        let options = &self.options;
        let settings = [
            ("case", case(options.lowercase)),
            ("eff", yes_no(!options.eps_smoothing)),
            ("nc", &options.char_order.to_string()),
            ("nw", &options.word_order.to_string()),
            ("space", yes_no(options.whitespace)),
        ];
        Signature::new(counts.references, &settings)
    }
}

impl Resample<ChrfCounts> for Chrf {
    fn row(&self, counts: &ChrfCounts) -> Vec<f64> {
        let mut row: Vec<f64> = counts
            .orders
            .as_flattened()
            .iter()
            .map(|&n| n as f64)
            .collect();
        row.resize(3 * self.orders(), 0.0);
        row
    }

    fn score_row(&self, row: &[f64], precision: FloatWidth) -> (f64, FloatWidth) {
        const EPSILON: f64 = 1e-16;
        let round = |value| precision.round(value);
        let factor = f64::from(self.options.beta).powi(2);
        let f_score = |p: f64, r: f64| {
            let denominator = round(round(round(factor) * p) + r);
            let numerator = round(round(round(1.0 + factor) * p) * r);
            (denominator > 0.0).then(|| round(numerator / denominator))
        };
        let share = |part: f64, all: f64| round(if all > 0.0 { part / all } else { EPSILON });

        let mut f_scores = 0.0;
        let mut precisions = 0.0;
        let mut recalls = 0.0;
        let mut usable = 0.0;
        for &[given, wanted, matches] in row.as_chunks().0 {
            let p = share(matches, given);
            let r = share(matches, wanted);
            f_scores = round(f_scores + f_score(p, r).unwrap_or(EPSILON));
            if given > 0.0 && wanted > 0.0 {
                precisions = round(precisions + p);
                recalls = round(recalls + r);
                usable += 1.0;
            }
        }
        if self.options.eps_smoothing {
            return (
                round(round(100.0 * f_scores) / self.orders() as f64),
                precision,
            );
        }
        match f_score(share(precisions, usable), share(recalls, usable)) {
            Some(score) if usable > 0.0 => (round(100.0 * score), precision),
            _ => (0.0, FloatWidth::Double),
        }
    }
}
