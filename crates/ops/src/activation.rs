//! Activation functions and gates.

use burn::tensor::Tensor;

use super::dispatch;

/// From here on `tanh` is 1 in `f32`. Metal's own gives NaN above about 44.
const TANH_LIMIT: f32 = 10.0;

pub fn tanh(input: Tensor<2>) -> Tensor<2> {
    input.clamp(-TANH_LIMIT, TANH_LIMIT).tanh()
}

pub fn relu(input: Tensor<2>) -> Tensor<2> {
    dispatch!(input, relu(input))
}

/// `x · sigmoid(x)`, also called SiLU.
pub fn swish(input: Tensor<2>) -> Tensor<2> {
    dispatch!(input, swish(input))
}

/// The next state of a GRU (Cho et al. 2014), in PyTorch's form: the reset gate is applied after
/// the state's projection. `from_input` and `from_state` are the two projections,
/// `[rows, 3 · hidden]`, in the order reset, update, candidate.
pub fn gru_cell(from_input: Tensor<2>, from_state: Tensor<2>, state: Tensor<2>) -> Tensor<2> {
    dispatch!(state, gru_cell(from_input, from_state, state))
}

/// The next cell of an SSRU (Kim et al. 2019): `f · cell + (1 − f) · candidate`, where `f` is the
/// sigmoid of the forget gate. `from_input` is `[rows, 2 · width]`, with the candidate first.
pub fn ssru_cell(from_input: Tensor<2>, cell: Tensor<2>) -> Tensor<2> {
    dispatch!(cell, ssru_cell(from_input, cell))
}
