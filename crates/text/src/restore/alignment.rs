//! Word alignment: which piece of the source each word of a translation stands for, by the model's
//! attention and by their spelling.

use std::ops::Range;

use super::draft::Draft;
use crate::normalize::is_unspaced;
use crate::plan::{PlannedSegment, SourcePiece};
use crate::pretokenize::{PieceKind, span};
use crate::punctuation::{CLAUSE_MARKS, STOPS};

/// What a word that is spelt as a source piece gets for it, where all its attention is 1.
const SAME_SPELLING: f32 = 1.0;
/// What a piece at the same place in its sentence gets. It decides only where nothing else does.
const SAME_PLACE: f32 = 0.01;
/// A model rests its attention on the stop and the end token when it needs nothing of the source.
/// This share of that attention counts against every piece.
const IDLE: f32 = 0.5;
/// A clause is lost if it has this many times the words that are aligned with it.
const LOST_CLAUSE: usize = 3;

pub struct Alignment {
    pub words: Vec<AlignedPiece>,
}

/// A word, a punctuation mark or a placed piece of a translation.
pub struct AlignedPiece {
    pub range: Range<usize>,
    pub is_punctuation: bool,
    /// Whether the word ends a sentence or a clause.
    is_stop: bool,
    /// Whether the word was copied from the source, so that its piece is certain.
    is_placed: bool,
    /// For each source piece. What they lack of 1 is the chance that it stands for none.
    pub weights: Vec<f32>,
}

impl AlignedPiece {
    fn strongest(&self) -> usize {
        let by_weight = |a: &usize, b: &usize| self.weights[*a].total_cmp(&self.weights[*b]);
        (0..self.weights.len()).max_by(by_weight).unwrap_or(0)
    }
}

impl Alignment {
    pub fn new(segment: &PlannedSegment, draft: &Draft, attention: &[&[f32]]) -> Self {
        let pieces = &segment.pieces;
        let mut words = words(draft, pieces.len());
        let mut idle = vec![0.0; words.len()];
        for (word, idle) in words
            .iter_mut()
            .zip(&mut idle)
            .filter(|(it, _)| !it.is_placed)
        {
            let tokens = draft.tokens_of(&word.range);
            let rows = attention.iter().take(tokens.end).skip(tokens.start);
            for (weight, piece) in rows.flat_map(|row| row.iter().zip(&segment.token_pieces)) {
                let is_alike = |&at: &usize| {
                    word.is_punctuation == (pieces[at].kind == PieceKind::Punctuation)
                };
                match piece.filter(is_alike) {
                    Some(at) => word.weights[at] += weight,
                    None => *idle += IDLE * weight,
                }
            }
            *idle /= normalize(&mut word.weights, *idle);
        }

        // A piece that many words look at says less about each.
        let total = |piece: usize| words.iter().map(|word| word.weights[piece]).sum::<f32>();
        let totals = Vec::from_iter((0..pieces.len()).map(total));
        let place = |index: usize, count: usize| (index as f32 + 0.5) / count as f32;
        for (index, word) in words.iter_mut().enumerate().filter(|(_, it)| !it.is_placed) {
            let spelling = &draft.marked.text[word.range.clone()];
            for (at, weight) in word.weights.iter_mut().enumerate() {
                let distance = (place(index, idle.len()) - place(at, pieces.len())).abs();
                *weight /= totals[at].max(0.1);
                *weight += SAME_PLACE * (1.0 - distance).powi(pieces.len() as i32);
                *weight += SAME_SPELLING * f32::from(is_spelt_as(spelling, &pieces[at]));
            }
            normalize(&mut word.weights, idle[index]);
        }
        Self { words }
    }

    /// The index of the boundary after which, or before which, the translation lacks a clause.
    pub fn lost_clause(&self, segment: &PlannedSegment) -> Option<usize> {
        let is_word =
            |piece: &&SourcePiece| !matches!(piece.kind, PieceKind::Punctuation | PieceKind::Aside);
        let count = |range: Range<usize>| segment.pieces[range].iter().filter(is_word).count();
        let words = self.words.iter().filter(|word| !word.is_punctuation);
        let aligned = Vec::from_iter(words.map(AlignedPiece::strongest));
        let is_lost = |range: Range<usize>| {
            let translated = aligned.iter().filter(|piece| range.contains(piece)).count();
            LOST_CLAUSE * translated < count(range)
        };
        let all = segment.pieces.len();
        let mut boundaries = (0..all).filter(|&at| segment.pieces[at].is_boundary);
        // A title before a name, as in "Dr. Weber", is no clause.
        boundaries
            .find(|&at| is_lost(at..all) || (count(0..at) > 2 && is_lost(0..at)))
            .filter(|_| aligned.len() < count(0..all))
    }

    /// The index of the word that a source piece most likely became.
    pub fn word_for(&self, piece: usize) -> Option<usize> {
        let weight = |word: usize| self.words[word].weights[piece];
        (0..self.words.len()).max_by(|&a, &b| weight(a).total_cmp(&weight(b)))
    }

    /// Where in the translation to put a piece that is not there. Nor are the other `absent`.
    pub fn place_for(&self, segment: &PlannedSegment, piece: usize, absent: &[usize]) -> usize {
        let pieces = &segment.pieces;
        let is_present = |at: &usize| !absent.contains(at);
        let is_word = |at: &usize| is_present(at) && pieces[*at].kind != PieceKind::Punctuation;
        let Some(previous) = (0..piece).rfind(is_word) else {
            return self.words.first().map_or(0, |word| word.range.start);
        };
        let Some(next) = (piece + 1..pieces.len()).find(is_word) else {
            // It comes last, but before the marks that came after it.
            let is_followed = segment.ending.as_ref().is_some_and(|it| !it.is_empty())
                || (piece + 1..pieces.len()).any(|at| is_present(&at));
            let last = self
                .words
                .iter()
                .rfind(|word| !(is_followed && word.is_stop));
            return last.map_or(0, |word| word.range.end);
        };
        // A number belongs to the noun after it, and so does whatever follows a comma.
        let is_next = (piece + 1..next).all(|at| !is_present(&at));
        let is_previous = (previous + 1..piece).all(|at| !is_present(&at));
        let leans_on_next = is_next
            && (!is_previous
                || pieces[piece].kind == PieceKind::Number
                || pieces[piece].text == "(");
        if leans_on_next {
            self.word_for(next)
                .map_or(0, |at| self.words[at].range.start)
        } else {
            self.word_for(previous)
                .map_or(0, |at| self.words[at].range.end)
        }
    }
}

/// The words of a draft. Only the placed ones have their weights yet.
pub(super) fn words(draft: &Draft, pieces: usize) -> Vec<AlignedPiece> {
    let text = &draft.marked.text;
    let mut words = Vec::new();
    let mut at = span(text, char::is_whitespace);
    while at < text.len() {
        let placed = draft.placed.iter().find(|it| it.range.contains(&at));
        let starts = draft.placed.iter().map(|it| it.range.start);
        let limit = starts
            .filter(|&start| start > at)
            .min()
            .unwrap_or(text.len());
        let end = placed.map_or_else(|| at + word_length(&text[at..limit]), |it| it.range.end);
        let word = &text[at..end];
        let is_punctuation = placed.is_none() && !word.contains(char::is_alphanumeric);
        let weight = |piece| f32::from(placed.is_some_and(|it| it.piece == piece));
        words.push(AlignedPiece {
            range: at..end,
            is_punctuation,
            is_stop: is_punctuation && (word.starts_with(STOPS) || word.starts_with(CLAUSE_MARKS)),
            is_placed: placed.is_some(),
            weights: (0..pieces).map(weight).collect(),
        });
        at = end + span(&text[end..], char::is_whitespace);
    }
    words
}

/// Divides the weights by their sum with `idle`, and returns that sum.
fn normalize(weights: &mut [f32], idle: f32) -> f32 {
    let total = (weights.iter().sum::<f32>() + idle).max(f32::MIN_POSITIVE);
    weights.iter_mut().for_each(|weight| *weight /= total);
    total
}

/// Whether a word is a piece copied, as a name is. Short words are alike by chance.
fn is_spelt_as(word: &str, piece: &SourcePiece) -> bool {
    (word.len() > 3 || piece.kind != PieceKind::Word) && word.eq_ignore_ascii_case(&piece.text)
}

/// The length of the word or mark that `text` starts with. "don't" and "E-Mail" are one word.
fn word_length(text: &str) -> usize {
    let is_letter = |c: char| {
        (c.is_alphanumeric() && !is_unspaced(c))
            || unicode_normalization::char::is_combining_mark(c)
    };
    let mut length = span(text, is_letter);
    while length > 0
        && let Some(rest) = text[length..].strip_prefix(['\'', '’', '-'])
        && rest.starts_with(is_letter)
    {
        length = text.len() - rest.len() + span(rest, is_letter);
    }
    length.max(text.chars().next().map_or(0, char::len_utf8))
}
