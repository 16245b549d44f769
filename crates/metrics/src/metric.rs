//! What BLEU, chrF and TER have in common.

use std::fmt::{Debug, Display};
use std::iter::Sum;
use std::ops::AddAssign;

use super::Signature;

/// The longest n-gram that a metric can be asked to count.
pub const MAX_ORDER: usize = 100;

/// Why something could not be scored.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MetricError {
    /// A setting is outside its range.
    #[error("{name} must be {expected}, not {found}")]
    InvalidOption {
        /// The setting, in words.
        name: &'static str,
        /// The values that the option may have.
        expected: &'static str,
        /// The value that was given.
        found: String,
    },
    /// Two texts that must be parallel are not.
    #[error("the number of segments in {name} is {found}, not {expected}")]
    UnequalLengths {
        /// The text that differs from the first, such as "reference 2".
        name: String,
        /// The number of segments in the first text.
        expected: usize,
        /// The number of segments in this one.
        found: usize,
    },
    /// The input has no score, for the reason given.
    #[error("{0}")]
    Undefined(&'static str),
}

/// Refuses the value `found` of a setting unless it is `valid`.
pub(super) fn check_option(
    valid: bool,
    name: &'static str,
    expected: &'static str,
    found: impl Display,
) -> Result<(), MetricError> {
    if valid {
        return Ok(());
    }
    let found = found.to_string();
    Err(MetricError::InvalidOption {
        name,
        expected,
        found,
    })
}

/// Refuses the system or reference with this index unless it has the `expected` number of segments.
pub(super) fn check_length(
    role: &str,
    index: usize,
    expected: usize,
    found: usize,
) -> Result<(), MetricError> {
    if found == expected {
        return Ok(());
    }
    Err(MetricError::UnequalLengths {
        name: format!("{role} {}", index + 1),
        expected,
        found,
    })
}

/// A way to score translations against references. Only this crate implements it.
pub trait Metric: Resample<Self::Counts> + Clone + Send + Sync {
    /// All that the score depends on. The default counts nothing; add segments in their order.
    type Counts: Clone + Debug + Default + Send + Sync + Sum + for<'a> AddAssign<&'a Self::Counts>;
    /// The score and its parts. It displays as sacreBLEU prints it, to two decimals unless the
    /// format gives a precision.
    type Score: Display;

    /// The name that reports use, such as `BLEU` or `chrF2++`.
    fn name(&self) -> String;

    /// Counts one segment. Segments may differ in how many references they have. An empty string
    /// is a reference of no words; leave out one that is missing.
    fn count(&self, hypothesis: &str, references: &[impl AsRef<str>]) -> Self::Counts;

    /// Scores one segment's counts, or the sum of many.
    fn score(&self, counts: &Self::Counts) -> Self::Score;

    /// The score alone, on the scale of 0 to 100.
    fn value(&self, counts: &Self::Counts) -> f64;

    /// The settings to publish beside the score of these counts.
    fn signature(&self, counts: &Self::Counts) -> Signature;

    /// Counts a corpus, where `references[k][i]` is reference `k` of `hypotheses[i]`.
    ///
    /// # Errors
    ///
    /// If there is no reference, or one has a different number of segments.
    fn count_corpus<R: AsRef<str>>(
        &self,
        hypotheses: &[impl AsRef<str>],
        references: &[impl AsRef<[R]>],
    ) -> Result<Self::Counts, MetricError> {
        if references.is_empty() {
            return Err(MetricError::Undefined("there is no reference"));
        }
        for (index, reference) in references.iter().enumerate() {
            check_length(
                "reference",
                index,
                hypotheses.len(),
                reference.as_ref().len(),
            )?;
        }
        let segments = hypotheses.iter().enumerate().map(|(i, hypothesis)| {
            let references: Vec<&R> = references.iter().map(|all| &all.as_ref()[i]).collect();
            self.count(hypothesis.as_ref(), &references)
        });
        Ok(segments.sum())
    }
}

/// Counts as rows of numbers, which resampling adds up. Being private, it also seals [`Metric`].
pub trait Resample<Counts> {
    /// The numbers of one segment. Every row of a metric has the same length.
    #[doc(hidden)]
    fn row(&self, counts: &Counts) -> Vec<f64>;

    /// Refuses a metric whose rows cannot be added.
    #[doc(hidden)]
    fn check_additive(&self) -> Result<(), MetricError> {
        Ok(())
    }

    /// Scores a sum of rows, and tells in which precision sacreBLEU would hold that score.
    #[doc(hidden)]
    fn score_row(&self, row: &[f64], precision: FloatWidth) -> (f64, FloatWidth);
}

/// The width of a floating-point number. sacreBLEU's bootstrap keeps its counts in `float32`, which
/// carries into the formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FloatWidth {
    Single,
    Double,
}

impl FloatWidth {
    /// The precision of a NumPy array that holds numbers of both.
    pub fn widen(self, other: Self) -> Self {
        if self == other { self } else { Self::Double }
    }

    /// Rounding the result of `+`, `-`, `*` or `/` gives exactly what `f32` arithmetic gives.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::Single => f64::from(value as f32),
            Self::Double => value,
        }
    }
}

/// The hypothesis and then the references.
pub(super) fn texts<'a>(
    hypothesis: &'a str,
    references: &'a [impl AsRef<str>],
) -> impl Iterator<Item = &'a str> {
    std::iter::once(hypothesis).chain(references.iter().map(AsRef::as_ref))
}

/// Derives `+` and `sum` for counts from their `+= &counts`.
macro_rules! additive {
    ($counts:ty) => {
        impl std::ops::AddAssign for $counts {
            fn add_assign(&mut self, other: Self) {
                *self += &other;
            }
        }

        impl std::ops::Add for $counts {
            type Output = Self;

            fn add(mut self, other: Self) -> Self {
                self += &other;
                self
            }
        }

        impl std::iter::Sum for $counts {
            fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
                counts.fold(Self::default(), |sum, next| sum + next)
            }
        }

        impl<'a> std::iter::Sum<&'a Self> for $counts {
            fn sum<I: Iterator<Item = &'a Self>>(counts: I) -> Self {
                let mut sum = Self::default();
                counts.for_each(|next| sum += next);
                sum
            }
        }
    };
}
pub(super) use additive;
