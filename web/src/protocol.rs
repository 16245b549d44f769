//! What the page and a translation worker say to each other.
//!
//! A worker holds one translator. It says [`Reply::Started`] once its wasm runs, since a message sent
//! before then is lost, and from then on the page sends one request at a time.

use js_sys::{Array, Uint8Array};
use serde::{Deserialize, Serialize};
use shared::model_index::ListedScore;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::bytes::free;
use crate::translation::{
    LanguagePair, LanguageWarning, LineJob, Rewording, Sentence, Term, Translated,
};

/// A file, which crosses to a worker without passing through the page's wasm memory.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bytes(#[serde(with = "serde_wasm_bindgen::preserve")] pub Uint8Array);

/// A model file. The browser holds it outside the tab's memory, and only a handle is posted.
#[derive(Clone, Serialize, Deserialize)]
pub struct ModelBlob(#[serde(with = "serde_wasm_bindgen::preserve")] pub Blob);

impl ModelBlob {
    /// Leaves `file` empty.
    pub fn take(file: Uint8Array) -> Result<Self, String> {
        let blob = Self::copy(&file);
        free(file);
        blob
    }

    pub fn copy(file: &Uint8Array) -> Result<Self, String> {
        let blob = Blob::new_with_u8_array_sequence(&Array::of1(file));
        blob.map(Self)
            .map_err(|_| "there is not enough memory".into())
    }
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// A published model's name and files, to be made into a model file.
    Import(String, Vec<(String, Bytes)>),
    /// A model file, or two to translate one after the other. Comes once, before any request below.
    Load(Vec<ModelBlob>),
    Translate(LineJob),
    /// Asks among how many workers a file should be shared.
    CountWorkers(Workload),
    /// Answered by any number of [`Reply::Progress`], and then [`Reply::TranslatedShare`].
    TranslateShare(FileJob, Share),
    /// Answered likewise, and then by [`Reply::TranslatedFile`]. It translates what the shares lack.
    TranslateFile(FileJob, Vec<TranslatedShare>),
    /// Asks whether a job's text, which may have many lines, is in its source language.
    CheckLanguage(LineJob),
    Reword(Rewording),
    /// Measure how long this job takes once the engine is warm.
    Time(LineJob),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Started,
    Imported(Bytes),
    Loaded(Description),
    /// A job's translation, or an error that concerns this job alone.
    Translated(LineJob, Result<Translated, String>),
    Progress(FileProgress),
    Workers(usize),
    TranslatedShare(TranslatedShare),
    TranslatedFile(TranslatedFile),
    LanguageChecked(LineJob, Option<LanguageWarning>),
    Reworded(Rewording, Vec<Sentence>),
    Timed {
        milliseconds: f64,
    },
    /// The worker is of no further use. May come at any time, as when a GPU is lost.
    Failed(String),
}

/// What a model file says of itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// Never empty.
    pub directions: Vec<LanguagePair>,
    pub about: String,
    pub scores: Vec<ListedScore>,
}

/// A file to translate. The extension of its name tells its format.
#[derive(Clone, Serialize, Deserialize)]
pub struct FileJob {
    pub name: String,
    pub content: Bytes,
    /// The languages to translate between. Either is enough, and with neither it is the model's first pair.
    pub from: Option<String>,
    pub to: Option<String>,
    /// Whether the chosen languages give way to those that the file declares, or is plainly in.
    pub may_follow_file: bool,
    pub terms: Vec<Term>,
    /// The terms for the opposite direction.
    pub reverse_terms: Vec<Term>,
}

#[derive(Serialize, Deserialize)]
pub struct Workload {
    pub file_bytes: usize,
    pub model_bytes: usize,
    pub cores: usize,
}

/// Every `of`th batch of a file, from the one with this `number` on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Share {
    pub number: usize,
    pub of: usize,
}

/// Only a worker looks inside.
#[derive(Serialize, Deserialize)]
pub struct TranslatedShare(#[serde(with = "serde_wasm_bindgen::preserve")] pub JsValue);

/// How many of a text's lines, or of a document's paragraphs, are translated.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileProgress {
    pub done: usize,
    pub total: usize,
    pub is_document: bool,
}

impl FileProgress {
    /// What is counted.
    pub fn unit(self) -> &'static str {
        if self.is_document {
            "paragraph"
        } else {
            "line"
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TranslatedFile {
    /// The name to save it under.
    pub name: String,
    pub content: Bytes,
    /// The languages, and what was translated and what left, as a sentence.
    pub summary: String,
    /// The translator's reasons to distrust it, as clauses.
    pub warnings: Vec<String>,
}
