//! The double quotation marks that a model writes inside a sentence. It knows only `"`, which
//! becomes the target language's opening or closing mark.

use std::ops::Range;

use super::Draft;
use crate::marked::MarkedText;

const OPENING: usize = 0;
const CLOSING: usize = 1;

/// Gives the model's own marks the form of `quotes`, the opening and the closing one.
pub(super) fn localize(draft: &mut Draft, quotes: [&str; 2]) {
    let is_own = |at: &usize| !draft.placed.iter().any(|placed| placed.range.contains(at));
    let text = &draft.marked.text;
    let offsets = text.match_indices('"').map(|(at, _)| at).filter(is_own);
    let marks = sides(text, offsets).unwrap_or_default();
    for (range, side) in marks.into_iter().rev() {
        if draft.marked.text[range.clone()] != *quotes[side] {
            draft.splice(range, &MarkedText::plain(quotes[side]));
        }
    }
}

/// The side of each mark at `offsets`, with its bytes and any space on its inside. An inch sign is
/// left out. `None` if a mark opens in the middle of a word, as in code.
fn sides(text: &str, offsets: impl Iterator<Item = usize>) -> Option<Vec<(Range<usize>, usize)>> {
    let mut marks: Vec<(Range<usize>, usize)> = Vec::new();
    for at in offsets {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let is_open = marks.last().is_some_and(|&(_, side)| side == OPENING);
        let may_open = before.is_empty() || before.ends_with([' ', '(', '[', '—']);
        let may_close = after.is_empty() || after.starts_with(|c| " .,;:!?)]—".contains(c));
        let done = marks.last().map_or(0, |(range, _)| range.end);
        let closing = (
            before.trim_end_matches(' ').len().max(done)..at + 1,
            CLOSING,
        );
        marks.push(match (may_open, may_close) {
            (true, true) if !is_open && !after.is_empty() => (
                at..text.len() - after.trim_start_matches(' ').len(),
                OPENING,
            ),
            (true, false) => (at..at + 1, OPENING),
            (false, true) if !is_open && before.ends_with(|c: char| c.is_ascii_digit()) => continue,
            (false, false) if !is_open => return None,
            _ => closing,
        });
    }
    Some(marks)
}

#[test]
fn a_mark_opens_or_closes_by_its_neighbours() {
    for (written, expected) in [
        (
            r#"Die "Alte"-Straße ("neu")."#,
            "Die „Alte“-Straße („neu“).",
        ),
        (r#"Der " typische " Besuch"#, "Der „typische“ Besuch"),
        (r#"Keine Energie", sagte er."#, "Keine Energie“, sagte er."),
        (r#"Ein 12" großes "Rad 2""#, "Ein 12\" großes „Rad 2“"),
        (r#"Setze name="x" ein."#, r#"Setze name="x" ein."#),
        (r#"" ""#, "„“"),
    ] {
        let mut draft = Draft::whole(crate::MarkedText::plain(written));
        localize(&mut draft, ["„", "“"]);
        assert_eq!(draft.marked.text, expected);
    }
}
