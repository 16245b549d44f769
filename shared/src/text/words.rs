//! The first cut of a text, which no token crosses.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// `text` with accents composed, invisible controls gone, and one space before each run of
/// anything else. A token that starts a word so starts with a space, and decoding is joining.
pub fn tidy(text: &str) -> String {
    let mut tidy = String::with_capacity(text.len() + 1);
    let mut is_after_space = true;
    // Composing is slow, and changes nothing below U+0300, whose first byte this is.
    let composed = text
        .bytes()
        .any(|byte| byte >= 0xCC)
        .then(|| String::from_iter(text.nfc()));
    for character in composed.as_deref().unwrap_or(text).chars() {
        if character.is_whitespace() {
            is_after_space = true;
        } else if !character.is_control() && character != '\u{feff}' {
            if std::mem::take(&mut is_after_space) {
                tidy.push(' ');
            }
            tidy.push(character);
        }
    }
    tidy
}

/// Cuts tidy text into runs of letters and digits, and single other characters, each with the
/// space before it.
pub fn words(mut tidy: &str) -> impl Iterator<Item = &str> {
    let is_letter = |character: char| character.is_alphanumeric() || is_combining_mark(character);
    std::iter::from_fn(move || {
        let body = tidy.strip_prefix(' ').unwrap_or(tidy);
        let first = body.chars().next()?;
        let length = if is_letter(first) {
            body.find(|next| !is_letter(next)).unwrap_or(body.len())
        } else {
            first.len_utf8()
        };
        let word;
        (word, tidy) = tidy.split_at(tidy.len() - body.len() + length);
        Some(word)
    })
}

/// Whether it is of a script that puts no spaces between words: Thai, Lao, Myanmar, Khmer, kana or Han.
pub fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character), 0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3041..=0x30FA | 0x3400..=0x9FFF | 0x20000..=0x3FFFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_keep_the_space_before_them() {
        let text = tidy("\u{feff}Ein\u{a0} T-Shirt,\t„gru\u{308}n“ 😀\r");
        assert_eq!(
            Vec::from_iter(words(&text)),
            [" Ein", " T", "-", "Shirt", ",", " „", "grün", "“", " 😀"]
        );
        assert_eq!(words(&tidy(" \t\0")).count(), 0);
    }
}
