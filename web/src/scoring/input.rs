//! What is to be scored: the text of each box, and the settings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shared::metrics::Tokenizer;

use super::{Setting, Settings};

/// The content of one box.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BoxText {
    pub text: Arc<str>,
    /// The name of its file. Such a text is not shown, as laying it out would stall the page.
    pub name: Option<String>,
    pub origin: Origin,
}

/// Whether the user has a file that holds a box's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// The text was typed, pasted or changed in the page.
    #[default]
    Page,
    /// The text is the content of the file of its name.
    File,
    /// The text is the one with this index in that file, which is a test set.
    TestSet { index: usize },
}

impl From<&str> for BoxText {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

impl BoxText {
    /// The text without a byte-order mark at its start, as the command reads a file.
    pub fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    /// The lines of `text` as one.
    pub fn joined(text: &str) -> Self {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        Self::from(&*Vec::from_iter(lines).join(" "))
    }
}

/// One of the boxes, by its index among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BoxId {
    Candidate(usize),
    Reference(usize),
}

impl BoxId {
    pub fn label(self) -> String {
        match self {
            Self::Candidate(0) => "Candidate".into(),
            Self::Candidate(index) => format!("Candidate {}", index + 1),
            Self::Reference(index) => format!("Reference {}", index + 1),
        }
    }

    /// The label as an element's id or a file's stem: `reference-1`.
    pub fn id(self) -> String {
        self.label().to_lowercase().replace(' ', "-")
    }

    pub fn is_candidate(self) -> bool {
        matches!(self, Self::Candidate(_))
    }
}

/// The browser stores it, so a new field needs a default, and a setting keeps its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoreInput {
    /// One or two.
    pub candidates: Vec<BoxText>,
    /// The text of each reference's box, blank or not. Never empty.
    pub references: Vec<BoxText>,
    pub settings: Settings,
}

impl Default for ScoreInput {
    fn default() -> Self {
        Self {
            candidates: vec![BoxText::default()],
            references: vec![BoxText::default(); 2],
            settings: Settings::default(),
        }
    }
}

impl ScoreInput {
    /// All of a translation as one segment, with the settings that suit a sentence in `language`.
    pub fn of_sentence(candidate: &str, reference: &str, language: &str) -> Self {
        let reference = BoxText::joined(reference);
        let tokenizer = Tokenizer::for_references(language, &[&reference.text]);
        let mut settings = Settings::default();
        settings.set(Setting::EffectiveOrder, Settings::ON);
        settings.set(Setting::Tokenizer, tokenizer.name());
        Self {
            candidates: vec![BoxText::joined(candidate)],
            references: vec![reference],
            settings,
        }
    }

    pub fn get(&self, slot: BoxId) -> Option<&BoxText> {
        match slot {
            BoxId::Candidate(index) => self.candidates.get(index),
            BoxId::Reference(index) => self.references.get(index),
        }
    }

    pub fn set(&mut self, slot: BoxId, text: BoxText) {
        let place = match slot {
            BoxId::Candidate(index) => self.candidates.get_mut(index),
            BoxId::Reference(index) => self.references.get_mut(index),
        };
        if let Some(place) = place {
            *place = text;
        }
    }

    /// Puts `text` in an empty or a new box of the same kind as `slot`, or gives it back if there
    /// can be no more.
    pub fn add_beside(&mut self, slot: BoxId, text: BoxText) -> Result<(), BoxText> {
        let (boxes, limit) = match slot {
            BoxId::Candidate(_) => (&mut self.candidates, 2),
            BoxId::Reference(_) => (&mut self.references, usize::MAX),
        };
        match boxes.iter().position(|it| *it == BoxText::default()) {
            Some(empty) => boxes[empty] = text,
            None if boxes.len() < limit => boxes.push(text),
            None => return Err(text),
        }
        Ok(())
    }

    /// The candidates that are not blank, and then the references that are not.
    pub fn filled(&self) -> impl Iterator<Item = (BoxId, &BoxText)> {
        let candidates = (0..).map(BoxId::Candidate).zip(&self.candidates);
        let references = (0..).map(BoxId::Reference).zip(&self.references);
        candidates
            .chain(references)
            .filter(|(_, text)| !text.content().trim().is_empty())
    }

    /// Whether the input has a first candidate and a reference.
    pub fn is_complete(&self) -> bool {
        let has = |is_wanted: fn(BoxId) -> bool| self.filled().any(|(slot, _)| is_wanted(slot));
        has(|slot| slot == BoxId::Candidate(0)) && has(|slot| !slot.is_candidate())
    }

    /// The size of all its text.
    pub fn bytes(&self) -> usize {
        self.filled().map(|(_, text)| text.text.len()).sum()
    }

    #[cfg(test)]
    pub(super) fn of(candidates: &[&str], references: &[&str]) -> Self {
        Self {
            candidates: candidates.iter().map(|&text| text.into()).collect(),
            references: references.iter().map(|&text| text.into()).collect(),
            settings: Settings::default(),
        }
    }

    #[cfg(test)]
    pub(super) fn with(mut self, setting: Setting, value: &str) -> Self {
        self.settings.set(setting, value);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_gets_the_tokeniser_of_its_script_or_language() {
        for (reference, language, tokenizer) in [
            ("It rains.\n\nIt pours.", "en", "13a"),
            ("OK", "zh-Hant", "zh"),
            ("猫がマットの上に座っている。", "target", "char"),
        ] {
            let input = ScoreInput::of_sentence("a", reference, language);
            assert_eq!(input.settings.get(Setting::Tokenizer).unwrap(), tokenizer);
            assert_eq!(input.references[0].text.lines().count(), 1);
        }
    }

    #[test]
    fn an_input_needs_its_first_candidate_and_any_reference() {
        assert!(ScoreInput::of(&["a"], &[" ", "b"]).is_complete());
        assert!(!ScoreInput::of(&["a"], &["\n"]).is_complete());
        assert!(!ScoreInput::of(&["", "a"], &["b"]).is_complete());
    }
}
