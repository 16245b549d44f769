//! Bleuprint's translation models and metrics: bytes and strings in, values out.
//!
//! The stable interface is [`metrics`] and, with the feature `models`, `translator`. The other
//! modules serve Bleuprint's own trainer and page, and may change in any release.

pub use metrics;

#[cfg(feature = "models")]
pub mod engine_check;
#[cfg(feature = "models")]
mod error;
#[cfg(feature = "models")]
pub mod import;
#[cfg(feature = "models")]
pub mod model;
#[cfg(feature = "models")]
pub mod model_file;
pub mod model_index;
#[cfg(all(feature = "models", feature = "parallel"))]
pub mod replicas;
#[cfg(feature = "models")]
mod search;
#[cfg(feature = "models")]
pub mod shortlist;
#[cfg(feature = "models")]
pub mod translator;
