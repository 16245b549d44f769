//! Languages, as files, flags and models name them.

mod heading;
mod names;
mod tag;

pub use heading::{Heading, is_lookalike};
pub use tag::{Fit, LanguageTag};

/// Whether two tags name one language, whatever their regions and scripts.
pub fn is_same_language(one: &str, other: &str) -> bool {
    LanguageTag::new(one).language() == LanguageTag::new(other).language()
}
