//! Layer norm and RMS norm, with a team of units for each row.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{launch, team_sum};
use super::matrix::ALIGNMENT;
use super::rows::{MAX_TERMS, sum_rows};
use super::{Matrix, fused};
use crate::reference::{LAYER_NORM_EPSILON, RMS_NORM_EPSILON};

/// The units that share a row.
const TEAM: usize = 64;

pub fn layer_norm(input: Tensor<2>, gain: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
    fused([input, gain, bias], |[input, gain, bias]| {
        normalise(input, gain, Some(bias))
    })
}

pub fn rms_norm(input: Tensor<2>, gain: Tensor<2>) -> Tensor<2> {
    fused([input, gain], |[input, gain]| {
        let (output, backward) = normalise(input, gain, None);
        (output, move |gradient| {
            let [d_input, d_gain, _] = backward(gradient);
            [d_input, d_gain]
        })
    })
}

/// Layer norm if there is a `bias`, and otherwise RMS norm. Returns the output and the backward pass.
fn normalise(
    input: Matrix,
    gain: Matrix,
    bias: Option<Matrix>,
) -> (Matrix, impl FnOnce(Matrix) -> [Matrix; 3]) {
    let [rows, width] = input.dims();
    let is_centred = bias.is_some();
    let epsilon = if is_centred {
        LAYER_NORM_EPSILON
    } else {
        RMS_NORM_EPSILON
    };
    let output = input.empty_like();
    // Each row's mean, and the reciprocal of its deviation.
    let moments = input.empty([rows, 2]);
    launch!(
        normalise_rows,
        input,
        rows * TEAM,
        [
            input.arg(),
            gain.arg(),
            bias.as_ref().unwrap_or(&gain).arg(),
            output.arg(),
            moments.arg(),
            rows,
            width,
            epsilon,
            is_centred
        ]
    );

    let backward = move |gradient: Matrix| {
        let d_input = input.empty_like();
        launch!(
            norm_input_gradient,
            input,
            rows * TEAM,
            [
                input.arg(),
                gain.arg(),
                moments.arg(),
                gradient.arg(),
                d_input.arg(),
                rows,
                width,
                is_centred
            ]
        );
        let bands = rows.div_ceil(MAX_TERMS);
        let bias_start = width.next_multiple_of(ALIGNMENT);
        let partial = input.empty([bands, bias_start + width]);
        launch!(
            norm_parameter_gradients,
            input,
            bands * width,
            [
                input.arg(),
                moments.arg(),
                gradient.arg(),
                partial.arg(),
                rows,
                width,
                bias_start
            ]
        );
        let sums = sum_rows(partial);
        [
            d_input,
            sums.part(0, [1, width]),
            sums.part(bias_start, [1, width]),
        ]
    };
    (output, backward)
}

#[cube(launch_unchecked)]
fn normalise_rows(
    input: &[f32],
    gain: &[f32],
    bias: &[f32],
    output: &mut [f32],
    moments: &mut [f32],
    rows: usize,
    width: usize,
    epsilon: f32,
    #[comptime] is_centred: bool,
) {
    let row = ABSOLUTE_POS / TEAM;
    let member = ABSOLUTE_POS % TEAM;
    let start = row * width;
    // A surplus team has no columns, and only takes part in the barriers.
    let end = select(row < rows, width, 0);
    let mut mean = 0.0f32;
    if is_centred {
        for column in range_stepped(member, end, TEAM) {
            mean += input[start + column];
        }
        mean = team_sum(mean, TEAM) / width as f32;
    }
    let mut squares = 0.0f32;
    for column in range_stepped(member, end, TEAM) {
        let centred = input[start + column] - mean;
        squares += centred * centred;
    }
    let scale = 1.0 / (team_sum(squares, TEAM) / width as f32 + epsilon).sqrt();
    for column in range_stepped(member, end, TEAM) {
        let mut value = (input[start + column] - mean) * scale * gain[column];
        if is_centred {
            value += bias[column];
        }
        output[start + column] = value;
    }
    if member == 0 && row < rows {
        moments[2 * row] = mean;
        moments[2 * row + 1] = scale;
    }
}

#[cube]
fn normalised(input: &[f32], moments: &[f32], row: usize, at: usize) -> f32 {
    (input[at] - moments[2 * row]) * moments[2 * row + 1]
}

#[cube(launch_unchecked)]
fn norm_input_gradient(
    input: &[f32],
    gain: &[f32],
    moments: &[f32],
    gradient: &[f32],
    d_input: &mut [f32],
    rows: usize,
    width: usize,
    #[comptime] is_centred: bool,
) {
    let row = ABSOLUTE_POS / TEAM;
    let member = ABSOLUTE_POS % TEAM;
    let start = row * width;
    let end = select(row < rows, width, 0);
    let mut sum = 0.0f32;
    let mut product = 0.0f32;
    for column in range_stepped(member, end, TEAM) {
        let d_normalised = gradient[start + column] * gain[column];
        sum += d_normalised;
        product += d_normalised * normalised(input, moments, row, start + column);
    }
    let mut mean = 0.0f32;
    if is_centred {
        mean = team_sum(sum, TEAM) / width as f32;
    }
    let slope = team_sum(product, TEAM) / width as f32;
    for column in range_stepped(member, end, TEAM) {
        let at = start + column;
        let explained = mean + slope * normalised(input, moments, row, at);
        d_input[at] = (gradient[at] * gain[column] - explained) * moments[2 * row + 1];
    }
}

/// Sums the gradients of the gain and of the bias over each band of rows.
#[cube(launch_unchecked)]
fn norm_parameter_gradients(
    input: &[f32],
    moments: &[f32],
    gradient: &[f32],
    partial: &mut [f32],
    rows: usize,
    width: usize,
    bias_start: usize,
) {
    let band = ABSOLUTE_POS / width;
    let column = ABSOLUTE_POS % width;
    let first = band * MAX_TERMS;
    if first < rows {
        let mut d_gain = 0.0f32;
        let mut d_bias = 0.0f32;
        for row in first..min(first + MAX_TERMS, rows) {
            let at = row * width + column;
            d_gain += gradient[at] * normalised(input, moments, row, at);
            d_bias += gradient[at];
        }
        let at = band * (bias_start + width) + column;
        partial[at] = d_gain;
        partial[at + bias_start] = d_bias;
    }
}
