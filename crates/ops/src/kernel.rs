//! How a kernel of the CPU or the GPU gets at a tensor's values without losing a gradient.
//!
//! It gets its inputs from [`fused`], which enters it into burn's graph, or from
//! [`Operand::constant`], which refuses a tensor that is owed a gradient. An operation without a
//! backward pass of its own calls the reference when [`any_tracked`] says that one is needed.

use burn::tensor::Tensor;

/// A tensor in the form that a tier's kernels take.
pub trait Operand: Into<Tensor<2>> + 'static {
    /// `tensor` is not on an autodiff device.
    fn from_tensor(tensor: Tensor<2>) -> Self;

    /// The values of a tensor that is owed no gradient.
    ///
    /// # Panics
    /// If it is owed one, which would otherwise vanish. To cut it off on purpose, call
    /// `without_autodiff` first.
    #[track_caller]
    fn constant(tensor: Tensor<2>) -> Self {
        assert!(
            !any_tracked([&tensor]),
            "a kernel without a backward pass was given a tensor that needs a gradient"
        );
        Self::from_tensor(tensor.without_autodiff())
    }
}

/// Runs a differentiable kernel. `forward` returns the output and a function from the output's
/// gradient to the inputs' gradients, which is called only if burn differentiates through the output.
pub fn fused<M: Operand, const N: usize, Backward>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([M; N]) -> (M, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(M) -> [M; N] + Send + 'static,
{
    #[cfg(feature = "train")]
    if inputs.iter().any(Tensor::is_autodiff) {
        use super::autodiff::record;
        #[cfg(feature = "gpu")]
        if super::Tier::of_backend(&inputs[0].device()) == super::Tier::Gpu {
            return record::<burn::backend::Cube, _, N, _>(inputs, M::from_tensor, forward);
        }
        return record::<burn::backend::Flex, _, N, _>(inputs, M::from_tensor, forward);
    }
    forward(inputs.map(M::constant)).0.into()
}

/// Whether a gradient will be asked of any of `tensors`. A build that cannot train knows the
/// answer, and so links none of the reference's operations.
pub fn any_tracked<'a>(_tensors: impl IntoIterator<Item = &'a Tensor<2>>) -> bool {
    #[cfg(feature = "train")]
    return _tensors.into_iter().any(Tensor::is_tracked);
    #[cfg(not(feature = "train"))]
    false
}
