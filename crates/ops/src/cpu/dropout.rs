//! Dropout, alone and fused with a residual connection.

use burn::tensor::Tensor;

use super::simd::{vector, vectorised};
use super::{Matrix, fused};
use crate::operands::DropoutMask;

pub fn dropout(input: Tensor<2>, mask: DropoutMask) -> Tensor<2> {
    fused([input], |[input]| {
        (apply(mask, input), move |gradient| [apply(mask, gradient)])
    })
}

pub fn add_dropout(residual: Tensor<2>, branch: Tensor<2>, mask: Option<DropoutMask>) -> Tensor<2> {
    let apply_any = move |values| match mask {
        Some(mask) => apply(mask, values),
        None => values,
    };
    fused([residual, branch], |[residual, branch]| {
        let mut sum = apply_any(branch);
        vectorised!(|_| vector::add_scaled(sum.values_mut(), 1.0, residual.values()));
        (sum, move |gradient: Matrix| {
            [gradient.clone(), apply_any(gradient)]
        })
    })
}

fn apply(mask: DropoutMask, mut matrix: Matrix) -> Matrix {
    vectorised!(|_| {
        for (index, value) in matrix.values_mut().iter_mut().enumerate() {
            let mut hash = (index as u32)
                .wrapping_mul(DropoutMask::INDEX_MULTIPLIER)
                .wrapping_add(mask.seed);
            for (shift, multiplier) in DropoutMask::ROUNDS {
                hash = (hash ^ (hash >> shift)).wrapping_mul(multiplier);
            }
            *value *= if hash < mask.threshold {
                0.0
            } else {
                mask.gain
            };
        }
    });
    matrix
}
