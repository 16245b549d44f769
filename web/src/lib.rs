//! The page and the workers that translate and score for it. They are separate wasm binaries, each
//! with a cargo feature of its own.
//!
//! What needs no browser is also compiled for `cargo test`, on any target.

#[cfg(any(feature = "page", feature = "cpu"))]
mod bytes;
#[cfg(any(feature = "page", test))]
pub mod history;
#[cfg(any(feature = "page", feature = "cpu"))]
mod language_names;
#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "cpu", feature = "scorer"))]
pub mod post;
#[cfg(any(feature = "page", feature = "cpu"))]
pub mod protocol;
#[cfg(any(feature = "page", feature = "scorer", test))]
pub mod scoring;
#[cfg(any(feature = "page", feature = "cpu", test))]
pub mod translation;
#[cfg(feature = "cpu")]
pub mod worker;

/// A clause as a sentence: with a capital and a full stop.
pub fn as_sentence(clause: impl ToString) -> String {
    let mut text = clause.to_string() + ".";
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}
