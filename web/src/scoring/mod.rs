//! The Score view without its browser: the boxes and settings fill a
//! [`ScoreConfig`](shared::metrics::ScoreConfig), and its report is put into words and files.
//!
//! The page scores a short sentence itself, and has a worker score anything longer.

mod command;
mod detokenize;
mod export;
mod fixes;
mod input;
mod link;
mod parallel_text;
mod scored;
mod setting;
mod settings;
mod stages;
mod test_sets;

use serde::{Deserialize, Serialize};

pub use command::SavedFile;
pub use fixes::{Fix, Remark};
pub use input::{Input, Origin, Slot, Text};
pub use parallel_text::ParallelText;
pub use scored::Scored;
pub use setting::{Control, Group, Setting};
pub use settings::Settings;
pub use stages::{Results, Stage, score, score_bleu};

/// What the worker says. It is sent an [`Input`], once, and answers in stages.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Started,
    /// The input with its test sets read, which is what the stages are of. Only if it has any.
    Read(Input),
    Stage(Stage),
    /// The last message, with the reason if there is no score.
    Finished(Result<(), String>),
}
