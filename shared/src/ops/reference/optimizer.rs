//! The arithmetic of the optimisers.

use burn::tensor::Tensor;

use crate::ops::operands::ProductPrecision;

pub fn sum_gradients(
    first: Tensor<2>,
    others: impl Iterator<Item = Tensor<2>>,
) -> (Tensor<2>, Tensor<2>) {
    let device = first.device();
    let sum = others.fold(first, |sum, gradient| sum + gradient.to_device(&device));
    let squared_norm = sum.clone().square().sum().reshape([1, 1]);
    (sum, squared_norm)
}

/// The running means of one parameter's gradient and of its square.
#[derive(Clone)]
pub struct Moments {
    pub first: Tensor<2>,
    pub second: Tensor<2>,
}

/// The coefficients of AdamW at update `t`.
#[derive(Clone, Copy)]
pub struct AdamUpdate {
    pub betas: [f32; 2],
    pub epsilon: f32,
    /// `learning rate / (1 - β₁ᵗ)`
    pub step_size: f32,
    /// `1 / √(1 - β₂ᵗ)`
    pub bias_correction: f32,
    /// `1 - learning rate · weight decay`
    pub decay: f32,
}

pub fn adam(
    update: AdamUpdate,
    weight: &mut Tensor<2>,
    moments: &mut Moments,
    gradient: Tensor<2>,
    factor: Tensor<2>,
) {
    let [beta1, beta2] = update.betas;
    let Moments { first, second } = moments;
    let gradient = gradient * factor;
    first.inplace(|first| first * beta1 + gradient.clone() * (1.0 - beta1));
    second.inplace(|second| second * beta2 + gradient.square() * (1.0 - beta2));
    let direction =
        first.clone() / (second.clone().sqrt() * update.bias_correction + update.epsilon);
    weight.inplace(|weight| weight * update.decay - direction * update.step_size);
}

/// The coefficients of Muon at one update of one matrix.
#[derive(Clone, Copy)]
pub struct MuonUpdate {
    pub step_size: f32,
    /// `1 - learning rate · weight decay`
    pub decay: f32,
    pub precision: ProductPrecision,
}

impl MuonUpdate {
    pub const MOMENTUM: f32 = 0.9;
    /// The `[a, b, c]` of each Newton–Schulz round, which maps a singular value `s` to
    /// `as + bs³ + cs⁵`. Each is the quintic nearest to 1 on what the round before leaves, found by
    /// Remez's method. The three take 0.012..1 to 0.78..1.22.
    pub const ROUNDS: [[f32; 3]; 3] = [
        [8.014, -23.3074, 17.1973],
        [3.5255, -2.6159, 0.5164],
        [2.5277, -1.8518, 0.4323],
    ];
    /// The matrix is first divided by its norm times this. The quintics grow fast past 1, so the
    /// largest singular value must stay below 1 whatever the rounding.
    pub const HEADROOM: f32 = 1.01;
    pub const EPSILON: f32 = 1e-12;
}

pub fn muon(
    update: MuonUpdate,
    weight: &mut Tensor<2>,
    momentum: &mut Tensor<2>,
    gradient: Tensor<2>,
    factor: Tensor<2>,
) {
    let [rows, columns] = weight.dims();
    let gradient = gradient * factor;
    momentum.inplace(|momentum| momentum * MuonUpdate::MOMENTUM + gradient.clone());
    let nesterov = momentum.clone() * MuonUpdate::MOMENTUM + gradient;
    let direction = if rows <= columns {
        orthogonalise(nesterov)
    } else {
        orthogonalise(nesterov.transpose()).transpose()
    };
    weight.inplace(|weight| weight * update.decay - direction * update.step_size);
}

/// The Newton–Schulz iteration on a wide matrix: `X ← aX + (bG + cG²)X` with `G = XXᵀ`.
fn orthogonalise(matrix: Tensor<2>) -> Tensor<2> {
    let norm = matrix.clone().square().sum().sqrt().reshape([1, 1]);
    let mut x = matrix * (norm * MuonUpdate::HEADROOM + MuonUpdate::EPSILON).recip();
    for [a, b, c] in MuonUpdate::ROUNDS {
        let gram = x.clone().matmul(x.clone().transpose());
        let polynomial = gram.clone() * b + gram.clone().matmul(gram) * c;
        x = x.clone() * a + polynomial.matmul(x);
    }
    x
}
