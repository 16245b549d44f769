//! Which row of a table, if any, is its header.

use super::profile::{ColumnKind, Profile, ends_sentence, is_phrase, is_word, profiles};
use super::{TableRow, Width};
use crate::corpus::language::LanguageTag;
use text::language::Heading;

/// A header is looked for among this many rows.
pub const HEADER_ROWS: usize = 20;
/// So many cells of a column show what all of them are like.
const PROBED_CELLS: usize = 3;

/// How a row's cells name the two sides.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Naming {
    Roles,
    Languages,
    WantedLanguages,
}

/// How `cells` would name the sides if they were headings.
pub fn naming<'a>(
    cells: impl Iterator<Item = &'a str>,
    wanted: &[Option<LanguageTag>; 2],
) -> Option<Naming> {
    let headings = Vec::from_iter(cells.map(|cell| Heading::new(cell, wanted)));
    let tags = Vec::from_iter(headings.iter().filter_map(|it| it.language.as_ref()));
    let is_offered = |wanted: &Option<LanguageTag>| {
        (wanted.as_ref()).is_some_and(|wanted| tags.iter().any(|tag| wanted.fit(tag).is_some()))
    };
    let has_role = |side| {
        let has_it = |it: &Heading| it.role == Some(side) && it.other_words <= 1;
        headings.iter().any(has_it)
    };
    // `German` beside `Deutsch` is a word and its translation.
    if tags.iter().any(|tag| *tag != tags[0]) {
        return Some(match wanted.iter().all(is_offered) {
            true => Naming::WantedLanguages,
            false => Naming::Languages,
        });
    }
    (has_role(0) && has_role(1)).then_some(Naming::Roles)
}

/// Whether two lines are nothing but the headings of the two sides.
pub fn are_headings(lines: [&str; 2], wanted: &[Option<LanguageTag>; 2]) -> bool {
    let is_heading =
        |line: &&str| !line.trim().contains(' ') && Heading::new(line, wanted).is_plain();
    lines.iter().all(is_heading) && naming(lines.into_iter(), wanted).is_some()
}

/// The rows from the first that is not a title or a comment. A spreadsheet pads a title's row with
/// empty cells.
pub fn below_title(rows: &[TableRow]) -> &[TableRow] {
    let width = Width::usual(rows).cells;
    let is_title = |(at, row): &(usize, &TableRow)| {
        row.cells.len() == 1
            || (*at < HEADER_ROWS && (row.filled().count() == 1 || is_comment(row, width)))
    };
    let titles = rows.iter().enumerate().take_while(is_title).count();
    // Unless no row has more: a table with one column of text is then told as such.
    if titles == rows.len() {
        rows
    } else {
        &rows[titles..]
    }
}

/// Whether a row is a comment that happens to hold the separator. `#` may also head the row numbers,
/// mark a header, or start both sides of a pair.
fn is_comment(row: &TableRow, width: usize) -> bool {
    let first = row.cell(0);
    let is_marked = first.starts_with("# ") || (first.starts_with('#') && row.cells.len() < width);
    is_marked && !row.cell(1).starts_with('#') && naming(row.cells.iter(), &[None, None]).is_none()
}

/// Whether a row only underlines the header, as in Markdown.
pub fn is_rule(row: &TableRow) -> bool {
    let is_line = |cell: &str| cell.len() >= 2 && cell.chars().all(|it| "-=:+".contains(it));
    row.filled().all(|at| is_line(row.cell(at)))
}

/// A header, and the index of the first row below it.
pub struct TableHeader<'a> {
    pub row: &'a TableRow,
    pub body: usize,
}

/// The header of `rows`, which start below any title and have `width` columns.
pub fn find<'a>(
    rows: &'a [TableRow],
    width: usize,
    wanted: &[Option<LanguageTag>; 2],
) -> Option<TableHeader<'a>> {
    let first = rows.first()?;
    let others = Vec::from_iter(rows.iter().filter(|row| row.cells != first.cells));
    let columns = profiles(&others, width);
    // What a column says of a language in every row, as `de` or `clip_de.wav` does, is no heading.
    let names_language = |column: &Profile| {
        let cells = column.cells.iter().rev().take(PROBED_CELLS);
        let naming = cells.filter(|cell| Heading::new(cell, wanted).language.is_some());
        column.content == ColumnKind::Languages || naming.count() == PROBED_CELLS
    };
    let names_language = Vec::from_iter(columns.iter().map(names_language));
    let naming_of = |row: &TableRow| {
        let is_sentence = |at: &usize| is_phrase(row.cell(*at)) && ends_sentence(row.cell(*at));
        let is_of_sentences = |at: &usize| {
            columns
                .get(*at)
                .is_some_and(|it| it.content == ColumnKind::Sentences)
        };
        // A row with two sentences where the others have theirs is a pair, whatever else it has.
        if row
            .filled()
            .filter(is_of_sentences)
            .filter(is_sentence)
            .count()
            >= 2
        {
            return None;
        }
        let cells = row
            .filled()
            .filter(|at| names_language.get(*at) != Some(&true));
        naming(cells.map(|at| row.cell(at)), wanted)
    };
    let has_sentences = columns.iter().any(Profile::has_whole_sentences);
    for (at, row) in rows.iter().enumerate().take(HEADER_ROWS) {
        let Some(naming) = naming_of(row) else {
            continue;
        };
        // Further down a word list, `es` beside `it` is a pair.
        if at <= 2 || has_sentences || naming != Naming::Languages {
            // A second row may put the languages under `Source` and `Target`, or the reverse.
            let second = rows
                .get(at + 1)
                .and_then(|next| Some((next, naming_of(next)?)));
            return Some(match second {
                Some((next, other)) if (naming == Naming::Roles) != (other == Naming::Roles) => {
                    TableHeader {
                        row: if other > naming { next } else { row },
                        body: at + 2,
                    }
                }
                _ => TableHeader { row, body: at + 1 },
            });
        }
    }
    let is_header = !others.is_empty() && is_unlike_body(first, &columns, wanted);
    is_header.then_some(TableHeader {
        row: first,
        body: 1,
    })
}

/// Whether a first row that does not name both sides is a header all the same.
fn is_unlike_body(row: &TableRow, columns: &[Profile], wanted: &[Option<LanguageTag>; 2]) -> bool {
    let is_text =
        |at: &usize| columns[*at].content >= ColumnKind::Boilerplate && !columns[*at].is_sparse;
    let text_columns = Vec::from_iter((0..columns.len()).filter(is_text));
    let cells = Vec::from_iter(text_columns.iter().map(|&at| row.cell(at)));
    if cells.is_empty() || cells.iter().any(|cell| ends_sentence(cell)) {
        return false;
    }
    if (0..columns.len()).any(|at| columns[at].is_unlike(row.cell(at))) {
        return true;
    }
    let is_short = |cell: &&str| cell.split_whitespace().count() <= 3 && cell.len() <= 40;
    if !cells.iter().all(is_short) {
        return false;
    }
    let headings = Vec::from_iter(cells.iter().map(|cell| Heading::new(cell, wanted)));
    let all_columns =
        |test: fn(&Profile) -> bool| text_columns.iter().all(|&at| test(&columns[at]));
    let is_repeated = |at: usize| {
        cells[..at]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(cells[at]))
    };
    // `Source` beside `Quelle` is a pair, and so is `Text` beside `Text`.
    let is_translated = (1..cells.len()).any(|at| {
        let first = &headings[0];
        let other = &headings[at];
        is_repeated(at)
            || (first.language.is_some() && first.language == other.language)
            || (first.is_aside && other.is_aside)
            || (first.role.is_some() && first.role == other.role)
    });
    let names_wanted = |heading: &Heading| {
        let fits = |wanted: &LanguageTag| {
            heading
                .language
                .as_ref()
                .is_some_and(|it| wanted.fit(it).is_some())
        };
        heading.other_words == 0 && wanted.iter().flatten().any(fits)
    };
    let names_side = |it: &Heading| it.is_plain() && (it.language.is_some() || it.role.is_some());
    let has_sentences = all_columns(|column| column.content == ColumnKind::Sentences);
    let are_names = |cell: &&str| !cell.split_whitespace().any(is_word);
    all_columns(|column| column.has_whole_sentences())
        || (!is_translated
            && (headings.iter().all(Heading::is_plain)
                || headings.iter().any(names_wanted)
                || (has_sentences
                    && (headings.iter().any(names_side) || cells.iter().all(are_names)))))
}
