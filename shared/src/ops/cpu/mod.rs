//! The operations of the CPU: fused kernels on slices, with hand-written backward passes.
//!
//! A kernel gets its inputs from [`fused`], which enters it into burn's graph, or from
//! [`Matrix::constant`], which refuses a tensor that is owed a gradient. An operation without a
//! backward pass of its own calls the reference when [`any_tracked`] says that one is needed.

mod activation;
mod additive_attention;
mod attention;
#[cfg(feature = "train")]
mod autodiff;
mod cross_entropy;
mod dropout;
mod int8_weight;
mod linear;
mod matrix;
mod norm;
#[cfg(feature = "train")]
mod optimizer;
mod packed_weight;
mod position_bias;
mod rows;
pub(super) mod simd;
mod step_attention;
mod top_k;

use burn::tensor::Tensor;

use super::operands::ProductPrecision;
use simd::gemm::Kernel;

pub use activation::{gru_cell, relu, ssru_cell, swish};
pub use additive_attention::additive_attention;
pub use attention::attention;
pub use cross_entropy::cross_entropy;
pub use dropout::{add_dropout, dropout};
pub use int8_weight::Int8Weight;
pub use linear::linear;
pub(super) use matrix::Matrix;
pub use norm::{layer_norm, rms_norm};
#[cfg(feature = "train")]
pub use optimizer::{adam, muon, sum_gradients};
pub use packed_weight::PackedWeight;
pub use rows::{gather_rows, read_indices, write_rows};
pub use simd::instruction_set;
pub use step_attention::step_attention;
pub use top_k::top_k;

/// Runs a differentiable kernel. `forward` returns the output and a function from the output's
/// gradient to the inputs' gradients, which is called only if burn differentiates through the output.
fn fused<const N: usize, Backward>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([Matrix; N]) -> (Matrix, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(Matrix) -> [Matrix; N] + Send + 'static,
{
    #[cfg(feature = "train")]
    let (inputs, parents) = autodiff::unwrap(inputs);
    #[cfg(not(feature = "train"))]
    let inputs = inputs.map(Matrix::constant);

    let (output, _backward) = forward(inputs);
    #[cfg(feature = "train")]
    if let Some(parents) = parents {
        return autodiff::record(parents, output, Box::new(_backward));
    }
    output.into()
}

/// Whether a gradient will be asked of any of `tensors`.
pub fn any_tracked<'a>(tensors: impl IntoIterator<Item = &'a Tensor<2>>) -> bool {
    #[cfg(feature = "train")]
    return tensors.into_iter().any(Tensor::is_tracked);
    #[cfg(not(feature = "train"))]
    tensors.into_iter().any(Tensor::is_require_grad)
}

/// The kernel for products of this precision, which is `f32` on a processor without bf16.
fn kernel_for(precision: ProductPrecision) -> Kernel {
    match precision {
        ProductPrecision::F32 => Kernel::f32(),
        ProductPrecision::Bf16 => Kernel::bf16().unwrap_or_else(Kernel::f32),
    }
}

/// Runs both, and lets an idle thread of the caller's pool take one.
fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "train")]
    if rayon::current_thread_index().is_some() {
        return rayon::join(a, b);
    }
    (a(), b())
}
