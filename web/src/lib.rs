//! The page and the workers that translate for it. They are separate wasm binaries, and share only
//! the messages in [`protocol`].

#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "cpu", feature = "scorer"))]
pub mod post;
pub mod protocol;
#[cfg(any(feature = "page", feature = "scorer"))]
pub mod scoring;
#[cfg(feature = "cpu")]
pub mod worker;
