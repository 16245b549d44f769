//! SentencePiece's unigram segmentation (Kudo 2018), which imported models read.

use std::collections::HashMap;

use tokenizers::Model;
use tokenizers::models::unigram::Unigram;
use unicode_normalization::UnicodeNormalization;

use super::UNKNOWN;

/// A piece's text, and its log-probability.
pub type Scored = (String, f32);

pub struct Segmenter {
    model: Unigram,
    /// The token of each of the model's pieces.
    ids: Vec<u32>,
}

impl Segmenter {
    pub fn new(pieces: &[Scored], tokens: &HashMap<String, u32>) -> Self {
        // The library needs an entry for unknown text. Tidy text never holds this one.
        let unknown = ("\0".to_owned(), 0.0);
        let pieces = || [&unknown].into_iter().chain(pieces);
        let id = |(text, _): &Scored| tokens.get(text).copied().unwrap_or(UNKNOWN);
        let scored = pieces().map(|(text, score)| (text.clone(), f64::from(*score)));
        Self {
            model: Unigram::from(scored.collect(), Some(0), false).expect("entry 0 exists"),
            ids: pieces().map(id).collect(),
        }
    }

    /// Each token of tidy text, with the text that it stands for.
    pub fn cut(&self, tidy: &str) -> Vec<(u32, String)> {
        // SentencePiece's rule `nmt_nfkc` also takes these for spaces.
        let is_space = |character: char| {
            character.is_whitespace()
                || "\u{200c}\u{200e}\u{200f}\u{2581}\u{fffd}".contains(character)
        };
        let normal = String::from_iter(tidy.nfkc());
        let words = normal.split(is_space).filter(|word| !word.is_empty());
        let tokens = words.flat_map(|word| {
            let tokens = self.model.tokenize(&format!(" {word}"));
            tokens.expect("there is an entry for unknown text")
        });
        tokens
            .map(|token| (self.ids[token.id as usize], token.value))
            .collect()
    }
}
