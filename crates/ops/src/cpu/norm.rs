//! Layer normalisation and RMS normalisation.

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::simd::{vector, vectorised};
use super::{Matrix, fused};
use crate::reference::{LAYER_NORM_EPSILON, RMS_NORM_EPSILON};

pub fn layer_norm(input: Tensor<2>, gain: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
    fused([input, gain, bias], |[input, gain, bias]| {
        let mut output = Matrix::zeros(input.dims());
        vectorised!(|simd| {
            let gain = gain.values();
            let bias = bias.values();
            for (input, output) in input.iter().zip(output.iter_mut()) {
                standardise(simd, input, output);
                for ((value, gain), bias) in output.iter_mut().zip(gain).zip(bias) {
                    *value = *value * gain + bias;
                }
            }
        });
        (output, move |gradient| {
            vectorised!(|simd| layer_norm_backward(simd, &input, gain.values(), gradient))
        })
    })
}

/// Writes `input` with mean 0 and variance 1, and returns the factor that it was scaled by.
#[inline(always)]
fn standardise<S: Simd>(simd: S, input: &[f32], output: &mut [f32]) -> f32 {
    let width = input.len() as f32;
    let mean = vector::sum(simd, input) / width;
    for (output, input) in output.iter_mut().zip(input) {
        *output = input - mean;
    }
    let variance = vector::dot(simd, output, output) / width;
    let factor = (variance + LAYER_NORM_EPSILON).sqrt().recip();
    vector::scale(output, factor);
    factor
}

/// The gradients of the input, the gain and the bias.
#[inline(always)]
fn layer_norm_backward<S: Simd>(
    simd: S,
    input: &Matrix,
    gain: &[f32],
    mut gradient: Matrix,
) -> [Matrix; 3] {
    let width = input.columns;
    let d_bias = gradient.sum_rows();
    let mut d_gain = vec![0.0; width];
    let mut standard = vec![0.0; width];
    for (input, gradient) in input.iter().zip(gradient.iter_mut()) {
        let factor = standardise(simd, input, &mut standard);
        let outputs = gradient.iter_mut().zip(&mut d_gain);
        for ((gradient, d_gain), (standard, gain)) in outputs.zip(standard.iter().zip(gain)) {
            *d_gain += *gradient * standard;
            *gradient *= gain;
        }
        // Standardising ignores a shift and a scaling of its input, so both leave the gradient.
        let shift = vector::sum(simd, gradient) / width as f32;
        let scaling = vector::dot(simd, gradient, &standard) / width as f32;
        for (gradient, standard) in gradient.iter_mut().zip(&standard) {
            *gradient = (*gradient - shift - standard * scaling) * factor;
        }
    }
    [gradient, Matrix::new(d_gain, [1, width]), d_bias]
}

pub fn rms_norm(input: Tensor<2>, gain: Tensor<2>) -> Tensor<2> {
    fused([input, gain], |[input, gain]| {
        let mut output = Matrix::zeros(input.dims());
        vectorised!(|simd| {
            let gain = gain.values();
            for (input, output) in input.iter().zip(output.iter_mut()) {
                let factor = inverse_rms(simd, input);
                for ((output, input), gain) in output.iter_mut().zip(input).zip(gain) {
                    *output = input * (factor * gain);
                }
            }
        });
        (output, move |gradient| {
            vectorised!(|simd| rms_norm_backward(simd, &input, gain.values(), gradient))
        })
    })
}

#[inline(always)]
fn inverse_rms<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let mean_square = vector::dot(simd, row, row) / row.len() as f32;
    (mean_square + RMS_NORM_EPSILON).sqrt().recip()
}

/// The gradients of the input and the gain.
#[inline(always)]
fn rms_norm_backward<S: Simd>(
    simd: S,
    input: &Matrix,
    gain: &[f32],
    mut gradient: Matrix,
) -> [Matrix; 2] {
    let width = input.columns;
    let mut d_gain = vec![0.0; width];
    for (input, gradient) in input.iter().zip(gradient.iter_mut()) {
        let factor = inverse_rms(simd, input);
        let outputs = gradient.iter_mut().zip(&mut d_gain);
        for ((gradient, d_gain), (input, gain)) in outputs.zip(input.iter().zip(gain)) {
            *gradient *= factor;
            *d_gain += *gradient * input;
            *gradient *= gain;
        }
        // The norm ignores a scaling of its input, so that leaves the gradient.
        let scaling = vector::dot(simd, gradient, input) * factor * factor / width as f32;
        vector::add_scaled(gradient, -scaling, input);
    }
    [gradient, Matrix::new(d_gain, [1, width])]
}
