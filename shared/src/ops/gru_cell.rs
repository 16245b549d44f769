//! The gates of a GRU (Cho et al. 2014), in PyTorch's form: the reset gate is applied after the
//! state's projection.

use burn::tensor::{Tensor, activation};

use super::cpu::{Matrix, fused, is_tuned, vector, vectorised};

/// The next state. `from_input` and `from_state` are the two projections, `[rows, 3 · hidden]`,
/// in the order reset, update, candidate.
pub fn gru_cell(from_input: Tensor<2>, from_state: Tensor<2>, state: Tensor<2>) -> Tensor<2> {
    let [_, hidden] = state.dims();
    if !is_tuned(&state.device()) {
        let parts =
            |gates: Tensor<2>| [0, 1, 2].map(|gate| gates.clone().narrow(1, gate * hidden, hidden));
        let ([reset_x, update_x, new_x], [reset_h, update_h, new_h]) =
            (parts(from_input), parts(from_state));
        let reset = activation::sigmoid(reset_x + reset_h);
        let update = activation::sigmoid(update_x + update_h);
        let candidate = (new_x + reset * new_h).tanh();
        return candidate.clone() + update * (state - candidate);
    }

    fused(
        [from_input, from_state, state],
        |[mut gates, from_state, state]| {
            let mut next = Matrix::zeros(state.dims());
            vectorised!(|simd| {
                let rows = gates
                    .iter_mut()
                    .zip(from_state.iter())
                    .zip(state.iter().zip(next.iter_mut()));
                for ((gates, from_state), (state, next)) in rows {
                    let (switches, candidate) = gates.split_at_mut(2 * hidden);
                    vector::add_scaled(switches, 1.0, from_state);
                    vector::sigmoid(simd, switches);
                    let (reset, update) = switches.split_at(hidden);
                    for ((candidate, reset), new_h) in candidate
                        .iter_mut()
                        .zip(reset)
                        .zip(&from_state[2 * hidden..])
                    {
                        *candidate += reset * new_h;
                    }
                    vector::tanh(simd, candidate);
                    for ((next, state), (candidate, update)) in
                        next.iter_mut().zip(state).zip(candidate.iter().zip(update))
                    {
                        *next = candidate + update * (state - candidate);
                    }
                }
            });
            (next, move |gradient| {
                backward(gates, from_state, &state, gradient)
            })
        },
    )
}

/// Overwrites the activated `gates`, `from_state` and `gradient` with the three inputs' gradients.
fn backward(
    mut gates: Matrix,
    mut from_state: Matrix,
    state: &Matrix,
    mut gradient: Matrix,
) -> [Matrix; 3] {
    let hidden = state.columns;
    vectorised!(|_| {
        let rows = gates
            .iter_mut()
            .zip(from_state.iter_mut())
            .zip(state.iter().zip(gradient.iter_mut()));
        for ((gates, from_state), (state, gradient)) in rows {
            let (switches, candidates) = gates.split_at_mut(2 * hidden);
            let (resets, updates) = switches.split_at_mut(hidden);
            let (state_switches, new_h) = from_state.split_at_mut(2 * hidden);
            for unit in 0..hidden {
                let (reset, update, candidate) = (resets[unit], updates[unit], candidates[unit]);
                let d_candidate = gradient[unit] * (1.0 - update) * (1.0 - candidate * candidate);
                resets[unit] = d_candidate * new_h[unit] * reset * (1.0 - reset);
                updates[unit] =
                    gradient[unit] * (state[unit] - candidate) * update * (1.0 - update);
                candidates[unit] = d_candidate;
                new_h[unit] = d_candidate * reset;
                gradient[unit] *= update;
            }
            state_switches.copy_from_slice(switches);
        }
    });
    [gates, from_state, gradient]
}
