//! Joining the pieces of a sentence that the model is to take as one: an aside, a run of code or a
//! term.

use super::sentences::{closing_brackets, is_bracket};
use super::{Fallback, MAX_DEPTH, Plan, Planner, range_of};
use crate::marked::{MarkKind, Unpaired};
use crate::pretokenize::{Piece, PieceKind};
use crate::punctuation::plain_quote;
use crate::truecase::is_all_caps;

impl<'a> Planner<'a> {
    pub(super) fn grouped(self, pieces: &[Piece<'a>]) -> Vec<Piece<'a>> {
        self.with_terms(self.with_asides(pieces))
    }

    /// The pieces with one for each aside, and with neighbouring code joined. A published model
    /// has seen brackets enough to be given them first.
    fn with_asides(self, pieces: &[Piece<'a>]) -> Vec<Piece<'a>> {
        let closing = closing_brackets(pieces);
        let mut joined = Vec::<Piece>::with_capacity(pieces.len());
        let mut at = 0;
        while let Some(piece) = pieces.get(at) {
            let mut piece = piece.clone();
            let is_aside = |&close: &usize| {
                let range = piece.range.start..pieces[close].range.end;
                let marks = &self.paragraph.marks[self.paragraph.marks_within(&range)];
                let is_lost = |at: usize| self.is_hidden(&pieces[at]);
                self.depth < MAX_DEPTH
                    && (!self.preprocessor.is_pretrained() || is_lost(at) || is_lost(close))
                    && Unpaired::among(marks) == Unpaired::default()
            };
            if let Some(close) = closing[at].filter(is_aside) {
                piece.kind = PieceKind::Aside;
                piece.text = "".into();
                piece.range.end = pieces[close].range.end;
                at = close;
            } else if is_bracket(&piece) {
                piece.kind = PieceKind::Opaque;
            }
            at += 1;
            self.push_joined(piece, &mut joined);
        }
        joined
    }

    /// Adds a piece, as part of the one before it if they are one thing to the model: a Russian
    /// phrase, a row of emoji, `%s/%s`, or code with its quotation marks.
    fn push_joined(self, piece: Piece<'a>, pieces: &mut Vec<Piece<'a>>) {
        let is_code = |it: &Piece| it.kind == PieceKind::Opaque && !is_bracket(it);
        let is_glue = |it: &Piece| !it.is_spaced && matches!(&*it.text, "/" | ":" | "." | "-");
        let joins = |last: &Piece| match piece.kind {
            PieceKind::Symbol => last.kind == PieceKind::Symbol,
            _ if piece.is_spaced => {
                is_code(last) && is_code(&piece) && !piece.text.is_ascii() && !last.text.is_ascii()
            }
            _ => is_code(last) && (is_code(&piece) || piece.kind == PieceKind::Number),
        };
        let is_quote =
            |it: &Piece| it.kind == PieceKind::Punctuation && plain_quote(&it.text).is_some();
        let closes_quote = is_quote(&piece) && !piece.is_spaced;
        let first = match &pieces[..] {
            [.., quote, code]
                if closes_quote && is_quote(quote) && is_code(code) && !code.is_spaced =>
            {
                pieces.len() - 2
            }
            [.., last] if joins(last) => pieces.len() - 1,
            [.., last, glue] if is_glue(glue) && !piece.is_spaced && joins(last) => {
                pieces.len() - 2
            }
            _ => return pieces.push(piece),
        };
        let between = pieces[first].range.end - 1..piece.range.start + 1;
        let marks = &self.paragraph.marks[self.paragraph.marks_within(&between)];
        if marks.iter().any(|mark| mark.kind != MarkKind::Atom) {
            return pieces.push(piece);
        }
        pieces.truncate(first + 1);
        if closes_quote {
            pieces[first].kind = PieceKind::Opaque;
        }
        pieces[first].range.end = piece.range.end;
        pieces[first].text = self.paragraph.text[pieces[first].range.clone()].into();
    }

    /// The pieces with one for each term that the model did not get right by itself.
    fn with_terms(self, pieces: Vec<Piece<'a>>) -> Vec<Piece<'a>> {
        let Some(glossary) = self.request.glossary else {
            return pieces;
        };
        let mut replaced = Vec::with_capacity(pieces.len());
        let mut rest = &pieces[..];
        while let Some(first) = rest.first() {
            let is_lost = self
                .fallbacks
                .contains(&Fallback::ForceTerm(first.range.start));
            let term = is_lost
                .then(|| glossary.find(rest, self.locale, self.request.other_words))
                .flatten();
            let length = term.as_ref().map_or(1, |term| term.length);
            replaced.push(term.map_or_else(
                || first.clone(),
                |term| Piece {
                    is_spaced: first.is_spaced,
                    text: term.target.into(),
                    kind: PieceKind::Term,
                    range: range_of(&rest[..length]),
                },
            ));
            rest = &rest[length..];
        }
        replaced
    }

    /// The plan of an aside, with its brackets.
    pub(super) fn aside(self, aside: &Piece) -> Plan {
        let index = |offset| self.column.partition_point(|it| it.range.start < offset);
        let pieces = &self.column[index(aside.range.start)..index(aside.range.end)];
        let mut blocks = Vec::new();
        if self.is_translatable(pieces) {
            self.nested()
                .add_text(&pieces[1..pieces.len() - 1], &mut blocks);
        }
        Plan {
            range: aside.range.clone(),
            marks: self.paragraph.marks_within(&aside.range),
            blocks,
        }
    }

    /// Whether text in brackets is worth a model's reading: "file(s)" and "(NABU)" are not.
    pub(super) fn is_translatable(self, bracketed: &[Piece]) -> bool {
        let mut words = bracketed.iter().filter(|it| it.kind.is_language());
        let is_ending = !bracketed[0].is_spaced && bracketed.len() == 3;
        let is_name = |word: &Piece| {
            let is_known = self
                .language
                .is_none_or(|it| it.usual(&word.text).is_some());
            word.kind == PieceKind::Word
                && !is_known
                && (word.text.len() <= 4 || is_all_caps(bracketed))
        };
        words.clone().next().is_none() || (!is_ending && !words.all(is_name))
    }
}
