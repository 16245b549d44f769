//! SentencePiece's unigram segmentation (Kudo 2018), which imported models read.

use std::collections::HashMap;
use std::ops::Range;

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
    /// The ids of the bytes, if they spell what is no token.
    bytes: Range<u32>,
    keeps_non_joiner: bool,
}

impl Segmenter {
    pub fn new(
        pieces: &[Scored],
        ids: HashMap<String, u32>,
        bytes: Range<u32>,
        keeps_non_joiner: bool,
    ) -> Self {
        // The library needs an entry for unknown text. Normalized text never holds this one.
        let unknown = ("\0".to_owned(), 0.0);
        let pieces = [&unknown].into_iter().chain(pieces);
        let scored = pieces.map(|(text, score)| (text.clone(), f64::from(*score)));
        Self {
            model: Unigram::from(scored.collect(), Some(0), false).expect("entry 0 exists"),
            ids,
            bytes,
            keeps_non_joiner,
        }
    }

    /// The tokens of normalized text. Where NFKC changes a word's length, the ends of the tokens
    /// within it are only roughly right.
    pub fn segment(&self, text: &str) -> Vec<TokenSpan> {
        // SentencePiece's rule `nmt_nfkc` also takes these for spaces.
        let is_space = |character: char| {
            character.is_whitespace()
                || (character == '\u{200c}' && !self.keeps_non_joiner)
                || "\u{200e}\u{200f}\u{2581}\u{fffd}".contains(character)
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
                    let mut add = |id, length| {
                        end += length;
                        spans.push(TokenSpan {
                            id,
                            end: end.min(word_end),
                        });
                    };
                    let length = token.value.trim_start_matches(' ').len();
                    match self.ids.get(&token.value) {
                        Some(&id) => add(id, length),
                        None if self.bytes.is_empty() => add(UNKNOWN, length),
                        None => {
                            for byte in token.value.bytes() {
                                add(
                                    self.bytes.start + u32::from(byte),
                                    usize::from(byte != b' '),
                                );
                            }
                        }
                    }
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
    let tokens = Segmenter::new(&pieces, tokens.into(), 0..0, false).segment("Bär Bxrß");
    let ids = Vec::from_iter(tokens.iter().map(|token| token.id));
    assert_eq!(ids, [4, 6, 5, 4, UNKNOWN, 5, UNKNOWN]);
}

#[test]
fn with_byte_fallback_what_is_no_token_is_spelt_in_bytes() {
    let pieces = [" B", "r"].map(|text| (text.to_owned(), -1.0));
    let tokens = [(" B", 260), ("r", 261)].map(|(text, id)| (text.to_owned(), id));
    let tokens = Segmenter::new(&pieces, tokens.into(), 4..260, false).segment(" Bär");
    let found = tokens.iter().map(|token| (token.id, token.end));
    assert!(found.eq([(260, 2), (4 + 0xC3, 3), (4 + 0xA4, 4), (261, 5)]));
}

#[test]
fn a_non_joiner_is_text_or_a_space_as_the_model_had_it() {
    let tokens = [(" a", 4), ("\u{200c}a", 5)].map(|(text, id)| (text.to_owned(), id));
    let pieces = tokens.clone().map(|(text, _)| (text, -1.0));
    let ids = |keeps| {
        let spans =
            Segmenter::new(&pieces, tokens.clone().into(), 0..0, keeps).segment("a\u{200c}a");
        Vec::from_iter(spans.iter().map(|token| token.id))
    };
    assert_eq!([ids(true), ids(false)], [[4, 5], [4, 4]]);
}
