//! Bleuprint's translation models and metrics: bytes and strings in, values out.
//!
//! The stable interface is [`metrics`] and, with the feature `models`, `translator`. The modules
//! hidden from these pages serve Bleuprint's own trainer and page, and may change in any release.

pub mod metrics;
#[cfg(feature = "models")]
pub mod translator;

#[cfg(feature = "train")]
#[doc(hidden)]
pub mod distill;
#[cfg(feature = "documents")]
#[doc(hidden)]
pub mod document;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod engine_check;
#[cfg(feature = "models")]
mod error;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod import;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod model;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod model_file;
#[doc(hidden)]
pub mod model_index;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod ops;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod random;
#[cfg(feature = "models")]
mod search;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod shortlist;
#[cfg(feature = "models")]
#[doc(hidden)]
pub mod text;
#[cfg(feature = "train")]
#[doc(hidden)]
pub mod train;
