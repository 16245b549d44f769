//! Finds a label that looks like any other word, such as `assistant` or `de`, at one end of the
//! lines.

use super::Excerpt;

/// The fewest lines that can show a label. In fewer, real sentences start with the same word too often.
const MIN_LINES: usize = 5;

/// The first or the last word of a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct EdgeWord {
    pub word: Excerpt,
    pub line: usize,
    /// Whether the rest of the line looks like a whole sentence without it.
    is_outside_sentence: bool,
}

/// The words at one end of a text's lines.
#[derive(Clone, Debug, Default)]
pub(super) struct EdgeWords {
    /// How many lines were added. Some have no such word.
    lines: usize,
    words: Vec<EdgeWord>,
}

impl EdgeWords {
    pub fn add_first(&mut self, number: usize, line: &str) {
        self.lines += 1;
        if let Some((word, rest)) = line.split_once(char::is_whitespace) {
            let is_capitalised = word.starts_with(char::is_uppercase)
                && (word.chars().count() == 1 || word.contains(char::is_lowercase));
            self.words.push(EdgeWord {
                word: word.into(),
                line: number,
                is_outside_sentence: !is_capitalised && rest.starts_with(char::is_uppercase),
            });
        }
    }

    pub fn add_last(&mut self, number: usize, line: &str) {
        const SENTENCE_ENDS: [char; 5] = ['.', '!', '?', '…', '。'];
        self.lines += 1;
        if let Some((rest, word)) = line.rsplit_once(char::is_whitespace)
            && !word.ends_with(SENTENCE_ENDS)
        {
            self.words.push(EdgeWord {
                word: word.into(),
                line: number,
                is_outside_sentence: rest.ends_with(SENTENCE_ENDS),
            });
        }
    }

    /// The word that nearly all lines have, if it is no part of their sentences: `other`, which
    /// says the same things, seldom has it, or the lines are whole without it.
    pub fn label(&self, other: &Self) -> Option<EdgeWord> {
        let word = self.words.get(self.words.len() / 2)?.word;
        let count = self.occurrences(word).count();
        if count < MIN_LINES || 20 * count < 19 * self.lines {
            return None;
        }
        let outside = self.occurrences(word).filter(|it| it.is_outside_sentence);
        let is_label =
            4 * other.occurrences(word).count() <= other.lines || 5 * outside.count() >= 4 * count;
        self.occurrences(word).next().filter(|_| is_label)
    }

    fn occurrences(&self, word: Excerpt) -> impl Iterator<Item = EdgeWord> {
        self.words.iter().copied().filter(move |it| it.word == word)
    }
}
