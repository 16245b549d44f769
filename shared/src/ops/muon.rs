//! Muon (Jordan et al. 2024): a matrix moves along its momentum with the singular values made about
//! equal, so that rare directions are learnt as fast as common ones. The step is scaled to the
//! size of AdamW's (Liu et al. 2025), so that one learning rate serves both.

use burn::tensor::Tensor;

use super::cpu::{Matrix, is_tuned, vector, vectorised};

const MOMENTUM: f32 = 0.9;
/// Each round maps a singular value `s` to `as + bs³ + cs⁵`. Each is the quintic nearest to 1 on
/// what the round before leaves, found by Remez's method. The three take 0.012..1 to 0.78..1.22.
const ROUNDS: [[f32; 3]; 3] = [
    [8.014, -23.3074, 17.1973],
    [3.5255, -2.6159, 0.5164],
    [2.5277, -1.8518, 0.4323],
];
/// Keeps the largest singular value below 1, past which the quintics soar, whatever the rounding.
const HEADROOM: f32 = 1.01;
const EPSILON: f32 = 1e-12;

#[derive(Clone, Copy, Debug)]
pub struct Muon {
    pub learning_rate: f32,
    pub weight_decay: f32,
}

impl Muon {
    /// Moves `weight` along `gradient · factor`, where the factor is `[1, 1]`.
    pub fn step(
        self,
        weight: &mut Tensor<2>,
        momentum: &mut Tensor<2>,
        gradient: Tensor<2>,
        factor: Tensor<2>,
    ) {
        let [rows, columns] = weight.dims();
        let stride = 0.2 * (rows.max(columns) as f32).sqrt() * self.learning_rate;
        let kept = 1.0 - self.learning_rate * self.weight_decay;
        if !is_tuned(&weight.device()) {
            let gradient = gradient * factor;
            momentum.inplace(|momentum| momentum * MOMENTUM + gradient.clone());
            let ahead = momentum.clone() * MOMENTUM + gradient;
            let direction = if rows <= columns {
                plain(ahead)
            } else {
                plain(ahead.transpose()).transpose()
            };
            return weight.inplace(|weight| weight * kept - direction * stride);
        }

        let [mut weights, mut momenta, mut ahead] =
            [weight.extract(), momentum.extract(), gradient].map(Matrix::from);
        let factor = Matrix::from(factor).values()[0];
        vectorised!(|_| {
            for (momentum, gradient) in momenta.values_mut().iter_mut().zip(ahead.values_mut()) {
                *momentum = *momentum * MOMENTUM + *gradient * factor;
                *gradient = *momentum * MOMENTUM + *gradient * factor;
            }
        });
        let direction = tuned(ahead);
        vectorised!(|_| {
            vector::scale(weights.values_mut(), kept);
            vector::add_scaled(weights.values_mut(), -stride, direction.values());
        });
        (*weight, *momentum) = (weights.into(), momenta.into());
    }
}

/// Orthogonalises a wide matrix by Newton–Schulz iteration: `X ← aX + (bG + cG²)X` with `G = XXᵀ`.
fn plain(matrix: Tensor<2>) -> Tensor<2> {
    let norm = matrix.clone().square().sum().sqrt().reshape([1, 1]);
    ROUNDS.into_iter().fold(
        matrix * (norm * HEADROOM + EPSILON).recip(),
        |x, [a, b, c]| {
            let gram = x.clone().matmul(x.clone().transpose());
            x.clone() * a + (gram.clone() * b + gram.clone().matmul(gram) * c).matmul(x)
        },
    )
}

/// The same for any shape, with `G` taken on the short side.
fn tuned(mut x: Matrix) -> Matrix {
    let (is_wide, size) = (x.rows <= x.columns, x.rows.min(x.columns));
    vectorised!(|simd| {
        let norm = vector::dot(simd, x.values(), x.values()).sqrt();
        // What an unused unit leaves in the momentum would decay into slow subnormal products.
        let scale = (norm * HEADROOM + EPSILON).recip();
        for value in x.values_mut() {
            *value = if value.abs() * scale < 1e-8 {
                0.0
            } else {
                *value * scale
            };
        }
    });
    for [a, b, c] in ROUNDS {
        let vectors = if is_wide { x.view() } else { x.view().t() };
        let mut gram = Matrix::zeros([size, size]);
        gram.view_mut().add_product(vectors, vectors.t());
        // `aI + bG + cG²`, as `c` times `G² + (b/c)G`, and then the diagonal.
        let mut polynomial = gram.clone();
        vectorised!(|_| vector::scale(polynomial.values_mut(), b / c));
        polynomial.view_mut().add_product(gram.view(), gram.view());
        vectorised!(|_| vector::scale(polynomial.values_mut(), c));
        polynomial
            .values_mut()
            .iter_mut()
            .step_by(size + 1)
            .for_each(|value| *value += a);

        let [left, right] = if is_wide {
            [&polynomial, &x]
        } else {
            [&x, &polynomial]
        };
        let mut next = Matrix::zeros(x.dims());
        next.view_mut().add_product(left.view(), right.view());
        x = next;
    }
    x
}
