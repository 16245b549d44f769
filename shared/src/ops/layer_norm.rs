//! Layer normalisation (Ba et al. 2016).

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::cpu::{Matrix, fused, is_tuned, vector, vectorised};

const EPSILON: f32 = 1e-5;

pub struct LayerNorm {
    /// `[1, width]`
    pub gain: Tensor<2>,
    /// `[1, width]`
    pub bias: Tensor<2>,
}

impl LayerNorm {
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let (gain, bias) = (self.gain.clone(), self.bias.clone());
        if !is_tuned(&input.device()) {
            let centred = input.clone() - input.mean_dim(1);
            let deviation = (centred.clone().square().mean_dim(1) + EPSILON).sqrt();
            return centred / deviation * gain + bias;
        }
        fused([input, gain, bias], |[input, gain, bias]| {
            let mut output = Matrix::zeros(input.dims());
            vectorised!(|simd| {
                let (gain, bias) = (gain.values(), bias.values());
                for (input, output) in input.iter().zip(output.iter_mut()) {
                    standardise(simd, input, output);
                    for ((value, gain), bias) in output.iter_mut().zip(gain).zip(bias) {
                        *value = *value * gain + bias;
                    }
                }
            });
            (output, move |gradient| {
                vectorised!(|simd| backward(simd, &input, gain.values(), gradient))
            })
        })
    }
}

/// Writes `input` with mean 0 and variance 1, and returns the factor that it was scaled by.
#[inline(always)]
fn standardise<S: Simd>(simd: S, input: &[f32], output: &mut [f32]) -> f32 {
    let width = input.len() as f32;
    let mean = vector::sum(simd, input) / width;
    for (output, input) in output.iter_mut().zip(input) {
        *output = input - mean;
    }
    let factor = (vector::dot(simd, output, output) / width + EPSILON)
        .sqrt()
        .recip();
    vector::scale(output, factor);
    factor
}

#[inline(always)]
fn backward<S: Simd>(simd: S, input: &Matrix, gain: &[f32], mut gradient: Matrix) -> [Matrix; 3] {
    let width = input.columns;
    let d_bias = gradient.sum_rows();
    let (mut d_gain, mut standard) = (vec![0.0; width], vec![0.0; width]);
    for (input, gradient) in input.iter().zip(gradient.iter_mut()) {
        let factor = standardise(simd, input, &mut standard);
        for (((gradient, d_gain), standard), gain) in gradient
            .iter_mut()
            .zip(&mut d_gain)
            .zip(&standard)
            .zip(gain)
        {
            *d_gain += *gradient * standard;
            *gradient *= gain;
        }
        let mean = vector::sum(simd, gradient) / width as f32;
        let along = vector::dot(simd, gradient, &standard) / width as f32;
        for (gradient, standard) in gradient.iter_mut().zip(&standard) {
            *gradient = (*gradient - mean - standard * along) * factor;
        }
    }
    [gradient, Matrix::new(d_gain, [1, width]), d_bias]
}
