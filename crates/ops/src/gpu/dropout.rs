//! Dropout, alone and fused with a residual connection. The mask is hashed on the device.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::launch;
use super::{Matrix, fused};
use crate::operands::DropoutMask;

const KEEP_ALL: DropoutMask = DropoutMask {
    seed: 0,
    threshold: 0,
    gain: 1.0,
};

pub fn dropout(input: Tensor<2>, mask: DropoutMask) -> Tensor<2> {
    fused([input], |[input]| {
        let backward = move |gradient| [apply(mask, &gradient, None)];
        (apply(mask, &input, None), backward)
    })
}

pub fn add_dropout(residual: Tensor<2>, branch: Tensor<2>, mask: Option<DropoutMask>) -> Tensor<2> {
    fused([residual, branch], |[residual, branch]| {
        let sum = apply(mask.unwrap_or(KEEP_ALL), &branch, Some(&residual));
        (sum, move |gradient: Matrix| {
            let d_branch = mask.map(|mask| apply(mask, &gradient, None));
            [gradient.clone(), d_branch.unwrap_or(gradient)]
        })
    })
}

fn apply(mask: DropoutMask, input: &Matrix, residual: Option<&Matrix>) -> Matrix {
    let output = input.empty_like();
    launch!(
        drop_and_add,
        input,
        input.len(),
        [
            input.arg(),
            residual.unwrap_or(input).arg(),
            output.arg(),
            mask.seed,
            mask.threshold,
            mask.gain,
            residual.is_some()
        ]
    );
    output
}

#[cube(launch_unchecked)]
fn drop_and_add(
    input: &[f32],
    residual: &[f32],
    output: &mut [f32],
    seed: u32,
    threshold: u32,
    gain: f32,
    #[comptime] has_residual: bool,
) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        let mut hash = u32::cast_from(at) * comptime![DropoutMask::INDEX_MULTIPLIER] + seed;
        #[unroll]
        for round in 0..comptime![DropoutMask::ROUNDS.len()] {
            let shift = comptime![DropoutMask::ROUNDS[round].0];
            hash = (hash ^ (hash >> shift)) * comptime![DropoutMask::ROUNDS[round].1];
        }
        let mut value = select(hash < threshold, 0.0, input[at] * gain);
        if has_residual {
            value += residual[at];
        }
        output[at] = value;
    }
}
