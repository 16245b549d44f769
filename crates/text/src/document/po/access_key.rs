//! The mark before a menu item's access key: `_Open` in GTK, and `&Open` in Qt and on Windows.
//!
//! The mark is taken out so that the word can be translated, and put before a letter of the result.

use crate::Inline;

const MARKS: [char; 2] = ['_', '&'];
/// A message of more words is no label, and a mark in it is part of a name.
const MOST_WORDS: usize = 10;

#[derive(Clone, Copy)]
pub struct AccessKey {
    mark: char,
    letter: char,
    /// Where the mark is in its message.
    pub offset: usize,
    /// Whether the word cannot be a name with an underscore in it, such as `max_size`.
    pub is_certain: bool,
}

impl AccessKey {
    /// The key that a message seems to have.
    pub fn find(message: &str) -> Option<Self> {
        let words = Vec::from_iter(message.split_whitespace());
        let is_marked = |word: &&str| word.len() > 1 && word.contains(MARKS);
        let [word] = Vec::from_iter(words.iter().copied().filter(is_marked))[..] else {
            return None;
        };
        let at = word.find(MARKS)?;
        let (before, mark, after) = (&word[..at], word[at..].chars().next()?, &word[at + 1..]);
        let letter = after.chars().next().filter(|it| it.is_alphanumeric())?;
        let is_in_word = |c: char| c.is_alphanumeric() || "-'’".contains(c);
        let is_plain_word = before.trim_start_matches('(').chars().all(is_in_word)
            && after
                .trim_end_matches([')', '.', '…', ':', ',', '?', '!'])
                .chars()
                .all(is_in_word);
        // "R&D" and "MAX_SIZE" have no key.
        let is_name = !before.is_empty() && !word.contains(char::is_lowercase);
        (is_plain_word && !is_name && words.len() <= MOST_WORDS).then(|| Self {
            mark,
            letter,
            offset: word.as_ptr().addr() - message.as_ptr().addr() + at,
            is_certain: before.is_empty() || mark == '&' || before.starts_with(char::is_uppercase),
        })
    }

    pub fn has_same_mark(self, other: Self) -> bool {
        self.mark == other.mark
    }

    /// Marks a letter of a translation: the source's if it has that, preferably at a word's start.
    pub fn put_in(self, inlines: &mut Vec<Inline>) {
        let mut best = None;
        for (index, inline) in inlines.iter().enumerate() {
            let Inline::Text(text) = inline else { continue };
            for word in text.split_whitespace() {
                // Other words may be placeholders or addresses.
                let word = word.trim_end_matches(['.', '…', ':', ',', '?', '!']);
                let is_plain = word
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-'’".contains(c));
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                let is_key = |it: &(usize, char)| {
                    it.1.is_ascii_alphanumeric() || it.1.is_lowercase() || it.1.is_uppercase()
                };
                for (at, letter) in word.char_indices().filter(is_key).filter(|_| is_plain) {
                    let is_same = letter.to_lowercase().eq(self.letter.to_lowercase());
                    let merit = (is_same, letter.is_ascii(), at == 0);
                    if best.is_none_or(|(most, _, _)| merit > most) {
                        best = Some((merit, index, start + at));
                    }
                }
            }
        }
        match best.map(|(_, index, at)| (&mut inlines[index], at)) {
            Some((Inline::Text(text), at)) => text.insert(at, self.mark),
            // Chinese and Japanese menus name the key after the label.
            _ => inlines.push(Inline::Text(format!(
                "({}{})",
                self.mark,
                self.letter.to_uppercase()
            ))),
        }
    }
}
