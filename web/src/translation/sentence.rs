//! A translated sentence as the words that a reader points at.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A translated sentence, cut into words with nothing lost between them. The browser stores those
/// that the user has chosen, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// The words of its source.
    pub source: Vec<String>,
    /// The bytes of each of those in the job's line.
    #[serde(default)]
    pub source_ranges: Vec<Range<usize>>,
    pub words: Vec<Word>,
    /// The layout and markup after the last word.
    pub after: String,
    /// The ids that the model wrote.
    pub tokens: Vec<u32>,
    /// The ids that the model wrote for each text in brackets that was translated by itself.
    #[serde(default)]
    pub asides: Vec<Vec<u32>>,
    /// The geometric mean of the probabilities of `tokens`.
    pub probability: f32,
}

/// The bounds of [`Confidence::Medium`], as a sentence's probability for each token. They were
/// chosen for the default model on FLORES dev.
const MEDIUM_CONFIDENCE: Range<f32> = 0.68..0.8;

/// How sure the model is of a whole sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

/// A word or a punctuation mark of a translation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// The white space, layout and markup before it.
    pub before: String,
    pub text: String,
    /// 0 for a word of [`Sentence::tokens`], and from 1 for one of [`Sentence::asides`].
    #[serde(default)]
    pub segment: usize,
    /// The index of the word's first token.
    pub token: usize,
    pub probability: f32,
    /// A share for each of [`Sentence::source`].
    pub attention: Vec<f32>,
}

impl Sentence {
    /// A sentence of the translation of `line`.
    #[cfg(feature = "cpu")]
    pub fn new(line: &str, sentence: &shared::translator::Sentence) -> Self {
        let (text, alignment) = (&sentence.text, &sentence.words);
        let mut words = Vec::new();
        let mut done = 0;
        for word in &alignment.target {
            words.push(Word {
                before: text[done..word.range.start].to_owned(),
                text: text[word.range.clone()].to_owned(),
                segment: word.segment,
                token: word.token,
                probability: word.probability,
                attention: word.attention.clone(),
            });
            done = word.range.end;
        }
        let mut segments = alignment.segments.iter().cloned();
        Self {
            source: alignment
                .source
                .iter()
                .map(|it| line[it.clone()].into())
                .collect(),
            source_ranges: alignment.source.clone(),
            words,
            after: text[done..].to_owned(),
            tokens: segments.next().unwrap_or_default(),
            asides: segments.collect(),
            probability: alignment.probability,
        }
    }

    /// Text with no word to point at.
    pub fn verbatim(text: &str) -> Self {
        Self {
            after: text.to_owned(),
            ..Self::default()
        }
    }

    /// `None` for text that no model wrote.
    pub fn confidence(&self) -> Option<Confidence> {
        self.words.first()?;
        Some(match self.probability {
            it if it < MEDIUM_CONFIDENCE.start => Confidence::Low,
            it if it < MEDIUM_CONFIDENCE.end => Confidence::Medium,
            _ => Confidence::High,
        })
    }

    pub fn text(&self) -> String {
        let words = self.words.iter().flat_map(|it| [&*it.before, &it.text]);
        words.chain([&*self.after]).collect()
    }

    /// The ids of the segment that a word is in.
    pub fn tokens_around(&self, word: &Word) -> Option<&Vec<u32>> {
        [&self.tokens]
            .into_iter()
            .chain(&self.asides)
            .nth(word.segment)
    }

    /// The words from the first in which this differs from `other`.
    pub fn words_unlike(&self, other: &Self) -> &[Word] {
        let pairs = self.words.iter().zip(&other.words);
        let same = pairs
            .take_while(|(ours, theirs)| ours.text == theirs.text)
            .count();
        &self.words[same.min(self.words.len().saturating_sub(1))..]
    }
}

#[cfg(test)]
impl Sentence {
    /// A sentence of one word, which translates the bytes `source` of its line.
    pub(super) fn of(before: &str, word: &str, after: &str, source: Range<usize>) -> Self {
        let word = Word {
            before: before.into(),
            text: word.into(),
            segment: 0,
            token: 0,
            probability: 0.5,
            attention: vec![1.0],
        };
        Self {
            source: vec![String::new()],
            source_ranges: vec![source],
            words: vec![word],
            after: after.into(),
            ..Self::default()
        }
    }
}
