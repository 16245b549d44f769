//! Activation functions and the gates of recurrent cells.

use burn::tensor::Tensor;

use super::simd::{vector, vectorised};
use super::{Matrix, Operand, any_tracked, fused};
use crate::reference;

pub fn relu(input: Tensor<2>) -> Tensor<2> {
    fused([input], |[mut output]| {
        vectorised!(|simd| vector::relu(simd, output.values_mut()));
        (output.clone(), move |mut gradient: Matrix| {
            vectorised!(|_| {
                for (gradient, &output) in gradient.values_mut().iter_mut().zip(output.values()) {
                    *gradient = if output > 0.0 { *gradient } else { 0.0 };
                }
            });
            [gradient]
        })
    })
}

pub fn swish(input: Tensor<2>) -> Tensor<2> {
    if any_tracked([&input]) {
        return reference::swish(input);
    }
    let input = Matrix::constant(input);
    let mut output = input.clone();
    vectorised!(|simd| {
        vector::sigmoid(simd, output.values_mut());
        for (output, input) in output.values_mut().iter_mut().zip(input.values()) {
            *output *= input;
        }
    });
    output.into()
}

pub fn ssru_cell(from_input: Tensor<2>, cell: Tensor<2>) -> Tensor<2> {
    fused([from_input, cell], |[mut gates, cell]| {
        let width = cell.columns;
        let mut next = cell.clone();
        vectorised!(|simd| {
            for (gates, next) in gates.iter_mut().zip(next.iter_mut()) {
                let (candidates, forgets) = gates.split_at_mut(width);
                vector::sigmoid(simd, forgets);
                for ((next, candidate), forget) in next.iter_mut().zip(candidates).zip(forgets) {
                    *next = *candidate + *forget * (*next - *candidate);
                }
            }
        });
        (next, move |gradient| ssru_backward(gates, &cell, gradient))
    })
}

/// Overwrites the activated `gates` and `gradient` with the two inputs' gradients.
fn ssru_backward(mut gates: Matrix, cell: &Matrix, mut gradient: Matrix) -> [Matrix; 2] {
    let width = cell.columns;
    for ((gates, cell), gradient) in gates.iter_mut().zip(cell.iter()).zip(gradient.iter_mut()) {
        let (candidates, forgets) = gates.split_at_mut(width);
        for unit in 0..width {
            let forget = forgets[unit];
            let d_candidate = gradient[unit] * (1.0 - forget);
            forgets[unit] = d_candidate * forget * (cell[unit] - candidates[unit]);
            candidates[unit] = d_candidate;
            gradient[unit] *= forget;
        }
    }
    [gates, gradient]
}

pub fn gru_cell(from_input: Tensor<2>, from_state: Tensor<2>, state: Tensor<2>) -> Tensor<2> {
    let inputs = [from_input, from_state, state];
    fused(inputs, |[mut gates, from_state, state]| {
        let next = gru_forward(&mut gates, &from_state, &state);
        (next, move |gradient| {
            gru_backward(gates, from_state, &state, gradient)
        })
    })
}

/// Returns the next state, and overwrites the input's projection with the activated `gates`.
fn gru_forward(gates: &mut Matrix, from_state: &Matrix, state: &Matrix) -> Matrix {
    let hidden = state.columns;
    let mut next = Matrix::zeros(state.dims());
    vectorised!(|simd| {
        let projections = gates.iter_mut().zip(from_state.iter());
        let states = state.iter().zip(next.iter_mut());
        for ((gates, from_state), (state, next)) in projections.zip(states) {
            let (sigmoid_gates, candidate) = gates.split_at_mut(2 * hidden);
            vector::add_scaled(sigmoid_gates, 1.0, from_state);
            vector::sigmoid(simd, sigmoid_gates);
            let (reset, update) = sigmoid_gates.split_at(hidden);
            let candidate_h = &from_state[2 * hidden..];
            for ((candidate, reset), candidate_h) in
                candidate.iter_mut().zip(reset).zip(candidate_h)
            {
                *candidate += reset * candidate_h;
            }
            vector::tanh(simd, candidate);
            for ((next, state), (candidate, update)) in
                next.iter_mut().zip(state).zip(candidate.iter().zip(update))
            {
                *next = candidate + update * (state - candidate);
            }
        }
    });
    next
}

/// Overwrites the activated `gates`, `from_state` and `gradient` with the three inputs' gradients.
fn gru_backward(
    mut gates: Matrix,
    mut from_state: Matrix,
    state: &Matrix,
    mut gradient: Matrix,
) -> [Matrix; 3] {
    let hidden = state.columns;
    vectorised!(|_| {
        let projections = gates.iter_mut().zip(from_state.iter_mut());
        let states = state.iter().zip(gradient.iter_mut());
        for ((gates, from_state), (state, gradient)) in projections.zip(states) {
            let (sigmoid_gates, candidates) = gates.split_at_mut(2 * hidden);
            let (resets, updates) = sigmoid_gates.split_at_mut(hidden);
            let (sigmoid_gates_h, candidate_h) = from_state.split_at_mut(2 * hidden);
            for unit in 0..hidden {
                let reset = resets[unit];
                let update = updates[unit];
                let candidate = candidates[unit];
                let d_candidate = gradient[unit] * (1.0 - update) * (1.0 - candidate * candidate);
                resets[unit] = d_candidate * candidate_h[unit] * reset * (1.0 - reset);
                updates[unit] =
                    gradient[unit] * (state[unit] - candidate) * update * (1.0 - update);
                candidates[unit] = d_candidate;
                candidate_h[unit] = d_candidate * reset;
                gradient[unit] *= update;
            }
            sigmoid_gates_h.copy_from_slice(sigmoid_gates);
        }
    });
    [gates, from_state, gradient]
}
