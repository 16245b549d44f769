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
pub use input::{Input, Origin, Slot, Text};
pub use lines::{Lines, Scores};
pub use parallel_text::ParallelText;
pub use scored::Scored;
pub use setting::{Control, Group, Setting};
pub use settings::Settings;
pub use stages::{Results, Stage, differences, score, score_bleu};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The page's, which is answered in stages.
    Boxes(Arc<Input>),
    /// The JavaScript module's, which is answered by [`Reply::Scored`].
    Lines(Box<Lines>),
}

/// What the worker says.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Started,
    /// The input with its test sets read, which is what the stages are of. Only if it has any.
    Read(Input),
    Stage(Stage),
    /// The last message, with the reason if there is no score.
    Finished(Result<(), String>),
    Scored(Scores),
    /// May come in place of any other, with the reason as a clause.
    Failed(String),
}
