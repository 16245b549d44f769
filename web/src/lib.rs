//! The page and the workers that translate for it. They are separate wasm binaries, and share only
//! the messages in [`protocol`].

#[cfg(feature = "page")]
pub mod page;
pub mod protocol;
#[cfg(feature = "cpu")]
pub mod worker;
