//! Bleuprint's translation models and metrics: bytes and strings in, values out.

pub mod metrics;
