//! The alternatives that the user has chosen in place of the model's best sentences.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Sentence;

/// Which of a text's sentences a choice is for. Edits to the other sentences, and to the white
/// space around this one, do not change it. Another model does, as its token ids differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentenceKey {
    /// The model's best translation, as text and as ids.
    text: String,
    tokens: Vec<u32>,
    /// How many sentences before it are the same.
    occurrence: usize,
}

impl SentenceKey {
    /// The key of the sentence whose best translation is `best`, and that follows `earlier`.
    pub(super) fn new<'a>(best: &Sentence, earlier: impl Iterator<Item = &'a Self>) -> Self {
        let text = best.text().trim().to_owned();
        let is_same = |it: &&Self| it.tokens == best.tokens && it.text == text;
        Self {
            occurrence: earlier.filter(is_same).count(),
            tokens: best.tokens.clone(),
            text,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices(Vec<Arc<(SentenceKey, Sentence)>>);

impl Choices {
    /// Chooses `sentence`, and drops the choices for any sentence that is not among `shown`.
    pub fn choose<'a>(
        &mut self,
        key: &SentenceKey,
        sentence: Sentence,
        shown: impl Iterator<Item = &'a SentenceKey>,
    ) {
        let others = Vec::from_iter(shown.filter(|other| *other != key));
        self.0.retain(|choice| others.contains(&&choice.0));
        self.0.push(Arc::new((key.clone(), sentence)));
    }

    fn chosen(&self, key: &SentenceKey) -> Option<&Sentence> {
        let choice = self.0.iter().find(|choice| choice.0 == *key)?;
        Some(&choice.1)
    }

    pub fn has(&self, key: &SentenceKey) -> bool {
        self.chosen(key).is_some()
    }

    /// The sentence to show for `key`, within the white space that `best` now has around it.
    pub(super) fn apply(&self, key: &SentenceKey, best: &Sentence) -> Sentence {
        let Some(mut chosen) = self.chosen(key).cloned() else {
            return best.clone();
        };
        chosen.source_ranges.clear();
        if chosen.source.len() == best.source.len() {
            chosen.source_ranges.clone_from(&best.source_ranges);
        }
        let text = best.text();
        if let Some(first) = chosen.words.first_mut() {
            let indent = &text[..text.len() - text.trim_start().len()];
            first.before = format!("{indent}{}", first.before.trim_start());
        }
        let ending = &text[text.trim_end().len()..];
        chosen.after = format!("{}{ending}", chosen.after.trim_end());
        chosen
    }

    /// About how many bytes they take as JSON, most of which is attention.
    pub fn size(&self) -> usize {
        let weights = |sentence: &Sentence| sentence.words.len() * sentence.source.len();
        self.0.iter().map(|choice| 20 * weights(&choice.1)).sum()
    }
}
