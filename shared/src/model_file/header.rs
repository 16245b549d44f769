//! Everything in a model file but the weights.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::model::Architecture;
use crate::shortlist::Shortlist;
pub use text::Direction;
use text::{
    LexiconIndex, Lexicons, PlaceholderMode, Preprocessing, Preprocessor, Tokenizer, Version,
    Vocabulary,
};

/// The most tokens that a direction may put before each source.
const MAX_PREFIX: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredHeader")]
pub struct Header {
    pub architecture: Architecture,
    pub vocabulary: Vocabulary,
    /// Empty in a model of plain text.
    #[serde(skip_serializing_if = "Lexicons::is_empty")]
    pub lexicons: Lexicons,
    pub preprocessing: Preprocessing,
    pub decoding: Decoding,
    /// A file holds it as a tensor, and not in its description.
    #[serde(skip)]
    pub shortlist: Option<Arc<Shortlist>>,
    /// The first is the default.
    pub directions: Vec<Direction>,
    pub card: Card,
    /// How far the trainer had come. Only a checkpoint has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<serde_json::Value>,
}

/// How the search treats this model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decoding {
    /// Whether a hypothesis is kept from repeating itself more than its source does.
    pub avoid_loops: bool,
    /// The beam that it is searched with unless the user chooses one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beam: Option<usize>,
}

/// A header as any version of the format may state it.
#[derive(Deserialize)]
struct StoredHeader {
    architecture: Architecture,
    vocabulary: Vocabulary,
    #[serde(default)]
    lexicons: Lexicons,
    preprocessing: Option<Preprocessing>,
    decoding: Option<Decoding>,
    directions: Vec<Direction>,
    card: Card,
    checkpoint: Option<serde_json::Value>,
}

impl From<StoredHeader> for Header {
    fn from(stored: StoredHeader) -> Self {
        let first_rules = Preprocessing::new(Version::V1, &stored.vocabulary, &stored.lexicons);
        // In a file that does not state its decoding, only an imported model has a variant.
        let is_imported = matches!(&stored.architecture, Architecture::Transformer(it) if !it.variant.is_default());
        Self {
            architecture: stored.architecture,
            vocabulary: stored.vocabulary,
            lexicons: stored.lexicons,
            preprocessing: stored.preprocessing.unwrap_or(first_rules),
            decoding: stored.decoding.unwrap_or(Decoding {
                avoid_loops: !is_imported,
                beam: None,
            }),
            shortlist: None,
            directions: stored.directions,
            card: stored.card,
            checkpoint: stored.checkpoint,
        }
    }
}

impl Header {
    /// The header of a model that is about to be trained, with an empty card.
    pub fn new(
        architecture: Architecture,
        vocabulary: Vocabulary,
        lexicons: Lexicons,
        directions: Vec<Direction>,
    ) -> Self {
        Self {
            preprocessing: Preprocessing::new(Version::NEWEST, &vocabulary, &lexicons),
            decoding: Decoding {
                avoid_loops: true,
                beam: None,
            },
            shortlist: None,
            architecture,
            vocabulary,
            lexicons,
            directions,
            card: Card::default(),
            checkpoint: None,
        }
    }

    /// The header of a published model, whose search is to find what it finds elsewhere.
    pub fn imported(
        architecture: Architecture,
        vocabulary: Vocabulary,
        directions: Vec<Direction>,
    ) -> Self {
        Self {
            decoding: Decoding {
                avoid_loops: false,
                beam: None,
            },
            ..Self::new(architecture, vocabulary, Lexicons::new(), directions)
        }
    }

    /// What turns text into this model's ids.
    pub fn preprocessor(&self) -> Result<Preprocessor, Error> {
        let (tokenizer, languages) = ops::pool::join(
            || Tokenizer::new(&self.vocabulary),
            || LexiconIndex::of_each(&self.lexicons),
        );
        let settings = self.preprocessing;
        Ok(Preprocessor::new(
            &self.vocabulary,
            tokenizer?,
            languages,
            settings,
        ))
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_token = |id: &u32| (*id as usize) < self.vocabulary.sizes().source;
        let is_sound = |Direction { start, prefix, .. }: &Direction| {
            *start < self.vocabulary.reserved()
                && prefix.len() <= MAX_PREFIX
                && prefix.iter().all(is_token)
        };
        if self.directions.is_empty() || !self.directions.iter().all(is_sound) {
            return Err(Error::InvalidModel(
                "it has no direction, or one that starts from no special token or has a prefix that is not allowed".into(),
            ));
        }
        if self
            .shortlist
            .as_ref()
            .is_some_and(|it| !it.fits(self.vocabulary.sizes()))
        {
            return Err(Error::InvalidModel(
                "its shortlist does not fit its vocabulary".into(),
            ));
        }
        let has_bytes = matches!(self.vocabulary, Vocabulary::Subwords { .. });
        if self.preprocessing.placeholders == PlaceholderMode::Trained && !has_bytes {
            return Err(Error::InvalidModel(
                "it claims placeholder tokens, which its vocabulary lacks".into(),
            ));
        }
        let mut codes = self.directions.iter().flat_map(|it| [&it.from, &it.to]);
        match codes.find(|code| !Direction::is_language_code(code)) {
            Some(code) => Err(Error::InvalidModel(format!(
                "{code:?} is not a language code"
            ))),
            None => Ok(()),
        }
    }
}

/// Where a model came from and what it scored. It holds no corpus text and no path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    /// The name that an imported model was published under.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origin: String,
    /// The training data, its credit and its terms.
    pub data: String,
    pub terms: String,
    /// What the model is good and bad at, in its maker's words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub limits: String,
    /// The settings of the run, as in a recipe.
    pub recipe: serde_json::Value,
    pub compute: Compute,
    pub scores: Vec<CardScore>,
}

impl Card {
    /// What a visitor of the page should know, in sentences.
    pub fn summary(&self) -> String {
        let facts = [
            ("Origin", &self.origin),
            ("Data", &self.data),
            ("Terms", &self.terms),
            ("Limits", &self.limits),
        ];
        let facts = facts.iter().filter(|(_, text)| !text.is_empty());
        let facts = facts.map(|(name, text)| format!("{name}: {}.", text.trim_end_matches('.')));
        Vec::from_iter(facts).join(" ")
    }
}

/// The training that these weights had. It names no time, so that a run can be repeated to the byte.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compute {
    pub device: String,
    pub updates: u64,
    pub target_tokens: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CardScore {
    pub set: String,
    pub from: String,
    pub to: String,
    pub bleu: f64,
    pub signature: String,
    pub beam: usize,
    /// The type that the weights had when they were scored, which an export may have changed.
    pub weights: String,
}
