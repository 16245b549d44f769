//! The models on offer: where they come from, and how they are chosen.

mod adding;
mod catalog;
mod download;
mod index;
mod picker;
mod store;

pub use adding::{Adding, AddingNotice};
pub use catalog::{OfferedModels, fetch};
pub use download::DownloadProgress;
pub use picker::{About, ModelPicker};
