//! Loops over one row, to be called inside `vectorised!`.

use fearless_simd::prelude::*;

/// The widest vector, in `f32` lanes. Rows padded to a multiple of it have no slow tail.
pub const MAX_LANES: usize = 16;

/// Loads fewer values than a vector holds, and fills the other lanes with `padding`.
#[inline(always)]
fn load_tail<S: Simd>(simd: S, tail: &[f32], padding: f32) -> S::f32s {
    let mut vector = S::f32s::splat(simd, padding);
    vector.as_mut_slice()[..tail.len()].copy_from_slice(tail);
    vector
}

#[inline(always)]
pub fn add_scaled(sum: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

#[inline(always)]
pub fn scale(values: &mut [f32], factor: f32) {
    for value in values {
        *value *= factor;
    }
}

#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let chunks = values.chunks_exact(S::f32s::LEN);
    let tail: f32 = chunks.remainder().iter().sum();
    let mut sum = S::f32s::splat(simd, 0.0);
    for chunk in chunks {
        sum += S::f32s::from_slice(simd, chunk);
    }
    sum.reduce_sum() + tail
}

/// How the bits of an `f32` in memory become a number.
pub trait Reading {
    fn vector<S: Simd>(stored: S::f32s) -> S::f32s;
    fn scalar(stored: f32) -> f32;
}

pub struct AsFloat;

impl Reading for AsFloat {
    #[inline(always)]
    fn vector<S: Simd>(stored: S::f32s) -> S::f32s {
        stored
    }

    #[inline(always)]
    fn scalar(stored: f32) -> f32 {
        stored
    }
}

/// As a signed integer, once shifted left by `SHIFT`.
pub struct AsInteger<const SHIFT: u32>;

impl<const SHIFT: u32> Reading for AsInteger<SHIFT> {
    #[inline(always)]
    fn vector<S: Simd>(stored: S::f32s) -> S::f32s {
        (stored.bitcast::<S::i32s>() << SHIFT).to_float()
    }

    #[inline(always)]
    fn scalar(stored: f32) -> f32 {
        (stored.to_bits() << SHIFT) as i32 as f32
    }
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    dot_reading::<S, AsFloat>(simd, left, right)
}

/// The dot product with `right` read in another way.
#[inline(always)]
pub fn dot_reading<S: Simd, R: Reading>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    let left = left.chunks_exact(S::f32s::LEN);
    let right = right.chunks_exact(S::f32s::LEN);
    let tail: f32 = left
        .remainder()
        .iter()
        .zip(right.remainder())
        .map(|(a, b)| a * R::scalar(*b))
        .sum();
    let mut sum = S::f32s::splat(simd, 0.0);
    for (a, b) in left.zip(right) {
        let b = R::vector::<S>(S::f32s::from_slice(simd, b));
        sum = S::f32s::from_slice(simd, a).mul_add(b, sum);
    }
    sum.reduce_sum() + tail
}

/// Unlike `max`, this is one instruction in wasm too, as it makes no promise about NaN.
#[inline(always)]
fn larger<S: Simd>(a: S::f32s, b: S::f32s) -> S::f32s {
    a.simd_lt(b).select(b, a)
}

/// Left to the compiler, this becomes a masked store, which is slow on AMD's processors.
#[inline(always)]
pub fn relu<S: Simd>(simd: S, values: &mut [f32]) {
    let mut chunks = values.chunks_exact_mut(S::f32s::LEN);
    for chunk in &mut chunks {
        larger::<S>(S::f32s::from_slice(simd, chunk), S::f32s::splat(simd, 0.0)).store_slice(chunk);
    }
    for value in chunks.into_remainder() {
        *value = if *value < 0.0 { 0.0 } else { *value };
    }
}

#[inline(always)]
pub fn max<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let chunks = values.chunks_exact(S::f32s::LEN);
    let tail = chunks.remainder().iter().copied().fold(f32::MIN, f32::max);
    let mut max = S::f32s::splat(simd, tail);
    for chunk in chunks {
        max = larger::<S>(max, S::f32s::from_slice(simd, chunk));
    }
    max.reduce_max()
}

/// Adding this to a float below 2²² leaves the nearest integer in the low bits of the mantissa.
pub const ROUNDER: f32 = 12_582_912.0;

/// `eˣ` for `x ≤ 0`, to a few parts in ten million. Below -60 it is exactly 0, which keeps
/// subnormal numbers, and their slow arithmetic, out of the products that follow.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // eˣ = 2ⁿ · eʳ with n whole and |r| ≤ ln 2 / 2, where a short Taylor series is enough.
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let r = (shifted - ROUNDER).mul_add(-std::f32::consts::LN_2, x);
    let mut series = S::f32s::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0f32] {
        series = series.mul_add(r, coefficient);
    }
    let power = S::f32s::from_bits((shifted.to_bits() + 127) << 23);
    x.simd_lt(-60.0)
        .select(S::f32s::splat(simd, 0.0), series * power)
}

/// `2ˣ` for `x ≤ 0`, to three parts in a million and never below 2⁻¹⁰⁰. It takes two thirds of
/// the instructions of [`exp`].
#[inline(always)]
fn rough_exp2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let x = larger::<S>(x, S::f32s::splat(simd, -100.0));
    let shifted = x + ROUNDER;
    let fraction = x - (shifted - ROUNDER);
    // The polynomial through (0, 1) with the least greatest relative error from -1/2 to 1/2.
    let mut power = S::f32s::splat(simd, 0.009_582_9);
    for coefficient in [0.055_906_4, 0.240_241, 0.693_124_2, 1.0f32] {
        power = power.mul_add(fraction, coefficient);
    }
    S::f32s::from_bits(power.to_bits() + (shifted.to_bits() << 23))
}

/// `Σ exp(value - max)`, to three parts in a million.
#[inline(always)]
pub fn sum_exp<S: Simd>(simd: S, values: &[f32], max: f32) -> f32 {
    use std::f32::consts::LOG2_E;

    let chunks = values.chunks_exact(S::f32s::LEN);
    let tail = load_tail(simd, chunks.remainder(), f32::MIN);
    let mut sum = rough_exp2(simd, (tail - max) * LOG2_E);
    for chunk in chunks {
        sum += rough_exp2(simd, (S::f32s::from_slice(simd, chunk) - max) * LOG2_E);
    }
    sum.reduce_sum()
}

/// Replaces each value by `exp((value - max) · factor)`, and returns their sum.
#[inline(always)]
pub fn exp_in_place<S: Simd>(simd: S, values: &mut [f32], max: f32, factor: f32) -> f32 {
    let mut chunks = values.chunks_exact_mut(S::f32s::LEN);
    let mut sum = S::f32s::splat(simd, 0.0);
    for chunk in &mut chunks {
        let power = exp(simd, (S::f32s::from_slice(simd, chunk) - max) * factor);
        power.store_slice(chunk);
        sum += power;
    }
    let tail = chunks.into_remainder();
    if !tail.is_empty() {
        let power = exp(simd, (load_tail(simd, tail, f32::MIN) - max) * factor);
        tail.copy_from_slice(&power.as_slice()[..tail.len()]);
        sum += power;
    }
    sum.reduce_sum()
}

/// Replaces `scores` by `softmax(scores · factor)`.
#[inline(always)]
pub fn softmax<S: Simd>(simd: S, scores: &mut [f32], factor: f32) {
    let max = max(simd, scores);
    let sum = exp_in_place(simd, scores, max, factor);
    scale(scores, sum.recip());
}

/// Turns the gradient of `weights = softmax(scores · factor)` into that of the scores.
#[inline(always)]
pub fn softmax_backward<S: Simd>(simd: S, gradient: &mut [f32], weights: &[f32], factor: f32) {
    let mean = dot(simd, gradient, weights);
    for (gradient, weight) in gradient.iter_mut().zip(weights) {
        *gradient = (*gradient - mean) * weight * factor;
    }
}

#[inline(always)]
fn logistic<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let small = exp(simd, -x.abs());
    x.simd_lt(0.0).select(small, S::f32s::splat(simd, 1.0)) / (small + 1.0)
}

#[inline(always)]
pub fn sigmoid<S: Simd>(simd: S, values: &mut [f32]) {
    let mut chunks = values.chunks_exact_mut(S::f32s::LEN);
    for chunk in &mut chunks {
        logistic(simd, S::f32s::from_slice(simd, chunk)).store_slice(chunk);
    }
    let tail = chunks.into_remainder();
    if !tail.is_empty() {
        let result = logistic(simd, load_tail(simd, tail, 0.0));
        tail.copy_from_slice(&result.as_slice()[..tail.len()]);
    }
}

#[inline(always)]
pub fn tanh<S: Simd>(simd: S, values: &mut [f32]) {
    scale(values, 2.0);
    sigmoid(simd, values);
    for value in values {
        *value = 2.0 * *value - 1.0;
    }
}

/// Writes `Σ weights[i] · values[rows[i]]` to an `output` of zeros. The rows of `values` are
/// `stride` apart.
#[inline(always)]
pub fn weighted_sum<S: Simd, R: Reading>(
    simd: S,
    output: &mut [f32],
    weights: &[f32],
    rows: &[u32],
    values: &[f32],
    stride: usize,
) {
    let mut done = weighted_blocks::<S, R, 4>(simd, output, weights, rows, values, stride);
    let (rest, later) = (&mut output[done..], &values[done..]);
    done += weighted_blocks::<S, R, 2>(simd, rest, weights, rows, later, stride);
    if done < output.len() {
        for (&weight, &row) in weights.iter().zip(rows) {
            let values = &values[row as usize * stride + done..];
            for (sum, value) in output[done..].iter_mut().zip(values) {
                *sum += weight * R::scalar(*value);
            }
        }
    }
}

/// The weighted sum for as many whole blocks of `VECTORS` as `output` has. Returns the values
/// written.
#[inline(always)]
fn weighted_blocks<S: Simd, R: Reading, const VECTORS: usize>(
    simd: S,
    output: &mut [f32],
    weights: &[f32],
    rows: &[u32],
    values: &[f32],
    stride: usize,
) -> usize {
    let lanes = S::f32s::LEN;
    let length = VECTORS * lanes;
    for (block, output) in output.chunks_exact_mut(length).enumerate() {
        let mut sums = [S::f32s::splat(simd, 0.0); VECTORS];
        for (&weight, &row) in weights.iter().zip(rows) {
            let values = &values[row as usize * stride + block * length..][..length];
            for (sum, values) in sums.iter_mut().zip(values.chunks_exact(lanes)) {
                *sum = R::vector::<S>(S::f32s::from_slice(simd, values)).mul_add(weight, *sum);
            }
        }
        for (sum, output) in sums.iter().zip(output.chunks_exact_mut(lanes)) {
            sum.store_slice(output);
        }
    }
    output.len() - output.len() % length
}
