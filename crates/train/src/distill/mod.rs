//! Sequence-level knowledge distillation (Kim and Rush 2016): a teacher's translations of plain text
//! become the pairs that a student learns from.
//!
//! A [`FeatureDecay`] chooses the sentences, a [`Speller`] mends the teacher's words, and [`review`]
//! finds the translations that would teach mistakes.

mod review;
mod selection;
mod spelling;

pub use review::{Fault, is_invented, review};
pub use selection::FeatureDecay;
pub use spelling::Speller;
