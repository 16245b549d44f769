//! What the user has put into the Translate view, but for the glossaries, which are kept apart.

use serde::{Deserialize, Serialize};

use super::{Choices, LanguagePair};

/// The browser stores it, so a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TranslateInput {
    pub source: String,
    /// The direction that the user last asked for, which holds in any model that has it.
    pub direction: Option<LanguagePair>,
    pub choices: Choices,
    /// The user's own translation, to score against.
    pub reference: String,
}

impl TranslateInput {
    /// About how many bytes it takes.
    pub fn bytes(&self) -> usize {
        self.source.len() + self.reference.len() + self.choices.size()
    }
}
