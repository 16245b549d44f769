//! BLEU's tokenisers.
//!
//! sacreBLEU defines them as successive regular-expression substitutions. [`split`] reaches the
//! same tokens in one pass, without copying the text.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::MetricError;

/// How BLEU cuts text into tokens. It displays as, and parses from, sacreBLEU's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Tokenizer {
    /// `13a`: WMT's `mteval-v13a`, which splits off ASCII punctuation.
    #[default]
    #[serde(rename = "13a")]
    V13a,
    /// `intl`: splits off the punctuation and symbols of every script.
    #[serde(rename = "intl")]
    International,
    /// `zh`: each Chinese character is a token; the rest is much as in `13a`.
    #[serde(rename = "zh")]
    Chinese,
    /// `char`: each character is a token.
    #[serde(rename = "char")]
    Character,
    /// `none`: splits at white space only.
    #[serde(rename = "none")]
    None,
}

impl Tokenizer {
    /// Every tokeniser, the default first.
    pub const ALL: &[Self] = &[
        Self::V13a,
        Self::International,
        Self::Chinese,
        Self::Character,
        Self::None,
    ];

    /// sacreBLEU's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::V13a => "13a",
            Self::International => "intl",
            Self::Chinese => "zh",
            Self::Character => "char",
            Self::None => "none",
        }
    }

    /// The tokens of `text`.
    pub fn tokenize(self, text: &str) -> Vec<String> {
        let text = self.rewrite(Cow::Borrowed(text));
        let mut tokens = Vec::new();
        self.split(&text, &mut tokens);
        tokens.into_iter().map(str::to_owned).collect()
    }

    /// Makes the changes that are more than cuts. They come before [`Self::split`].
    pub(super) fn rewrite(self, text: Cow<'_, str>) -> Cow<'_, str> {
        if self != Self::V13a || !has_any(&text, *b"<&\n") {
            return text;
        }
        decode_entities(&text.replace("<skipped>", "").replace("-\n", "")).into()
    }

    pub(super) fn split<'a>(self, text: &'a str, tokens: &mut Vec<&'a str>) {
        match self {
            Self::V13a => split(text, &V13A, tokens),
            Self::International => split(text, &INTERNATIONAL, tokens),
            Self::Chinese => split(text.trim_matches(is_space), &CHINESE, tokens),
            Self::Character => split(text, &CHARACTER, tokens),
            Self::None => split(text, &WHITE_SPACE, tokens),
        }
    }
}

impl fmt::Display for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Tokenizer {
    type Err = MetricError;

    fn from_str(name: &str) -> Result<Self, MetricError> {
        let known = Self::ALL.iter().find(|known| known.name() == name);
        known.copied().ok_or_else(|| MetricError::InvalidOption {
            name: "the tokeniser",
            expected: "13a, intl, zh, char or none",
            found: name.to_owned(),
        })
    }
}

/// White space as Python's `str.split` understands it.
pub const fn is_space(c: char) -> bool {
    if c.is_ascii() {
        // A bit for each of U+0009 to U+000D and U+001C to U+0020 spares a branch.
        (c <= ' ') & (0x1_F000_3E00_u64.wrapping_shr(c as u32) & 1 == 1)
    } else {
        c.is_whitespace()
    }
}

/// Whether `text` has one of three ASCII characters. With no early exit, the loop is vectorised.
#[inline]
pub(super) fn has_any(text: &str, [a, b, c]: [u8; 3]) -> bool {
    let differs = |byte: &u8| (byte ^ a).min(byte ^ b).min(byte ^ c);
    text.as_bytes().iter().map(differs).fold(1, u8::min) == 0
}

/// The order matters: `&amp;lt;` ends as `<`, but `&amp;quot;` as `&quot;`.
pub(super) fn decode_entities(text: &str) -> String {
    text.replace("&quot;", "\"")
        .replace("&amp;", "&")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
}

/// What a character does to the text round it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// Part of a word.
    Letter,
    /// Part of a word, which holds on to a neighbouring [`Class::Stop`].
    Digit,
    Space,
    /// Always a token by itself.
    Symbol,
    /// A token by itself, except inside a number.
    Stop,
    /// A token by itself after a digit.
    Dash,
}

/// One tokeniser's classes.
pub(super) struct Rules {
    /// For ASCII, the class. Of any other character's bytes, only the first is not a letter.
    bytes: [Class; 256],
    /// The class of a character that is neither ASCII nor white space.
    other: fn(char) -> Class,
    /// Whether the text is taken to have a space before and after it.
    padded: bool,
}

impl Rules {
    const fn new(ascii: Class, other: fn(char) -> Class) -> Self {
        let mut bytes = [ascii; 256];
        let mut byte = 0x80;
        while byte < 0x100 {
            bytes[byte] = if byte < 0xC0 {
                Class::Letter
            } else {
                Class::Symbol
            };
            byte += 1;
        }
        let rules = Self {
            bytes,
            other,
            padded: false,
        };
        rules.with(Class::Space, b" \t\n\x0b\x0c\r\x1c\x1d\x1e\x1f")
    }

    /// The rules of `13a` for ASCII.
    pub const fn mteval(other: fn(char) -> Class) -> Self {
        let rules = Self {
            padded: true,
            ..Self::new(Class::Letter, other)
        };
        rules
            .with(Class::Digit, b"0123456789")
            .with(Class::Symbol, MTEVAL_SYMBOLS)
            .with(Class::Stop, b".,")
            .with(Class::Dash, b"-")
    }

    const fn with(mut self, class: Class, mut members: &[u8]) -> Self {
        while let [member, rest @ ..] = members {
            self.bytes[*member as usize] = class;
            members = rest;
        }
        self
    }

    /// A bit for each of up to 64 bytes, set where a character starts that may not be a letter.
    fn non_letters(&self, block: &[u8]) -> u64 {
        let bit = |&byte: &u8| u64::from(self.bytes[usize::from(byte)] != Class::Letter);
        block
            .iter()
            .rev()
            .fold(0, |mask, byte| mask << 1 | bit(byte))
    }

    /// The class and the length in bytes of the character that starts at `at`.
    #[inline(always)]
    fn at(&self, text: &str, at: usize) -> Option<(Class, usize)> {
        let byte = *text.as_bytes().get(at)?;
        if byte.is_ascii() {
            return Some((self.bytes[usize::from(byte)], 1));
        }
        let c = text[at..].chars().next()?;
        let class = if is_space(c) {
            Class::Space
        } else {
            (self.other)(c)
        };
        Some((class, c.len_utf8()))
    }
}

pub(super) const MTEVAL_SYMBOLS: &[u8] = b"!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";

static V13A: Rules = Rules::mteval(|_| Class::Letter);
static CHINESE: Rules = Rules {
    padded: false,
    ..Rules::mteval(chinese_class)
};
static INTERNATIONAL: Rules = Rules::new(Class::Letter, unicode_class)
    .with(Class::Digit, b"0123456789")
    .with(Class::Symbol, b"$+<=>^`|~")
    .with(Class::Stop, b"!\"#%&'()*,-./:;?@[\\]_{}");
static CHARACTER: Rules = Rules::new(Class::Symbol, |_| Class::Symbol);
static WHITE_SPACE: Rules = Rules::new(Class::Letter, |_| Class::Letter);

fn unicode_class(c: char) -> Class {
    match c.general_category_group() {
        GeneralCategoryGroup::Number => Class::Digit,
        GeneralCategoryGroup::Punctuation => Class::Stop,
        GeneralCategoryGroup::Symbol => Class::Symbol,
        _ => Class::Letter,
    }
}

fn chinese_class(c: char) -> Class {
    match u32::from(c) {
        // sacreBLEU means U+20000 to U+2A6D6 by the first range, but its escapes take four digits.
        0x2001..=0x2A6D
        | 0x2E80..=0x2FDF
        | 0x2FF0..=0x303F
        | 0x3100..=0x312F
        | 0x31A0..=0x31EF
        | 0x3200..=0x4DB5
        | 0x4E00..=0x9FBB
        | 0xF900..=0xFA2D
        | 0xFA30..=0xFA6A
        | 0xFA70..=0xFAD9
        | 0xFE10..=0xFE1F
        | 0xFE30..=0xFE4F
        | 0xFF00..=0xFFEF => Class::Symbol,
        _ => Class::Letter,
    }
}

/// Appends the tokens of `text`.
///
/// The peer first frees each stop that follows a non-digit, then each that precedes one. Matches
/// of the first pass cannot overlap, so in a run of stops it frees only every other one: `a..5`
/// becomes `a . .5`.
pub(super) fn split<'a>(text: &'a str, rules: &Rules, tokens: &mut Vec<&'a str>) {
    // Where the current token starts, and where the last character looked at ends.
    let mut start = 0;
    let mut end = 0;
    let mut after_digit = false;
    // Whether the first pass would free a stop here.
    let mut frees_stop = rules.padded;
    for (number, block) in text.as_bytes().chunks(64).enumerate() {
        // Jumping between the bits spares a mispredicted branch at the end of every word.
        let mut pending = rules.non_letters(block);
        while pending != 0 {
            let at = 64 * number + pending.trailing_zeros() as usize;
            pending &= pending - 1;
            let (class, length) = rules.at(text, at).expect("a character starts here");
            let after_letter = at > end;
            after_digit &= !after_letter;
            frees_stop |= after_letter;
            end = at + length;
            let cuts = match class {
                Class::Letter | Class::Digit => false,
                Class::Space | Class::Symbol => true,
                Class::Dash => after_digit,
                Class::Stop => {
                    let next = rules.at(text, end);
                    frees_stop || next.map_or(rules.padded, |(next, _)| next != Class::Digit)
                }
            };
            if cuts {
                if start < at {
                    tokens.push(&text[start..at]);
                }
                if class != Class::Space {
                    tokens.push(&text[at..end]);
                }
                start = end;
            }
            after_digit = class == Class::Digit;
            frees_stop = !(after_digit || class == Class::Stop && frees_stop);
        }
    }
    if start < text.len() {
        tokens.push(&text[start..]);
    }
}
