//! Mistakes in the input that spoil a score without making it fail.

mod clues;
mod excerpt;
mod order;
mod patterns;
mod problem;
mod sketch;
mod slip;
mod structure;

pub use excerpt::Excerpt;
pub use problem::{Problem, Side, Warning};

use super::{Bleu, Tokenizer};
use clues::{Clue, Clues};
use order::{Misplaced, OrderFinder};
use sketch::SketchPair;
use slip::SlipFinder;
use structure::Structure;

/// Reads a corpus in order, in bounded memory, and then tells what looks wrong with it.
///
/// ```
/// use metrics::{Bleu, Checker, Problem, Tokenizer};
///
/// let mut checker = Checker::default();
/// checker.add("猫坐在垫子上。", &["猫正坐在垫子上。"]);
/// let warnings = checker.warnings(Some(&Bleu::default()));
/// assert_eq!(warnings[0].problem, Problem::Unspaced(Tokenizer::Chinese));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    lines: usize,
    hypothesis: Observations,
    references: Vec<Observations>,
    slips: SlipFinder,
    order: OrderFinder,
}

/// What the lines of one text have shown.
#[derive(Clone, Debug, Default)]
struct Observations {
    clues: Clues,
    structure: Structure,
}

impl Observations {
    fn add(&mut self, number: usize, line: &str) {
        self.clues.add(number, line);
        self.structure.add(number, line);
    }
}

impl Checker {
    /// Reads the next segment.
    pub fn add(&mut self, hypothesis: &str, references: &[impl AsRef<str>]) {
        self.lines += 1;
        self.hypothesis.add(self.lines, hypothesis);
        if self.references.len() < references.len() {
            self.references.resize(references.len(), Default::default());
        }
        for (observations, reference) in self.references.iter_mut().zip(references) {
            observations.add(self.lines, reference.as_ref());
        }
        let pair = SketchPair::of(hypothesis, references.first().map_or("", AsRef::as_ref));
        self.slips.add(self.lines, &pair);
        self.order.add(self.lines, &pair);
    }

    /// The warnings so far. Those about tokenising are given only if BLEU is among the metrics.
    pub fn warnings(&self, bleu: Option<&Bleu>) -> Vec<Warning> {
        let Some(first) = self.references.first() else {
            return Vec::new();
        };
        let tokenizer = bleu.map(|bleu| bleu.options().tokenizer);
        let mut warnings = Vec::new();
        let mut report = |side, problems: Vec<(Problem, usize)>| {
            warnings.extend(problems.into_iter().map(|(problem, line)| Warning {
                problem,
                side,
                system: 0,
                line,
            }));
        };
        let side = Side::Hypothesis;
        report(side, self.misalignments());
        report(
            side,
            self.problems(side, &self.hypothesis, first, tokenizer),
        );
        for (index, text) in self.references.iter().enumerate() {
            let side = Side::Reference(index);
            report(side, self.problems(side, text, &self.hypothesis, tokenizer));
        }
        warnings
    }

    /// How the hypothesis's lines fail to stand beside their references, and from which line.
    fn misalignments(&self) -> Vec<(Problem, usize)> {
        let mut problems = Vec::new();
        let mut misplaced = self.order.misplaced();
        if let Some(slip) = self.slips.found {
            problems.push((Problem::OutOfStep(slip.offset), slip.line));
            // Every line after a slip is misplaced too, but not by much.
            let found = misplaced.len();
            misplaced.retain(|it| it.line.abs_diff(it.reference_line) > slip::REACH);
            if 2 * misplaced.len() < found {
                misplaced.clear();
            }
        }
        let reordered = |it: &Misplaced| (Problem::Reordered(it.reference_line), it.line);
        problems.extend(misplaced.first().map(reordered));
        problems
    }

    /// What is wrong with `text`, which is scored against `other`, and the line that first shows it.
    fn problems(
        &self,
        side: Side,
        text: &Observations,
        other: &Observations,
        tokenizer: Option<Tokenizer>,
    ) -> Vec<(Problem, usize)> {
        let is_pretokenized = tokenizer == Some(Tokenizer::None);
        let splits_words = tokenizer.is_some_and(|tokenizer| tokenizer != Tokenizer::Character);
        let mut problems = text.structure.problems(&other.structure, is_pretokenized);
        let text = &text.clues;
        let other = &other.clues;
        let mut report = |problem, clue| problems.push((problem, text.first(clue)));

        // Subwords are to be joined before punctuation is.
        let has_subwords = |text: &Clues| 100 * text.lines(Clue::SubwordMark) >= self.lines;
        if has_subwords(text) && !(is_pretokenized && has_subwords(other)) {
            report(Problem::SubwordMarks, Clue::SubwordMark);
        }
        let is_tokenized = |text: &Clues| 2 * text.lines(Clue::LooseStop) > self.lines;
        // This is when sacreBLEU warns.
        let has_many_stops = side == Side::Hypothesis && text.lines(Clue::LooseStop) >= 100;
        if splits_words && !is_pretokenized && (is_tokenized(text) || has_many_stops) {
            report(Problem::Tokenized, Clue::LooseStop);
        }
        if is_pretokenized && is_tokenized(text) && !is_tokenized(other) {
            report(Problem::TokenizedAlone, Clue::LooseStop);
        }
        if let Some(suited) = text.unspaced_tokenizer(self.lines)
            && (side == Side::Reference(0) || other.unspaced_tokenizer(self.lines).is_none())
            && splits_words
            && tokenizer != Some(suited)
        {
            report(Problem::Unspaced(suited), Clue::Unspaced);
        }
        // Some languages need combining marks even when composed, but then on both sides.
        if text.lines(Clue::CombiningMark) > 10 * other.lines(Clue::CombiningMark)
            && 100 * text.lines(Clue::CombiningMark) >= other.lines(Clue::Composed)
            && other.lines(Clue::Composed) > 0
        {
            report(Problem::Decomposed, Clue::CombiningMark);
        }
        if text.lines(Clue::Nul) > 0 {
            report(Problem::NulCharacters, Clue::Nul);
        }
        if text.lines(Clue::CarriageReturn) > 0 {
            report(Problem::CarriageReturns, Clue::CarriageReturn);
        }
        problems
    }
}

/// The tokeniser for the script of `lines`, if most have no spaces between words.
pub(super) fn tokenizer_for_script(lines: &[impl AsRef<str>]) -> Option<Tokenizer> {
    let mut clues = Clues::default();
    for (number, line) in (1..).zip(lines) {
        clues.add(number, line.as_ref());
    }
    clues.unspaced_tokenizer(lines.len())
}
