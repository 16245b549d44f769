//! All that the user has put into the Translate view.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Choices, Direction};

/// The browser stores it, so a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub source: String,
    /// The direction that the user last asked for, which holds in any model that has it.
    pub direction: Option<Direction>,
    pub choices: Choices,
    /// The user's own translation, to score against.
    pub reference: String,
    /// The text of each direction's glossary.
    glossaries: Vec<(Direction, Arc<str>)>,
}

impl Input {
    pub fn glossary(&self, direction: &Direction) -> Arc<str> {
        let found = self.glossaries.iter().find(|(of, _)| of == direction);
        found.map(|(_, text)| text.clone()).unwrap_or_default()
    }

    pub fn set_glossary(&mut self, direction: Direction, text: &str) {
        self.glossaries.retain(|(of, _)| *of != direction);
        self.glossaries.push((direction, text.into()));
    }

    /// About how many bytes it takes.
    pub fn bytes(&self) -> usize {
        let glossaries: usize = self.glossaries.iter().map(|(_, text)| text.len()).sum();
        self.source.len() + self.reference.len() + self.choices.size() + glossaries
    }
}
