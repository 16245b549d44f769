//! The operations of the CPU: fused kernels on slices, with hand-written backward passes.

mod activation;
mod additive_attention;
mod attention;
mod cross_entropy;
mod dropout;
mod int8_weight;
mod linear;
mod matrix;
mod norm;
#[cfg(feature = "train")]
mod optimizer;
mod packed_weight;
pub mod paired;
mod position_bias;
mod rows;
pub(super) mod simd;
mod step_attention;
mod top_k;

use burn::tensor::Tensor;

use super::kernel::{self, Operand, any_tracked};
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
pub use rows::{gather_rows, write_rows};
pub use simd::instruction_set;
pub use step_attention::step_attention;
pub use top_k::top_k;

/// [`kernel::fused`] on the CPU's matrices.
fn fused<const N: usize, Backward>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([Matrix; N]) -> (Matrix, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(Matrix) -> [Matrix; N] + Send + 'static,
{
    kernel::fused(inputs, forward)
}

/// The kernel for products of this precision, if this processor has one.
pub(super) fn exact_kernel_for(precision: ProductPrecision) -> Option<Kernel> {
    match precision {
        ProductPrecision::F32 => Some(Kernel::f32()),
        ProductPrecision::Bf16 => Kernel::bf16(),
        ProductPrecision::Int8 => Kernel::int8(),
    }
}

/// The kernel for a projection of this precision, which is `f32` on a processor that lacks it.
fn kernel_for(precision: ProductPrecision) -> Kernel {
    exact_kernel_for(precision).unwrap_or_else(Kernel::f32)
}

/// As [`kernel_for`], but never int8. That would round the many small probabilities in a loss's
/// gradient to zero, and Muon magnifies its products' errors.
fn float_kernel_for(precision: ProductPrecision) -> Kernel {
    match precision {
        ProductPrecision::F32 => Kernel::f32(),
        ProductPrecision::Bf16 | ProductPrecision::Int8 => kernel_for(ProductPrecision::Bf16),
    }
}
