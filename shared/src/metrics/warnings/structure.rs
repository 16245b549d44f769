//! Finds text that is more than translations: records, markup, columns, labels, special tokens.
//!
//! Any one line of running text may have a tag, a tab or a colon. What gives a file away is that
//! most of its lines do.

use super::{Excerpt, Problem};
use crate::metrics::tokenizer::has_any;

/// How many lines are examined. A file's structure shows in its first lines, and special tokens,
/// which may be rare, are looked for in all.
const SAMPLE: usize = 500;
/// The fewest lines in which a habit of prose, such as a leading number, counts as structure.
const MIN_LINES: usize = 3;
/// The same for a leading word, such as `assistant`, that is like any other.
const MIN_LINES_FOR_WORD: usize = 5;
/// Tokens that toolkits write between `<>` or `[]`, in either case and with or without a `/`.
const SPECIAL_NAMES: [&str; 14] = [
    "s",
    "pad",
    "unk",
    "bos",
    "eos",
    "sos",
    "blank",
    "mask",
    "cls",
    "sep",
    "inst",
    "think",
    "eot",
    "endoftext",
];

/// The lines that show one sign of structure.
#[derive(Clone, Copy, Debug, Default)]
struct Sign {
    lines: usize,
    /// The number of the first, and the part of it that shows the sign.
    first: usize,
    excerpt: Excerpt,
}

impl Sign {
    fn note(&mut self, number: usize, found: Option<&str>) {
        if let Some(found) = found {
            if self.lines == 0 {
                self.first = number;
                self.excerpt = found.into();
            }
            self.lines += 1;
        }
    }
}

/// What the lines of one text have shown.
#[derive(Clone, Debug, Default)]
pub(super) struct Structure {
    /// The lines that are not blank.
    lines: usize,
    special_tokens: Sign,
    json: Sign,
    markup: Sign,
    entries: Sign,
    columns: Sign,
    cells: Sign,
    quoted: Sign,
    prefix: Sign,
    suffix: Sign,
    /// The lines that start with the same word as the first.
    same_word: Sign,
}

impl Structure {
    pub fn add(&mut self, number: usize, line: &str) {
        let line = line.trim();
        if line.is_empty() {
            return;
        }
        self.lines += 1;
        self.special_tokens.note(number, special_token(line));
        if self.lines > SAMPLE {
            return;
        }
        let whole = |is_shown: bool| is_shown.then_some(line);
        self.json.note(number, whole(is_json(line)));
        self.markup.note(number, tag(line));
        self.entries.note(number, whole(starts_entry(line)));
        self.columns.note(number, whole(line.contains(['\t', '|'])));
        self.cells.note(number, whole(has_cell_boundary(line)));
        self.quoted.note(number, whole(is_quoted(line)));
        self.prefix.note(number, prefix(line));
        self.suffix.note(number, suffix(line));
        let word = line.split_whitespace().next().filter(|&word| word != line);
        let is_same = |&word: &&str| self.lines == 1 || word == self.same_word.excerpt.as_str();
        let word = word.filter(is_same);
        self.same_word.note(number, word);
    }

    /// Each problem with the number of the first line that shows it. `other` is the text that this
    /// one is scored against.
    pub fn problems(&self, other: &Self, is_pretokenized: bool) -> Vec<(Problem, usize)> {
        let mut problems = Vec::new();
        let mut report = |problem, sign: &Sign| problems.push((problem, sign.first));
        let sampled = self.lines.min(SAMPLE);
        let in_most = |sign: &Sign| 2 * sign.lines > sampled;
        let in_nearly_all = |sign: &Sign| sign.lines >= MIN_LINES && 5 * sign.lines >= 4 * sampled;

        // Text that was tokenised on purpose may have `<unk>` on both sides.
        let has_tokens = self.has_special_tokens();
        if has_tokens && !(is_pretokenized && other.has_special_tokens()) {
            let tokens = &self.special_tokens;
            report(Problem::SpecialTokens(tokens.excerpt), tokens);
        }
        if in_most(&self.json) {
            report(Problem::Json, &self.json);
        } else if self.entries.lines >= 2 && 8 * self.entries.lines >= sampled {
            report(Problem::Entries(self.entries.excerpt), &self.entries);
        } else if in_most(&self.markup) && !has_tokens {
            report(Problem::Markup(self.markup.excerpt), &self.markup);
        } else {
            // Real sentences often start alike, but then the references do too.
            let has_own_word = self.same_word.lines >= MIN_LINES_FOR_WORD
                && 50 * self.same_word.lines >= 49 * sampled
                && (other.same_word.excerpt != self.same_word.excerpt)
                && 3 * other.same_word.lines <= other.lines.min(SAMPLE);
            let has_columns = in_most(&self.columns);
            if in_nearly_all(&self.prefix) && !has_tokens {
                report(Problem::Prefix(self.prefix.excerpt), &self.prefix);
            } else if has_own_word && !has_tokens {
                report(Problem::Prefix(self.same_word.excerpt), &self.same_word);
            }
            if has_columns {
                report(Problem::Columns, &self.columns);
            } else if in_nearly_all(&self.cells) {
                report(Problem::Columns, &self.cells);
            } else if in_nearly_all(&self.quoted) {
                report(Problem::Quoted, &self.quoted);
            } else if in_nearly_all(&self.suffix) && !has_tokens {
                report(Problem::Suffix(self.suffix.excerpt), &self.suffix);
            }
        }
        problems
    }

    fn has_special_tokens(&self) -> bool {
        self.special_tokens.lines > 0 && 100 * self.special_tokens.lines >= self.lines
    }
}

/// Whether the line is a JSON or Python record, or a line of one that is spread over several.
fn is_json(line: &str) -> bool {
    let is_quote = |c| matches!(c, '"' | '\'');
    let value = line.trim_end_matches(',');
    let inside = value.trim_start_matches(['{', '[', ' ']);
    let is_bracket = line.chars().all(|c| "{}[], ".contains(c));
    let is_record = inside.len() < value.len()
        && inside.contains(is_quote)
        && (value.starts_with('{') || inside.starts_with(is_quote) || value.ends_with("\"]"))
        && value.ends_with(['}', ']']);
    let is_field = (value
        .strip_prefix('"')
        .and_then(|rest| rest.split_once('"')))
    .is_some_and(|(key, rest)| rest.starts_with(':') && !key.contains(' '));
    let is_item = value.len() < line.len() && is_quoted(value);
    is_bracket || is_record || is_field || is_item
}

/// Whether the line is one string in straight quotation marks.
fn is_quoted(line: &str) -> bool {
    let line = line.strip_prefix('b').unwrap_or(line);
    let is_between = |quote| line.starts_with(quote) && line.ends_with(quote);
    line.len() >= 2 && (is_between('"') || is_between('\''))
}

/// Whether the line belongs to a subtitle's timing or to a gettext entry.
fn starts_entry(line: &str) -> bool {
    let is_timing = line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(" --> ");
    is_timing || line.starts_with("msgid ") || line.starts_with("msgstr")
}

/// Whether a comma or semicolon runs straight into a word, as between the cells of CSV.
fn has_cell_boundary(line: &str) -> bool {
    line.match_indices([',', ';']).any(|(at, _)| {
        let before = line[..at].chars().next_back();
        let after = line[at + 1..].trim_start_matches('"');
        // Chinese puts no space after a comma, and an entity ends in a semicolon.
        let word = line[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
        before.is_some_and(|c| c.is_ascii())
            && !word.ends_with('&')
            && after.starts_with(char::is_alphabetic)
    })
}

/// Each stretch from an `open` to the next `close`, both included, that could be one token or tag.
fn bracketed(line: &str, open: char, close: char) -> impl Iterator<Item = &str> {
    line.match_indices(open).filter_map(move |(start, _)| {
        let rest = &line[start + open.len_utf8()..];
        let end = rest.find([open, close])?;
        let length = open.len_utf8() + end + close.len_utf8();
        (end > 0 && rest[end..].starts_with(close)).then(|| &line[start..start + length])
    })
}

/// The first XML or HTML tag.
fn tag(line: &str) -> Option<&str> {
    bracketed(line, '<', '>').find(|tag| {
        let name = tag[1..].trim_start_matches(['/', '?', '!']);
        let rest =
            name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_:".contains(c));
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && rest.starts_with([' ', '/', '>'])
    })
}

/// The first token that a model's vocabulary reserves, such as `<pad>`, `[SEP]` or `<|im_end|>`.
fn special_token(line: &str) -> Option<&str> {
    // The last is a byte of `⁇`, which SentencePiece writes for an unknown piece.
    if !has_any(line, [b'<', b'[', 0x87]) {
        return None;
    }
    let is_named = |name: &str| SPECIAL_NAMES.iter().any(|it| it.eq_ignore_ascii_case(name));
    let in_angles = bracketed(line, '<', '>').find(|token| {
        let name = token[1..token.len() - 1].trim_start_matches('/');
        let is_reserved = name.starts_with(['|', '｜'])
            || ["extra_id_", "0x", "2"]
                .iter()
                .any(|it| name.starts_with(it))
            || ["start_of_", "end_of_"]
                .iter()
                .any(|it| name.starts_with(it));
        is_named(name) || (is_reserved && !name.contains(' '))
    });
    let in_squares = || {
        bracketed(line, '[', ']').find(|token| {
            let name = token[1..token.len() - 1].trim_start_matches('/');
            // `[s]` is how a quotation is fitted to its sentence.
            name.len() > 1 && is_named(name) && !name.contains(char::is_lowercase)
        })
    };
    (in_angles.or_else(in_squares)).or_else(|| line.contains('⁇').then_some("⁇"))
}

/// Whether a word has what words of running text lack.
fn is_code(word: &str) -> bool {
    word.contains(['_', '=', '<', '>', '[', ']', '{', '}', '|', '#'])
}

/// The id, number, tag or label that the line starts with: `H-0`, `17.`, `>>de<<`, `PRED 1:`.
fn prefix(line: &str) -> Option<&str> {
    const LONGEST_LABEL_WORDS: usize = 6;
    let end = line.find(|c: char| !c.is_ascii_graphic());
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    // In a script without spaces, a number at the start is part of the sentence.
    let stands_alone = rest.is_empty() || rest.starts_with(char::is_whitespace);
    let is_number =
        word.contains(|c: char| c.is_ascii_digit()) && (stands_alone || word.ends_with(','));
    if is_code(word) || is_number {
        return Some(word);
    }
    let (at, colon) = line.match_indices([':', '：']).next()?;
    let label = &line[..at + colon.len()];
    let is_short = at <= 48 && label.split(' ').count() <= LONGEST_LABEL_WORDS;
    // A time of day is no label.
    let is_time = line[label.len()..].starts_with(|c: char| c.is_ascii_digit());
    (is_short && !is_time).then_some(label)
}

/// The id, score or tag that the line ends with: `(doc1_17)`, `-0.31`, `[de_DE]`.
fn suffix(line: &str) -> Option<&str> {
    let (_, word) = line.rsplit_once(' ')?;
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_id_or_score = has_digit && word.ends_with(|c: char| c.is_ascii_digit() || c == ')');
    (word.is_ascii() && (is_code(word) || is_id_or_score)).then_some(word)
}
