//! SentencePiece's segmentation, which imported models read: by a unigram model (Kudo 2018) or by
//! byte pairs.

use std::collections::HashMap;
use std::ops::Range;

use tokenizers::Model;
use tokenizers::Token;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::models::unigram::Unigram;
use unicode_normalization::UnicodeNormalization;

use super::{CharacterRules, TokenSpan, UNKNOWN};

/// The library needs a piece for unknown text. Normalized text never holds this one.
const UNKNOWN_PIECE: &str = "\0";

/// A piece's text, and its log-probability.
pub type ScoredPiece = (String, f32);

/// Cuts a word into pieces.
pub type PieceModel = Box<dyn Fn(&str) -> tokenizers::Result<Vec<Token>> + Send + Sync>;

pub struct Segmenter {
    pub model: PieceModel,
    /// The ids by text and not by piece, as a character that this side's pieces lack may still be a
    /// token.
    pub ids: HashMap<String, u32>,
    /// The ids of the bytes, if they spell what is no token.
    pub bytes: Range<u32>,
    pub normalization: Normalization,
}

pub enum Normalization {
    /// SentencePiece's `nmt_nfkc`, whose older editions make U+200C a space.
    Nfkc {
        keeps_non_joiner: bool,
    },
    Rules(CharacterRules),
}

pub fn unigram_model(pieces: &[ScoredPiece]) -> PieceModel {
    let unknown = (UNKNOWN_PIECE.to_owned(), 0.0);
    let pieces = [&unknown].into_iter().chain(pieces);
    let scored = pieces.map(|(text, score)| (text.clone(), f64::from(*score)));
    let model = Unigram::from(scored.collect(), Some(0), false).expect("entry 0 exists");
    Box::new(move |word| model.tokenize(word))
}

/// Any two pieces that spell a third are joined, and those that spell the best one first.
pub fn byte_pair_model(pieces: &[ScoredPiece]) -> PieceModel {
    let mut ranked = Vec::from_iter(pieces);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let texts = ranked.iter().map(|(text, _)| text.as_str());
    let ids = Vocab::from_iter(
        texts
            .clone()
            .chain([UNKNOWN_PIECE])
            .map(str::to_owned)
            .zip(0..),
    );
    let halves =
        texts.flat_map(|text| text.char_indices().skip(1).map(|(at, _)| text.split_at(at)));
    let merges = halves.filter(|(left, right)| ids.contains_key(*left) && ids.contains_key(*right));
    let merges = merges
        .map(|(left, right)| (left.into(), right.into()))
        .collect();
    let builder = BPE::builder().vocab_and_merges(ids, merges);
    let model = builder
        .unk_token(UNKNOWN_PIECE.into())
        .fuse_unk(true)
        .build();
    let model = model.expect("each merge makes a piece");
    Box::new(move |word| model.tokenize(word))
}

impl Normalization {
    fn apply(&self, word: &str) -> String {
        match self {
            Self::Rules(rules) => rules.apply(word),
            Self::Nfkc { keeps_non_joiner } => {
                let is_space = |character: char| {
                    (character == '\u{200c}' && !keeps_non_joiner)
                        || "\u{200e}\u{200f}\u{2581}\u{fffd}".contains(character)
                };
                word.nfkc()
                    .map(|it| if is_space(it) { ' ' } else { it })
                    .collect()
            }
        }
    }
}

impl Segmenter {
    /// The tokens of normalized text. Where the model's own normalisation changes a word's length,
    /// the ends of the tokens within it are only roughly right.
    pub(crate) fn segment(&self, text: &str) -> Vec<TokenSpan> {
        let mut spans = Vec::new();
        let mut start = 0_usize;
        for word in text.split(' ') {
            let word_end = start + word.len();
            let normal = self.normalization.apply(word);
            let mut end = start;
            for part in normal.split_whitespace().map(|part| format!(" {part}")) {
                for token in (self.model)(&part).expect("there is a piece for unknown text") {
                    let piece = &part[token.offsets.0..token.offsets.1];
                    let mut add = |id, length| {
                        end += length;
                        spans.push(TokenSpan {
                            id,
                            end: end.min(word_end),
                        });
                    };
                    let length = piece.trim_start_matches(' ').len();
                    match self.ids.get(piece) {
                        Some(&id) => add(id, length),
                        None if self.bytes.is_empty() => add(UNKNOWN, length),
                        None => {
                            for byte in piece.bytes() {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn segmenter(pieces: &[&str], tokens: &[(&str, u32)]) -> Segmenter {
        Segmenter {
            model: unigram_model(&Vec::from_iter(
                pieces.iter().map(|&text| (text.into(), -1.0)),
            )),
            ids: tokens.iter().map(|&(text, id)| (text.into(), id)).collect(),
            bytes: 0..0,
            normalization: Normalization::Nfkc {
                keeps_non_joiner: false,
            },
        }
    }

    fn ids(segmenter: &Segmenter, text: &str) -> Vec<u32> {
        segmenter
            .segment(text)
            .iter()
            .map(|token| token.id)
            .collect()
    }

    #[test]
    fn text_that_is_no_piece_is_read_as_the_other_side_s_token() {
        let segmenter = segmenter(&[" B", "r", "x"], &[(" B", 4), ("r", 5), ("ä", 6)]);
        assert_eq!(
            ids(&segmenter, "Bär Bxrß"),
            [4, 6, 5, 4, UNKNOWN, 5, UNKNOWN]
        );
    }

    #[test]
    fn with_byte_fallback_what_is_no_token_is_spelt_in_bytes() {
        let mut segmenter = segmenter(&[" B", "r"], &[(" B", 260), ("r", 261)]);
        segmenter.bytes = 4..260;
        let tokens = segmenter.segment(" Bär");
        let found = tokens.iter().map(|token| (token.id, token.end));
        assert!(found.eq([(260, 2), (4 + 0xC3, 3), (4 + 0xA4, 4), (261, 5)]));
    }

    #[test]
    fn a_non_joiner_is_text_or_a_space_as_the_model_had_it() {
        let mut segmenter = segmenter(&[" a", "\u{200c}a"], &[(" a", 4), ("\u{200c}a", 5)]);
        assert_eq!(ids(&segmenter, "a\u{200c}a"), [4, 4]);
        segmenter.normalization = Normalization::Nfkc {
            keeps_non_joiner: true,
        };
        assert_eq!(ids(&segmenter, "a\u{200c}a"), [4, 5]);
    }

    #[test]
    fn byte_pairs_are_joined_by_their_scores() {
        let tokens = [(" ", 4), ("a", 5), ("b", 6), ("ab", 7), (" a", 8)];
        let mut segmenter = segmenter(&[], &tokens);
        let mut found = |scores: [f32; 5]| {
            let pieces = tokens
                .iter()
                .map(|(text, _)| (*text).to_owned())
                .zip(scores);
            segmenter.model = byte_pair_model(&Vec::from_iter(pieces));
            ids(&segmenter, "abßßb")
        };
        assert_eq!(found([-3.0, -4.0, -5.0, -1.0, -2.0]), [4, 7, UNKNOWN, 6]);
        assert_eq!(found([-3.0, -4.0, -5.0, -2.0, -1.0]), [8, 6, UNKNOWN, 6]);
    }
}
