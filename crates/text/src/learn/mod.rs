//! Learning a vocabulary and lexicons from a corpus. The same text always gives the same ones.

mod adaptation;
mod lexicon;
mod vocabulary;

pub use adaptation::WordCounts;
