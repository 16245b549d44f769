//! The signs that a run is going wrong, and the remedies to suggest.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::{Dataset, TextPair};

/// The parameters that a target token can support, in text that repeats itself as captions do.
const PARAMETERS_PER_REPETITIVE_TOKEN: usize = 80;
/// The parameters that one target token can support in text as varied as news.
const PARAMETERS_PER_VARIED_TOKEN: usize = 3;
/// The [`trigram_novelty`] above which text is varied. Multi30k has about 0.4, toy-ende 0.67.
const VARIED: f64 = 0.55;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WarningKind {
    Overfitting,
    SameOutput,
}

/// A model that starts from nothing has too many parameters for its corpus.
pub struct TooLarge {
    pub parameters: usize,
    pub target_tokens: usize,
}

impl TooLarge {
    pub fn detect(parameters: usize, dataset: &Dataset) -> Option<Self> {
        let target_tokens = dataset.target_tokens();
        let is_too_large = parameters > PARAMETERS_PER_REPETITIVE_TOKEN * target_tokens
            || (parameters > PARAMETERS_PER_VARIED_TOKEN * target_tokens
                && trigram_novelty(dataset) > VARIED);
        is_too_large.then_some(Self {
            parameters,
            target_tokens,
        })
    }
}

/// The share of the corpus's target trigrams that occur only once. It estimates the chance that the
/// next trigram of a new text is unseen (Good 1953).
fn trigram_novelty(dataset: &Dataset) -> f64 {
    let mut counts = HashMap::<&[u16], usize>::new();
    for index in 0..dataset.example_count() - dataset.augmented_count() {
        let [_, target] = dataset.ids(index as u32);
        for trigram in target.windows(3) {
            *counts.entry(trigram).or_default() += 1;
        }
    }
    let singletons = counts.values().filter(|&&count| count == 1).count();
    singletons as f64 / counts.values().sum::<usize>().max(1) as f64
}

/// Nine in ten inputs get the same output, though their references differ.
#[derive(Clone, Copy)]
pub struct SameOutput {
    same: usize,
    total: usize,
}

impl SameOutput {
    pub fn detect(pairs: &[TextPair], translations: &[String]) -> Option<Self> {
        let mut counts = HashMap::<String, usize>::new();
        for ([source, _], translation) in pairs.iter().zip(translations) {
            let output = without_copied_words(source, translation);
            *counts.entry(output).or_default() += 1;
        }
        let same = counts.into_values().max()?;
        let total = pairs.len();
        let references: HashSet<_> = pairs.iter().map(|[_, reference]| reference).collect();
        (10 * same >= 9 * total && references.len() >= (total / 2).max(3))
            .then_some(Self { same, total })
    }
}

/// The words of a translation that are not in its source. Copied names and numbers would otherwise
/// make one output look like many.
fn without_copied_words(source: &str, translation: &str) -> String {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
    }
    let copied: HashSet<&str> = words(source).collect();
    let rest = Vec::from_iter(words(translation).filter(|word| !copied.contains(word)));
    // Translations that are all copy would be left empty, and so count as the same.
    if rest.is_empty() {
        translation.into()
    } else {
        rest.join(" ")
    }
}

impl Display for SameOutput {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { same, total } = self;
        write!(
            f,
            "nearly every input gets the same output: {same} of {total} validation sentences. The model is ignoring its source. Train for longer if it has only begun; otherwise lower the learning rate, and check that the two sides are in step."
        )
    }
}
