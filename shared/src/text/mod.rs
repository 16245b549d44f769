//! Between raw text and token ids.
//!
//! | Stage | Training | Translation |
//! | --- | --- | --- |
//! | `normalize`: compose accents, drop invisible characters | yes | yes |
//! | `sentences`, `layout`: find what the model is to read | | yes |
//! | `pretokenize`: tell words from numbers, addresses and the like | yes | yes |
//! | `truecase`: give words the case that the model knows | yes | yes |
//! | `placeholders`: mask what is to be copied | yes | yes |
//! | `tokenizer`: encode | yes | yes |
//!
//! [`Preprocessor`] runs them, and a [`Segment`] undoes them on what the model writes.

mod direction;
mod inline;
mod layout;
#[cfg(feature = "train")]
mod learn;
mod lexicon;
mod normalize;
mod placeholders;
mod preprocessor;
mod pretokenize;
mod punctuation;
mod segment;
mod sentences;
mod settings;
mod terms;
#[cfg(all(test, feature = "train"))]
mod tests;
mod tokenizer;
mod truecase;
mod unigram;
mod vocabulary;
mod warning;

pub use direction::Direction;
pub use inline::Inline;
pub use lexicon::{Language, Lexicon, Lexicons};
pub use normalize::is_unspaced;
pub use preprocessor::{EncodedPair, Preprocessor};
pub use punctuation::STOPS;
pub use segment::Segment;
pub use sentences::join_sentences;
pub use settings::{PlaceholderMode, Preprocessing, Version};
pub use terms::{Glossary, Memory};
pub use tokenizer::Tokenizer;
pub use truecase::{capitalised, truecased};
pub use unigram::Scored;
pub use vocabulary::{Side, Vocabulary};
pub use warning::Warning;

/// Stands for text that the vocabulary lacks. (Id 0 is kept for padding.)
pub const UNKNOWN: u32 = 1;
/// The decoder's first input in a model of one direction.
pub const START: u32 = 2;
pub const END: u32 = 3;
/// The ids that every vocabulary reserves. A model of several directions reserves one more for
/// each, to start the decoder with.
pub const SPECIALS: u8 = 4;

// TRANSITIONAL
pub type Editor = Preprocessor;
