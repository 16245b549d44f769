//! What the page and a translation worker say to each other.
//!
//! A worker holds one model. It says [`Reply::Started`] once its wasm runs, since a message sent
//! before then is lost, and from then on the page sends one request at a time.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use shared::model_index::{Entry, Score};

#[derive(Serialize, Deserialize)]
pub struct Bytes(#[serde(with = "serde_wasm_bindgen::preserve")] pub Uint8Array);

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// A published model's name and files, to be made into a model file.
    Import(String, Vec<(String, Bytes)>),
    /// A model file. Comes once, before any of the requests below.
    Load(Bytes),
    Translate(Job),
    /// Many lines, of which only the text is wanted.
    TranslateAll(Vec<String>, Direction),
    Reword(Rewording),
    /// Measure how long this job takes once the engine is warm.
    Time(Job),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Started,
    Imported(Bytes),
    Loaded(Description),
    /// An error here concerns this job alone.
    Translated(Job, Result<Translated, String>),
    TranslatedAll(Vec<String>),
    Reworded(Rewording, Vec<Sentence>),
    Timed {
        milliseconds: f64,
    },
    /// The worker is of no further use. May come at any time, as when a GPU is lost.
    Failed(String),
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Direction {
    pub from: String,
    pub to: String,
}

impl Direction {
    /// The direction that a model starts in.
    pub fn of(model: &Entry) -> Self {
        Self {
            from: model.from.clone(),
            to: model.to.clone(),
        }
    }

    pub fn reversed(&self) -> Self {
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
        }
    }

    pub fn job(&self, line: &str) -> Job {
        Job {
            line: line.to_owned(),
            direction: self.clone(),
        }
    }
}

/// What a model file says of itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// Never empty.
    pub directions: Vec<Direction>,
    pub about: String,
    pub scores: Vec<Score>,
}

/// One line to translate.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    pub line: String,
    pub direction: Direction,
}

/// Asks for other translations of one of a job's sentences, which keep `tokens[..at]`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Rewording {
    pub job: Job,
    pub sentence: usize,
    pub tokens: Vec<u32>,
    pub at: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Translated {
    /// Each with what parts it from the one before.
    pub sentences: Vec<(String, Sentence)>,
    /// How many of the line's words the model knows in the source language alone, and in the target
    /// language alone.
    pub known: [usize; 2],
    pub milliseconds: f64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// The words that the model read.
    pub source: Vec<String>,
    pub words: Vec<Word>,
    pub tokens: Vec<u32>,
}

/// A word or a mark of a translation.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// With any space before it.
    pub text: String,
    /// Where it starts in [`Sentence::tokens`].
    pub token: usize,
    pub probability: f32,
    /// A share for each of [`Sentence::source`].
    pub attention: Vec<f32>,
}

impl Sentence {
    pub fn text(&self) -> String {
        self.words.iter().map(|word| word.text.as_str()).collect()
    }
}
