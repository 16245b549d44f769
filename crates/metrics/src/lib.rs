//! Translation metrics that give sacreBLEU 2.6.0's numbers.
//!
//! A [`ScoreConfig`] says what to compute, and gives a [`ScoreReport`] with the scores, their
//! signatures, any significance tests, and warnings about the text. A [`Scorer`] does the same for
//! a corpus that arrives in pieces.
//!
//! ```
//! use metrics::{MetricKind, ScoreConfig};
//!
//! let mut config = ScoreConfig::default();
//! config.metrics = vec![MetricKind::Bleu, MetricKind::Chrf];
//! let report = config.score(&[["The cat is on"]], &[["The cat is on the mat"]])?;
//! assert_eq!(format!("{:.2}", report.metrics[0].systems[0].score), "60.65");
//! # Ok::<(), metrics::MetricError>(())
//! ```
//!
//! Beneath them, every [`Metric`] works in two steps: it counts a segment, and it scores counts.
//! Counts add up, so one segment is just a small corpus.
//!
//! ```
//! use metrics::{Bleu, Metric};
//!
//! let bleu = Bleu::default();
//! let references = ["The cat is on the mat", "There is a cat on the mat"];
//! let counts = bleu.count("the cat the cat on the mat", &references);
//! assert_eq!(format!("{:.2}", bleu.score(&counts).score), "41.11");
//! assert!(bleu.signature(&counts).to_string().starts_with("nrefs:2|case:mixed|eff:no|tok:13a"));
//! ```
//!
//! [`Bootstrap`] and [`approximate_randomization`] tell whether a difference could be chance, and
//! a [`Checker`] looks for mistakes in the input that would spoil a score.
//!
//! The items at this level are stable. The modules serve Bleuprint's own command and page, and may
//! change in any release.

mod bleu;
mod chrf;
pub mod differences;
pub mod explain;
mod language;
mod metric;
mod ngrams;
mod parallel;
mod scorer;
mod signature;
mod significance;
mod ter;
pub mod test_set;
mod tokenizer;
mod warnings;

pub use bleu::{
    Bleu, BleuCounts, BleuOptions, BleuScore, Breakdown, NgramCounts, NltkOptions, NltkSmoothing,
    OrderCounts, Smoothing,
};
pub use chrf::{Chrf, ChrfCounts, ChrfOptions, ChrfScore};
pub use metric::{MAX_ORDER, Metric, MetricError};
pub use scorer::{
    BleuConfig, BleuTerms, Caveat, MetricKind, MetricReport, PairedTest, ScoreConfig, ScoreReport,
    Scorer, Segment, SystemScore,
};
pub use signature::Signature;
pub use significance::{Bootstrap, Comparison, Interval, Resampling, approximate_randomization};
pub use ter::{Ter, TerCounts, TerOptions, TerScore};
pub use tokenizer::Tokenizer;
#[doc(hidden)]
pub use tokenizer::is_space;
pub use warnings::{Checker, Excerpt, Problem, Side, Warning};
