//! Fused tensor operations. Each has a plain definition in burn's own operations, which runs on
//! any device, and a tuned one with a hand-written backward pass, which runs on the CPU.
//!
//! Every operand is a matrix; a vector is a matrix of one row.

#[cfg(feature = "train")]
pub mod adam;
mod additive_attention;
mod attention;
mod cpu;
mod cross_entropy;
mod dropout;
mod gru_cell;
mod layer_norm;
mod linear;
#[cfg(feature = "train")]
pub mod muon;
mod position_bias;
mod ragged;
mod reused;
mod rms_norm;
mod rows;
mod step_attention;
#[cfg(all(test, feature = "train"))]
pub(crate) mod tests;
mod top_k;

use burn::tensor::Tensor;

use crate::error::Error;
#[cfg(feature = "train")]
pub use adam::{Adam, Moments, sum_gradients};
pub use additive_attention::additive_attention;
pub use attention::{Pairing, attention};
pub use cpu::{instruction_set, is_tuned};
pub use cross_entropy::{Loss, cross_entropy};
pub use dropout::Dropout;
pub use gru_cell::gru_cell;
pub use layer_norm::LayerNorm;
pub use linear::{Linear, Weight, relu, swish};
#[cfg(feature = "train")]
pub use muon::Muon;
pub use position_bias::PositionBias;
pub use ragged::{KeyRows, Ragged};
pub use rms_norm::RmsNorm;
pub use rows::{Cache, gather_rows, indices, split_rows};
pub use step_attention::{Attended, step_attention};
pub use top_k::top_k;

/// Added to the attention score of a key that must not be seen. Finite, because WGSL has no
/// infinity.
const MASKED: f32 = -1e9;

/// Brings a tensor's values to the host, row by row. Asynchronous, because a browser cannot wait.
pub async fn read(tensor: Tensor<2>) -> Result<Vec<f32>, Error> {
    let failed = |error: &dyn std::fmt::Display| Error::Computation(error.to_string());
    let data = tensor
        .into_data_async()
        .await
        .map_err(|error| failed(&error))?;
    data.try_into_vec().map_err(|error| failed(&error))
}
