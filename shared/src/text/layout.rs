//! Which part of a sentence goes to the model, and where a long one is cut.

use std::ops::Range;

use super::pretokenize::{Kind, Piece, initials};
use super::punctuation::{CLAUSE_MARKS, STOPS};

/// The sentence itself: without a bullet, a list's number or emoji before it, or what follows its
/// last stop. There is none if no word is left.
pub fn body(pieces: &[Piece]) -> Option<Range<usize>> {
    let is_language = |piece: &Piece| piece.kind.is_language();
    let (first_word, last_word) = (
        pieces.iter().position(is_language)?,
        pieces.iter().rposition(is_language)?,
    );

    let is_bullet = |piece: &Piece| {
        piece.kind == Kind::Symbol || piece.text.chars().all(|c| "-–—*•#> ".contains(c))
    };
    let mut start = pieces.iter().take_while(|piece| is_bullet(piece)).count();
    if let [number, mark, next, ..] = &pieces[start..]
        && number.kind == Kind::Number
        && matches!(&*mark.text, "." | ")")
        && next.is_spaced
    {
        start += 2;
    }

    let initials = initials(pieces);
    let starts_anew =
        |&at: &usize| initials[at] && pieces[at].is_spaced && pieces[at].kind != Kind::Punctuation;
    let end = (last_word + 1..pieces.len()).find(starts_anew);
    let symbols = pieces
        .iter()
        .rev()
        .take_while(|piece| piece.kind == Kind::Symbol);
    Some(start.min(first_word)..end.unwrap_or(pieces.len() - symbols.count()))
}

/// Where to cut two or more pieces: near the middle, after a clause if possible, or else between words.
pub fn best_cut(pieces: &[Piece]) -> usize {
    let count = pieces.len();
    let cost = |&at: &usize| {
        let penalty = match &pieces[at - 1].text {
            mark if mark.starts_with(STOPS) && pieces[at].is_spaced && !mark.starts_with('.') => 0,
            mark if mark.starts_with(CLAUSE_MARKS) && pieces[at].kind != Kind::Punctuation => 0,
            _ if pieces[at].is_spaced => count * 2 / 5,
            _ => count * 9 / 20,
        };
        at.abs_diff(count / 2) + penalty
    };
    (1..count).min_by_key(cost).expect("there are two pieces")
}
