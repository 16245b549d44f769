//! A model's tokens, and the way from ids back to text.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use unicode_script::{Script, UnicodeScript};

use super::unigram::ScoredPiece;
use super::{CharacterRules, UNKNOWN};

/// The longest token, in bytes. It bounds the text that one decoding step can produce.
pub(super) const MAX_TOKEN_LEN: usize = 256;
pub(super) const BYTES: u32 = 256;
/// A script is known if it has at least one in this many of the vocabulary's letters.
const RAREST_SCRIPT: usize = 200;

/// A vocabulary as a model file stores it. Ids start with `reserved` special tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Vocabulary {
    /// Byte-pair encoding, shared by both languages. The 256 bytes come next and spell any
    /// character that `tokens`, which come last, lack. A merge is two indices into `tokens`.
    Subwords {
        reserved: u8,
        tokens: Vec<String>,
        merges: Vec<[u32; 2]>,
    },
    /// Whole words, a list for each side.
    Words {
        reserved: u8,
        source: Vec<String>,
        target: Vec<String>,
    },
    /// An imported model's. Text is cut into its side's pieces, and one that is no token of that
    /// side is unknown. If `target` or `target_tokens` is empty, the source's list serves both sides.
    Unigram {
        reserved: u8,
        /// Whether the 256 bytes come next, and spell what would be unknown.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        byte_fallback: bool,
        /// Whether U+200C is text, and not a space.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        keeps_non_joiner: bool,
        /// How the source is normalised, and the target too if it has no pieces of its own.
        /// Without rules it is NFKC.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rules: Option<CharacterRules>,
        /// Whether pieces are joined as in byte-pair encoding, the one with the highest score first.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        byte_pairs: bool,
        tokens: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        target_tokens: Vec<String>,
        source: Vec<ScoredPiece>,
        target: Vec<ScoredPiece>,
    },
}

/// How many ids each side of a vocabulary has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VocabularySizes {
    pub source: usize,
    pub target: usize,
}

/// Why a stored vocabulary cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("its vocabulary {0}")]
pub struct InvalidVocabulary(pub(crate) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairSide {
    Source,
    Target,
}

impl Vocabulary {
    /// Whether the vocabulary came with a published model. Training from nothing learns words or
    /// subwords.
    pub fn is_imported(&self) -> bool {
        matches!(self, Self::Unigram { .. })
    }

    pub fn reserved(&self) -> u32 {
        let (Self::Subwords { reserved, .. }
        | Self::Words { reserved, .. }
        | Self::Unigram { reserved, .. }) = self;
        u32::from(*reserved)
    }

    /// The id of the first token that is text, and the text of that one and all after it.
    pub(super) fn texts(&self, side: PairSide) -> (u32, &[String]) {
        match (self, side) {
            (Self::Subwords { tokens, .. }, _) => (self.reserved() + BYTES, tokens),
            (
                Self::Unigram {
                    byte_fallback,
                    tokens,
                    target_tokens,
                    ..
                },
                _,
            ) => {
                let first = self.reserved() + if *byte_fallback { BYTES } else { 0 };
                let has_own = side == PairSide::Target && !target_tokens.is_empty();
                (first, if has_own { target_tokens } else { tokens })
            }
            (Self::Words { source, .. }, PairSide::Source) => (self.reserved(), source),
            (Self::Words { target, .. }, PairSide::Target) => (self.reserved(), target),
        }
    }

    /// The ids of the bytes, if it has them.
    pub(super) fn bytes(&self) -> Range<u32> {
        self.reserved()..self.texts(PairSide::Source).0
    }

    /// The byte that a token is, if it is one.
    pub fn byte(&self, id: u32) -> Option<u8> {
        self.bytes()
            .contains(&id)
            .then(|| (id - self.reserved()) as u8)
    }

    /// Whether the unknown token stands for a whole word with its space, and not for characters.
    pub(super) fn unknown_is_a_word(&self) -> bool {
        !matches!(self, Self::Unigram { .. })
    }

    /// The scripts that the source's tokens are written in, without the very rare ones.
    pub(super) fn scripts(&self) -> Vec<Script> {
        let texts = self.texts(PairSide::Source).1.iter();
        let mut counts = HashMap::<Script, usize>::new();
        for letter in texts
            .flat_map(|text| text.chars())
            .filter(|c| c.is_alphabetic())
        {
            *counts.entry(script(letter)).or_default() += 1;
        }
        let letters: usize = counts.values().sum();
        counts.retain(|_, count| *count * RAREST_SCRIPT >= letters);
        counts
            .into_keys()
            .chain([Script::Common, Script::Inherited])
            .collect()
    }

    pub fn sizes(&self) -> VocabularySizes {
        let size = |side| {
            let (first, texts) = self.texts(side);
            first as usize + texts.len()
        };
        VocabularySizes {
            source: size(PairSide::Source),
            target: size(PairSide::Target),
        }
    }

    /// The text of each token. A character spelt in bytes belongs to the last of them. Nothing
    /// returned holds a line break, whatever the model wrote.
    pub fn decode(&self, ids: &[u32], side: PairSide) -> Vec<String> {
        let (first, texts) = self.texts(side);
        let mut pending = Vec::new();
        let mut decode = |id: u32| {
            let Some(byte) = self.byte(id) else {
                pending.clear();
                let special = if id == UNKNOWN && self.unknown_is_a_word() {
                    " <unk>"
                } else {
                    ""
                };
                return id
                    .checked_sub(first)
                    .map_or(special, |index| &texts[index as usize])
                    .to_owned();
            };
            pending.push(byte);
            match std::str::from_utf8(&pending) {
                Err(error) if error.error_len().is_none() => String::new(),
                _ => String::from_utf8_lossy(&std::mem::take(&mut pending)).into_owned(),
            }
        };
        let breaks_lines = |character: char| {
            character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
        };
        ids.iter()
            .map(|&id| decode(id).replace(breaks_lines, " "))
            .collect()
    }
}

impl std::fmt::Display for Vocabulary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let VocabularySizes { source, target } = self.sizes();
        match self {
            Self::Unigram { target_tokens, .. } if !target_tokens.is_empty() => {
                write!(f, "{source} source and {target} target subwords")
            }
            Self::Subwords { .. } | Self::Unigram { .. } => write!(f, "{source} subwords"),
            Self::Words { .. } => write!(f, "{source} source and {target} target words"),
        }
    }
}

pub(super) fn script(letter: char) -> Script {
    if letter.is_ascii() {
        Script::Latin
    } else {
        letter.script()
    }
}
