//! A glossary as people type or save it: a table of terms, or a termbase in TBX.

use std::cmp::Reverse;

use crate::document::{Error, tbx};
use crate::language::{Heading, LanguageTag};

/// The separators of a glossary. In a tie the earlier wins, as it is less likely to be in a term.
const SEPARATORS: [u8; 5] = *b"\t=;,|";
/// A heading is among this many rows, and what is above it is a title.
const HEADING_ROWS: usize = 4;

/// The terms of a glossary, for one direction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TermList {
    /// Each with its translation.
    pub terms: Vec<[String; 2]>,
    /// Whether more than their order tells which of the two is the term.
    pub is_labelled: bool,
    /// The numbers of the lines that are neither blank nor understood.
    unread: Vec<usize>,
}

struct TermRow {
    line: usize,
    /// Up to the last that is not empty.
    cells: Vec<String>,
}

impl TermList {
    /// `languages` are the codes of the source and the target.
    pub fn read(text: &str, languages: [&str; 2]) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        if tbx::is_tbx(text) {
            return Ok(Self {
                terms: tbx::terms(text, languages)?,
                is_labelled: true,
                unread: Vec::new(),
            });
        }
        let separator = separator(text);
        let rows = rows(text, separator);
        let wanted = languages.map(|code| Some(LanguageTag::new(code)));
        let mut list = Self::default();
        let mut columns = unheaded_columns(&rows);
        let mut width = usual_width(&rows);
        for (index, row) in rows.iter().enumerate() {
            let is_early = index < HEADING_ROWS && !list.is_labelled;
            if let Some(headed) = headed_columns(row, &wanted, is_early)? {
                if is_early {
                    list = Self::default();
                }
                (columns, width, list.is_labelled) = (headed, row.cells.len(), true);
                continue;
            }
            // After a tab may come OmegaT's comment, but one more comma may have cut a term in two.
            let is_whole = separator == b'\t' || row.cells.len() <= width;
            let cell = |at: usize| {
                row.cells
                    .get(at)
                    .filter(|it| !it.is_empty() && !it.contains('\n'))
            };
            match columns.map(cell) {
                [Some(term), Some(translation)] if is_whole => {
                    list.terms.push([term.clone(), translation.clone()]);
                }
                _ => list.unread.push(row.line),
            }
        }
        Ok(list)
    }

    /// Whether a text that starts so is in TBX.
    pub fn is_termbase(start: &str) -> bool {
        tbx::is_tbx(start)
    }

    /// Which lines are not used, as a sentence.
    pub fn problem(&self) -> Option<String> {
        let (first, others) = self.unread.split_first()?;
        let lines = match others.len() {
            0 => format!("Line {first} is"),
            count => format!("Line {first} and {count} more are"),
        };
        Some(format!(
            "{lines} not used: a line needs a term and its translation, with “=” or a tab between."
        ))
    }
}

/// OmegaT starts a glossary with such a line, and Excel may name its separator.
fn is_comment(line: &str) -> bool {
    line.starts_with("# ") || (line.starts_with("sep=") && line.trim_end().len() <= 5)
}

/// The separator that the most lines have outside quotation marks.
fn separator(text: &str) -> u8 {
    let lines_with = |separator: u8| {
        let has_it = |line: &&str| {
            line.split('"')
                .step_by(2)
                .any(|it| it.contains(char::from(separator)))
        };
        text.lines()
            .filter(|line| !is_comment(line))
            .filter(has_it)
            .count()
    };
    let best = SEPARATORS
        .into_iter()
        .min_by_key(|&it| Reverse(lines_with(it)));
    best.expect("there are separators")
}

fn rows(text: &str, separator: u8) -> Vec<TermRow> {
    let lines = text
        .lines()
        .map(|line| if is_comment(line) { "" } else { line });
    let text = String::from_iter(lines.flat_map(|line| [line, "\n"]));
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .terminator(csv::Terminator::Any(b'\n'))
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut rows = Vec::new();
    let mut record = csv::StringRecord::new();
    // Valid text in memory gives the reader no cause to fail.
    while reader.read_record(&mut record).unwrap_or(false) {
        let mut cells = Vec::from_iter(record.iter());
        // What is typed and what is pasted may stand in one list.
        if let [whole] = cells[..] {
            cells = whole.splitn(2, ['\t', '=']).collect();
        }
        let filled = cells.iter().rposition(|cell| !cell.trim().is_empty());
        let height = 1 + record.as_slice().matches('\n').count();
        rows.extend(filled.map(|last| {
            TermRow {
                line: (reader.position().line() as usize)
                    .saturating_sub(height)
                    .max(1),
                cells: cells[..=last]
                    .iter()
                    .map(|cell| cell.trim().into())
                    .collect(),
            }
        }));
    }
    rows
}

/// The commonest number of cells among the rows that have several.
fn usual_width(rows: &[TermRow]) -> usize {
    let mut widths = Vec::from_iter(rows.iter().map(|row| row.cells.len()).filter(|&it| it > 1));
    widths.sort_unstable_by_key(|&width| Reverse(width));
    let usual = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    usual.map_or(2, |run| run[0])
}

/// The first two, unless the first numbers the rows.
fn unheaded_columns(rows: &[TermRow]) -> [usize; 2] {
    let is_numbered = |row: &TermRow| row.cells.len() > 2 && row.cells[0].parse::<u64>().is_ok();
    let first = usize::from(2 * rows.iter().filter(|row| is_numbered(row)).count() > rows.len());
    [first, first + 1]
}

/// The columns of the term and its translation, if `row` is a heading. Far down a table, only one
/// that names both languages is taken for one.
fn headed_columns(
    row: &TermRow,
    wanted: &[Option<LanguageTag>; 2],
    is_early: bool,
) -> Result<Option<[usize; 2]>, Error> {
    let headings = Vec::from_iter(row.cells.iter().map(|cell| Heading::new(cell, wanted)));
    let candidates = || (0..headings.len()).filter(|&at| !headings[at].is_aside);
    let in_language = |wanted: &Option<LanguageTag>| {
        let fit = |at: usize| wanted.as_ref()?.fit(headings[at].language.as_ref()?);
        let fitting =
            candidates().filter(|&at| fit(at).is_some() && (is_early || headings[at].is_plain()));
        fitting.min_by_key(|&at| (Reverse(fit(at)), headings[at].rank()))
    };
    let by_language = wanted.each_ref().map(in_language);
    if let [Some(source), Some(target)] = by_language
        && source != target
    {
        return Ok(Some([source, target]));
    }
    if !is_early {
        return Ok(None);
    }
    let plain = || candidates().filter(|&at| headings[at].is_plain());
    let named = Vec::from_iter(
        plain()
            .filter_map(|at| headings[at].language.as_ref())
            .map(LanguageTag::code),
    );
    if named.iter().any(|code| *code != named[0]) {
        let wanted = Vec::from_iter(wanted.iter().flatten().map(LanguageTag::code)).join(" and ");
        return Err(Error::Malformed {
            line: row.line,
            reason: format!(
                "the headings name {}, but not {wanted}",
                named.join(" and ")
            ),
        });
    }
    let role = |at: usize| headings[at].role.or(headings[at].loose_role);
    let with_role = |side| plain().find(|&at| role(at) == Some(side));
    let [source, target] = [0, 1].map(|side| {
        by_language[side]
            .filter(|&at| headings[at].is_plain())
            .or_else(|| with_role(side))
    });
    // "Term, translation" says which is which by its second word alone.
    let unsaid = |taken| {
        plain().find(|&at| at != taken && role(at).is_none() && headings[at].language.is_none())
    };
    Ok(match [source, target] {
        [Some(source), Some(target)] if source != target => Some([source, target]),
        [None, Some(target)] => unsaid(target).map(|source| [source, target]),
        [Some(source), None] => unsaid(source).map(|target| [source, target]),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> TermList {
        TermList::read(text, ["de", "en"]).unwrap()
    }

    #[test]
    fn a_glossary_as_people_save_it_has_the_same_terms() {
        for text in [
            "Tür = gate\nA, B = C",
            "Tür\tgate\nA, B = C",
            "\u{feff}DE\tEN\r\nTür\tgate\t\r\n\r\nA, B\tC\r\n",
            "en;de\ngate;Tür\n;\nC;A, B",
            "\"Tür\",\"gate\"\n\"A, B\",C",
            "sep=;\nTerms; March\nEnglish;German;Note\ngate;Tür;\"two\nlines\"\nC;A, B",
            "# Glossary in tab-separated format -*- coding: utf-8 -*-\nTür\tgate\tat airports\nA, B\tC",
            "id,fr,de-DE,en-GB\n1,porte,Tür,gate\n2,D,\"A, B\",C",
            "1;Tür;gate\n2;A, B;C",
            "Translation\tTerm\ngate\tTür\nC\tA, B",
        ] {
            let list = read(text);
            assert_eq!(list.terms, [["Tür", "gate"], ["A, B", "C"]], "{text}");
            assert_eq!(list.problem(), None, "{text}");
        }
    }

    #[test]
    fn a_file_has_one_separator() {
        let list = read("Tür,gate\nBank,bank; bench");
        assert_eq!(list.terms, [["Tür", "gate"], ["Bank", "bank; bench"]]);
    }

    #[test]
    fn a_line_that_is_no_term_is_named() {
        let list = read("My terms\n\na,b\nc,d,e\nf,g");
        assert_eq!(list.terms, [["a", "b"], ["f", "g"]]);
        assert_eq!(list.unread, [1, 4]);
    }

    #[test]
    fn a_glossary_of_other_languages_is_refused() {
        let error = TermList::read("fr,en\nporte,gate", ["de", "en"]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "line 1: the headings name fr and en, but not de and en"
        );
    }

    #[test]
    fn a_termbase_gives_the_preferred_translation_of_each_term() {
        let second = r#"<?xml version="1.0"?><martif><text><body><termEntry>
            <langSet xml:lang="en-US">
              <tig><term>door</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
              <tig><term>portal</term></tig>
              <ntig><termGrp><term>gate</term><termNote type="administrativeStatus">preferredTerm-admn-sts</termNote></termGrp></ntig>
            </langSet>
            <langSet xml:lang="de"><tig><term>Tür</term></tig><tig><term>Tor &amp; Co</term></tig></langSet>
            </termEntry></body></text></martif>"#;
        let names = [
            ("martif", "tbx"),
            ("termEntry", "conceptEntry"),
            ("langSet", "langSec"),
            ("ntig>", "termSec>"),
            ("tig>", "termSec>"),
        ];
        let third = names
            .iter()
            .fold(second.to_owned(), |text, (old, new)| text.replace(old, new));
        for text in [second, &third] {
            assert_eq!(read(text).terms, [["Tür", "gate"], ["Tor & Co", "gate"]]);
        }
        assert!(TermList::read(second, ["de", "fr"]).is_err());
    }
}
