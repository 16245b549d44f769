//! The definition of each operation, in burn's own operations, which burn differentiates.
//!
//! This tier is the oracle of the tests, so it is written to be read and never to be fast. Its
//! products are `f32` whatever precision is allowed.

#![cfg_attr(
    not(any(test, feature = "testing")),
    allow(dead_code, reason = "users run only what a kernel falls back to")
)]

mod attention;
mod layers;
#[cfg(feature = "train")]
mod optimizer;
mod output;
mod rows;

pub use attention::*;
pub use layers::*;
#[cfg(feature = "train")]
pub use optimizer::*;
pub use output::*;
pub use rows::*;
