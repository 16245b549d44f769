//! Everything in a model file but the weights.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::model::{Architecture, Positions, Variant};
use crate::shortlist::Shortlist;
pub use crate::text::Direction;
use crate::text::{Lexicons, PlaceholderMode, Preprocessing, Preprocessor, Version, Vocabulary};

/// The most tokens that a direction may put before each source.
const MAX_PREFIX: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredHeader", into = "StoredHeader")]
pub struct Header {
    pub architecture: Architecture,
    pub vocabulary: Vocabulary,
    /// Empty in a model of plain text.
    pub lexicons: Lexicons,
    pub preprocessing: Preprocessing,
    pub decoding: Decoding,
    /// A file holds it as a tensor, and not in its description.
    pub shortlist: Option<Arc<Shortlist>>,
    /// The first is the default.
    pub directions: Vec<Direction>,
    pub card: Card,
    /// In a checkpoint only: how far the trainer had come.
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

/// A header as JSON. Files from before `preprocessing` and `decoding` existed lack them: they are
/// filled in on reading, and left out again on writing, so that such a file keeps its bytes.
#[derive(Serialize, Deserialize)]
struct StoredHeader {
    architecture: Architecture,
    vocabulary: Vocabulary,
    #[serde(default, skip_serializing_if = "Lexicons::is_empty")]
    lexicons: Lexicons,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    preprocessing: Option<Preprocessing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    decoding: Option<Decoding>,
    directions: Vec<Direction>,
    card: Card,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checkpoint: Option<serde_json::Value>,
}

/// What a file that states neither means. Only imported models had a variant then.
fn unstated(
    architecture: &Architecture,
    vocabulary: &Vocabulary,
    lexicons: &Lexicons,
) -> (Preprocessing, Decoding) {
    let preprocessing = Preprocessing::new(Version::V1, vocabulary, lexicons);
    let avoid_loops = !has_variant(architecture);
    (
        preprocessing,
        Decoding {
            avoid_loops,
            beam: None,
        },
    )
}

fn has_variant(architecture: &Architecture) -> bool {
    matches!(architecture, Architecture::Transformer(config) if config.variant != Variant::default())
}

impl From<StoredHeader> for Header {
    fn from(stored: StoredHeader) -> Self {
        let (preprocessing, decoding) =
            unstated(&stored.architecture, &stored.vocabulary, &stored.lexicons);
        Self {
            architecture: stored.architecture,
            vocabulary: stored.vocabulary,
            lexicons: stored.lexicons,
            preprocessing: stored.preprocessing.unwrap_or(preprocessing),
            decoding: stored.decoding.unwrap_or(decoding),
            shortlist: None,
            directions: stored.directions,
            card: stored.card,
            checkpoint: stored.checkpoint,
        }
    }
}

impl From<Header> for StoredHeader {
    fn from(header: Header) -> Self {
        let is_stated = (header.preprocessing, header.decoding)
            != unstated(&header.architecture, &header.vocabulary, &header.lexicons);
        Self {
            architecture: header.architecture,
            vocabulary: header.vocabulary,
            lexicons: header.lexicons,
            preprocessing: is_stated.then_some(header.preprocessing),
            decoding: is_stated.then_some(header.decoding),
            directions: header.directions,
            card: header.card,
            checkpoint: header.checkpoint,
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
        Preprocessor::new(&self.vocabulary, &self.lexicons, self.preprocessing)
    }

    /// The oldest format that can hold it, so that as many releases as possible open the file.
    pub(super) fn format_version(&self) -> u64 {
        let has_later_variant = |variant: Variant| {
            let Variant {
                norm,
                positions,
                activation,
                ..
            } = variant;
            positions == Positions::Marian
                || variant
                    != Variant {
                        norm,
                        positions,
                        activation,
                        ..Variant::default()
                    }
        };
        let needs_3 = self.shortlist.is_some()
            || self.decoding.beam.is_some()
            || matches!(&self.architecture, Architecture::Transformer(it) if has_later_variant(it.variant))
            || matches!(&self.vocabulary, Vocabulary::Unigram { byte_fallback, keeps_non_joiner, target_tokens, .. }
                if *byte_fallback || *keeps_non_joiner || !target_tokens.is_empty());
        let is_unigram = matches!(self.vocabulary, Vocabulary::Unigram { .. });
        if needs_3 {
            3
        } else if is_unigram || has_variant(&self.architecture) {
            2
        } else {
            1
        }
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
    /// Of an imported model: the name that it was published under.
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
    pub scores: Vec<Score>,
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
pub struct Score {
    pub set: String,
    pub from: String,
    pub to: String,
    pub bleu: f64,
    pub signature: String,
    pub beam: usize,
    /// The type that the weights had when they were scored, which an export may have changed.
    pub weights: String,
}
