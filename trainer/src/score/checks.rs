//! Warnings about the text, worded for the command line.

use rayon::prelude::*;
use shared::metrics::{Bleu, Checker, Problem, Side};

use super::corpus::{Names, Segment};
use super::table::printable;

/// A checker for each system, or none if checking is off.
pub struct Checks(Vec<Checker>);

impl Checks {
    pub fn new(systems: usize) -> Self {
        Self(vec![Checker::default(); systems])
    }

    pub fn add(&mut self, segments: &[Segment]) {
        self.0
            .par_iter_mut()
            .enumerate()
            .for_each(|(system, checker)| {
                for segment in segments {
                    checker.add(segment.systems[system], segment.references);
                }
            });
    }

    /// Each warning once, though several systems may show the same fault in a reference.
    pub fn messages(&self, names: &Names, bleu: Option<&Bleu>) -> Vec<String> {
        let mut messages = Vec::new();
        for (checker, system) in self.0.iter().zip(&names.systems) {
            for warning in checker.warnings(bleu) {
                let name = printable(match warning.side {
                    Side::Hypothesis => system,
                    Side::Reference(index) => &names.references[index],
                });
                let (line, problem) = (warning.line, warning.problem);
                let fix = match problem {
                    Problem::Unspaced(tokenizer) => format!("pass -tok {tokenizer}"),
                    Problem::NulCharacters => "pass -e utf-16le, or save it as UTF-8".to_owned(),
                    Problem::Tokenized => {
                        "detokenise it, or pass --force if it is meant".to_owned()
                    }
                    _ => problem.fix(),
                };
                let message = format!("{name}, line {line}: {problem}. Fix: {fix}.");
                if !messages.contains(&message) {
                    messages.push(message);
                }
            }
        }
        messages
    }
}
