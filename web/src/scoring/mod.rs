//! Scoring, as the page and its scoring worker share it. The page scores a short sentence itself.

mod corpus;
mod report;
mod settings;

use serde::{Deserialize, Serialize};

pub use corpus::{Corpus, Input, Slot, Text};
pub use report::{Difference, Measure, Report, Stage, score};
pub use settings::{FIELDS, Field, Group, Kind, Settings};

/// What the worker says. It is sent an [`Input`], once, and answers in stages.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Started,
    Stage(Stage),
    /// With the reason if there is no score.
    Finished(Result<(), String>),
}
