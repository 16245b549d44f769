//! The site's list of models, `models/index.json`.

use js_sys::JSON;
use serde::{Deserialize, Serialize};

use super::download::download;
use crate::page::{format, offline};
use crate::protocol::{Direction, Score};

const INDEX: &str = "index.json";

#[derive(Deserialize)]
pub struct Index {
    /// Never empty.
    pub models: Vec<Model>,
    #[serde(default)]
    pub published: Vec<Published>,
}

/// What the page knows of a model before it has the file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// Relative to the index. Of the user's own model, its key on the shelf.
    pub file: String,
    pub name: String,
    pub from: String,
    pub to: String,
    pub bytes: Option<f64>,
    #[serde(default)]
    pub domain: String,
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub scores: Vec<Score>,
    #[serde(default)]
    pub examples: Vec<String>,
    #[serde(default)]
    pub reverse_examples: Vec<String>,
    #[serde(default)]
    pub side_by_side: bool,
    #[serde(default)]
    pub is_own: bool,
}

/// A model on another site, which the page imports if the user asks it to.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Published {
    /// What the model is once it has been imported. Its `file` is its name where it is published.
    pub model: Model,
    /// The folder that holds the `files`.
    pub url: String,
    pub files: Vec<String>,
    /// Of all the files.
    pub bytes: f64,
}

impl Model {
    pub fn direction(&self) -> Direction {
        Direction {
            from: self.from.clone(),
            to: self.to.clone(),
        }
    }

    pub fn path(&self) -> String {
        format!("models/{}", self.file)
    }

    /// Tells it from every other model on offer.
    pub fn key(&self) -> String {
        let place = if self.is_own { "own/" } else { "" };
        format!("{place}{}", self.file)
    }

    /// Its first score in `direction`.
    pub fn score(&self, Direction { from, to }: &Direction) -> Option<&Score> {
        self.scores
            .iter()
            .find(|score| (&score.from, &score.to) == (from, to))
    }

    /// Its name, with `size`, its domain and its score.
    pub fn label(&self, size: Option<String>) -> String {
        let score = self.score(&self.direction());
        let parts = [
            Some(self.name.clone()),
            size,
            Some(self.domain.clone()).filter(|domain| !domain.is_empty()),
            score.map(|score| format!("BLEU {:.1}", score.bleu)),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }

    pub fn size(&self) -> Option<String> {
        self.bytes.map(format::bytes)
    }
}

pub async fn read() -> Result<Index, String> {
    let path = format!("models/{INDEX}");
    let bytes = download(&path, |_| ()).await?.to_vec();
    let text = String::from_utf8_lossy(&bytes);
    let json = JSON::parse(text.trim_start_matches('\u{feff}'))
        .map_err(|_| format!("{INDEX} is not JSON"))?;
    let index: Index = serde_wasm_bindgen::from_value(json)
        .map_err(|error| format!("{INDEX} is malformed ({error})"))?;
    if index.models.is_empty() {
        return Err(format!("{INDEX} names no model"));
    }
    offline::keep(vec![path]);
    Ok(index)
}
