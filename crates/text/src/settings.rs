//! How a model's text is prepared, as its file states it.

use serde::{Deserialize, Serialize};

use super::lexicon::Lexicons;
use super::vocabulary::Vocabulary;

/// The stages that a model was trained with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preprocessing {
    pub version: Version,
    /// Whether words get the case, and punctuation the form, that the model knows best. A model
    /// that has seen text of every kind reads it as it stands.
    pub truecase: bool,
    pub placeholders: PlaceholderMode,
}

/// A revision of the stages' rules.
///
/// A model is trained under its own version for life, so that its run can be resumed. Translation
/// uses the newest, which differs only in reading some text better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum Version {
    V1 = 1,
    /// Drops soft hyphens and zero-width spaces, and tells "masse" from "maße".
    V2 = 2,
}

/// How a model takes text that must come through unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlaceholderMode {
    /// The model was trained to copy placeholder tokens.
    Trained,
    /// The model reads and writes its unknown token for whatever its vocabulary lacks.
    Unknown,
    /// The model has no token that it copies.
    None,
}

impl Preprocessing {
    /// What goes with this kind of vocabulary, and with having lexicons or not.
    pub fn new(version: Version, vocabulary: &Vocabulary, lexicons: &Lexicons) -> Self {
        Self {
            version,
            truecase: !vocabulary.is_imported(),
            placeholders: match vocabulary {
                Vocabulary::Words { .. } | Vocabulary::Unigram { .. } => PlaceholderMode::Unknown,
                Vocabulary::Subwords { .. } if lexicons.is_empty() => PlaceholderMode::None,
                Vocabulary::Subwords { .. } => PlaceholderMode::Trained,
            },
        }
    }
}

impl Version {
    pub const NEWEST: Self = Self::V2;
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version as Self
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self::V1),
            2 => Ok(Self::V2),
            _ => Err(format!(
                "its preprocessing has version {number}, and this release knows 1 to {}: update Bleuprint",
                u32::from(Self::NEWEST)
            )),
        }
    }
}
