//! Columns that state each row's languages: `eng`, `deu`, or `en-de` in one.

use super::TableRow;
use super::profile::{ColumnKind, Profile};
use crate::corpus::language::LanguageTag;
use text::language::Heading;

#[derive(Clone, Copy, Debug)]
pub enum RowLanguages {
    /// The column for each of the two texts, where it has one.
    Apart([Option<usize>; 2]),
    /// One column with both, such as `en-de`.
    Joined(usize),
}

impl RowLanguages {
    /// The columns that state the languages of the columns `texts`.
    pub fn find(
        texts: [usize; 2],
        columns: &[Profile],
        headings: &[Heading],
        wanted: &[Option<LanguageTag>; 2],
    ) -> Option<Self> {
        let mut found =
            Vec::from_iter((0..columns.len()).filter(|&at| {
                columns[at].content == ColumnKind::Languages && !columns[at].is_sparse
            }));
        // Initials and flags can look like codes, so one code must be English or asked for.
        let is_expected = |label: &str| {
            let language = LanguageTag::new(label);
            language.language() == "eng"
                || wanted
                    .iter()
                    .flatten()
                    .any(|tag| tag.language() == language.language())
        };
        let is_credible = |at: &usize| columns[*at].cells.iter().any(|cell| is_expected(cell));
        let is_joined = |at: &&usize| {
            let names_two =
                |cell: &&str| split(cell).is_some_and(|two| two.into_iter().any(is_expected));
            columns[**at].cells.iter().any(names_two)
        };
        if let Some(&at) = found.iter().find(is_joined) {
            return Some(Self::Joined(at));
        }
        let with_role = |side: usize| {
            found
                .iter()
                .copied()
                .find(|&at| headings[at].role == Some(side))
        };
        let by_role = [0, 1].map(with_role);
        if by_role.iter().flatten().count() == found.len().clamp(1, 2) {
            return Some(Self::Apart(by_role));
        }
        found.sort_by_key(|at| texts.iter().map(|text| text.abs_diff(*at)).min());
        let &[a, b, ..] = &found[..] else {
            return None;
        };
        // They stand in the order of their texts.
        let ordered = if (a < b) == (texts[0] < texts[1]) {
            [a, b]
        } else {
            [b, a]
        };
        (ordered.iter().any(is_credible)).then_some(Self::Apart(ordered.map(Some)))
    }

    /// The languages that `row` states for its two texts. One that it does not state is empty.
    pub fn of(self, row: &TableRow) -> [&str; 2] {
        match self {
            Self::Apart(columns) => columns.map(|at| at.map_or("", |at| row.cell(at))),
            Self::Joined(at) => split(row.cell(at)).unwrap_or_default(),
        }
    }
}

/// The two languages of `en-de` or `en-de_DE`. A capital marks a region: `fr-CA` is one language.
fn split(cell: &str) -> Option<[&str; 2]> {
    let (source, target) = cell.split_once('-').or_else(|| cell.split_once('_'))?;
    let [first, second] =
        [source, target].map(|label| LanguageTag::of_label(label).filter(LanguageTag::is_common));
    let is_pair = first?.language() != second?.language() && target.starts_with(char::is_lowercase);
    is_pair.then_some([source, target])
}
