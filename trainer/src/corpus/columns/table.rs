//! The first rows of a table, and the evidence in them for its source and its target.

use std::cmp::Reverse;
use std::fmt::Write;

use anyhow::{Result, anyhow, bail};

use super::TableRow;
use super::pairing::{best, likeliest, may_translate};
use super::profile::{ColumnKind, FEW_ROWS, Profile, profiles};
use crate::corpus::language::{Identified, LanguageTag, Languages, identify};
use crate::terminal::excerpt;
use text::language::Heading;

/// An error lists no more columns than this.
const LISTED_COLUMNS: usize = 12;

/// What tells the source's column from the target's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnEvidence {
    /// `--columns`.
    User,
    LanguageHeadings,
    RoleHeadings,
    /// The languages that the texts were identified as.
    Text,
    /// Nothing but which comes first.
    Position,
}

/// The source's and the target's column, and what they were chosen by.
pub struct ChosenColumns {
    pub columns: [usize; 2],
    pub evidence: ColumnEvidence,
}

pub struct Table<'a> {
    pub header: Option<&'a TableRow>,
    pub rows: Vec<&'a TableRow>,
    pub columns: Vec<Profile<'a>>,
    /// Each column's heading. They say nothing if there is no header.
    pub headings: Vec<Heading>,
    pub wanted: [Option<LanguageTag>; 2],
    languages: &'a Languages,
}

impl<'a> Table<'a> {
    pub fn new(
        header: Option<&'a TableRow>,
        body: &'a [TableRow],
        width: usize,
        languages: &'a Languages,
    ) -> Self {
        let wanted = languages.tags();
        let is_pair = |row: &&TableRow| header.is_none_or(|header| header.cells != row.cells);
        let rows = Vec::from_iter(body.iter().filter(is_pair));
        let heading = |at| Heading::new(header.map_or("", |header| header.cell(at)), &wanted);
        Self {
            header,
            columns: profiles(&rows, width),
            headings: (0..width).map(heading).collect(),
            rows,
            wanted,
            languages,
        }
    }

    /// The source's and the target's column. Headings narrow the candidates for each side, and what
    /// the columns hold decides among those.
    pub fn choose(&self) -> Result<ChosenColumns> {
        let by_language = self.headed_by_language()?;
        let mut candidates = by_language.clone();
        for side in 0..2 {
            if candidates[side].is_empty() {
                candidates[side] = self.headed_by_role(side, &by_language[1 - side]);
            }
        }
        let evidence =
            match [&by_language, &candidates].map(|sides| sides.iter().any(|it| !it.is_empty())) {
                [true, _] => ColumnEvidence::LanguageHeadings,
                [false, true] => ColumnEvidence::RoleHeadings,
                [false, false] => ColumnEvidence::Position,
            };
        // A column headed `Source` may hold authors or titles, so its heading rules no other out.
        let has_rivals = by_language[0].is_empty() && !candidates.iter().any(Vec::is_empty);
        if has_rivals {
            let is_rival = |&at: &usize| {
                let heading = &self.headings[at];
                let says_nothing = heading.language.is_none() && heading.role.is_none();
                says_nothing
                    && !heading.is_aside
                    && self.columns[at].content == ColumnKind::Sentences
            };
            let rivals = self.unheaded(&candidates.concat());
            candidates[0].extend(rivals.into_iter().filter(is_rival));
        }
        if let [&[source], &[target]] = candidates.each_ref().map(Vec::as_slice) {
            let has_both_languages = by_language.iter().all(|side| !side.is_empty());
            let [sources, targets] = [&self.columns[source], &self.columns[target]];
            if source != target
                && (has_both_languages
                    || targets.content == ColumnKind::Empty
                    || may_translate(sources, targets))
            {
                return Ok(ChosenColumns {
                    columns: [source, target],
                    evidence,
                });
            }
        }
        let unheaded = self.unheaded(&candidates.concat());
        let sides = candidates.each_ref().map(|side| match side.is_empty() {
            true => &unheaded[..],
            false => &side[..],
        });
        match likeliest(sides, &self.columns, &self.wanted)[..] {
            [columns] if self.has_the_text(columns) => Ok(ChosenColumns { columns, evidence }),
            // Such as numbers and their words, which are read with a warning.
            _ if self.offers_no_choice() => Ok(ChosenColumns { columns: [0, 1], evidence }),
            _ if self.varied_text().count() < 2 => Err(self.refusal(
                "it has no two columns of text, where a single file must hold both languages. Give a file for each language, or name the columns with --columns A,B",
            )),
            _ => Err(self.refusal(
                "it is not clear which two columns hold the source and the target. Name them with --columns A,B, by heading or by number",
            )),
        }
    }

    /// Whether the table is just two columns with no header, and neither holds labels or nested
    /// data.
    fn offers_no_choice(&self) -> bool {
        let varies = |column: &Profile| {
            2 * column.distinct > self.rows.len() && column.content != ColumnKind::Nested
        };
        self.header.is_none() && self.columns.len() == 2 && self.columns.iter().all(varies)
    }

    /// `pair` in the order that the languages of its texts show, if they do.
    pub fn order_by_text(&self, [a, b]: [usize; 2]) -> Option<[usize; 2]> {
        let [first, second] = [a, b].map(|at| identify(self.columns[at].cells.iter().copied()));
        match [[&first, &second], [&second, &first]]
            .map(|texts| Identified::are(texts, &self.wanted))
        {
            [true, false] => Some([a, b]),
            [false, true] => Some([b, a]),
            _ => None,
        }
    }

    /// Whether `pair` is an odd choice by what it holds.
    pub fn is_doubtful(&self, pair: [usize; 2]) -> bool {
        let [source, target] = pair.map(|at| &self.columns[at]);
        let passes_over_sentences = source.content.max(target.content) == ColumnKind::Terms
            && self.header.is_none()
            && self
                .varied_text()
                .any(|column| column.content == ColumnKind::Sentences);
        let is_alike = match source.content.min(target.content) {
            ColumnKind::Identifiers => source.cells.len() <= FEW_ROWS,
            weaker => weaker.is_varied_text() || source.content == target.content,
        };
        passes_over_sentences || !is_alike || !may_translate(source, target)
    }

    fn varied_text(&self) -> impl Iterator<Item = &Profile<'a>> {
        (self.columns.iter()).filter(|column| column.content.is_varied_text() && !column.is_sparse)
    }

    /// Two columns of labels are no corpus beside one of sentences.
    fn has_the_text(&self, pair: [usize; 2]) -> bool {
        pair.iter()
            .any(|&at| self.columns[at].content >= ColumnKind::Boilerplate)
            || self.varied_text().next().is_none()
    }

    /// For each side, the columns whose headings best name its language.
    fn headed_by_language(&self) -> Result<[Vec<usize>; 2]> {
        let tag = |at: usize| self.headings[at].language.as_ref();
        // `en_id` and `en_url` name a language too, and `id` may be Indonesian.
        let has_text = self.varied_text().count() >= 2;
        let may_be_side = |at: usize| {
            let heading = &self.headings[at];
            let is_bare = heading.is_plain() && !heading.is_aside;
            match self.columns[at].content {
                ColumnKind::Numbers | ColumnKind::Languages | ColumnKind::Nested => {
                    is_bare && !has_text
                }
                ColumnKind::Identifiers | ColumnKind::Labels => is_bare || !has_text,
                _ => true,
            }
        };
        let offered = Vec::from_iter(
            (0..self.columns.len()).filter(|&at| tag(at).is_some() && may_be_side(at)),
        );
        let has_several = offered.iter().any(|&at| tag(at) != tag(offered[0]));
        let headed = |wanted: &LanguageTag, taken: &[usize]| {
            let merit = |at: usize| {
                let fit = wanted.fit(tag(at)?).filter(|_| taken != [at])?;
                let content = self.columns[at].content.min(ColumnKind::Terms);
                Some((content, fit, Reverse(self.headings[at].rank())))
            };
            best(offered.iter().copied(), merit)
        };
        let mut sides = [Vec::new(), Vec::new()];
        for side in 0..2 {
            if let Some(wanted) = &self.wanted[side] {
                sides[side] = headed(wanted, &sides[1 - side]);
            }
        }
        let lacking = (0..2).filter(|&side| sides[side].is_empty());
        let lacking = Vec::from_iter(lacking.filter_map(|side| self.languages.0[side].as_deref()));
        if has_several && !lacking.is_empty() {
            let offered = offered
                .iter()
                .take(LISTED_COLUMNS)
                .map(|&at| format!("{:?}", self.heading(at)));
            bail!(
                "it has {}, but not {}: set --from and --to",
                Vec::from_iter(offered).join(" and "),
                lacking.join(" or ")
            );
        }
        // A language that was not given is the first on offer, unless its heading says "target".
        for side in (0..2).filter(|&side| has_several && self.wanted[side].is_none()) {
            let other = sides[1 - side].first().and_then(|&at| tag(at));
            let free = offered.iter().copied().filter(|&at| tag(at) != other);
            let first = free.min_by_key(|&at| self.headings[at].role == Some(1 - side));
            if let Some(wanted) = first.and_then(tag) {
                sides[side] = headed(wanted, &sides[1 - side]);
            }
        }
        Ok(sides)
    }

    /// The columns whose headings best name the role of `side`, `taken` aside.
    fn headed_by_role(&self, side: usize, taken: &[usize]) -> Vec<usize> {
        // `source` is as often where a pair comes from, and then holds labels or addresses.
        let least = match self.varied_text().count() {
            0 | 1 => ColumnKind::Identifiers,
            _ => ColumnKind::Terms,
        };
        let merit = |at: usize| {
            let heading = &self.headings[at];
            let column = &self.columns[at];
            let has_role = heading.role.or(heading.loose_role) == Some(side) && !heading.is_aside;
            let is_untranslated =
                side == 1 && heading.role.is_some() && column.content == ColumnKind::Empty;
            let is_fit =
                has_role && !taken.contains(&at) && (column.content >= least || is_untranslated);
            is_fit.then_some((
                heading.role.is_some(),
                !column.is_sparse,
                Reverse(heading.rank()),
            ))
        };
        best(0..self.columns.len(), merit)
    }

    /// The columns that may be a side although their headings do not say so.
    fn unheaded(&self, headed: &[usize]) -> Vec<usize> {
        let is_free = |at: &usize| {
            !headed.contains(at) && self.columns[*at].content >= ColumnKind::Identifiers
        };
        let mut free = Vec::from_iter((0..self.columns.len()).filter(is_free));
        let is_text = |at: &&usize| self.columns[**at].content >= ColumnKind::Boilerplate;
        let is_main = |at: &usize| !self.headings[*at].is_aside;
        let needed = if headed.is_empty() { 2 } else { 1 };
        if free.iter().filter(is_text).filter(|at| is_main(at)).count() >= needed {
            free.retain(|at| is_main(at) && self.columns[*at].content >= ColumnKind::Labels);
        }
        free
    }

    pub fn heading(&self, at: usize) -> &'a str {
        self.header.map_or("", |header| header.cell(at))
    }

    /// An error that gives `reason`, and then shows the columns that are most like text.
    pub fn refusal(&self, reason: &str) -> anyhow::Error {
        let mut listed = Vec::from_iter(
            (0..self.columns.len()).filter(|&at| !self.columns[at].cells.is_empty()),
        );
        let count = listed.len();
        listed.sort_by_key(|&at| Reverse(self.columns[at].content));
        listed.truncate(LISTED_COLUMNS);
        listed.sort_unstable();
        let mut message = format!("{reason}. It has:");
        for &at in &listed {
            let column = &self.columns[at];
            let heading = match self.heading(at) {
                "" => String::new(),
                heading => format!(" {:?}", excerpt(heading)),
            };
            let example = excerpt(column.cells[0]);
            let _ = write!(
                message,
                "\n  column {}{heading} ({}): {example}",
                at + 1,
                column.content.name()
            );
        }
        if count > listed.len() {
            let _ = write!(message, "\n  and {} more", count - listed.len());
        }
        anyhow!(message)
    }
}
