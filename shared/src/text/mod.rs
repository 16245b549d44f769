//! Between raw text and token ids.

mod editor;
mod inline;
#[cfg(feature = "train")]
mod learn;
mod lexicon;
mod pieces;
mod sentences;
mod tokenizer;
mod unigram;
mod words;

pub use editor::{Editor, Passage, capitalised, truecased};
pub use inline::Inline;
pub use lexicon::{Language, Lexicon, Lexicons};
pub use sentences::{STOPS, join_sentences};
pub use tokenizer::{Side, Tokenizer, Vocabulary};
pub use unigram::Scored;
pub use words::is_unspaced;

/// Stands for a word that a word-level vocabulary lacks. (Id 0 is kept for padding.)
pub const UNKNOWN: u32 = 1;
/// The decoder's first input in a model of one direction.
pub const START: u32 = 2;
pub const END: u32 = 3;
/// The ids that every vocabulary reserves. A model of several directions reserves one more for
/// each, to start the decoder with.
pub const SPECIALS: u8 = 4;
