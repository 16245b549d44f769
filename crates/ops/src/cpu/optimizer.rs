//! The arithmetic of the optimisers, in place and in as few passes over memory as they allow.

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::simd::gemm::Kernel;
use super::simd::{level, vector, vectorised};
use super::{Matrix, Operand, float_kernel_for};
use crate::reference::{AdamStep, AdamUpdate, MuonStep, MuonUpdate};

/// The elements that one thread takes at a time. Fixed, so that sums do not depend on the pool.
const CHUNK: usize = 1 << 14;

pub fn sum_gradients(replicas: Vec<Vec<Tensor<2>>>) -> (Vec<Tensor<2>>, Tensor<2>) {
    let mut by_parameter = vec![Vec::new(); replicas[0].len()];
    for replica in replicas {
        for (terms, gradient) in by_parameter.iter_mut().zip(replica) {
            terms.push(Matrix::constant(gradient));
        }
    }
    let (sums, squares): (_, Vec<f32>) = by_parameter.into_par_iter().map(sum_and_square).unzip();
    (sums, Matrix::scalar(squares.iter().sum()).into())
}

/// The sum of `terms`, and its squared norm.
fn sum_and_square(mut terms: Vec<Matrix>) -> (Tensor<2>, f32) {
    let mut sum = terms.remove(0);
    let level = level();
    let add_and_square = |(index, sum): (usize, &mut [f32])| {
        fearless_simd::dispatch!(level, simd => {
            for term in &terms {
                vector::add_scaled(sum, 1.0, &term.values()[index * CHUNK..]);
            }
            vector::dot(simd, sum, sum)
        })
    };
    let chunks = sum.values_mut().par_chunks_mut(CHUNK).enumerate();
    let squares: Vec<f32> = chunks.map(add_and_square).collect();
    (sum.into(), squares.iter().sum())
}

pub fn adam(steps: Vec<AdamStep>, factor: &Tensor<2>) {
    let factor = Matrix::constant(factor.clone()).values()[0];
    steps
        .into_par_iter()
        .for_each(|step| adam_step(step, factor));
}

fn adam_step(step: AdamStep, factor: f32) {
    let AdamStep {
        update,
        weight,
        moments,
        gradient,
    } = step;
    let mut weights = Matrix::constant(weight.extract());
    let mut firsts = Matrix::constant(moments.first.extract());
    let mut seconds = Matrix::constant(moments.second.extract());
    let gradients = Matrix::constant(gradient);
    let level = level();
    let chunks = (
        weights.values_mut().par_chunks_mut(CHUNK),
        firsts.values_mut().par_chunks_mut(CHUNK),
        seconds.values_mut().par_chunks_mut(CHUNK),
        gradients.values().par_chunks(CHUNK),
    );
    chunks
        .into_par_iter()
        .for_each(|(weights, firsts, seconds, gradients)| {
            fearless_simd::dispatch!(level, _ => {
                adam_chunk(update, weights, [firsts, seconds], gradients, factor)
            });
        });
    *weight = weights.into();
    moments.first = firsts.into();
    moments.second = seconds.into();
}

#[inline(always)]
fn adam_chunk(
    update: AdamUpdate,
    weights: &mut [f32],
    [firsts, seconds]: [&mut [f32]; 2],
    gradients: &[f32],
    factor: f32,
) {
    let [beta1, beta2] = update.betas;
    // The moments of an unused embedding would decay into slow subnormal numbers.
    let flush = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
    let moments = firsts.iter_mut().zip(seconds);
    for ((weight, gradient), (first, second)) in weights.iter_mut().zip(gradients).zip(moments) {
        let gradient = gradient * factor;
        *first = flush(*first * beta1 + gradient * (1.0 - beta1));
        *second = flush(*second * beta2 + gradient * gradient * (1.0 - beta2));
        let direction = *first / (second.sqrt() * update.bias_correction + update.epsilon);
        *weight = *weight * update.decay - direction * update.step_size;
    }
}

pub fn muon(steps: Vec<MuonStep>, factor: &Tensor<2>) {
    let factor = Matrix::constant(factor.clone()).values()[0];
    steps
        .into_par_iter()
        .for_each(|step| muon_step(step, factor));
}

fn muon_step(step: MuonStep, factor: f32) {
    let MuonStep {
        update,
        weight,
        momentum,
        gradient,
    } = step;
    let mut weights = Matrix::constant(weight.extract());
    let mut momenta = Matrix::constant(momentum.extract());
    // The gradient is overwritten with Nesterov's look-ahead.
    let mut nesterov = Matrix::constant(gradient);
    vectorised!(|_| {
        for (momentum, gradient) in momenta.values_mut().iter_mut().zip(nesterov.values_mut()) {
            *momentum = *momentum * MuonUpdate::MOMENTUM + *gradient * factor;
            *gradient = *momentum * MuonUpdate::MOMENTUM + *gradient * factor;
        }
    });
    let direction = orthogonalise(float_kernel_for(update.precision), nesterov);
    vectorised!(|_| {
        vector::scale(weights.values_mut(), update.decay);
        vector::add_scaled(weights.values_mut(), -update.step_size, direction.values());
    });
    *weight = weights.into();
    *momentum = momenta.into();
}

/// The Newton–Schulz iteration on a matrix of any shape, with the Gram matrix `G` taken on its
/// short side.
fn orthogonalise(kernel: Kernel, mut x: Matrix) -> Matrix {
    vectorised!(|simd| {
        let norm = vector::dot(simd, x.values(), x.values()).sqrt();
        let scale = (norm * MuonUpdate::HEADROOM + MuonUpdate::EPSILON).recip();
        for value in x.values_mut() {
            // What an unused unit leaves in the momentum would decay into slow subnormal products.
            let is_negligible = value.abs() * scale < 1e-8;
            *value = if is_negligible { 0.0 } else { *value * scale };
        }
    });
    let is_wide = x.rows <= x.columns;
    for [a, b, c] in MuonUpdate::ROUNDS {
        let wide = if is_wide { x.view() } else { x.view().t() };
        let gram = Matrix::product(kernel, wide, wide.t());
        // `aI + bG + cG²`, as `c` times `G² + (b/c)G`, and then the diagonal.
        let mut polynomial = gram.clone();
        vectorised!(|_| vector::scale(polynomial.values_mut(), b / c));
        polynomial
            .view_mut()
            .add_product(kernel, gram.view(), gram.view());
        vectorised!(|_| vector::scale(polynomial.values_mut(), c));
        for diagonal in polynomial.values_mut().iter_mut().step_by(gram.columns + 1) {
            *diagonal += a;
        }
        x = if is_wide {
            Matrix::product(kernel, polynomial.view(), x.view())
        } else {
            Matrix::product(kernel, x.view(), polynomial.view())
        };
    }
    x
}
