//! Learning a vocabulary and lexicons from a corpus. The same text always gives the same ones.

mod lexicon;
mod vocabulary;
