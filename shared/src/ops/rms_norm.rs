//! Root-mean-square normalisation (Zhang and Sennrich 2019), with T5's epsilon. Inference only.

use burn::tensor::Tensor;

use super::cpu::{Matrix, is_tuned, vector, vectorised};

pub struct RmsNorm {
    /// `[1, width]`
    pub gain: Tensor<2>,
}

impl RmsNorm {
    pub const EPSILON: f32 = 1e-6;

    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        if !is_tuned(&input.device()) {
            let size = (input.clone().square().mean_dim(1) + Self::EPSILON).sqrt();
            return input / size * self.gain.clone();
        }
        let (mut rows, gain) = (Matrix::from(input), Matrix::from(self.gain.clone()));
        vectorised!(|simd| {
            for row in rows.iter_mut() {
                let mean_square = vector::dot(simd, row, row) / row.len() as f32;
                let factor = (mean_square + Self::EPSILON).sqrt().recip();
                for (value, gain) in row.iter_mut().zip(gain.values()) {
                    *value *= factor * gain;
                }
            }
        });
        rows.into()
    }
}
