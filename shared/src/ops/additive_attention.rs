//! Additive attention (Bahdanau et al. 2015), with a ReLU where the paper has tanh:
//! `softmax over t of v · relu(query + key_t)`.

use burn::tensor::{Tensor, activation};

use super::cpu::{Matrix, fused, is_tuned, vector, vectorised};
use super::step_attention::mix;
use super::{Attended, KeyRows, MASKED};

/// `queries` is `[queries, width]`, `keys` and `values` are `[source rows, width]`, and `v` is
/// `[1, width]`. No gradient flows through the weights returned.
pub fn additive_attention(
    queries: Tensor<2>,
    keys: Tensor<2>,
    values: Tensor<2>,
    v: Tensor<2>,
    rows: &KeyRows,
) -> Attended {
    let ([count, width], columns) = (queries.dims(), rows.columns());
    if !is_tuned(&queries.device()) {
        let ((keys, mask), (values, _)) = (rows.pad(keys), rows.pad(values));
        let energy = activation::relu(keys + queries.reshape([count, 1, width]));
        let scores = (energy * v.reshape([1, 1, width]))
            .sum_dim(2)
            .reshape([count, columns]);
        let weights = activation::softmax(scores + mask, 1);
        let context = weights.clone().reshape([count, 1, columns]).matmul(values);
        return Attended {
            context: context.reshape([count, width]),
            weights: weights.detach(),
        };
    }

    let mut weights = Matrix::new(vec![MASKED; count * columns], [count, columns]);
    let context = fused([queries, keys, values, v], |inputs| {
        let [queries, keys, values, v] = &inputs;
        let mut context = Matrix::zeros([count, width]);
        let mut energy = vec![0.0; width];
        vectorised!(|simd| {
            let (keys, values, v) = (keys.values(), values.values(), v.values());
            let outputs = context.iter_mut().zip(weights.iter_mut());
            for ((query, rows), (context, weights)) in queries.iter().zip(rows.iter()).zip(outputs)
            {
                for (score, &row) in weights.iter_mut().zip(rows) {
                    write_energy(&mut energy, query, &keys[row as usize * width..]);
                    *score = vector::dot(simd, &energy, v);
                }
                vector::softmax(simd, weights, 1.0);
                mix(simd, context, weights, rows, values, width);
            }
        });
        let (weights, rows) = (
            weights.clone(),
            KeyRows::new(rows.iter().map(|rows| rows.iter().copied())),
        );
        (context, move |gradient| {
            backward(&inputs, &weights, &rows, &gradient)
        })
    });
    Attended {
        context,
        weights: weights.into(),
    }
}

#[inline(always)]
fn write_energy(energy: &mut [f32], query: &[f32], key: &[f32]) {
    for ((energy, query), key) in energy.iter_mut().zip(query).zip(key) {
        let sum = query + key;
        *energy = if sum < 0.0 { 0.0 } else { sum };
    }
}

fn backward(
    inputs: &[Matrix; 4],
    weights: &Matrix,
    rows: &KeyRows,
    gradient: &Matrix,
) -> [Matrix; 4] {
    let [queries, keys, values, v] = inputs;
    let mut gradients = inputs.each_ref().map(|input| Matrix::zeros(input.dims()));
    let [d_queries, d_keys, d_values, d_v] = &mut gradients;
    let width = queries.columns;
    let (mut energy, mut d_scores) = (vec![0.0; width], vec![0.0; weights.columns]);
    vectorised!(|simd| {
        let (keys, values, v) = (keys.values(), values.values(), v.values());
        let (d_keys, d_values, d_v) =
            (d_keys.values_mut(), d_values.values_mut(), d_v.values_mut());
        let per_query = queries
            .iter()
            .zip(d_queries.iter_mut())
            .zip(weights.iter().zip(rows.iter()));
        for (((query, d_query), (weights, rows)), gradient) in per_query.zip(gradient.iter()) {
            for ((d_score, &weight), &row) in d_scores.iter_mut().zip(weights).zip(rows) {
                *d_score = vector::dot(simd, gradient, &values[row as usize * width..][..width]);
                vector::add_scaled(&mut d_values[row as usize * width..], weight, gradient);
            }
            vector::softmax_backward(
                simd,
                &mut d_scores[..rows.len()],
                &weights[..rows.len()],
                1.0,
            );
            for (&d_score, &row) in d_scores.iter().zip(rows) {
                write_energy(&mut energy, query, &keys[row as usize * width..]);
                vector::add_scaled(d_v, d_score, &energy);
                let targets = d_query.iter_mut().zip(&mut d_keys[row as usize * width..]);
                for ((d_query, d_key), (&energy, &v)) in targets.zip(energy.iter().zip(v)) {
                    let share = if energy > 0.0 { d_score * v } else { 0.0 };
                    *d_query += share;
                    *d_key += share;
                }
            }
        }
    });
    gradients
}
