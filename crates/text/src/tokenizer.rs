//! From text to ids.

use std::collections::HashMap;
use std::ops::Range;

use tokenizers::Model;
use tokenizers::models::bpe::{BPE, Vocab};
use unicode_script::{Script, UnicodeScript};

use super::TokenSpan;
use super::normalize::{normalize, split_words};
use super::settings::Version;
use super::unigram::{Normalization, ScoredPiece, Segmenter, byte_pair_model, unigram_model};
use super::vocabulary::{BYTES, MAX_TOKEN_LEN, PairSide, Vocabulary, script};
use super::{END, SPECIALS, UNKNOWN};
use crate::InvalidVocabulary;

/// A vocabulary made ready for encoding.
pub struct Tokenizer {
    lookup: IdLookup,
    scripts: Vec<Script>,
    /// The ids of the bytes. A vocabulary of words has none.
    bytes: Range<u32>,
}

enum IdLookup {
    Subwords(Box<BPE>),
    Words {
        source: HashMap<String, u32>,
        target: HashMap<String, u32>,
    },
    /// The source's and, if it has its own, the target's.
    Unigram(Vec<Segmenter>),
}

impl IdLookup {
    fn new(vocabulary: &Vocabulary) -> Result<Self, InvalidVocabulary> {
        let invalid = |reason: &str| InvalidVocabulary(reason.into());
        if vocabulary.reserved() < SPECIALS.into() {
            return Err(invalid("lacks the special tokens"));
        }
        let numbered = |side| {
            let (first, texts) = vocabulary.texts(side);
            if texts
                .iter()
                .any(|text| !(1..=MAX_TOKEN_LEN).contains(&text.len()))
            {
                return Err(invalid(&format!(
                    "has a token that is empty or longer than {MAX_TOKEN_LEN} bytes"
                )));
            }
            Ok(texts.iter().cloned().zip(first..))
        };
        let (tokens, merges) = match vocabulary {
            Vocabulary::Subwords { tokens, merges, .. } => (tokens, merges),
            Vocabulary::Words { .. } => {
                return Ok(Self::Words {
                    source: numbered(PairSide::Source)?.collect(),
                    target: numbered(PairSide::Target)?.collect(),
                });
            }
            Vocabulary::Unigram {
                source,
                target,
                target_tokens,
                keeps_non_joiner,
                rules,
                byte_pairs,
                ..
            } => {
                let is_sound = |(text, score): &ScoredPiece| {
                    (1..=MAX_TOKEN_LEN).contains(&text.len()) && score.is_finite()
                };
                if source.is_empty() || !source.iter().chain(target).all(is_sound) {
                    return Err(invalid("has no pieces, or one that is empty or too long"));
                }
                let segmenter = |side, pieces: &[ScoredPiece]| -> Result<_, InvalidVocabulary> {
                    let normalization = match rules.clone().filter(|_| side == PairSide::Source) {
                        Some(rules) => Normalization::Rules(rules),
                        None => Normalization::Nfkc {
                            keeps_non_joiner: *keeps_non_joiner,
                        },
                    };
                    Ok(Segmenter {
                        model: if *byte_pairs {
                            byte_pair_model(pieces)
                        } else {
                            unigram_model(pieces)
                        },
                        ids: numbered(side)?.collect(),
                        bytes: vocabulary.bytes(),
                        normalization,
                    })
                };
                let mut sides = vec![segmenter(PairSide::Source, source)?];
                if !target.is_empty() {
                    sides.push(segmenter(PairSide::Target, target)?);
                } else if !target_tokens.is_empty() {
                    return Err(invalid("has tokens for the target, and no pieces"));
                }
                return Ok(Self::Unigram(sides));
            }
        };

        let bytes = (0..BYTES).map(|byte| (format!("<{byte:#04X}>"), vocabulary.reserved() + byte));
        let ids: Vocab = bytes.chain(numbered(PairSide::Source)?).collect();
        // Checked here because the library panics on a merge that is longer than every token.
        let merge_texts = |[left, right]: &[u32; 2]| {
            let left = tokens.get(*left as usize)?;
            let right = tokens.get(*right as usize)?;
            ids.contains_key(&[left.as_str(), right].concat())
                .then(|| (left.clone(), right.clone()))
        };
        let merges = merges.iter().map(merge_texts).collect::<Option<_>>();
        let merges = merges.ok_or_else(|| invalid("has a merge that makes no token"))?;
        let bpe = BPE::builder()
            .vocab_and_merges(ids, merges)
            .byte_fallback(true)
            .build();
        let bpe = bpe.map_err(|error| invalid(&format!("is refused: {error}")))?;
        Ok(Self::Subwords(Box::new(bpe)))
    }
}

impl Tokenizer {
    pub fn new(vocabulary: &Vocabulary) -> Result<Self, InvalidVocabulary> {
        Ok(Self {
            lookup: IdLookup::new(vocabulary)?,
            scripts: vocabulary.scripts(),
            bytes: vocabulary.bytes(),
        })
    }

    pub(super) fn knows_script(&self, letter: char) -> bool {
        self.scripts.contains(&script(letter))
    }

    /// Whether the model knows a letter's script. A letter of several scripts, as `ー` is, needs one
    /// of them.
    pub(super) fn knows_any_script_of(&self, letter: char) -> bool {
        let mut scripts = (!letter.is_ascii()).then(|| letter.script_extension().iter());
        match &mut scripts {
            Some(scripts) => scripts.any(|it| self.scripts.contains(&it)),
            None => self.knows_script(letter),
        }
    }

    /// Whether the word has a letter that the model never saw.
    pub(super) fn needs_bytes(&self, word: &str) -> bool {
        self.encode_normalized(word, PairSide::Source)
            .iter()
            .any(|id| self.bytes.contains(id))
    }

    pub(super) fn token_count(&self, word: &str) -> usize {
        self.encode(word, PairSide::Source).len() - 1
    }

    /// The ids of `text`, and then the end token.
    pub fn encode(&self, text: &str, side: PairSide) -> Vec<u32> {
        self.encode_normalized(&normalize(text, Version::NEWEST), side)
    }

    /// Encodes text that is normalized already, and may hold placeholders.
    pub(super) fn encode_normalized(&self, text: &str, side: PairSide) -> Vec<u32> {
        let tokens = self.tokenize(text, side).into_iter();
        tokens.map(|token| token.id).chain([END]).collect()
    }

    /// The tokens of normalized text.
    pub(super) fn tokenize(&self, text: &str, side: PairSide) -> Vec<TokenSpan> {
        let mut spans = Vec::new();
        let mut start = 0;
        match &self.lookup {
            IdLookup::Subwords(bpe) => {
                for word in split_words(text) {
                    let tokens = bpe.tokenize(word).expect("bytes spell everything");
                    spans.extend(tokens.iter().map(|token| TokenSpan {
                        id: token.id,
                        end: start + token.offsets.1,
                    }));
                    start += word.len();
                }
            }
            IdLookup::Words { source, target } => {
                let known = if side == PairSide::Source {
                    source
                } else {
                    target
                };
                for word in split_words(text) {
                    start += word.len();
                    let id = known.get(word).copied().unwrap_or(UNKNOWN);
                    spans.push(TokenSpan { id, end: start });
                }
            }
            IdLookup::Unigram(sides) if side == PairSide::Source => spans = sides[0].segment(text),
            IdLookup::Unigram(sides) => spans = sides[sides.len() - 1].segment(text),
        }
        spans
    }

    /// Whether the source's vocabulary can spell `text` without the unknown token.
    pub(super) fn can_spell(&self, text: &str) -> bool {
        self.has_tokens_for(text, PairSide::Source)
    }

    pub fn has_tokens_for(&self, text: &str, side: PairSide) -> bool {
        let tokens = self.tokenize(text, side);
        tokens.iter().all(|token| token.id != UNKNOWN)
    }

    /// Whether each token is a whole word.
    pub fn has_whole_words(&self) -> bool {
        matches!(self.lookup, IdLookup::Words { .. })
    }
}
