//! The two halves of an update: summing the replicas' gradients, and AdamW's step
//! (Loshchilov and Hutter 2019). On the CPU both spread over the current rayon pool.

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::cpu::{Matrix, is_tuned, level, vector};

/// The elements that one thread takes at a time. Fixed, so that sums do not depend on the pool.
const CHUNK: usize = 1 << 14;

/// Adds `gradients` in order, on the device of the first. Returns the sum and its `[1, 1]` squared
/// norm.
pub fn sum_gradients(gradients: Vec<Tensor<2>>) -> (Tensor<2>, Tensor<2>) {
    let mut gradients = gradients.into_iter();
    let first = gradients.next().expect("there is at least one replica");
    let device = first.device();
    if !is_tuned(&device) {
        let sum = gradients.fold(first, |sum, gradient| sum + gradient.to_device(&device));
        return (sum.clone(), sum.square().sum().reshape([1, 1]));
    }
    let (mut sum, others) = (
        Matrix::from(first),
        Vec::from_iter(gradients.map(Matrix::from)),
    );
    let level = level();
    let add = |(index, sum): (usize, &mut [f32])| {
        fearless_simd::dispatch!(level, simd => {
            for other in &others {
                vector::add_scaled(sum, 1.0, &other.values()[index * CHUNK..]);
            }
            vector::dot(simd, sum, sum)
        })
    };
    let squares: Vec<f32> = sum
        .values_mut()
        .par_chunks_mut(CHUNK)
        .enumerate()
        .map(add)
        .collect();
    (
        sum.into(),
        Matrix::new(vec![squares.iter().sum()], [1, 1]).into(),
    )
}

/// The settings of one update.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    pub learning_rate: f32,
    pub betas: [f32; 2],
    pub epsilon: f32,
    pub weight_decay: f32,
    /// Counted from 1.
    pub update: u64,
}

/// The running means of one parameter's gradient and of its square.
pub struct Moments {
    pub first: Tensor<2>,
    pub second: Tensor<2>,
}

impl Adam {
    /// Moves `weight` along `gradient · factor`. The factor is `[1, 1]`, so that clipping needs no
    /// read from the device.
    pub fn step(
        self,
        weight: &mut Tensor<2>,
        moments: &mut Moments,
        gradient: Tensor<2>,
        factor: Tensor<2>,
    ) {
        let [beta1, beta2] = self.betas;
        let unbias = |beta: f32| (1.0 - f64::from(beta).powf(self.update as f64)).recip() as f32;
        let (stride, spread) = (self.learning_rate * unbias(beta1), unbias(beta2).sqrt());
        let kept = 1.0 - self.learning_rate * self.weight_decay;

        if !is_tuned(&weight.device()) {
            let gradient = gradient * factor;
            moments
                .first
                .inplace(|first| first * beta1 + gradient.clone() * (1.0 - beta1));
            moments
                .second
                .inplace(|second| second * beta2 + gradient.square() * (1.0 - beta2));
            let direction =
                moments.first.clone() / (moments.second.clone().sqrt() * spread + self.epsilon);
            return weight.inplace(|weight| weight * kept - direction * stride);
        }

        let (gradient, factor, level) = (
            Matrix::from(gradient),
            Matrix::from(factor).values()[0],
            level(),
        );
        let tensors = [weight, &mut moments.first, &mut moments.second];
        let mut tensors = tensors.map(|tensor| (Matrix::from(tensor.extract()), tensor));
        let [weights, firsts, seconds] = tensors
            .each_mut()
            .map(|(matrix, _)| matrix.values_mut().par_chunks_mut(CHUNK));
        (weights, firsts, seconds, gradient.values().par_chunks(CHUNK)).into_par_iter().for_each(
            |(weights, firsts, seconds, gradients)| {
                // The moments of an unused embedding would decay into slow subnormal numbers.
                let flush = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
                fearless_simd::dispatch!(level, _ => {
                    let elements = weights.iter_mut().zip(gradients).zip(firsts.iter_mut().zip(seconds));
                    for ((weight, gradient), (first, second)) in elements {
                        let gradient = gradient * factor;
                        *first = flush(*first * beta1 + gradient * (1.0 - beta1));
                        *second = flush(*second * beta2 + gradient * gradient * (1.0 - beta2));
                        *weight = *weight * kept - *first / (second.sqrt() * spread + self.epsilon) * stride;
                    }
                });
            },
        );
        for (matrix, tensor) in tensors {
            *tensor = matrix.into();
        }
    }
}
