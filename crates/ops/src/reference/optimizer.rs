//! The arithmetic of the optimisers.

use burn::tensor::Tensor;

use crate::operands::ProductPrecision;

pub fn sum_gradients(replicas: Vec<Vec<Tensor<2>>>) -> (Vec<Tensor<2>>, Tensor<2>) {
    let add = |sums: Vec<Tensor<2>>, next: Vec<Tensor<2>>| {
        Vec::from_iter(sums.into_iter().zip(next).map(|(sum, next)| sum + next))
    };
    let sums = replicas
        .into_iter()
        .reduce(add)
        .expect("there is a replica");
    let squares = sums.iter().map(|sum| sum.clone().square().sum());
    let squared_norm = Tensor::cat(squares.collect(), 0).sum().reshape([1, 1]);
    (sums, squared_norm)
}

/// The running means of one parameter's gradient and of its square.
#[derive(Clone)]
pub struct Moments {
    pub first: Tensor<2>,
    pub second: Tensor<2>,
}

/// The coefficients of AdamW at update `t`.
#[derive(Clone, Copy, PartialEq)]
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

pub struct AdamStep<'a> {
    pub update: AdamUpdate,
    pub weight: &'a mut Tensor<2>,
    pub moments: &'a mut Moments,
    pub gradient: Tensor<2>,
}

pub fn adam(steps: Vec<AdamStep>, factor: &Tensor<2>) {
    for step in steps {
        let update = step.update;
        let [beta1, beta2] = update.betas;
        let Moments { first, second } = step.moments;
        let gradient = step.gradient * factor.clone();
        first.inplace(|first| first * beta1 + gradient.clone() * (1.0 - beta1));
        second.inplace(|second| second * beta2 + gradient.square() * (1.0 - beta2));
        let direction =
            first.clone() / (second.clone().sqrt() * update.bias_correction + update.epsilon);
        step.weight
            .inplace(|weight| weight * update.decay - direction * update.step_size);
    }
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

pub struct MuonStep<'a> {
    pub update: MuonUpdate,
    pub weight: &'a mut Tensor<2>,
    pub momentum: &'a mut Tensor<2>,
    pub gradient: Tensor<2>,
}

pub fn muon(steps: Vec<MuonStep>, factor: &Tensor<2>) {
    for step in steps {
        let update = step.update;
        let [rows, columns] = step.weight.dims();
        let gradient = step.gradient * factor.clone();
        step.momentum
            .inplace(|momentum| momentum * MuonUpdate::MOMENTUM + gradient.clone());
        let nesterov = step.momentum.clone() * MuonUpdate::MOMENTUM + gradient;
        let direction = if rows <= columns {
            orthogonalise(nesterov)
        } else {
            orthogonalise(nesterov.transpose()).transpose()
        };
        step.weight
            .inplace(|weight| weight * update.decay - direction * update.step_size);
    }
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
