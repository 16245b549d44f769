//! The page and the workers that translate and score for it. They are separate wasm binaries, each
//! with a cargo feature of its own.
//!
//! What needs no browser is also compiled for `cargo test`, on any target.

#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "cpu", feature = "scorer"))]
pub mod post;
#[cfg(any(feature = "page", feature = "cpu"))]
pub mod protocol;
#[cfg(any(feature = "page", feature = "scorer", test))]
pub mod scoring;
#[cfg(feature = "cpu")]
pub mod worker;
