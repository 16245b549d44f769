//! The operations of a GPU: CubeCL kernels, with hand-written backward passes.
//!
//! A *cube* is CubeCL's name for a workgroup, and a *unit* for one of its threads. The kernels use
//! only what WebGPU promises, take their sizes as arguments so that few shaders are compiled, and
//! sum in a fixed order so that a run can be repeated to the bit. They compute in `f32`; only large
//! products in training go to the [tensor cores](tensor_cores).

#![allow(clippy::needless_range_loop, reason = "a kernel has no iterators")]

mod activation;
mod additive_attention;
mod attention;
mod dropout;
#[cfg(feature = "train")]
mod flat;
mod heads;
mod int8_weight;
mod launch;
mod linear;
mod matrix;
mod norm;
#[cfg(feature = "train")]
mod optimizer;
mod output;
mod product;
mod rows;
mod step_attention;
mod tensor_cores;
mod tiling;

use burn::tensor::{Device, Tensor};
use cubecl::client::Client;

use super::kernel::{self, Operand, any_tracked};
use matrix::{Lists, Matrix};

pub use activation::{gru_cell, relu, ssru_cell, swish};
pub use additive_attention::additive_attention;
pub use attention::attention;
pub use dropout::{add_dropout, dropout};
#[cfg(feature = "train")]
pub use flat::move_to_device;
pub use int8_weight::Int8Weight;
pub use linear::linear;
pub use norm::{layer_norm, rms_norm};
#[cfg(feature = "train")]
pub use optimizer::{adam, muon, sum_gradients};
pub use output::{cross_entropy, top_k};
pub use rows::{gather_rows, write_rows};
pub use step_attention::step_attention;

/// Whether `device` has products in bf16.
pub fn has_bf16(device: &Device) -> bool {
    tensor_cores::factor_type(&client(device)).is_some()
}

/// See [`matrix::buffer_values`].
pub fn buffer_values(device: &Device) -> usize {
    matrix::buffer_values(&client(device))
}

fn client(device: &Device) -> Client {
    Matrix::constant(Tensor::empty([1, 1], device))
        .tensor
        .client
}

/// [`kernel::fused`] on the GPU's matrices.
fn fused<const N: usize, Backward>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([Matrix; N]) -> (Matrix, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(Matrix) -> [Matrix; N] + Send + 'static,
{
    kernel::fused(inputs, forward)
}
