//! Operations that treat each row by itself.

use burn::tensor::{DType, Int, Tensor, activation};

use crate::operands::{DropoutMask, ProductPrecision};

pub const LAYER_NORM_EPSILON: f32 = 1e-5;
/// The epsilon of T5's norm.
pub const RMS_NORM_EPSILON: f32 = 1e-6;

pub fn linear(
    input: Tensor<2>,
    weight: Tensor<2>,
    bias: Tensor<2>,
    _: ProductPrecision,
) -> Tensor<2> {
    input.matmul(weight.transpose()) + bias
}

pub fn layer_norm(input: Tensor<2>, gain: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
    let centred = input.clone() - input.mean_dim(1);
    let deviation = (centred.clone().square().mean_dim(1) + LAYER_NORM_EPSILON).sqrt();
    centred / deviation * gain + bias
}

pub fn rms_norm(input: Tensor<2>, gain: Tensor<2>) -> Tensor<2> {
    let root_mean_square = (input.clone().square().mean_dim(1) + RMS_NORM_EPSILON).sqrt();
    input / root_mean_square * gain
}

pub fn relu(input: Tensor<2>) -> Tensor<2> {
    activation::relu(input)
}

pub fn swish(input: Tensor<2>) -> Tensor<2> {
    activation::silu(input)
}

pub fn gru_cell(from_input: Tensor<2>, from_state: Tensor<2>, state: Tensor<2>) -> Tensor<2> {
    let [_, hidden] = state.dims();
    let split =
        |gates: Tensor<2>| [0, 1, 2].map(|gate| gates.clone().narrow(1, gate * hidden, hidden));
    let [reset_x, update_x, candidate_x] = split(from_input);
    let [reset_h, update_h, candidate_h] = split(from_state);
    let reset = activation::sigmoid(reset_x + reset_h);
    let update = activation::sigmoid(update_x + update_h);
    let candidate = (candidate_x + reset * candidate_h).tanh();
    candidate.clone() + update * (state - candidate)
}

pub fn ssru_cell(from_input: Tensor<2>, cell: Tensor<2>) -> Tensor<2> {
    let [_, width] = cell.dims();
    let candidate = from_input.clone().narrow(1, 0, width);
    let forget = activation::sigmoid(from_input.narrow(1, width, width));
    candidate.clone() + forget * (cell - candidate)
}

pub fn dropout(input: Tensor<2>, mask: DropoutMask) -> Tensor<2> {
    let device = input.device();
    let [rows, columns] = input.dims();
    // The indices come from two short ranges, since burn builds a range on the host.
    let range = |end: usize| Tensor::<1, Int>::arange(0..end as i64, &device).cast(DType::U32);
    let index = range(rows).reshape([rows, 1]).mul_scalar(columns as u32)
        + range(columns).reshape([1, columns]);
    let mut hash = index
        .mul_scalar(DropoutMask::INDEX_MULTIPLIER)
        .add_scalar(mask.seed);
    for (shift, multiplier) in DropoutMask::ROUNDS {
        let shifted = hash.clone().bitwise_right_shift_scalar(shift);
        hash = hash.bitwise_xor(shifted).mul_scalar(multiplier);
    }
    input.mask_fill(hash.lower_scalar(mask.threshold), 0.0) * mask.gain
}

pub fn add_dropout(residual: Tensor<2>, branch: Tensor<2>, mask: Option<DropoutMask>) -> Tensor<2> {
    match mask {
        Some(mask) => residual + dropout(branch, mask),
        None => residual + branch,
    }
}
