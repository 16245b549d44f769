//! Finds text that is more than translations: records, markup, columns, labels, special tokens.
//!
//! Any one line of running text may have a tag, a tab or a colon. What gives a file away is that
//! most of its lines do.

use super::{Excerpt, Problem, patterns};

/// How many lines are examined. A file's structure shows in its first lines, and special tokens,
/// which may be rare, are looked for in all.
const SAMPLE: usize = 500;
/// The fewest lines in which a habit of prose, such as a leading number, counts as structure.
const MIN_LINES: usize = 3;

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

    /// The `problem` with the first excerpt in it, and that excerpt's line.
    fn quoting(&self, problem: fn(Excerpt) -> Problem) -> (Problem, usize) {
        (problem(self.excerpt), self.first)
    }
}

/// What the lines of one text have shown.
#[derive(Clone, Debug, Default)]
pub(super) struct Structure {
    /// The lines that are not blank.
    lines: usize,
    special_tokens: Sign,
    escapes: Sign,
    json: Sign,
    markup: Sign,
    entries: Sign,
    columns: Sign,
    cells: Sign,
    quoted: Sign,
    prefix: Sign,
}

impl Structure {
    pub fn add(&mut self, number: usize, line: &str) {
        let line = line.trim();
        if line.is_empty() {
            return;
        }
        self.lines += 1;
        self.special_tokens
            .note(number, patterns::special_token(line));
        if self.lines > SAMPLE {
            return;
        }
        let whole = |shows: fn(&str) -> bool| shows(line).then_some(line);
        self.escapes.note(number, patterns::escape(line));
        self.json.note(number, whole(patterns::is_json));
        self.markup.note(number, patterns::tag(line));
        self.entries.note(number, whole(patterns::starts_entry));
        self.columns.note(number, whole(patterns::has_columns));
        self.cells.note(number, whole(patterns::has_cell_boundary));
        self.quoted.note(number, whole(patterns::is_quoted));
        self.prefix.note(number, patterns::prefix(line));
    }

    /// Each problem with the number of the first line that shows it. `other` is the text that this
    /// one is scored against.
    pub fn problems(&self, other: &Self, is_pretokenized: bool) -> Vec<(Problem, usize)> {
        let mut problems = Vec::new();
        // Text that was tokenised on purpose may have `<unk>` on both sides.
        if self.has_special_tokens() && !(is_pretokenized && other.has_special_tokens()) {
            problems.push(self.special_tokens.quoting(Problem::SpecialTokens));
        }
        // A file format explains whatever else its lines show.
        if let Some(format) = self.file_format() {
            problems.push(format);
            return problems;
        }
        if !self.has_special_tokens() && self.is_in_nearly_all(&self.prefix) {
            problems.push(self.prefix.quoting(Problem::Prefix));
        }
        problems.extend(self.table());
        if self.escapes.lines > 0 && 100 * self.escapes.lines >= self.sampled() {
            problems.push(self.escapes.quoting(Problem::Escapes));
        }
        problems
    }

    /// JSON, subtitles, gettext or markup.
    fn file_format(&self) -> Option<(Problem, usize)> {
        if self.is_in_most(&self.json) {
            Some((Problem::Json, self.json.first))
        } else if self.entries.lines >= 2 && 8 * self.entries.lines >= self.sampled() {
            Some(self.entries.quoting(Problem::Entries))
        } else if self.is_in_most(&self.markup) && !self.has_special_tokens() {
            Some(self.markup.quoting(Problem::Markup))
        } else {
            None
        }
    }

    /// Several columns, or a single one in quotation marks.
    fn table(&self) -> Option<(Problem, usize)> {
        if self.is_in_most(&self.columns) {
            Some((Problem::Columns, self.columns.first))
        } else if self.is_in_nearly_all(&self.cells) {
            Some((Problem::Columns, self.cells.first))
        } else if self.is_in_nearly_all(&self.quoted) {
            Some((Problem::Quoted, self.quoted.first))
        } else {
            None
        }
    }

    fn sampled(&self) -> usize {
        self.lines.min(SAMPLE)
    }

    fn is_in_most(&self, sign: &Sign) -> bool {
        2 * sign.lines > self.sampled()
    }

    fn is_in_nearly_all(&self, sign: &Sign) -> bool {
        sign.lines >= MIN_LINES && 5 * sign.lines >= 4 * self.sampled()
    }

    fn has_special_tokens(&self) -> bool {
        self.special_tokens.lines > 0 && 100 * self.special_tokens.lines >= self.lines
    }
}
