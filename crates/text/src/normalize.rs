//! Unicode and white-space normalization, and the split into words that no token crosses.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::settings::Version;

/// `text` with accents composed (NFC) and invisible characters dropped. White space stays.
pub fn clean(text: &str, version: Version) -> Cow<'_, str> {
    // A soft hyphen or a zero-width space would hide a word.
    let hides_word = |c: char| version >= Version::V2 && matches!(c, '\u{ad}' | '\u{200b}');
    let is_invisible = |c: char| c == '\u{feff}' || (c.is_control() && !c.is_whitespace());
    let mut text = Cow::Borrowed(text);
    if text.contains(hides_word) {
        text = text.replace(hides_word, "").into();
    }
    // Composing is slow, and changes nothing below U+0300, whose first byte this is.
    if text.bytes().any(|byte| byte >= 0xCC) {
        text = String::from_iter(text.nfc()).into();
    }
    if text.contains(is_invisible) {
        text = text.replace(is_invisible, "").into();
    }
    text
}

/// Clean text with one space before each word and no other white space. A token that starts a
/// word therefore starts with a space, and decoding is joining.
pub fn normalize(text: &str, version: Version) -> String {
    let mut normalized = String::with_capacity(text.len() + 1);
    for word in clean(text, version).split_whitespace() {
        normalized.push(' ');
        normalized.push_str(word);
    }
    normalized
}

/// Splits normalized text into runs of letters and digits, and single other characters, each with the
/// space before it.
pub fn split_words(mut text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |character: char| character.is_alphanumeric() || is_combining_mark(character);
    std::iter::from_fn(move || {
        let body = text.strip_prefix(' ').unwrap_or(text);
        let first = body.chars().next()?;
        let length = if is_letter(first) {
            body.find(|next| !is_letter(next)).unwrap_or(body.len())
        } else {
            first.len_utf8()
        };
        let word;
        (word, text) = text.split_at(text.len() - body.len() + length);
        Some(word)
    })
}

/// Whether the character's script puts no spaces between words: Thai, Lao, Myanmar, Khmer, kana or
/// Han.
pub fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character), 0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3041..=0x30FA | 0x3400..=0x9FFF | 0x20000..=0x3FFFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_keep_the_space_before_them() {
        let text = normalize(
            "\u{feff}Ein\u{a0} T-Shirt,\t„gru\u{308}n“ 😀\r",
            Version::NEWEST,
        );
        assert_eq!(
            Vec::from_iter(split_words(&text)),
            [" Ein", " T", "-", "Shirt", ",", " „", "grün", "“", " 😀"]
        );
        assert_eq!(split_words(&normalize(" \t\0", Version::NEWEST)).count(), 0);
    }
}
