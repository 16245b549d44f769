//! Additive attention, which reads the keys where they lie.

use burn::tensor::Tensor;

use super::simd::{vector, vectorised};
use super::{Matrix, fused};
use crate::operands::{Attended, KeyRows, MASKED};

pub fn additive_attention(
    queries: Tensor<2>,
    keys: Tensor<2>,
    values: Tensor<2>,
    v: Tensor<2>,
    key_rows: &KeyRows,
) -> Attended {
    let [count, _] = queries.dims();
    let columns = key_rows.columns();
    let mut weights = Matrix::new(vec![MASKED; count * columns], [count, columns]);
    let context = fused([queries, keys, values, v], |inputs| {
        let context = forward(&inputs, &mut weights, key_rows);
        let weights = weights.clone();
        let key_rows = KeyRows::new(key_rows.iter().map(|rows| rows.iter().copied()));
        (context, move |gradient| {
            backward(&inputs, &weights, &key_rows, &gradient)
        })
    });
    Attended {
        context,
        weights: weights.into(),
    }
}

/// `energy = relu(query + key)`
#[inline(always)]
fn write_energy(energy: &mut [f32], query: &[f32], key: &[f32]) {
    for ((energy, query), key) in energy.iter_mut().zip(query).zip(key) {
        let sum = query + key;
        *energy = if sum < 0.0 { 0.0 } else { sum };
    }
}

/// Returns the context, and writes the attention over `weights`, which arrive all [`MASKED`].
fn forward(inputs: &[Matrix; 4], weights: &mut Matrix, key_rows: &KeyRows) -> Matrix {
    let queries = &inputs[0];
    let [_, keys, values, v] = inputs.each_ref().map(Matrix::values);
    let width = queries.columns;
    let mut context = Matrix::zeros(queries.dims());
    let mut energy = vec![0.0; width];
    vectorised!(|simd| {
        let outputs = context.iter_mut().zip(weights.iter_mut());
        for ((query, rows), (context, weights)) in queries.iter().zip(key_rows.iter()).zip(outputs)
        {
            for (score, &row) in weights.iter_mut().zip(rows) {
                write_energy(&mut energy, query, &keys[row as usize * width..]);
                *score = vector::dot(simd, &energy, v);
            }
            vector::softmax(simd, weights, 1.0);
            vector::weighted_sum::<_, vector::AsFloat>(simd, context, weights, rows, values, width);
        }
    });
    context
}

fn backward(
    inputs: &[Matrix; 4],
    weights: &Matrix,
    key_rows: &KeyRows,
    gradient: &Matrix,
) -> [Matrix; 4] {
    let queries = &inputs[0];
    let [_, keys, values, v] = inputs.each_ref().map(Matrix::values);
    let width = queries.columns;
    let mut gradients = inputs.each_ref().map(|input| Matrix::zeros(input.dims()));
    let [d_queries, d_keys, d_values, d_v] = gradients.each_mut().map(Matrix::values_mut);
    let mut energy = vec![0.0; width];
    let mut d_scores = vec![0.0; weights.columns];
    vectorised!(|simd| {
        let per_query = queries
            .iter()
            .zip(d_queries.chunks_exact_mut(width))
            .zip(weights.iter().zip(key_rows.iter()));
        for (((query, d_query), (weights, rows)), gradient) in per_query.zip(gradient.iter()) {
            for ((d_score, &weight), &row) in d_scores.iter_mut().zip(weights).zip(rows) {
                *d_score = vector::dot(simd, gradient, &values[row as usize * width..][..width]);
                vector::add_scaled(&mut d_values[row as usize * width..], weight, gradient);
            }
            let d_scores = &mut d_scores[..rows.len()];
            vector::softmax_backward(simd, d_scores, &weights[..rows.len()], 1.0);
            for (&d_score, &row) in d_scores.iter().zip(rows) {
                write_energy(&mut energy, query, &keys[row as usize * width..]);
                vector::add_scaled(d_v, d_score, &energy);
                let targets = d_query.iter_mut().zip(&mut d_keys[row as usize * width..]);
                for ((d_query, d_key), (&energy, &v)) in targets.zip(energy.iter().zip(v)) {
                    let d_energy = if energy > 0.0 { d_score * v } else { 0.0 };
                    *d_query += d_energy;
                    *d_key += d_energy;
                }
            }
        }
    });
    gradients
}
