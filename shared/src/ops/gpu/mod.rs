//! The operations of a GPU. Those that are named here replace the reference's, and all others are
//! the reference's own.

mod attention;

pub use super::reference::*;
pub use attention::{additive_attention, attention, step_attention};
