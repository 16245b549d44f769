//! Cutting text into sentences, since that is what a model was trained on.

use std::ops::Range;

use crate::lexicon::LexiconIndex;
use crate::locale::Locale;
use crate::pretokenize::{Piece, PieceKind};
use crate::punctuation::{CLAUSE_MARKS, CLOSERS, FULL_WIDTH_STOPS, STOPS};

/// How many marks and emoji may stand between a stop and the next sentence's first word.
const LOOKAHEAD: usize = 12;

pub fn is_stop(piece: &Piece) -> bool {
    piece.kind == PieceKind::Punctuation && piece.text.starts_with(STOPS)
}

pub fn is_bracket(piece: &Piece) -> bool {
    matches!(&*piece.text, "(" | ")" | "[" | "]" | "（" | "）")
}

pub fn is_ellipsis(piece: &Piece) -> bool {
    piece.text == "…" || piece.text.starts_with("...")
}

/// A stop or a dash. Within a sentence, a model may end its translation there.
pub fn is_boundary(piece: &Piece) -> bool {
    is_stop(piece) || (piece.is_spaced && matches!(&*piece.text, "-" | "–" | "—"))
}

/// For each opening bracket that is closed, its partner's index.
pub fn closing_brackets(pieces: &[Piece]) -> Vec<Option<usize>> {
    let mut partners = vec![None; pieces.len()];
    let mut open = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        match &*piece.text {
            "(" => open.push((index, ")")),
            "[" => open.push((index, "]")),
            "（" => open.push((index, "）")),
            text => {
                if let Some((start, _)) = open.pop_if(|(_, closer)| *closer == text) {
                    partners[start] = Some(index);
                }
            }
        }
    }
    partners
}

pub struct Splitter<'a> {
    pub locale: &'a Locale,
    pub language: Option<&'a LexiconIndex>,
}

impl Splitter<'_> {
    /// The sentences, as ranges of `pieces`. In doubt it does not cut, as a model copes with two
    /// sentences better than with half of one. Nor does it cut between brackets.
    pub fn split(&self, pieces: &[Piece]) -> Vec<Range<usize>> {
        let has_capitals = pieces.iter().any(|it| it.text.contains(char::is_uppercase));
        let closing = closing_brackets(pieces);
        let mut sentences = Vec::new();
        let mut start = 0;
        let mut at = 0;
        while at < pieces.len() {
            if let Some(close) = closing[at] {
                // A sentence may end inside its last bracket.
                at = close - usize::from(is_stop(&pieces[close - 1]));
            }
            let stop = at;
            at += 1;
            if !pieces[stop].text.ends_with(STOPS) && !is_stop(&pieces[stop]) {
                continue;
            }
            let is_closer = |it: &&Piece| it.text.starts_with(CLOSERS) || it.text == "]";
            let closers = pieces[at..]
                .iter()
                .take_while(|it| !it.is_spaced && is_closer(it));
            at += closers.count();
            let candidate = PossibleEnd {
                before: &pieces[start..stop],
                stop: &pieces[stop],
                is_enclosed: at > stop + 1,
                after: &pieces[at..],
            };
            if at < pieces.len() && self.ends_sentence(&candidate, has_capitals) {
                sentences.push(start..at);
                start = at;
            }
        }
        sentences.extend((start < pieces.len()).then_some(start..pieces.len()));
        sentences
    }

    fn ends_sentence(&self, candidate: &PossibleEnd, has_capitals: bool) -> bool {
        let stop = &*candidate.stop.text;
        if stop.starts_with(FULL_WIDTH_STOPS) {
            return !candidate.after[0].text.starts_with(FULL_WIDTH_STOPS);
        }
        let Some(next) = candidate.next_word() else {
            return false;
        };
        let word = candidate.last_word();
        let is_ellipsis = is_ellipsis(candidate.stop);
        let is_dot = stop.starts_with('.') && !is_ellipsis;
        let is_spaced = candidate.after[0].is_spaced;
        // The dot of "p.m." may be the sentence's too.
        if !is_stop(candidate.stop) {
            return is_spaced && self.opens_sentence(next);
        }
        if !is_spaced {
            // The writer forgot the space.
            let is_between_words = word.starts_with(char::is_alphabetic)
                && candidate.after[0].kind.is_language()
                && !candidate.is_enclosed;
            let is_sure = !self.is_abbreviation(word) && self.is_capital_for_its_place(next);
            return is_between_words && !is_ellipsis && (!is_dot || is_sure);
        }

        // A forgotten capital is likelier than an abbreviation that is a whole word too.
        let is_known = self.language.is_some_and(|it| it.usual(word).is_some());
        let is_plainly_over = !candidate.is_enclosed
            && if is_dot {
                word.len() > 3 && is_known
            } else {
                !is_ellipsis
            };
        let may_start = !has_capitals || !next.starts_with(char::is_lowercase) || is_plainly_over;
        may_start && (!is_dot || self.is_full_stop(candidate, next))
    }

    /// Whether a dot with a space after it ends a sentence.
    fn is_full_stop(&self, candidate: &PossibleEnd, next: &str) -> bool {
        let word = candidate.last_word();
        let is_short_number = (1..=3).contains(&word.len()) && word.parse::<u16>().is_ok();
        if next.starts_with(char::is_numeric) {
            // "No. 5" and "Art. 3" are words too.
            word.chars().count() > 3 && !self.is_abbreviation(word)
        } else if is_short_number {
            // An ordinal comes before a noun, and a number that starts the line is a list's.
            let has_words = candidate
                .before
                .iter()
                .rev()
                .take(LOOKAHEAD)
                .any(|it| it.kind.is_language());
            has_words && (!self.locale.has_ordinal_dot || self.is_capital_for_its_place(next))
        } else {
            let is_initial = candidate.after.get(1).is_some_and(|it| it.text == ".");
            !self.is_abbreviation(word) || (self.opens_sentence(next) && !is_initial)
        }
    }

    /// An initial, or one of the language's abbreviations.
    fn is_abbreviation(&self, word: &str) -> bool {
        word.chars().count() == 1 || self.locale.is_abbreviation(word)
    }

    fn opens_sentence(&self, word: &str) -> bool {
        word.starts_with(char::is_uppercase) && self.locale.is_function_word(word)
    }

    /// Whether the word has a capital that it would not have inside a sentence.
    fn is_capital_for_its_place(&self, word: &str) -> bool {
        let usual = self.language.and_then(|language| language.usual(word));
        self.opens_sentence(word)
            || (word.starts_with(char::is_uppercase)
                && usual.is_some_and(|usual| usual.starts_with(char::is_lowercase)))
    }
}

/// A stop that may end a sentence.
struct PossibleEnd<'a> {
    before: &'a [Piece<'a>],
    stop: &'a Piece<'a>,
    /// Whether closing quotation marks or brackets follow it.
    is_enclosed: bool,
    /// What comes after those.
    after: &'a [Piece<'a>],
}

impl PossibleEnd<'_> {
    /// What the stop clings to, unless that is punctuation.
    fn last_word(&self) -> &str {
        let last = self.before.last().filter(|_| !self.stop.is_spaced);
        last.filter(|last| last.kind != PieceKind::Punctuation)
            .map_or("", |last| &last.text)
    }

    fn next_word(&self) -> Option<&str> {
        let near = self.after.iter().take(LOOKAHEAD);
        let mut words = near
            .take_while(|piece| !is_stop(piece))
            .filter(|piece| !matches!(piece.kind, PieceKind::Punctuation | PieceKind::Symbol));
        words.next().map(|word| &*word.text)
    }
}

/// Where to cut two or more pieces: near the middle, after a clause if possible, or else between words.
pub fn best_cut(pieces: &[Piece]) -> usize {
    let count = pieces.len();
    let cost = |&at: &usize| {
        let penalty = match &pieces[at - 1].text {
            mark if mark.starts_with(STOPS) && pieces[at].is_spaced && !mark.starts_with('.') => 0,
            mark if mark.starts_with(CLAUSE_MARKS) && pieces[at].kind != PieceKind::Punctuation => {
                0
            }
            _ if pieces[at].is_spaced => count * 2 / 5,
            _ => count * 9 / 20,
        };
        at.abs_diff(count / 2) + penalty
    };
    (1..count).min_by_key(cost).expect("there are two pieces")
}

#[cfg(test)]
mod tests {
    use super::super::protect::Scanner;
    use super::*;
    use crate::Lexicon;

    #[test]
    fn lines_are_cut_at_the_marked_places() {
        let language = LexiconIndex::new(&Lexicon {
            words: vec!["das".into(), "Mai".into(), "regnet".into()],
            ..Lexicon::default()
        });
        for (code, marked) in [
            ("de", "Es regnet.| Kommst du?| „Nein!“| Gut."),
            ("de", "Am 3. Mai kam Dr. Weber, z. B. Montag, mit J. Bach."),
            ("de", "AM 3. MAI KAM DR. WEBER.| ER BLIEB."),
            ("de", "es regnet.| kommst du mit dr. weber?| gut"),
            (
                "de",
                "1. Das kostet ca. 30.| Das ist viel!| 😀 Ja.| No. 5 bleibt.| 3 gehen.",
            ),
            ("de", "„Kommst du?“ fragte sie."),
            ("de", "Es regnet.| kommst du?| bring Brot, Salat o.dgl. mit"),
            (
                "de",
                "Wo bist du?|Ich warte.|Das dauert (Ja. Nein.) und Obst usw.| Du auch?",
            ),
            ("de", "Gut.| (Es regnet. Sehr.)| Er kommt."),
            (
                "en",
                "It was 1999.| See example.org or 3.5 m. away...| Really?!| Yes",
            ),
            (
                "en",
                "Never mind.| I'll go at 7 p.m.| He is 25.| Mr. Baker met J. I. Smith.",
            ),
            ("es", "La Sra. García llegó.| Bien."),
            ("zh", "下雨了。|你来吗？！|「好。」|走"),
            ("hi", "बारिश हो रही है।| आओ।"),
        ] {
            let line = marked.replace('|', "");
            let locale = &Locale::of(code);
            let language = Some(&language);
            let scanner = Scanner {
                locale,
                language,
                is_known: &|_| true,
            };
            let pieces = scanner.pieces(&line, 0..line.len());
            let text = |it: Range<usize>| {
                &line[pieces[it.start].range.start..pieces[it.end - 1].range.end]
            };
            let sentences = Splitter { locale, language }.split(&pieces);
            assert_eq!(
                Vec::from_iter(sentences.into_iter().map(text)),
                Vec::from_iter(marked.split('|').map(str::trim))
            );
        }
    }
}
