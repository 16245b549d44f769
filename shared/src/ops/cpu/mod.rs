//! What the tuned operations stand on: burn's CPU tensors as slices, the choice of instruction
//! set, and the products.

#[cfg(feature = "train")]
mod autodiff;
pub mod gemm;
pub mod int8;
mod matrix;
mod registers;
pub mod vector;

use burn::backend::DispatchDevice;
use burn::tensor::{Device, Tensor};
use fearless_simd::Level;

pub use matrix::Matrix;

/// Compiles `$body` once for each instruction set, and runs the best that this machine has.
/// Functions that take `$simd` must be `#[inline(always)]`, or they lose the instruction set.
macro_rules! vectorised {
    (|$simd:pat_param| $body:expr) => {
        fearless_simd::dispatch!($crate::ops::cpu::level(), $simd => $body)
    };
}
pub(super) use vectorised;

#[cfg(test)]
thread_local! {
    /// The instruction set under test, or `None` for the plain definitions.
    pub static UNDER_TEST: std::cell::Cell<Option<Level>> = std::cell::Cell::new(Some(Level::new()));
}

pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = UNDER_TEST.get() {
        return level;
    }
    Level::new()
}

/// The name of the instruction set that the tuned operations use here.
pub fn instruction_set() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "AVX2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "NEON",
        _ => "128-bit SIMD",
    }
}

/// Whether operations on `device` take their tuned definitions.
pub fn is_tuned(device: &Device) -> bool {
    #[cfg(test)]
    if UNDER_TEST.get().is_none() {
        return false;
    }
    matches!(
        device.clone().without_autodiff().as_dispatch(),
        DispatchDevice::Flex(_)
    )
}

/// Runs a tuned operation. `forward` returns the output and a function from the output's gradient
/// to the inputs' gradients, which is called only if burn differentiates through the output.
pub fn fused<const N: usize, Backward>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([Matrix; N]) -> (Matrix, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(Matrix) -> [Matrix; N] + Send + 'static,
{
    #[cfg(feature = "train")]
    let (inputs, parents) = autodiff::unwrap(inputs);
    #[cfg(not(feature = "train"))]
    let inputs = inputs.map(Matrix::from);

    let (output, _backward) = forward(inputs);
    #[cfg(feature = "train")]
    if let Some(parents) = parents {
        return autodiff::record(parents, output, Box::new(_backward));
    }
    output.into()
}

/// Runs both, and lets an idle thread of the caller's pool take one.
pub fn share<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "train")]
    if rayon::current_thread_index().is_some() {
        return rayon::join(a, b);
    }
    (a(), b())
}

/// Whether a gradient will be asked of `tensor`.
pub fn is_tracked(tensor: &Tensor<2>) -> bool {
    #[cfg(feature = "train")]
    return tensor.is_tracked();
    #[cfg(not(feature = "train"))]
    tensor.is_require_grad()
}
