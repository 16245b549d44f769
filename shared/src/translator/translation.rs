//! A translation as data, which the command prints as JSON and the page shows.

use serde::{Serialize, Serializer};

use crate::text::{Inline, Warning};

/// The translation of one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Translation {
    /// It holds no line break, and is empty if the line was blank.
    #[serde(rename = "translation")]
    pub text: String,
    /// The parts that were translated one by one.
    pub sentences: Vec<Sentence>,
    /// The sum of the sentences' scores.
    #[serde(serialize_with = "rounded")]
    pub score: f32,
    /// The next best, in order. Each has another text, and differs in one sentence. They have no
    /// alternatives themselves.
    pub alternatives: Vec<Translation>,
    /// Reasons to distrust it, each named once.
    pub warnings: Vec<Warning>,
}

/// One sentence as the model saw and wrote it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sentence {
    /// Its share of [`Translation::text`], with the white space before it and, if it is the last,
    /// after it.
    pub text: String,
    /// The text of each source token, with its case and quotation marks normalized. One that starts
    /// a word starts with a space. Some are empty, as the last, the end token, always is.
    pub source: Vec<String>,
    /// The tokens written.
    pub target: Vec<Token>,
    /// What the search ranked it by: see [`Options::length_penalty`](super::Options::length_penalty).
    #[serde(serialize_with = "rounded")]
    pub score: f32,
    /// The ids that the model read.
    #[doc(hidden)]
    #[serde(skip)]
    pub source_ids: Vec<u32>,
    #[serde(skip)]
    pub(super) warnings: Vec<Warning>,
}

/// One token of a translation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Token {
    /// Starts with a space if the token starts a word.
    pub text: String,
    /// Given the source and the tokens before it.
    #[serde(serialize_with = "rounded")]
    pub probability: f32,
    /// A weight for each of [`Sentence::source`], summing to 1. Empty unless asked for.
    #[serde(serialize_with = "all_rounded")]
    pub attention: Vec<f32>,
    /// The index of the strongest of `attention`.
    pub alignment: Option<usize>,
    #[doc(hidden)]
    pub id: u32,
}

/// The translation of a document's paragraph.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub struct TranslatedParagraph {
    pub inlines: Vec<Inline>,
    pub warnings: Vec<Warning>,
}

impl Token {
    pub(super) fn new(id: u32, text: String, probability: f32, attention: Vec<f32>) -> Self {
        Self {
            alignment: (0..attention.len()).max_by(|&a, &b| attention[a].total_cmp(&attention[b])),
            text,
            probability,
            attention,
            id,
        }
    }
}

/// Another translation of the sentence with this index.
struct Swap {
    index: usize,
    sentence: Sentence,
}

impl Translation {
    /// The best translation with its alternatives. `candidates` has each sentence's translations,
    /// best first.
    pub(super) fn ranked(candidates: Vec<Vec<Sentence>>, n_best: usize) -> Self {
        let mut firsts = Vec::new();
        let mut swaps = Vec::new();
        for (index, ranked) in candidates.into_iter().enumerate() {
            let mut ranked = ranked.into_iter();
            firsts.extend(ranked.next());
            swaps.extend(ranked.map(|sentence| Swap { index, sentence }));
        }
        let mut best = Self::join(firsts);
        let cost = |swap: &Swap| best.sentences[swap.index].score - swap.sentence.score;
        swaps.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        for swap in swaps {
            if best.alternatives.len() + 1 >= n_best {
                break;
            }
            let mut sentences = best.sentences.clone();
            sentences[swap.index] = swap.sentence;
            let alternative = Self::join(sentences);
            let is_same = |known: &Self| known.text == alternative.text;
            if !is_same(&best) && !best.alternatives.iter().any(is_same) {
                best.alternatives.push(alternative);
            }
        }
        best
    }

    fn join(mut sentences: Vec<Sentence>) -> Self {
        let text =
            crate::text::join_sentences(sentences.iter().map(|sentence| sentence.text.as_str()));
        let mut rest = text.as_str();
        for sentence in &mut sentences {
            let length = rest.len() - rest.trim_start().len() + sentence.text.trim().len();
            sentence.text = rest[..length.min(rest.len())].to_owned();
            rest = &rest[sentence.text.len()..];
        }
        Self {
            text,
            score: sentences
                .iter()
                .fold(0.0, |sum, sentence| sum + sentence.score),
            warnings: distinct(sentences.iter().flat_map(|sentence| &sentence.warnings)),
            sentences,
            alternatives: Vec::new(),
        }
    }
}

/// Each warning once, in order.
pub(super) fn distinct<'a>(warnings: impl Iterator<Item = &'a Warning>) -> Vec<Warning> {
    let mut distinct = Vec::new();
    for warning in warnings {
        if !distinct.contains(warning) {
            distinct.push(warning.clone());
        }
    }
    distinct
}

/// To six places, beyond which an `f32` has little to say.
fn round(value: f32) -> f64 {
    (f64::from(value) * 1e6).round() / 1e6
}

fn rounded<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(round(*value))
}

fn all_rounded<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().copied().map(round))
}
