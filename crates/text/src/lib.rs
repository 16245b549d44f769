//! Between raw text and token ids.
//!
//! | Stage | Training | Translation |
//! | --- | --- | --- |
//! | `markup`: lift tags and entities out of a line | | yes |
//! | `plan`: keep layout and protected text from the model, and cut sentences | | yes |
//! | `normalize`: compose accents, drop invisible characters | yes | yes |
//! | `pretokenize`: tell words from numbers, addresses and the like | yes | yes |
//! | `truecase`: give words the case that the model knows | yes | yes |
//! | `placeholders`: mask what is to be copied | yes | yes |
//! | `tokenizer`: encode | yes | yes |
//! | `restore`: undo all that on what the model writes, by alignment | | yes |
//!
//! [`Preprocessor::encode_pair`] runs them for training, and [`Preprocessor::plan`] for translation.

mod character_rules;
mod direction;
#[cfg(feature = "documents")]
pub mod document;
pub mod file_kind;
mod glossary;
mod inline;
pub mod language;
#[cfg(feature = "learn")]
mod learn;
mod lexicon;
mod locale;
mod marked;
pub mod markup;
mod memory;
mod normalize;
mod placeholders;
mod plan;
mod preprocessor;
mod pretokenize;
mod punctuation;
mod restore;
mod settings;
#[cfg(feature = "documents")]
mod term_list;
#[cfg(all(test, feature = "learn"))]
mod tests;
mod tokenizer;
mod truecase;
mod unigram;
mod vocabulary;
mod warning;

pub use character_rules::CharacterRules;
pub use direction::Direction;
pub use glossary::{Glossary, InflectedTerm};
pub use inline::Inline;
#[cfg(feature = "learn")]
pub use learn::WordCounts;
pub use lexicon::{Lexicon, LexiconIndex, Lexicons};
pub use marked::MarkedText;
pub use memory::{CONTEXT_END, Memory};
pub use normalize::is_unspaced;
pub use plan::{Block, FIRST_STAND_IN, Fallback, Plan, PlanOptions, PlannedSegment};
pub use preprocessor::{EncodedPair, Preprocessor};
pub use punctuation::{CLOSERS, FULL_WIDTH_STOPS, STOPS};
pub use restore::{Draft, ModelOutput};
pub use settings::{PlaceholderMode, Preprocessing, Version};
#[cfg(feature = "documents")]
pub use term_list::TermList;
pub use tokenizer::Tokenizer;
pub use truecase::{capitalised, truecased};
pub use unigram::ScoredPiece;
pub use vocabulary::{InvalidVocabulary, PairSide, Vocabulary, VocabularySizes};
pub use warning::Warning;

/// A token, and where it ends in the text, in bytes. That may be within a character.
#[derive(Clone, Copy, Debug)]
struct TokenSpan {
    id: u32,
    end: usize,
}

/// Stands for text that the vocabulary lacks. (Id 0 is kept for padding.)
pub const UNKNOWN: u32 = 1;
/// The decoder's first input in a model of one direction.
pub const START: u32 = 2;
pub const END: u32 = 3;
/// The ids that every vocabulary reserves. A model of several directions reserves one more for
/// each, to start the decoder with.
pub const SPECIALS: u8 = 4;

/// The runs of letters.
#[cfg(feature = "learn")]
pub fn letter_runs(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphabetic());
    runs.filter(|run| !run.is_empty())
}
