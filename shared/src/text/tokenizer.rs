//! Text to ids and back.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tokenizers::Model;
use tokenizers::models::bpe::{BPE, Vocab};
use unicode_script::{Script, UnicodeScript};

use super::unigram::{Scored, Segmenter};
use super::words::{tidy, words};
use super::{END, SPECIALS, UNKNOWN};
use crate::error::Error;
use crate::model::VocabularySizes;

/// In bytes. It bounds the text that one decoding step can produce.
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
    /// An imported model's. Text is cut into its side's pieces, and one that `tokens` lacks is
    /// unknown. If `target` is empty, `source` serves both sides.
    Unigram {
        reserved: u8,
        tokens: Vec<String>,
        source: Vec<Scored>,
        target: Vec<Scored>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Source,
    Target,
}

impl Vocabulary {
    pub fn reserved(&self) -> u32 {
        let (Self::Subwords { reserved, .. }
        | Self::Words { reserved, .. }
        | Self::Unigram { reserved, .. }) = self;
        u32::from(*reserved)
    }

    /// The id of the first token that is text, and the text of that one and all after it.
    fn texts(&self, side: Side) -> (u32, &[String]) {
        match (self, side) {
            (Self::Subwords { tokens, .. }, _) => (self.reserved() + BYTES, tokens),
            (Self::Unigram { tokens, .. }, _) => (self.reserved(), tokens),
            (Self::Words { source, .. }, Side::Source) => (self.reserved(), source),
            (Self::Words { target, .. }, Side::Target) => (self.reserved(), target),
        }
    }

    /// The ids of the bytes, if it has them.
    fn bytes(&self) -> Range<u32> {
        self.reserved()..self.texts(Side::Source).0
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

    /// The scripts of the source's tokens, but for strays.
    fn scripts(&self) -> Vec<Script> {
        let texts = self.texts(Side::Source).1.iter();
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
            source: size(Side::Source),
            target: size(Side::Target),
        }
    }

    /// The text of each token. A character spelt in bytes belongs to the last of them. Nothing
    /// returned holds a line break, whatever the model wrote.
    pub fn spell(&self, ids: &[u32], side: Side) -> Vec<String> {
        let (first, texts) = self.texts(side);
        let mut pending = Vec::new();
        let mut spell = |id: u32| {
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
            .map(|&id| spell(id).replace(breaks_lines, " "))
            .collect()
    }
}

impl std::fmt::Display for Vocabulary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let VocabularySizes { source, target } = self.sizes();
        match self {
            Self::Subwords { .. } | Self::Unigram { .. } => write!(f, "{source} subwords"),
            Self::Words { .. } => write!(f, "{source} source and {target} target words"),
        }
    }
}

fn script(letter: char) -> Script {
    if letter.is_ascii() {
        Script::Latin
    } else {
        letter.script()
    }
}

/// A vocabulary made ready for encoding.
pub struct Tokenizer {
    lookup: Lookup,
    scripts: Vec<Script>,
    /// The ids of the bytes. A vocabulary of words has none.
    bytes: Range<u32>,
}

enum Lookup {
    Subwords(Box<BPE>),
    Words {
        source: HashMap<String, u32>,
        target: HashMap<String, u32>,
    },
    /// The source's and, if it has its own, the target's.
    Unigram(Vec<Segmenter>),
}

impl Lookup {
    fn new(vocabulary: &Vocabulary) -> Result<Self, Error> {
        let invalid = |reason: &str| Error::InvalidModel(format!("its vocabulary {reason}"));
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
                    source: numbered(Side::Source)?.collect(),
                    target: numbered(Side::Target)?.collect(),
                });
            }
            Vocabulary::Unigram { source, target, .. } => {
                let is_sound = |(text, score): &Scored| {
                    (1..=MAX_TOKEN_LEN).contains(&text.len()) && score.is_finite()
                };
                if source.is_empty() || !source.iter().chain(target).all(is_sound) {
                    return Err(invalid("has no pieces, or one that is empty or too long"));
                }
                let ids = numbered(Side::Source)?.collect();
                let sides = [source, target].into_iter().filter(|side| !side.is_empty());
                return Ok(Self::Unigram(
                    sides.map(|side| Segmenter::new(side, &ids)).collect(),
                ));
            }
        };

        let bytes = (0..BYTES).map(|byte| (format!("<{byte:#04X}>"), vocabulary.reserved() + byte));
        let ids: Vocab = bytes.chain(numbered(Side::Source)?).collect();
        // Checked here because the library panics on a merge that is longer than every token.
        let spell_merge = |[left, right]: &[u32; 2]| {
            let (left, right) = (tokens.get(*left as usize)?, tokens.get(*right as usize)?);
            ids.contains_key(&[left.as_str(), right].concat())
                .then(|| (left.clone(), right.clone()))
        };
        let merges = merges.iter().map(spell_merge).collect::<Option<_>>();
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
    pub fn new(vocabulary: &Vocabulary) -> Result<Self, Error> {
        Ok(Self {
            lookup: Lookup::new(vocabulary)?,
            scripts: vocabulary.scripts(),
            bytes: vocabulary.bytes(),
        })
    }

    pub(super) fn knows_script(&self, letter: char) -> bool {
        self.scripts.contains(&script(letter))
    }

    /// Whether the word has a letter that the model never saw.
    pub(super) fn needs_bytes(&self, word: &str) -> bool {
        self.encode_tidy(word, Side::Source)
            .iter()
            .any(|id| self.bytes.contains(id))
    }

    pub(super) fn token_count(&self, word: &str) -> usize {
        self.encode(word, Side::Source).len() - 1
    }

    pub(super) fn marker_id(&self, marker: u8) -> u32 {
        self.bytes.clone().nth(marker.into()).unwrap_or(UNKNOWN)
    }

    /// The ids of `text`, and then the end token.
    pub fn encode(&self, text: &str, side: Side) -> Vec<u32> {
        self.encode_tidy(&tidy(text), side)
    }

    /// The same for text that is tidy but for its markers.
    pub(super) fn encode_tidy(&self, text: &str, side: Side) -> Vec<u32> {
        let mut ids = Vec::new();
        match &self.lookup {
            Lookup::Subwords(bpe) => {
                for word in words(text) {
                    let tokens = bpe.tokenize(word).expect("bytes spell everything");
                    ids.extend(tokens.iter().map(|token| token.id));
                }
            }
            Lookup::Words { source, target } => {
                let known = if side == Side::Source { source } else { target };
                ids.extend(words(text).map(|word| known.get(word).copied().unwrap_or(UNKNOWN)));
            }
            Lookup::Unigram(sides) => {
                let at = if side == Side::Source {
                    0
                } else {
                    sides.len() - 1
                };
                ids.extend(sides[at].cut(text).iter().map(|(id, _)| id));
            }
        }
        ids.push(END);
        ids
    }

    /// The source's segmenter, if the model is an imported one.
    pub(super) fn segmenter(&self) -> Option<&Segmenter> {
        match &self.lookup {
            Lookup::Unigram(sides) => sides.first(),
            _ => None,
        }
    }
}
