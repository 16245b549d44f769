//! A site's list of models, `models/index.json`, which `bleuprint site` writes and the page reads.

use serde::{Deserialize, Serialize};

/// The folder of a site that holds its models.
pub const FOLDER: &str = "models";
/// The name of the index in that folder.
pub const FILE: &str = "index.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// The site's models. The page opens on the first.
    pub models: Vec<ListedModel>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub published: Vec<Published>,
    /// Whether `bleuprint site` wrote it, and so may replace the models that it lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_generated: bool,
}

/// What the page knows of a model before it has the file. A browser also stores one with each of
/// the user's own models, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListedModel {
    /// The model file, relative to the index. Of the user's own model, its key in the browser.
    pub file: String,
    pub name: String,
    /// The source language of the direction to start in.
    pub from: String,
    /// The model's target language.
    pub to: String,
    /// The model's other directions, each as source and target, so that the page can find it by
    /// them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_directions: Vec<[String; 2]>,
    /// The size of the file.
    #[serde(default, deserialize_with = "any_number")]
    pub bytes: Option<u64>,
    /// The file's CRC-32. A browser that has kept a file with this one does not download it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checksum: Option<u32>,
    /// The kind of text that it knows, in a few words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub domain: String,
    #[serde(default)]
    pub about: String,
    /// The model's BLEU scores. The page shows the first of each direction.
    #[serde(default)]
    pub scores: Vec<ListedScore>,
    /// Sentences to offer in the language `from`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    /// Sentences to offer in the language `to`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reverse_examples: Vec<String>,
    /// Whether the model is among those that the page compares.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub side_by_side: bool,
    /// Whether the user added it, and the browser keeps it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_own: bool,
}

/// A model's BLEU on a test set, in one direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedScore {
    pub set: String,
    pub from: String,
    pub to: String,
    pub bleu: f64,
}

/// A model on another site, which the page imports if the user asks it to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    /// What the model is once it has been imported. Its `file` is its name where it is published.
    pub model: ListedModel,
    /// The folder that holds the `files`.
    pub url: String,
    pub files: Vec<String>,
    /// The size of all the files.
    pub bytes: f64,
}

/// Reads a size written as any JSON number, such as `3.5e6`, since people edit the index.
fn any_number<'de, D: serde::Deserializer<'de>>(number: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::<f64>::deserialize(number)?.map(|bytes| bytes as u64))
}

impl ListedScore {
    /// The scores on a model's card, with the test score, which a card has last, first.
    #[cfg(feature = "models")]
    pub fn of_card(card: &crate::model_file::Card) -> Vec<Self> {
        let scores = card.scores.iter().rev().map(|score| Self {
            set: score.set.clone(),
            from: score.from.clone(),
            to: score.to.clone(),
            bleu: score.bleu,
        });
        scores.collect()
    }
}

impl ListedModel {
    /// The entry of a model file with this header and content.
    #[cfg(feature = "models")]
    pub fn new(header: &crate::model_file::Header, name: &str, file: &str, bytes: &[u8]) -> Self {
        let direction = &header.directions[0];
        let others = header.directions[1..].iter();
        Self {
            file: file.to_owned(),
            name: name.to_owned(),
            from: direction.from.clone(),
            to: direction.to.clone(),
            other_directions: others.map(|it| [it.from.clone(), it.to.clone()]).collect(),
            bytes: Some(bytes.len() as u64),
            checksum: Some(crc32fast::hash(bytes)),
            about: header.card.summary(),
            scores: ListedScore::of_card(&header.card),
            ..Self::default()
        }
    }

    /// Where the model file is, relative to the site.
    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", self.file)
    }

    /// What tells it from every other model that the page offers.
    pub fn key(&self) -> String {
        let place = if self.is_own { "own/" } else { "" };
        format!("{place}{}", self.file)
    }

    /// The score to show for a direction.
    pub fn score(&self, from: &str, to: &str) -> Option<&ListedScore> {
        (self.scores.iter()).find(|score| score.from == from && score.to == to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_index_keeps_every_field() {
        let text = include_str!("../../trainer/models/index.json");
        let written: serde_json::Value = text.parse().unwrap();
        let index: Index = serde_json::from_str(text).unwrap();
        assert_eq!(
            serde_json::to_value(&index.models).unwrap(),
            written["models"]
        );
        assert_eq!(index.published[0].model.name, "T5 small");
    }

    #[test]
    fn an_entry_needs_only_a_file_a_name_and_a_direction() {
        let least = r#""file": "a.safetensors", "name": "A", "from": "de", "to": "en""#;
        let read =
            |more| serde_json::from_str::<ListedModel>(&format!("{{{least}{more}}}")).unwrap();
        assert_eq!(read("").path(), "models/a.safetensors");
        assert_eq!(read(r#", "bytes": null"#), read(""));
        assert_eq!(read(r#", "bytes": 3.5e6"#).bytes, Some(3_500_000));
    }
}
