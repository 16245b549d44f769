//! The Score view without its browser: the boxes and settings fill a
//! [`ScoreConfig`](shared::metrics::ScoreConfig), and its report is put into words and files.
//!
//! The page scores a short sentence itself, and has a worker score anything longer.

mod command;
mod detokenize;
mod export;
mod fixes;
mod input;
mod lines;
mod link;
mod parallel_text;
mod scored;
mod setting;
mod settings;
mod stages;
mod test_sets;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use command::SavedFile;
pub use fixes::{Fix, Remark};
pub use input::{BoxId, BoxText, Origin, ScoreInput};
pub use lines::{Scores, SegmentTexts};
pub use parallel_text::ParallelText;
pub use scored::Scored;
pub use setting::{Control, Group, Setting};
pub use settings::Settings;
pub use stages::{Results, Stage, differences, score, score_bleu};

#[derive(Serialize, Deserialize)]
pub enum ScoringRequest {
    /// The page's, which is answered in stages.
    Boxes(Arc<ScoreInput>),
    /// The JavaScript module's, which is answered by [`ScoringReply::Scored`].
    Lines(Box<SegmentTexts>),
}

/// What the worker says.
#[derive(Serialize, Deserialize)]
pub enum ScoringReply {
    Started,
    /// The input with its test sets read, which is what the stages are of. Only if it has any.
    Read(ScoreInput),
    Stage(Stage),
    /// The last message, with the reason if there is no score.
    Finished(Result<(), String>),
    Scored(Scores),
    /// May come in place of any other, with the reason as a clause.
    Failed(String),
}
