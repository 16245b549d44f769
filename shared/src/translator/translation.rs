//! A translation as data, which the command prints as JSON and the page shows.

use serde::{Serialize, Serializer};

use super::word_alignment::WordAlignment;
use text::{Inline, UNKNOWN, Warning};

/// The translation of one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Translation {
    /// The translated line, which holds no line break. A line with no word comes back as it is.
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
    /// The first model's translation, if two translated in turn. It is the source of `sentences`.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pivot: Option<Box<Translation>>,
}

/// One sentence as the model saw and wrote it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sentence {
    /// The sentence's share of [`Translation::text`], with the layout around it.
    pub text: String,
    /// The text of each source token, with its case and quotation marks normalized. One that starts
    /// a word starts with a space. Some are empty, as the last, the end token, always is.
    pub source: Vec<String>,
    /// The tokens written. Joined, they are `text`, but that the first starts with a space.
    pub target: Vec<Token>,
    /// What the search ranked it by: see [`Options::length_penalty`](super::Options::length_penalty).
    #[serde(serialize_with = "rounded")]
    pub score: f32,
    /// The sentence's words, if [`Options::attention`](super::Options::attention) is on.
    #[serde(skip)]
    pub words: WordAlignment,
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
    /// Whether all of it is from the memory.
    pub is_approved: bool,
    pub warnings: Vec<Warning>,
}

impl From<Translation> for TranslatedParagraph {
    /// A line as a paragraph of plain text.
    fn from(line: Translation) -> Self {
        // Text that no model wrote is the memory's, unless it is a copy of the source.
        let is_approved = |it: &Sentence| it.source_ids.is_empty() && it.source[0] != it.text;
        Self {
            is_approved: !line.sentences.is_empty() && line.sentences.iter().all(is_approved),
            inlines: vec![Inline::Text(line.text)],
            warnings: line.warnings,
        }
    }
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

impl Sentence {
    /// Text that no model wrote, as one token that is certain.
    pub(super) fn certain(source: &str, text: String, has_attention: bool) -> Self {
        let attention = if has_attention {
            vec![1.0, 0.0]
        } else {
            Vec::new()
        };
        Self {
            source: vec![source.into(), String::new()],
            target: vec![Token::new(UNKNOWN, as_first_token(&text), 1.0, attention)],
            text,
            score: 0.0,
            words: WordAlignment::default(),
            source_ids: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// A token that starts a word starts with a space, and so does a sentence's first.
pub(super) fn as_first_token(text: &str) -> String {
    let space = if text.starts_with(char::is_whitespace) {
        ""
    } else {
        " "
    };
    format!("{space}{text}")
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

    fn join(sentences: Vec<Sentence>) -> Self {
        Self {
            text: sentences.iter().map(|it| it.text.as_str()).collect(),
            score: sentences
                .iter()
                .fold(0.0, |sum, sentence| sum + sentence.score),
            warnings: distinct(sentences.iter().flat_map(|sentence| &sentence.warnings)),
            sentences,
            alternatives: Vec::new(),
            pivot: None,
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

/// Rounds to six places, beyond which an `f32` has little to say.
fn round(value: f32) -> f64 {
    (f64::from(value) * 1e6).round() / 1e6
}

fn rounded<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(round(*value))
}

fn all_rounded<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().copied().map(round))
}
