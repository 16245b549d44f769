//! What is to be scored, and how its texts line up as segments.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Settings;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub text: Arc<str>,
    /// The name of its file. Such a text is not shown, as laying it out would stall the page.
    pub name: Option<String>,
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            name: None,
        }
    }
}

/// One of the boxes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Slot {
    Candidate(usize),
    Reference(usize),
}

impl Slot {
    pub fn label(self) -> String {
        match self {
            Self::Candidate(0) => "Candidate".into(),
            Self::Candidate(index) => format!("Candidate {}", index + 1),
            Self::Reference(index) => format!("Reference {}", index + 1),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// One or two.
    pub candidates: Vec<Text>,
    /// One for each box, blank or not. Never empty.
    pub references: Vec<Text>,
    pub settings: Settings,
}

impl Default for Input {
    fn default() -> Self {
        Self {
            candidates: vec![Text::default()],
            references: vec![Text::default(); 2],
            settings: Settings::default(),
        }
    }
}

impl Input {
    pub fn get(&self, slot: Slot) -> Option<&Text> {
        match slot {
            Slot::Candidate(index) => self.candidates.get(index),
            Slot::Reference(index) => self.references.get(index),
        }
    }

    pub fn set(&mut self, slot: Slot, text: Text) {
        let place = match slot {
            Slot::Candidate(index) => self.candidates.get_mut(index),
            Slot::Reference(index) => self.references.get_mut(index),
        };
        if let Some(place) = place {
            *place = text;
        }
    }

    /// The candidates that are not blank, and then the references that are not.
    pub fn filled(&self) -> impl Iterator<Item = (Slot, &Text)> {
        let candidates = (0..).map(Slot::Candidate).zip(&self.candidates);
        let references = (0..).map(Slot::Reference).zip(&self.references);
        candidates
            .chain(references)
            .filter(|(_, text)| !text.text.trim().is_empty())
    }

    /// Whether it has a first candidate and a reference.
    pub fn is_complete(&self) -> bool {
        self.filled().any(|(slot, _)| slot == Slot::Candidate(0))
            && self
                .filled()
                .any(|(slot, _)| matches!(slot, Slot::Reference(_)))
    }
}

/// The lines of the boxes that are not blank. All have equally many.
pub struct Corpus<'a> {
    pub candidates: Vec<Vec<&'a str>>,
    pub references: Vec<Vec<&'a str>>,
    /// The box of each of the `references`.
    pub reference_slots: Vec<Slot>,
}

impl<'a> Corpus<'a> {
    /// Blank lines at the end of a text are not counted against it. `input` is complete.
    pub fn of(input: &'a Input) -> Result<Self, String> {
        let lines = |(slot, text): (Slot, &'a Text)| (slot, Vec::from_iter(text.text.lines()));
        let mut texts = Vec::from_iter(input.filled().map(lines));
        let shortest = texts.iter().min_by_key(|(_, lines)| lines.len());
        let (short, count) = shortest
            .map(|(slot, lines)| (*slot, lines.len()))
            .expect("a text");
        for (slot, lines) in &mut texts {
            if lines[count..].iter().any(|line| !line.trim().is_empty()) {
                return Err(format!(
                    "{} has {} lines, and {} has {count}. Each line is a segment, so all need equally many.",
                    slot.label(),
                    lines.len(),
                    short.label(),
                ));
            }
            lines.truncate(count);
        }
        let first = texts.partition_point(|(slot, _)| matches!(slot, Slot::Candidate(_)));
        let (reference_slots, references) = texts.split_off(first).into_iter().unzip();
        Ok(Self {
            candidates: texts.into_iter().map(|(_, lines)| lines).collect(),
            references,
            reference_slots,
        })
    }

    pub fn segments(&self) -> usize {
        self.candidates[0].len()
    }

    pub fn references_of(&self, segment: usize) -> Vec<&'a str> {
        self.references.iter().map(|lines| lines[segment]).collect()
    }
}
