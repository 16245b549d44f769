//! Activation functions and gates, with a unit for each value. A backward pass computes the gates again.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::launch;
use super::{Matrix, fused};

/// `exp` stays finite below this, which WGSL does not otherwise promise.
const MAX_EXPONENT: f32 = 80.0;

pub fn relu(input: Tensor<2>) -> Tensor<2> {
    let pass_if_positive = |values: &Matrix, signs: &Matrix| {
        let output = values.empty_like();
        launch!(
            where_positive,
            values,
            values.len(),
            [values.arg(), signs.arg(), output.arg()]
        );
        output
    };
    fused([input], |[input]| {
        let output = pass_if_positive(&input, &input);
        (output.clone(), move |gradient| {
            [pass_if_positive(&gradient, &output)]
        })
    })
}

#[cube(launch_unchecked)]
fn where_positive(values: &[f32], signs: &[f32], output: &mut [f32]) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        output[at] = select(signs[at] <= 0.0, 0.0, values[at]);
    }
}

#[cube]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + min(-x, MAX_EXPONENT).exp())
}

pub fn swish(input: Tensor<2>) -> Tensor<2> {
    let run = |input: &Matrix, gradient: Option<&Matrix>| {
        let output = input.empty_like();
        launch!(
            swish_pass,
            input,
            input.len(),
            [
                input.arg(),
                gradient.unwrap_or(input).arg(),
                output.arg(),
                gradient.is_some()
            ]
        );
        output
    };
    fused([input], |[input]| {
        (run(&input, None), move |gradient| {
            [run(&input, Some(&gradient))]
        })
    })
}

#[cube(launch_unchecked)]
fn swish_pass(input: &[f32], gradient: &[f32], output: &mut [f32], #[comptime] is_backward: bool) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        let x = input[at];
        let gate = sigmoid(x);
        if is_backward {
            output[at] = gradient[at] * gate * (1.0 + x * (1.0 - gate));
        } else {
            output[at] = x * gate;
        }
    }
}

pub fn gru_cell(from_input: Tensor<2>, from_state: Tensor<2>, state: Tensor<2>) -> Tensor<2> {
    fused([from_input, from_state, state], |inputs| {
        let [x, h, state] = &inputs;
        let next = state.empty_like();
        launch!(
            gru_forward,
            state,
            state.len(),
            [x.arg(), h.arg(), state.arg(), next.arg(), state.columns]
        );
        (next, move |gradient: Matrix| {
            let [x, h, state] = &inputs;
            let [d_x, d_h, d_state] = inputs.each_ref().map(Matrix::empty_like);
            launch!(
                gru_backward,
                state,
                state.len(),
                [
                    x.arg(),
                    h.arg(),
                    state.arg(),
                    gradient.arg(),
                    d_x.arg(),
                    d_h.arg(),
                    d_state.arg(),
                    state.columns
                ]
            );
            [d_x, d_h, d_state]
        })
    })
}

#[derive(CubeType)]
struct GruGates {
    reset: f32,
    update: f32,
    candidate: f32,
}

/// `at` is the place of the reset gate in both projections.
#[cube]
fn gru_gates(from_input: &[f32], from_state: &[f32], at: usize, hidden: usize) -> GruGates {
    let reset = sigmoid(from_input[at] + from_state[at]);
    let candidate = from_input[at + 2 * hidden] + reset * from_state[at + 2 * hidden];
    GruGates {
        reset,
        update: sigmoid(from_input[at + hidden] + from_state[at + hidden]),
        // Some drivers' own tanh overflows.
        candidate: 2.0 * sigmoid(2.0 * candidate) - 1.0,
    }
}

#[cube(launch_unchecked)]
fn gru_forward(
    from_input: &[f32],
    from_state: &[f32],
    state: &[f32],
    next: &mut [f32],
    hidden: usize,
) {
    let at = ABSOLUTE_POS;
    if at < next.len() {
        let gates = gru_gates(
            from_input,
            from_state,
            at + at / hidden * 2 * hidden,
            hidden,
        );
        next[at] = gates.candidate + gates.update * (state[at] - gates.candidate);
    }
}

#[cube(launch_unchecked)]
fn gru_backward(
    from_input: &[f32],
    from_state: &[f32],
    state: &[f32],
    gradient: &[f32],
    d_from_input: &mut [f32],
    d_from_state: &mut [f32],
    d_state: &mut [f32],
    hidden: usize,
) {
    let at = ABSOLUTE_POS;
    if at < state.len() {
        let first = at + at / hidden * 2 * hidden;
        let gates = gru_gates(from_input, from_state, first, hidden);
        let d_blend = gradient[at] * (1.0 - gates.update);
        let d_candidate = d_blend * (1.0 - gates.candidate * gates.candidate);
        let d_update = d_blend * gates.update * (state[at] - gates.candidate);
        let d_reset =
            d_candidate * from_state[first + 2 * hidden] * gates.reset * (1.0 - gates.reset);
        d_from_input[first] = d_reset;
        d_from_state[first] = d_reset;
        d_from_input[first + hidden] = d_update;
        d_from_state[first + hidden] = d_update;
        d_from_input[first + 2 * hidden] = d_candidate;
        d_from_state[first + 2 * hidden] = d_candidate * gates.reset;
        d_state[at] = gradient[at] * gates.update;
    }
}

pub fn ssru_cell(from_input: Tensor<2>, cell: Tensor<2>) -> Tensor<2> {
    fused([from_input, cell], |[gates, cell]| {
        let next = cell.empty_like();
        launch!(
            ssru_forward,
            cell,
            cell.len(),
            [gates.arg(), cell.arg(), next.arg(), cell.columns]
        );
        (next, move |gradient: Matrix| {
            let [d_gates, d_cell] = [&gates, &cell].map(Matrix::empty_like);
            launch!(
                ssru_backward,
                cell,
                cell.len(),
                [
                    gates.arg(),
                    cell.arg(),
                    gradient.arg(),
                    d_gates.arg(),
                    d_cell.arg(),
                    cell.columns
                ]
            );
            [d_gates, d_cell]
        })
    })
}

#[cube(launch_unchecked)]
fn ssru_forward(gates: &[f32], cell: &[f32], next: &mut [f32], width: usize) {
    let at = ABSOLUTE_POS;
    if at < next.len() {
        let first = at + at / width * width;
        next[at] = gates[first] + sigmoid(gates[first + width]) * (cell[at] - gates[first]);
    }
}

#[cube(launch_unchecked)]
fn ssru_backward(
    gates: &[f32],
    cell: &[f32],
    gradient: &[f32],
    d_gates: &mut [f32],
    d_cell: &mut [f32],
    width: usize,
) {
    let at = ABSOLUTE_POS;
    if at < cell.len() {
        let first = at + at / width * width;
        let forget = sigmoid(gates[first + width]);
        let d_candidate = gradient[at] * (1.0 - forget);
        d_gates[first] = d_candidate;
        d_gates[first + width] = d_candidate * forget * (cell[at] - gates[first]);
        d_cell[at] = gradient[at] * forget;
    }
}
