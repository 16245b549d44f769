//! The likeliest next tokens. Inference only.

use burn::tensor::{Tensor, activation};
use fearless_simd::prelude::*;

use super::cpu::{Matrix, is_tuned, vector, vectorised};

/// From `[rows, vocabulary]` logits to `[rows, 2 · k]`: the `k` highest log-probabilities, best
/// first, then their ids. The ids are floats so that one read from the device brings both.
/// burn needs `k` to be less than the vocabulary.
pub fn top_k(logits: Tensor<2>, k: usize) -> Tensor<2> {
    if !is_tuned(&logits.device()) {
        let ids = logits.clone().argtopk(k, 1);
        let best = activation::log_softmax(logits, 1).gather(1, ids.clone());
        return Tensor::cat(vec![best, ids.float()], 1);
    }
    let logits = Matrix::from(logits);
    let mut output = Matrix::zeros([logits.rows, 2 * k]);
    vectorised!(|simd| {
        for (logits, output) in logits.iter().zip(output.iter_mut()) {
            let (best, ids) = output.split_at_mut(k);
            find_best(simd, logits, best, ids);
            let normaliser = best[0] + vector::sum_exp(simd, logits, best[0]).ln();
            best.iter_mut().for_each(|logit| *logit -= normaliser);
        }
    });
    output.into()
}

#[inline(always)]
fn find_best<S: Simd>(simd: S, logits: &[f32], best: &mut [f32], ids: &mut [f32]) {
    let (lanes, last) = (S::f32s::LEN, best.len() - 1);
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

#[inline(always)]
fn insert(best: &mut [f32], ids: &mut [f32], logit: f32, id: usize) {
    let mut place = best.len();
    while place > 0 && logit > best[place - 1] {
        if place < best.len() {
            (best[place], ids[place]) = (best[place - 1], ids[place - 1]);
        }
        place -= 1;
    }
    if place < best.len() {
        (best[place], ids[place]) = (logit, id as f32);
    }
}
