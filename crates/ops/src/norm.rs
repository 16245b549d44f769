//! Normalisation of each row.

use burn::tensor::Tensor;

use super::{dispatch, reference};

/// Layer normalisation (Ba et al. 2016).
pub struct LayerNorm {
    /// `[1, width]`
    pub gain: Tensor<2>,
    /// `[1, width]`
    pub bias: Tensor<2>,
}

impl LayerNorm {
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        dispatch!(
            input,
            layer_norm(input, self.gain.clone(), self.bias.clone())
        )
    }
}

/// Root-mean-square normalisation (Zhang and Sennrich 2019).
pub struct RmsNorm {
    /// `[1, width]`
    pub gain: Tensor<2>,
}

impl RmsNorm {
    pub const EPSILON: f32 = reference::RMS_NORM_EPSILON;

    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        dispatch!(input, rms_norm(input, self.gain.clone()))
    }
}
