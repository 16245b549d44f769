//! TERCOM's preparation of text.

use std::borrow::Cow;

use super::TerOptions;
use crate::is_space;
use crate::tokenizer::{Class, MTEVAL_SYMBOLS, Rules, decode_entities, split};

static WESTERN: Rules = Rules::mteval(|_| Class::Letter);
static ASIAN: Rules = Rules::mteval(|c| {
    // Kana are not here: sacreBLEU's patterns for them can never match.
    let is_ideograph = matches!(u32::from(c),
        0x2E80..=0x2EFF | 0x31C0..=0x31EF | 0x3200..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF
        | 0xFE30..=0xFE4F);
    if is_ideograph || is_asian_punctuation(c) {
        Class::Symbol
    } else {
        Class::Letter
    }
});

fn is_asian_punctuation(c: char) -> bool {
    matches!(c, '、' | '。' | '・' | '\u{3008}'..='\u{3011}' | '\u{3014}'..='\u{301F}'
        | '\u{FF61}'..='\u{FF65}' | '．' | '，' | '？' | '：' | '；' | '！' | '＂' | '（' | '）')
}

/// Rewrites `text` so that white space alone separates its words.
pub(super) fn normalize(text: &mut Cow<str>, options: TerOptions) {
    if !options.case_sensitive {
        *text = text.to_lowercase().into();
    }
    if options.normalized {
        let joined = text.trim_end_matches(is_space).replace("\n-", "");
        let spaced = split_possessives(&decode_entities(&joined));
        let rules = if options.asian_support {
            &ASIAN
        } else {
            &WESTERN
        };
        let mut words = Vec::new();
        split(&spaced, rules, &mut words);
        *text = words.join(" ").into();
    }
    if options.no_punct {
        let is_removed =
            |c| ".,?:;!\"()".contains(c) || options.asian_support && is_asian_punctuation(c);
        text.to_mut().retain(|c| !is_removed(c));
    }
}

/// Puts a space before an `'s` that ends a word. A full stop or a comma does not end one yet.
fn split_possessives(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, _) in text.match_indices("'s") {
        let next = text.as_bytes().get(at + 2).unwrap_or(&b' ');
        if b" \n".contains(next) || MTEVAL_SYMBOLS.contains(next) {
            spaced.extend([&text[copied..at], " "]);
            copied = at;
        }
    }
    spaced + &text[copied..]
}
