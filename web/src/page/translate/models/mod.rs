//! The models on offer: where they come from, and how they are chosen.

mod adding;
mod catalog;
mod download;
mod index;
mod picker;
mod store;

pub use adding::{Adding, AddingNotice};
pub use catalog::{Catalog, fetch};
pub use download::Progress;
pub use picker::{About, ModelPicker};
