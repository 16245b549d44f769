//! What the page and a translation worker say to each other.
//!
//! A worker holds one model. It says [`Reply::Started`] once its wasm runs, since a message sent
//! before then is lost, and from then on the page sends one request at a time.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The bytes of a model file. Comes first, and once.
    Load(#[serde(with = "serde_wasm_bindgen::preserve")] Uint8Array),
    Translate(Job),
    /// Measure how long this job takes once the engine is warm.
    Time(Job),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Started,
    Loaded,
    /// An error here concerns this job alone.
    Translated(Job, Result<Translated, String>),
    Timed {
        milliseconds: f64,
    },
    /// The worker is of no further use. May come at any time, as when a GPU is lost.
    Failed(String),
}

/// One line to translate.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    pub line: String,
    pub from: String,
    pub to: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Translated {
    pub text: String,
    pub milliseconds: f64,
}
