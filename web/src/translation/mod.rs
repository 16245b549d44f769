//! The Translate view without its browser: what is asked of a worker, what comes back, and how the
//! answers make up the text on the page.

mod chain;
mod choices;
mod glossary;
mod input;
mod output;
mod paragraphs;
mod plain_text;
mod sentence;

use serde::{Deserialize, Serialize};
use shared::model_index::ListedModel;

pub use chain::Chain;
pub use choices::{Choices, SentenceKey};
pub use glossary::{MAX_GLOSSARY_BYTES, ParsedGlossary, Term};
pub use input::TranslateInput;
pub use output::{Highlight, JobResults, OutputLine, Timing, TranslatedText, WordPosition};
pub use paragraphs::unwrapped_lines;
pub use plain_text::{batches, lines_of};
pub use sentence::{Confidence, Sentence, Word};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LanguagePair {
    pub from: String,
    pub to: String,
}

impl LanguagePair {
    /// The direction that a model starts in.
    pub fn of(model: &ListedModel) -> Self {
        Self {
            from: model.from.clone(),
            to: model.to.clone(),
        }
    }

    pub fn reversed(&self) -> Self {
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
        }
    }

    pub fn job(&self, line: &str) -> LineJob {
        LineJob {
            line: line.to_owned(),
            direction: self.clone(),
            terms: Vec::new(),
        }
    }
}

/// One line to translate.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineJob {
    pub line: String,
    pub direction: LanguagePair,
    /// The glossary's terms that the line may have.
    pub terms: Vec<Term>,
}

/// The translation of a job's line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Translated {
    /// The sentences. Their texts, joined, are the translator's text.
    pub sentences: Vec<Sentence>,
    /// The translator's reasons to distrust it, as clauses.
    pub warnings: Vec<String>,
    pub milliseconds: f64,
}

/// A request for other translations of one of a job's sentences, which keep `tokens[..at]`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Rewording {
    pub job: LineJob,
    pub sentence: usize,
    /// The sentence's own segment, which is 0, or that of one of its asides.
    pub segment: usize,
    pub tokens: Vec<u32>,
    pub at: usize,
}

/// The translator's doubt that a text is in the source language.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum LanguageWarning {
    /// The text seems to be in the target language.
    Reversed,
    /// Any other, as a clause.
    Other(String),
}

/// Each warning once, with the number of the first line or paragraph that has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warnings(Vec<(String, usize)>);

impl Warnings {
    pub fn add(&mut self, number: usize, warnings: impl IntoIterator<Item = impl ToString>) {
        for warning in warnings.into_iter().map(|warning| warning.to_string()) {
            if !self.0.iter().any(|(known, _)| *known == warning) {
                self.0.push((warning, number));
            }
        }
    }

    /// A clause for each, where `unit` is what the numbers count.
    pub fn clauses(&self, unit: &str) -> Vec<String> {
        let clause = |(warning, number): &(String, usize)| format!("{unit} {number}: {warning}");
        self.0.iter().map(clause).collect()
    }
}
