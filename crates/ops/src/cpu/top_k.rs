//! The likeliest next tokens.

use burn::tensor::Tensor;
use fearless_simd::prelude::*;

use super::simd::{vector, vectorised};
use super::{Matrix, Operand, any_tracked};
use crate::reference;

pub fn top_k(logits: Tensor<2>, k: usize) -> Tensor<2> {
    if any_tracked([&logits]) {
        return reference::top_k(logits, k);
    }
    let logits = Matrix::constant(logits);
    let mut output = Matrix::zeros([logits.rows, 2 * k]);
    vectorised!(|simd| {
        for (logits, output) in logits.iter().zip(output.iter_mut()) {
            let (best, ids) = output.split_at_mut(k);
            find_best(simd, logits, best, ids);
            let log_sum_exp = best[0] + vector::sum_exp(simd, logits, best[0]).ln();
            best.iter_mut().for_each(|logit| *logit -= log_sum_exp);
        }
    });
    output.into()
}

/// Writes the highest logits to `best`, in order, and their places to `ids`.
#[inline(always)]
fn find_best<S: Simd>(simd: S, logits: &[f32], best: &mut [f32], ids: &mut [f32]) {
    let lanes = S::f32s::LEN;
    let last = best.len() - 1;
    best.fill(f32::MIN);
    let chunks = logits.chunks_exact(lanes);
    let tail = logits.len() - chunks.remainder().len();
    let mut worst = S::f32s::splat(simd, f32::MIN);
    for (index, chunk) in chunks.enumerate() {
        // Few vectors hold anything better than the worst of the best so far.
        let mut better = S::f32s::from_slice(simd, chunk).simd_gt(worst).to_bitmask();
        while better != 0 {
            let lane = better.trailing_zeros() as usize;
            insert(best, ids, chunk[lane], index * lanes + lane);
            worst = S::f32s::splat(simd, best[last]);
            better &= better - 1;
        }
    }
    for (id, &logit) in logits.iter().enumerate().skip(tail) {
        insert(best, ids, logit, id);
    }
}

/// Puts `logit` in its place among the `best`, if it has one.
#[inline(always)]
fn insert(best: &mut [f32], ids: &mut [f32], logit: f32, id: usize) {
    let mut place = best.len();
    while place > 0 && logit > best[place - 1] {
        if place < best.len() {
            best[place] = best[place - 1];
            ids[place] = ids[place - 1];
        }
        place -= 1;
    }
    if place < best.len() {
        best[place] = logit;
        ids[place] = id as f32;
    }
}
