//! The files that commands write.

#![cfg_attr(
    not(feature = "models"),
    allow(dead_code, unused_imports, reason = "the scorer needs only a part")
)]

mod distinct;
#[cfg(feature = "models")]
mod folder;
mod output;
mod unfinished;

pub use distinct::{ensure_distinct, ensure_not_stdout};
#[cfg(feature = "models")]
pub use folder::{FolderFile, is_unfinished_folder, write_folder};
pub use output::{OutputFile, ensure_writable, replace_with, write_atomically};
pub use unfinished::{UNFINISHED, remove_unfinished_and};
