//! TER (Snover et al. 2006): the edits that turn a translation into a reference, per word.

mod lattice;
mod normalize;
mod shifts;

use std::borrow::Cow;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::metric::{FloatWidth, Resample, additive, texts};
use super::ngrams::TokenIds;
use super::signature::{ReferenceCount, case, yes_no};
use super::{Metric, Signature, Tokenizer};

/// TER's settings. The defaults, all off, are sacreBLEU's and TERCOM's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TerOptions {
    /// Whether case matters.
    pub case_sensitive: bool,
    /// Whether punctuation is split from words.
    pub normalized: bool,
    /// Whether punctuation is removed.
    pub no_punct: bool,
    /// Whether the previous two also apply to Chinese characters and Asian punctuation.
    pub asian_support: bool,
}

/// What [`Ter`] has counted in one segment or, added up, in many.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TerCounts {
    edits: u64,
    reference_length: f64,
    references: ReferenceCount,
}

impl AddAssign<&Self> for TerCounts {
    fn add_assign(&mut self, other: &Self) {
        self.edits += other.edits;
        self.reference_length += other.reference_length;
        self.references.merge(other.references);
    }
}

additive!(TerCounts);

/// A TER score and its terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TerScore {
    /// Edits per 100 words: 0 is best, and it can exceed 100.
    pub score: f64,
    /// The insertions, deletions, substitutions and shifts to each segment's nearest reference.
    pub edits: u64,
    /// The sum over the segments of their references' mean length in words.
    pub reference_length: f64,
}

impl fmt::Display for TerScore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let decimals = f.precision().unwrap_or(2);
        write!(f, "TER = {:.decimals$}", self.score)
    }
}

/// The TER [`Metric`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ter {
    options: TerOptions,
}

impl Ter {
    /// TER with these settings.
    pub fn new(options: TerOptions) -> Self {
        Self { options }
    }

    /// The settings in force.
    pub fn options(&self) -> TerOptions {
        self.options
    }

    fn count_texts(&self, mut texts: Vec<Cow<str>>) -> TerCounts {
        for (index, text) in texts.iter_mut().enumerate() {
            // sacreBLEU normalises references twice, and the second time can split them further.
            let passes = 1 + usize::from(index > 0 && self.options.normalized);
            for _ in 0..passes {
                normalize::normalize(text, self.options);
            }
        }
        let segment = TokenIds::of_words(&texts, |text, words| Tokenizer::None.split(text, words));
        let hypothesis = segment.hypothesis();
        let edits = segment
            .references()
            .map(|reference| shifts::edits(hypothesis, reference));
        let words: usize = segment.references().map(<[u32]>::len).sum();
        let references = texts.len() - 1;
        TerCounts {
            edits: edits.min().unwrap_or(hypothesis.len()) as u64,
            reference_length: words as f64 / references.max(1) as f64,
            references: ReferenceCount::Each(references),
        }
    }
}

impl Metric for Ter {
    type Counts = TerCounts;
    type Score = TerScore;

    fn name(&self) -> String {
        "TER".to_owned()
    }

    fn count(&self, hypothesis: &str, references: &[impl AsRef<str>]) -> TerCounts {
        self.count_texts(texts(hypothesis, references).map(Cow::from).collect())
    }

    fn score(&self, counts: &TerCounts) -> TerScore {
        TerScore {
            score: self.value(counts),
            edits: counts.edits,
            reference_length: counts.reference_length,
        }
    }

    fn value(&self, counts: &TerCounts) -> f64 {
        self.score_row(&self.row(counts), FloatWidth::Double).0
    }

    fn signature(&self, counts: &TerCounts) -> Signature {
        let options = &self.options;
        let settings = [
            ("case", case(!options.case_sensitive)),
            ("tok", "tercom"),
            ("norm", yes_no(options.normalized)),
            ("punct", yes_no(!options.no_punct)),
            ("asian", yes_no(options.asian_support)),
        ];
        Signature::new(counts.references, &settings)
    }
}

impl Resample<TerCounts> for Ter {
    fn row(&self, counts: &TerCounts) -> Vec<f64> {
        vec![counts.edits as f64, counts.reference_length]
    }

    fn score_row(&self, row: &[f64], precision: FloatWidth) -> (f64, FloatWidth) {
        match (row[0], row[1]) {
            (0.0, 0.0) => (0.0, FloatWidth::Double),
            (_, 0.0) => (100.0, FloatWidth::Double),
            (edits, words) => (
                precision.round(100.0 * precision.round(edits / words)),
                precision,
            ),
        }
    }
}
