//! The normalisation that a SentencePiece model carries: which strings it replaces, and by what.
//!
//! The compiled rules are the length of a trie, the trie as a double array in the layout of the
//! library Darts-clone, and the replacements, each ended by a zero byte.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::vocabulary::MAX_TOKEN_LEN;

/// No rule replaces a longer string. It bounds the search in a trie that has a loop.
const MAX_RULE_BYTES: usize = 64;

/// Compiled rules, which a model file stores in Base64. Damaged ones replace nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CharacterRules(pub Vec<u8>);

impl CharacterRules {
    /// `text` with the longest rule applied at each place.
    pub fn apply(&self, mut text: &str) -> String {
        let mut normal = String::with_capacity(text.len());
        while let Some(first) = text.chars().next() {
            let length = first.len_utf8();
            let (length, replacement) = self.longest(text).unwrap_or((length, &text[..length]));
            normal += replacement;
            text = &text[length..];
        }
        normal
    }

    /// How many bytes at the start of `text` are replaced, and by what.
    fn longest(&self, text: &str) -> Option<(usize, &str)> {
        let (length, rest) = self.0.split_first_chunk()?;
        let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let unit = |at: u32| {
            trie.as_chunks()
                .0
                .get(at as usize)
                .copied()
                .map(u32::from_le_bytes)
        };
        let offset = |unit: u32| (unit >> 10) << ((unit & 0x200) >> 6);

        let mut found = None;
        let mut node = offset(unit(0)?);
        for (byte, length) in text.bytes().map(u32::from).zip(1..=MAX_RULE_BYTES) {
            let Some(child) = unit(node ^ byte).filter(|unit| unit & 0x8000_00ff == byte) else {
                break;
            };
            node ^= byte ^ offset(child);
            if child & 0x100 != 0 && text.is_char_boundary(length) {
                found = Some((length, unit(node)? & 0x7fff_ffff));
            }
        }
        let (length, start) = found?;
        let replacement = replacements.get(start as usize..)?;
        let end = replacement
            .iter()
            .take(MAX_TOKEN_LEN)
            .position(|&byte| byte == 0)?;
        Some((length, str::from_utf8(&replacement[..end]).ok()?))
    }
}

impl TryFrom<String> for CharacterRules {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        STANDARD.decode(text).map(Self)
    }
}

impl From<CharacterRules> for String {
    fn from(rules: CharacterRules) -> Self {
        STANDARD.encode(rules.0)
    }
}

#[test]
fn damaged_rules_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut bytes = 1_024_u32.to_le_bytes().to_vec();
        // Small units, so that some have children.
        bytes.extend((0..256).flat_map(|_| random.u32(..1 << 18).to_le_bytes()));
        bytes.truncate(random.usize(1_020..1_040));
        let rules = CharacterRules(bytes);
        assert_eq!(
            rules.apply("Añb ﬁ"),
            "Añb ﬁ",
            "there is no replacement to give"
        );
    }
}
