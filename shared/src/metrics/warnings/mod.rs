//! Mistakes in the input that spoil a score without making it fail.

mod clues;
mod slip;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Bleu, Tokenizer};
use clues::{Clue, Clues};
use slip::SlipFinder;

/// Which text a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// The translation being scored.
    Hypothesis,
    /// The reference with this index, counting from 0.
    Reference(usize),
}

/// What is probably wrong. It displays as a sentence without its full stop; the wording may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Problem {
    /// The text has been tokenised, though BLEU is set to do that itself.
    Tokenized,
    /// The text has been tokenised, the other side has not, and BLEU is set to do nothing.
    TokenizedAlone,
    /// The marks of a subword tool, `@@` or `▁`, were left in.
    SubwordMarks,
    /// The language has no spaces between words, and this tokeniser would suit it.
    Unspaced(Tokenizer),
    /// Accents are separate characters here and composed on the other side.
    Decomposed,
    /// The hypothesis runs this many lines late: line `i` translates reference line `i - n`.
    OutOfStep(isize),
    /// The text has NUL characters.
    NulCharacters,
    /// A line has a carriage return inside it.
    CarriageReturns,
}

impl Problem {
    /// What to do about it, as a phrase in the imperative.
    pub fn fix(self) -> String {
        let fix = match self {
            Self::Unspaced(tokenizer) => return format!("use the {tokenizer} tokeniser"),
            Self::Tokenized => "detokenise it",
            Self::TokenizedAlone => "prepare both sides the same way",
            Self::SubwordMarks => "join the subwords with the tool that split them",
            Self::Decomposed => "normalise both sides to NFC",
            Self::OutOfStep(1..) => "look there for an extra or split line",
            Self::OutOfStep(_) => "look there for a missing or merged line",
            Self::NulCharacters => "save it as UTF-8",
            Self::CarriageReturns => "save it with LF or CRLF line endings",
        };
        fix.to_owned()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match *self {
            Self::OutOfStep(offset) => {
                let lines = offset.unsigned_abs();
                let plural = if lines == 1 { "" } else { "s" };
                let when = if offset > 0 { "late" } else { "early" };
                return write!(
                    f,
                    "from about here the translation is out of step, {lines} line{plural} {when}"
                );
            }
            Self::Tokenized => {
                "the text looks tokenised (lines end in \" .\"), so its BLEU cannot be compared \
                 with published scores"
            }
            Self::TokenizedAlone => {
                "the text looks tokenised (lines end in \" .\") and the other side does not, so \
                 words next to punctuation cannot match"
            }
            Self::SubwordMarks => "the text still has subword marks (@@ or ▁)",
            Self::Unspaced(Tokenizer::Chinese) => {
                "the text is Chinese, and this tokeniser takes whole clauses for words"
            }
            Self::Unspaced(_) => {
                "the text is Japanese or another language without spaces, and this tokeniser \
                 takes whole clauses for words"
            }
            Self::Decomposed => {
                "accents are decomposed here and composed on the other side, so words that look \
                 the same do not match"
            }
            Self::NulCharacters => {
                "the text has NUL characters, as UTF-16 without a byte-order mark does"
            }
            Self::CarriageReturns => "a carriage return by itself does not end a line",
        })
    }
}

/// A [`Problem`] and where it first shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// What is probably wrong.
    pub problem: Problem,
    /// In which text.
    pub side: Side,
    /// The number of the segment, counting from 1.
    pub line: usize,
}

/// Reads a corpus in order, in constant memory, and then tells what looks wrong with it.
///
/// ```
/// use shared::metrics::{Bleu, Checker, Problem, Tokenizer};
///
/// let mut checker = Checker::default();
/// checker.add("猫坐在垫子上。", &["猫正坐在垫子上。"]);
/// let warnings = checker.warnings(Some(&Bleu::default()));
/// assert_eq!(warnings[0].problem, Problem::Unspaced(Tokenizer::Chinese));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    lines: usize,
    hypothesis: Clues,
    references: Vec<Clues>,
    slips: SlipFinder,
}

impl Checker {
    /// Reads the next segment.
    pub fn add(&mut self, hypothesis: &str, references: &[impl AsRef<str>]) {
        self.lines += 1;
        self.hypothesis.add(self.lines, hypothesis);
        if self.references.len() < references.len() {
            self.references.resize(references.len(), Clues::default());
        }
        for (clues, reference) in self.references.iter_mut().zip(references) {
            clues.add(self.lines, reference.as_ref());
        }
        let first = references.first().map_or("", AsRef::as_ref);
        self.slips.add(self.lines, hypothesis, first);
    }

    /// The warnings so far. Those about tokenising are given only if BLEU is among the metrics.
    pub fn warnings(&self, bleu: Option<&Bleu>) -> Vec<Warning> {
        let tokenizer = bleu.map(|bleu| bleu.options().tokenizer);
        let mut warnings = Vec::new();
        if let Some((line, offset)) = self.slips.found {
            let (problem, side) = (Problem::OutOfStep(offset), Side::Hypothesis);
            warnings.push(Warning {
                problem,
                side,
                line,
            });
        }
        let Some(first) = self.references.first() else {
            return warnings;
        };
        let references = self.references.iter().enumerate();
        let references = references.map(|(k, clues)| (Side::Reference(k), clues, &self.hypothesis));
        let hypothesis = (Side::Hypothesis, &self.hypothesis, first);
        for (side, text, other) in std::iter::once(hypothesis).chain(references) {
            for (problem, clue) in self.problems(side, text, other, tokenizer) {
                let line = text.first(clue);
                warnings.push(Warning {
                    problem,
                    side,
                    line,
                });
            }
        }
        warnings
    }

    /// What is wrong with `text`, which is scored against `other`, and the clue that shows where.
    fn problems(
        &self,
        side: Side,
        text: &Clues,
        other: &Clues,
        tokenizer: Option<Tokenizer>,
    ) -> impl Iterator<Item = (Problem, Clue)> {
        use Tokenizer::{Character, Chinese};
        let is_usual = |text: &Clues, clue| 2 * text.lines(clue) > self.lines;
        let is_tokenized = |text: &Clues| is_usual(text, Clue::LooseStop);
        // This is when sacreBLEU warns.
        let has_many_stops = side == Side::Hypothesis && text.lines(Clue::LooseStop) >= 100;
        let has_subwords = |text: &Clues| 100 * text.lines(Clue::SubwordMark) >= self.lines;
        let is_pretokenized = tokenizer == Some(Tokenizer::None);
        let splits_words = tokenizer.is_some_and(|tokenizer| tokenizer != Character);
        let suited = if is_usual(text, Clue::NotChinese) {
            Character
        } else {
            Chinese
        };
        [
            (
                (Problem::Tokenized, Clue::LooseStop),
                splits_words && !is_pretokenized && (is_tokenized(text) || has_many_stops),
            ),
            (
                (Problem::TokenizedAlone, Clue::LooseStop),
                is_pretokenized && is_tokenized(text) && !is_tokenized(other),
            ),
            (
                (Problem::SubwordMarks, Clue::SubwordMark),
                has_subwords(text) && !(is_pretokenized && has_subwords(other)),
            ),
            (
                (Problem::Unspaced(suited), Clue::Unspaced),
                side == Side::Reference(0)
                    && splits_words
                    && tokenizer != Some(suited)
                    && is_usual(text, Clue::Unspaced),
            ),
            // Some languages need combining marks even when composed, but then on both sides.
            (
                (Problem::Decomposed, Clue::CombiningMark),
                text.lines(Clue::CombiningMark) > 10 * other.lines(Clue::CombiningMark)
                    && 100 * text.lines(Clue::CombiningMark) >= other.lines(Clue::Composed)
                    && other.lines(Clue::Composed) > 0,
            ),
            (
                (Problem::NulCharacters, Clue::Nul),
                text.lines(Clue::Nul) > 0,
            ),
            (
                (Problem::CarriageReturns, Clue::CarriageReturn),
                text.lines(Clue::CarriageReturn) > 0,
            ),
        ]
        .into_iter()
        .filter_map(|(finding, applies)| applies.then_some(finding))
    }
}
