//! What a column holds, judged from its cells alone.

use std::collections::{HashMap, HashSet};

use super::TableRow;
use crate::corpus::language::LanguageTag;
use text::language::is_lookalike;

/// A table of no more rows says too little of what its columns hold.
pub const FEW_ROWS: usize = 4;

/// The kinds of column, from the least like a side of a corpus to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnKind {
    /// Ids, scores, dates and times.
    Numbers,
    /// A language's code or name in each row.
    Languages,
    /// A list or a dictionary in each cell.
    Nested,
    Empty,
    /// Keys, paths and addresses.
    Identifiers,
    /// A few values that recur, such as a domain.
    Labels,
    /// Mostly the same words in every row, such as a credit.
    Boilerplate,
    /// Text that varies from row to row, mostly single words.
    Terms,
    /// Running text that varies from row to row.
    Sentences,
}

impl ColumnKind {
    pub fn is_varied_text(self) -> bool {
        self >= Self::Terms
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Numbers => "numbers",
            Self::Languages => "languages",
            Self::Nested => "nested data",
            Self::Empty => "empty",
            Self::Identifiers => "identifiers",
            Self::Labels => "a few recurring values",
            Self::Boilerplate => "much the same text in each row",
            Self::Terms => "words",
            Self::Sentences => "sentences",
        }
    }
}

pub struct Profile<'a> {
    pub content: ColumnKind,
    /// The cells that are not empty.
    pub cells: Vec<&'a str>,
    /// Most rows leave it empty.
    pub is_sparse: bool,
    pub distinct: usize,
    /// Most cells have several words.
    pub has_phrases: bool,
    /// The mean of [`width`].
    pub mean_width: f32,
}

/// The profile of each column of `rows`.
pub fn profiles<'a>(rows: &[&'a TableRow], width: usize) -> Vec<Profile<'a>> {
    let mut columns = vec![Vec::new(); width];
    for row in rows {
        for at in row.filled().take_while(|&at| at < width) {
            columns[at].push(row.cell(at));
        }
    }
    let filled = columns.iter().filter(|cells| !cells.is_empty()).count();
    let profile = |cells| Profile::new(cells, rows.len(), filled);
    columns.into_iter().map(profile).collect()
}

impl<'a> Profile<'a> {
    fn new(cells: Vec<&'a str>, rows: usize, columns: usize) -> Self {
        let filled = cells.len();
        let count = |test: fn(&str) -> bool| cells.iter().filter(|cell| test(cell)).count();
        let distinct = HashSet::<&&str>::from_iter(&cells).len();
        let recurs = 2 * distinct <= filled;
        let has_phrases = 2 * count(is_phrase) >= filled;
        // A list of the names of languages has only two columns, and does not repeat them.
        let may_be_languages = recurs || columns >= 4;
        // In a short glossary, `cat` is a word.
        let are_words = filled <= FEW_ROWS && cells.iter().all(|cell| is_lookalike(cell));
        let content = if filled == 0 {
            ColumnKind::Empty
        } else if 2 * count(is_number) > filled {
            ColumnKind::Numbers
        } else if may_be_languages && !are_words && 3 * count(is_language) >= 2 * filled {
            ColumnKind::Languages
        } else if 2 * count(is_nested) > filled {
            ColumnKind::Nested
        } else if 2 * count(|cell| cell.split_whitespace().any(is_word)) < filled {
            ColumnKind::Identifiers
        } else if recurs && (distinct <= 50 || 5 * distinct <= filled) {
            ColumnKind::Labels
        } else if is_boilerplate(&cells) {
            ColumnKind::Boilerplate
        } else if has_phrases {
            ColumnKind::Sentences
        } else {
            ColumnKind::Terms
        };
        Self {
            content,
            is_sparse: 2 * filled < rows,
            distinct,
            has_phrases,
            mean_width: cells.iter().map(|cell| width(cell)).sum::<f32>() / filled.max(1) as f32,
            cells,
        }
    }

    /// Whether `cell` is unlike this column, as a heading is unlike numbers or recurring values.
    pub fn is_unlike(&self, cell: &str) -> bool {
        if self.is_sparse {
            return false;
        }
        match self.content {
            ColumnKind::Numbers => {
                !is_number(cell) && self.cells.iter().all(|cell| is_number(cell))
            }
            ColumnKind::Languages => !is_language(cell) || !cell.starts_with(char::is_alphabetic),
            _ => false,
        }
    }

    /// Whether nearly every cell is a whole sentence, with its closing mark.
    pub fn has_whole_sentences(&self) -> bool {
        let whole = self.cells.iter().filter(|cell| ends_sentence(cell));
        self.cells.len() >= 5 && 20 * whole.count() >= 19 * self.cells.len()
    }
}

/// The length of a text in Latin letters, of which a Chinese character or a syllable says several.
fn width(text: &str) -> f32 {
    let of_character = |character| if is_dense(character) { 2.5 } else { 1.0 };
    text.chars().map(of_character).sum()
}

/// Chinese characters, kana and Hangul.
fn is_dense(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

pub fn ends_sentence(text: &str) -> bool {
    let text = text.trim_end_matches(['"', '\'', '”', '“', '’', '»', '«', ')', '」', ' ']);
    text.ends_with(['.', '!', '?', '…', '。', '！', '？', '।', '؟', '۔'])
}

/// A number or a date, which may name its month.
fn is_number(cell: &str) -> bool {
    let letters = cell.chars().filter(|it| it.is_alphabetic()).count();
    let digits = cell.chars().filter(char::is_ascii_digit).count();
    let words = cell.split_whitespace().filter(|token| is_word(token));
    letters == 0 || (digits >= 5 && 2 * digits >= letters && words.count() <= 3)
}

fn is_language(cell: &str) -> bool {
    LanguageTag::of_label(cell).is_some_and(|tag| tag.is_common())
}

fn is_nested(cell: &str) -> bool {
    let opens = ["{'", "{\"", "['", "[\"", "[{"];
    opens.iter().any(|start| cell.starts_with(start)) && cell.ends_with(['}', ']'])
}

/// Whether a token is a word of some language, unlike `s1`, `menu.open`, `saveAs` or an address.
pub fn is_word(token: &str) -> bool {
    let token = token.trim_matches(|character: char| !character.is_alphanumeric());
    if !token.is_ascii() {
        return token.contains(char::is_alphabetic) && !token.contains("://");
    }
    let is_camel_case = (token.as_bytes().windows(3))
        .any(|run| run[..2].iter().all(u8::is_ascii_lowercase) && run[2].is_ascii_uppercase());
    let is_code = |byte: u8| byte.is_ascii_digit() || b"_/\\:@#.".contains(&byte);
    // Markup is no reason to doubt a word: `<b>dog</b>`.
    token.contains(['<', '>']) || !(token.is_empty() || is_camel_case || token.bytes().any(is_code))
}

/// Several words, with or without spaces between them.
pub fn is_phrase(cell: &str) -> bool {
    let unspaced = cell.chars().filter(|&it| text::is_unspaced(it));
    cell.split_whitespace()
        .filter(|it| is_word(it))
        .nth(1)
        .is_some()
        || unspaced.count() > 4
}

/// Whether half of all words are ones that nearly every cell has.
fn is_boilerplate(cells: &[&str]) -> bool {
    let mut cells_with = HashMap::<&str, usize>::new();
    for cell in cells {
        for word in HashSet::<&str>::from_iter(cell.split_whitespace().filter(|it| is_word(it))) {
            *cells_with.entry(word).or_default() += 1;
        }
    }
    let counts = cells_with.values();
    let fixed = counts
        .clone()
        .filter(|&&count| 10 * count >= 9 * cells.len());
    cells.len() >= 3 && 2 * fixed.sum::<usize>() >= counts.sum()
}
