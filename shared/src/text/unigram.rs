//! SentencePiece's unigram segmentation (Kudo 2018), which imported models read.

use std::collections::HashMap;

use tokenizers::Model;
use tokenizers::models::unigram::Unigram;
use unicode_normalization::UnicodeNormalization;

use super::UNKNOWN;
use super::tokenizer::TokenSpan;

/// A piece's text, and its log-probability.
pub type Scored = (String, f32);

pub struct Segmenter {
    model: Unigram,
    /// By text and not by piece: a character that this side's pieces lack may still be a token.
    ids: HashMap<String, u32>,
}

impl Segmenter {
    pub fn new(pieces: &[Scored], tokens: &HashMap<String, u32>) -> Self {
        // The library needs an entry for unknown text. Normalized text never holds this one.
        let unknown = ("\0".to_owned(), 0.0);
        let pieces = [&unknown].into_iter().chain(pieces);
        let scored = pieces.map(|(text, score)| (text.clone(), f64::from(*score)));
        Self {
            model: Unigram::from(scored.collect(), Some(0), false).expect("entry 0 exists"),
            ids: tokens.clone(),
        }
    }

    /// The tokens of normalized text. Where NFKC changes a word's length, the ends of the tokens
    /// within it are only roughly right.
    pub fn segment(&self, text: &str) -> Vec<TokenSpan> {
        // SentencePiece's rule `nmt_nfkc` also takes these for spaces.
        let is_space = |character: char| {
            character.is_whitespace()
                || "\u{200c}\u{200e}\u{200f}\u{2581}\u{fffd}".contains(character)
        };
        let mut spans = Vec::new();
        let mut start = 0_usize;
        for word in text.split(' ') {
            let word_end = start + word.len();
            let normal = String::from_iter(word.nfkc());
            let mut end = start;
            for part in normal.split(is_space).filter(|part| !part.is_empty()) {
                let tokens = self.model.tokenize(&format!(" {part}"));
                for token in tokens.expect("there is an entry for unknown text") {
                    end += token.value.trim_start_matches(' ').len();
                    spans.push(TokenSpan {
                        id: self.ids.get(&token.value).copied().unwrap_or(UNKNOWN),
                        end: end.min(word_end),
                    });
                }
            }
            if let Some(last) = spans.last_mut() {
                last.end = word_end;
            }
            start = word_end + 1;
        }
        spans
    }
}

#[test]
fn text_that_is_no_piece_is_read_as_the_other_side_s_token() {
    let pieces = [" B", "r", "x"].map(|text| (text.to_owned(), -1.0));
    let tokens = [(" B", 4), ("r", 5), ("ä", 6)].map(|(text, id)| (text.to_owned(), id));
    let tokens = Segmenter::new(&pieces, &tokens.into()).segment("Bär Bxrß");
    let ids = Vec::from_iter(tokens.iter().map(|token| token.id));
    assert_eq!(ids, [4, 6, 5, 4, UNKNOWN, 5, UNKNOWN]);
}
