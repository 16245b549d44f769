//! The tensor operations that models and optimisers are made of, in three tiers:
//!
//! - `reference` defines each operation in burn's own. It runs on any device, and the tests hold
//!   the other tiers to it, in values and gradients.
//! - `cpu` has fused kernels with hand-written backward passes.
//! - `gpu` has the same in CubeCL, which compiles them for Vulkan, Metal, CUDA and WebGPU.
//!
//! The files beside this one are the interface. Each function there passes its arguments to the
//! function of the same name in the device's tier. Every operand is a matrix; a vector is a matrix
//! of one row.

mod activation;
mod attention;
#[cfg(feature = "train")]
mod autodiff;
mod cpu;
mod dropout;
#[cfg(feature = "gpu")]
mod gpu;
mod kernel;
mod large_product;
mod linear;
mod norm;
mod operands;
#[cfg(feature = "train")]
mod optimizer;
mod output;
pub mod pool;
pub mod random;
mod reference;
mod rows;
mod shortlisted;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(all(test, feature = "train"))]
mod tests;
mod tier;

use burn::tensor::{Device, Tensor};

pub use activation::{gru_cell, relu, ssru_cell, swish, tanh};
pub use attention::{additive_attention, attention, keys_values_for_steps, step_attention};
pub use cpu::instruction_set;
pub use dropout::Dropout;
#[cfg(feature = "train")]
pub use large_product::large_gradients_agree;
pub use large_product::large_product_agrees;
pub use linear::{Linear, Weight};
pub use norm::{LayerNorm, RmsNorm};
pub use operands::{
    Attended, AttentionMask, Heads, KeyRows, Loss, PositionBias, ProductPrecision, Ragged,
};
#[cfg(feature = "train")]
pub use optimizer::{Adam, Moments, Muon, adam, copy_to_device, muon, sum_gradients};
pub use output::{cross_entropy, likeliest, top_k};
pub use reference::split_rows;
pub use rows::{KvCache, gather_rows};
pub use shortlisted::ShortlistedLinear;
use tier::Tier;
pub use tier::{BatchLimits, BatchSize, buffer_rows};

/// Calls the function `$name` of the tier that serves the device of `$tensor`.
macro_rules! dispatch {
    ($tensor:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match $crate::Tier::of(&$tensor.device()) {
            #[cfg(any(test, feature = "testing"))]
            $crate::Tier::Reference => $crate::reference::$name($($argument),*),
            $crate::Tier::Cpu => $crate::cpu::$name($($argument),*),
            #[cfg(feature = "gpu")]
            $crate::Tier::Gpu => $crate::gpu::$name($($argument),*),
        }
    };
}
use dispatch;

/// Whether `device` computes on the calling thread, so that more threads get more done.
pub fn is_cpu(device: &Device) -> bool {
    Tier::of(device) == Tier::Cpu
}

/// Whether `device` has products of this precision. If not, it multiplies in `f32`.
pub fn has_precision(device: &Device, precision: ProductPrecision) -> bool {
    #[cfg(feature = "gpu")]
    if precision == ProductPrecision::Bf16 && Tier::of_backend(device) == Tier::Gpu {
        return gpu::has_bf16(device);
    }
    precision == ProductPrecision::F32
        || is_cpu(device) && cpu::exact_kernel_for(precision).is_some()
}

/// Why a tensor's values could not be had from its device.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

/// Brings a tensor's values to the host, row by row. Asynchronous, because a browser cannot wait.
pub async fn read(tensor: Tensor<2>) -> Result<Vec<f32>, ReadError> {
    let failed = |error: &dyn std::fmt::Display| ReadError(error.to_string());
    let data = tensor
        .into_data_async()
        .await
        .map_err(|error| failed(&error))?;
    data.try_into_vec().map_err(|error| failed(&error))
}
