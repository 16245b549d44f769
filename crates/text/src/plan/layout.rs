//! Layout: what separates and surrounds sentences, and so is kept from the model. That is tabs and
//! table rules, bullets and list numbers, and the quotation marks around a whole sentence.

use std::ops::Range;

use super::sentences::is_stop;
use crate::markup::code::TemplateTag;
use crate::pretokenize::{Piece, PieceKind, initials, is_address, span, unbroken};
use crate::punctuation::plain_quote;

const BULLETS: &str = "-–—*•#>+·";
/// So many spaces in a row separate columns.
const COLUMN_GAP: usize = 3;

/// The stretches of `text` between tabs, line breaks, the gaps of columns and a template's statements.
pub fn columns(text: &str) -> Vec<Range<usize>> {
    let statements = TemplateTag::all_in(text).filter(|tag| !tag.is_value);
    let mut gaps = Vec::from_iter(statements.map(|tag| tag.range));
    let mut at = 0;
    while at < text.len() {
        let word_end = at + span(&text[at..], |c| !c.is_whitespace());
        gaps.extend(escapes(&text[at..word_end]).map(|it| at + it..at + it + 2));
        at = word_end + span(&text[word_end..], char::is_whitespace);
        let space = &text[word_end..at];
        let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        if space.contains(is_break) || space.chars().count() >= COLUMN_GAP {
            gaps.push(word_end..at);
        }
    }
    gaps.sort_by_key(|gap| gap.start);

    let mut columns = Vec::new();
    let mut start = 0;
    for gap in gaps {
        columns.extend((gap.start >= start).then_some(start..gap.start));
        start = start.max(gap.end);
    }
    columns.push(start..text.len());
    columns
}

/// Where a word has a line break or a tab that is spelt with a backslash, as in code and in
/// subtitles. A Windows path has none.
fn escapes(word: &str) -> impl Iterator<Item = usize> {
    let places = word.match_indices('\\').map(|(at, _)| at);
    let is_escape = |at: usize| word[at + 1..].starts_with(['n', 'N', 'r', 't']);
    let is_path = word.split_once('\\').is_some_and(|(root, rest)| {
        let is_drive = root.len() == 2 && root.ends_with(':');
        let is_domain = root.len() > 1 && root.chars().all(|c| c.is_ascii_uppercase());
        let is_file = is_address(unbroken(rest.rsplit('\\').next().unwrap_or(rest)));
        is_drive || is_domain || is_file || root.contains('`') || !places.clone().all(is_escape)
    });
    places.filter(move |_| !is_path)
}

/// The cells of a table's row or the steps of a menu's path, as ranges of `pieces`.
pub fn cells(pieces: &[Piece]) -> Vec<Range<usize>> {
    let is_table = pieces.first().is_some_and(|first| first.text == "|");
    let is_rule = |&at: &usize| {
        let stands_alone = pieces[at].is_spaced && pieces.get(at + 1).is_none_or(|it| it.is_spaced);
        match &*pieces[at].text {
            "|" => is_table || stands_alone,
            ">" | "•" | "·" | "▸" => stands_alone,
            _ => false,
        }
    };
    let mut start = 0;
    let ends = (0..pieces.len()).filter(is_rule).chain([pieces.len()]);
    let cells = ends.map(|end| std::mem::replace(&mut start, end + 1)..end);
    cells.filter(|cell| !cell.is_empty()).collect()
}

/// How many pieces at the start are bullets, emoji, a checkbox or a list's number.
pub fn marker_length(pieces: &[Piece]) -> usize {
    let is_label = |piece: &Piece| {
        let is_roman = piece.text.len() <= 4 && piece.text.chars().all(|c| "ivx".contains(c));
        let is_letter = piece.text.len() == 1 && piece.kind == PieceKind::Word;
        piece.kind == PieceKind::Number || is_roman || is_letter
    };
    let is_bullet = |piece: &Piece| piece.text.chars().all(|c| BULLETS.contains(c));
    let mut rest = pieces;
    loop {
        let length = match rest {
            [first, ..] if first.kind == PieceKind::Symbol || is_bullet(first) => 1,
            [open, label, close, next, ..]
                if matches!([&*open.text, &*close.text], ["(", ")"] | ["[", "]"])
                    && is_label(label)
                    && next.is_spaced =>
            {
                3
            }
            // "A. Smith" starts with an initial.
            [label, mark, next, ..]
                if (mark.text == ")"
                    || (mark.text == "." && !label.text.starts_with(char::is_uppercase)))
                    && is_label(label)
                    && next.is_spaced
                    && rest
                        .get(3)
                        .is_none_or(|it| it.text != "." || next.text.len() > 1) =>
            {
                2
            }
            _ => return pieces.len() - rest.len(),
        };
        rest = &rest[length..];
    }
}

pub fn is_double_quote(piece: &Piece) -> bool {
    plain_quote(&piece.text) == Some("\"") || matches!(&*piece.text, "「" | "」")
}

/// Which ends of a sentence are quotation marks that enclose all of it, or that open or close a
/// quotation of several sentences.
pub struct Enclosure {
    pub has_opener: bool,
    /// The closer's index. Only stops follow it.
    pub closer: Option<usize>,
}

impl Enclosure {
    pub fn of(pieces: &[Piece]) -> Self {
        let last = pieces.iter().rposition(|piece| !is_stop(piece));
        let is_single = |at: usize| plain_quote(&pieces[at].text) == Some("'");
        // Any other single mark must be an apostrophe.
        let is_quote =
            |at: usize| is_single(at) && (pieces[at].is_spaced || pieces[at + 1].is_spaced);
        let encloses =
            |&last: &usize| last > 0 && is_single(0) && is_single(last) && !(1..last).any(is_quote);
        if let Some(last) = last.filter(encloses) {
            return Self {
                has_opener: true,
                closer: Some(last),
            };
        }
        let quotes = Vec::from_iter((0..pieces.len()).filter(|&at| is_double_quote(&pieces[at])));
        let starts = quotes.first() == Some(&0);
        let closer = last.filter(|&last| last > 0 && quotes.last() == Some(&last));
        let is_odd = quotes.len() % 2 == 1;
        let encloses = starts && closer.is_some() && quotes.len() == 2;
        // With an odd number, the one that has no partner faces the wrong way for its neighbour.
        let has_opener =
            encloses || (starts && is_odd && quotes.get(1).is_none_or(|&at| pieces[at].is_spaced));
        Self {
            has_opener,
            closer: closer.filter(|_| encloses || (is_odd && !has_opener)),
        }
    }
}

/// The index of a quotation mark after a colon that opens a quotation of several sentences.
pub fn open_quotation(pieces: &[Piece]) -> Option<usize> {
    let at = pieces.iter().rposition(is_double_quote)?;
    let is_odd = pieces.iter().filter(|it| is_double_quote(it)).count() % 2 == 1;
    (is_odd && at > 0 && pieces[at - 1].text == ":" && pieces[at].is_spaced).then_some(at)
}

/// Where the sentence itself ends: before emoji, and before what follows its last stop or colon if
/// that has no word. `last_word` is an index of `pieces`.
pub fn body_end(pieces: &[Piece], last_word: usize) -> usize {
    let initials = initials(pieces);
    let starts_anew = |&at: &usize| {
        let is_closed = |it: &Piece| matches!(&*it.text, ")" | "]") || is_double_quote(it);
        initials[at]
            && pieces[at].is_spaced
            && pieces[at].kind != PieceKind::Punctuation
            && !pieces[at..].iter().take(16).any(is_closed)
    };
    let symbols = pieces
        .iter()
        .rev()
        .take_while(|it| it.kind == PieceKind::Symbol);
    let end = (last_word + 1..pieces.len()).find(starts_anew);
    end.unwrap_or(pieces.len() - symbols.count())
}
