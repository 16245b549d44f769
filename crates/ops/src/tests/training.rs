use burn::tensor::{Device, Tensor};
#[cfg(feature = "browser-tests")]
use wasm_bindgen::prelude::wasm_bindgen as test;

use super::{
    assert_close, assert_same_gradients, assert_same_results, for_each_seed, random, size, values,
};
use crate::random::Key;
use crate::{
    Adam, AttentionMask, Dropout, KeyRows, LayerNorm, Linear, Moments, Muon, ProductPrecision,
    Ragged, Weight, sum_gradients,
};

fn linear(weight: Tensor<2>, bias: Tensor<2>) -> Linear {
    Linear {
        weight: Weight::float(weight),
        bias,
    }
}

#[test]
pub fn projection_and_relu() {
    for_each_seed(|rng| {
        let [rows, inputs, outputs] = [(); 3].map(|()| size(rng));
        assert_same_gradients(
            rng,
            [[rows, inputs], [outputs, inputs], [1, outputs]],
            |[x, weight, bias]| linear(weight, bias).forward(x),
        );
        assert_same_gradients(rng, [[rows, inputs]], |[x]| crate::relu(x));
    });
}

/// On a GPU the first is cut into large tiles, and the second's gradient into slices.
#[test]
pub fn projections_of_many_rows() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for [rows, inputs, outputs] in [[1500, 19, 1300], [4200, 5, 3]] {
        assert_same_gradients(
            rng,
            [[rows, inputs], [outputs, inputs], [1, outputs]],
            |[x, weight, bias]| linear(weight, bias).forward(x),
        );
    }
}

/// A GPU sums such a row's gradient in three rounds.
#[test]
pub fn a_row_that_is_gathered_thousands_of_times() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let ids = Vec::from_iter((0..6000).map(|_| rng.u32(..40).saturating_sub(35)));
    assert_same_gradients(rng, [[7, 3]], |[x]| crate::gather_rows(x, &ids));
}

#[test]
pub fn a_packed_weight_gathers_the_gradient_of_every_use() {
    for_each_seed(|rng| {
        let [rows, width] = [(); 2].map(|()| size(rng));
        let ids = Vec::from_iter((0..rows).map(|_| rng.u32(..width as u32)));
        assert_same_gradients(rng, [[width, width], [1, width]], |[weight, bias]| {
            let layer = linear(weight, bias).packed();
            let embed = || layer.weight.embed(&ids);
            layer.forward(layer.forward(embed()) + embed())
        });
    });
}

#[test]
pub fn gathering_and_splitting_rows() {
    for_each_seed(|rng| {
        let dims = [size(rng), size(rng)];
        let ids = Vec::from_iter((0..size(rng)).map(|_| rng.u32(..dims[0] as u32)));
        assert_same_gradients(rng, [dims], |[x]| crate::gather_rows(x, &ids));

        let sizes = Vec::from_iter((0..rng.usize(1..8)).map(|_| rng.usize(1..5)));
        let whole = random(rng, [sizes.iter().sum(), 3]);
        let parts = crate::split_rows(whole.clone(), &sizes);
        assert_eq!(
            Vec::from_iter(parts.iter().map(|part| part.dims()[0])),
            sizes
        );
        assert_eq!(values(Tensor::cat(parts, 0)), values(whole));
    });
}

#[test]
pub fn layer_norm() {
    for_each_seed(|rng| {
        let [rows, width] = [size(rng), size(rng) + 2];
        assert_same_gradients(
            rng,
            [[rows, width], [1, width], [1, width]],
            |[x, gain, bias]| LayerNorm { gain, bias }.forward(x),
        );
    });
}

#[test]
pub fn dropout() {
    for_each_seed(|rng| {
        let dims = [size(rng), size(rng)];
        let rate = f32::from(rng.u8(..4)) / 5.0;
        let key = Key::new(rng.u64(..));
        assert_same_gradients(rng, [dims, dims], |[residual, branch]| {
            let mut dropout = Dropout::new(rate, key);
            let residual = dropout.apply(residual);
            dropout.add(residual, branch)
        });
    });
}

#[test]
pub fn dropout_keeps_the_mean_and_draws_independent_masks() {
    let mut dropout = Dropout::new(0.25, Key::new(1));
    let ones = Tensor::<2>::ones([400, 250], &Device::flex());
    let [first, second] = [(); 2].map(|()| values(dropout.apply(ones.clone())));
    let share = |count: usize| count as f32 / 1e5;
    let both_dropped = |a: &[f32], b: &[f32]| {
        share(
            a.iter()
                .zip(b)
                .filter(|(a, b)| **a == 0.0 && **b == 0.0)
                .count(),
        )
    };
    let found = [
        first.iter().map(|&value| f64::from(value)).sum::<f64>() as f32 / 1e5,
        both_dropped(&first, &first),
        both_dropped(&first, &second),
        both_dropped(&first, &first[1..]),
    ];
    assert_close(
        &found,
        &[1.0, 0.25, 0.0625, 0.0625],
        0.006,
        "mean, rate, across masks, across neighbours",
    );
}

#[test]
pub fn attention() {
    for_each_seed(|rng| {
        let heads = rng.usize(1..4);
        let is_causal = rng.bool();
        let width = heads * [1, 3, 8, 32, 35, 132][rng.usize(..6)];
        let queries = Vec::from_iter((0..rng.usize(1..4)).map(|_| size(rng).min(70)));
        let keys = if is_causal {
            queries.clone()
        } else {
            Vec::from_iter(queries.iter().map(|_| size(rng)))
        };
        let [query_rows, key_rows] = [&queries, &keys].map(|lengths| lengths.iter().sum());
        assert_same_gradients(
            rng,
            [[query_rows, width], [key_rows, 2 * width]],
            |[q, kv]| {
                let [queries, keys] = [&queries, &keys].map(|lengths| Ragged::new(lengths.clone()));
                let mask = if is_causal {
                    AttentionMask::causal(&queries)
                } else {
                    AttentionMask::full(&queries, &keys)
                };
                crate::attention(q, kv, heads, &mask)
            },
        );
    });
}

pub fn random_key_rows(rng: &mut fastrand::Rng, queries: usize, rows: usize) -> Vec<Vec<u32>> {
    (0..queries)
        .map(|_| {
            (0..rng.usize(1..35))
                .map(|_| rng.u32(..rows as u32))
                .collect()
        })
        .collect()
}

#[test]
pub fn additive_attention() {
    for_each_seed(|rng| {
        let [queries, rows, width] = [rng.usize(1..6), size(rng), size(rng)];
        let key_rows = random_key_rows(rng, queries, rows);
        let attend = |[q, k, values, v]: [Tensor<2>; 4]| {
            crate::additive_attention(q, k, values, v, &KeyRows::new(key_rows.clone()))
        };
        let dims = [[queries, width], [rows, width], [rows, width], [1, width]];
        assert_same_gradients(rng, dims, |inputs| attend(inputs).context);
        let inputs = dims.map(|dims| random(rng, dims));
        assert_same_results(|| vec![attend(inputs.clone()).weights]);
    });
}

#[test]
pub fn gru_cell() {
    for_each_seed(|rng| {
        let [rows, hidden] = [size(rng).min(13), size(rng)];
        // Wide enough to saturate the gates.
        let spread = [1.0, 100.0][rng.usize(..2)];
        assert_same_gradients(
            rng,
            [[rows, 3 * hidden], [rows, 3 * hidden], [rows, hidden]],
            |[x, h, state]| crate::gru_cell(x * spread, h, state),
        );
    });
}

#[test]
pub fn cross_entropy() {
    for_each_seed(|rng| {
        let [tokens, width, vocabulary] = [size(rng) * rng.usize(1..3), size(rng), size(rng) + 1];
        let targets = Vec::from_iter((0..tokens).map(|_| rng.u32(..vocabulary as u32)));
        let smoothing = [0.0, 0.1][rng.usize(..2)];
        let loss = |[x, weight, bias]: [Tensor<2>; 3]| {
            crate::cross_entropy(x, &linear(weight, bias), &targets, smoothing)
        };
        let dims = [[tokens, width], [vocabulary, width], [1, vocabulary]];
        assert_same_gradients(rng, dims, |inputs| loss(inputs).smoothed);
        let inputs = dims.map(|dims| random(rng, dims));
        assert_same_results(|| vec![loss(inputs.clone()).nll]);
    });
}

#[test]
pub fn cross_entropy_by_hand() {
    let matrix = |values: [[f32; 1]; 2]| Tensor::<2>::from_data(values, &Device::flex());
    // The probabilities are 1/4 and 3/4.
    let output = linear(
        matrix([[0.0], [3f32.ln()]]),
        matrix([[0.0], [0.0]]).transpose(),
    );
    let loss = crate::cross_entropy(matrix([[1.0], [5.0]]), &output, &[1], 0.2);
    let expected = [-0.75f32.ln(), -0.9 * 0.75f32.ln() - 0.1 * 0.25f32.ln()];
    assert_close(
        &[values(loss.nll)[0], values(loss.smoothed)[0]],
        &expected,
        1e-6,
        "nll, smoothed",
    );
}

/// The shapes of some parameters, of which a GPU batches those that are alike.
fn shapes(rng: &mut fastrand::Rng) -> Vec<[usize; 2]> {
    let kinds = [
        [size(rng), size(rng).min(70)],
        [size(rng).min(8), size(rng).min(33)],
    ];
    Vec::from_iter((0..rng.usize(1..9)).map(|at| kinds[usize::from(at % 4 != 0)]))
}

fn random_list(rng: &mut fastrand::Rng, shapes: &[[usize; 2]]) -> Vec<Tensor<2>> {
    Vec::from_iter(shapes.iter().map(|&dims| random(rng, dims)))
}

#[test]
pub fn the_optimiser() {
    for_each_seed(|rng| {
        let shapes = shapes(rng);
        let [start, a, b, c] = [(); 4].map(|()| random_list(rng, &shapes));
        let factor = random(rng, [1, 1]);
        assert_same_results(|| {
            let (sums, square) = sum_gradients(vec![a.clone(), b.clone(), c.clone()]);
            let mut weights = start.clone();
            let mut moments = Vec::from_iter(start.iter().map(|weight| Moments {
                first: weight.zeros_like(),
                second: weight.zeros_like(),
            }));
            for (update, gradients) in (1..).zip([&a, &b, &sums]) {
                let work = weights.iter_mut().zip(&mut moments).zip(gradients);
                let steps = work.enumerate().map(|(at, ((weight, moments), gradient))| {
                    let adam = Adam {
                        learning_rate: 0.1,
                        betas: [0.9, 0.98],
                        epsilon: 1e-4,
                        weight_decay: if at == 2 { 0.0 } else { 0.3 },
                        update,
                    };
                    adam.plan(weight, moments, gradient.clone())
                });
                crate::adam(steps.collect(), &factor);
            }
            let moments = moments.into_iter().flat_map(|it| [it.first, it.second]);
            [sums, vec![square], weights, moments.collect()].concat()
        });
    });
}

#[test]
pub fn adams_first_step_is_the_learning_rate_after_the_decay() {
    let row = |values: [f32; 2]| Tensor::<2>::from_data([values], &Device::flex());
    let mut weight = row([1.0, 2.0]);
    let mut moments = Moments {
        first: row([0.0; 2]),
        second: row([0.0; 2]),
    };
    let adam = Adam {
        learning_rate: 0.1,
        betas: [0.9, 0.999],
        epsilon: 1e-8,
        weight_decay: 0.5,
        update: 1,
    };
    let step = adam.plan(&mut weight, &mut moments, row([7.0, -0.01]));
    crate::adam(vec![step], &Tensor::ones([1, 1], &Device::flex()));
    assert_close(&values(weight), &[0.95 - 0.1, 1.9 + 0.1], 1e-5, "weights");
}

#[test]
pub fn muon() {
    for_each_seed(|rng| {
        let shapes = shapes(rng);
        let [start, a, b] = [(); 3].map(|()| random_list(rng, &shapes));
        let zeros = Vec::from_iter(start.iter().map(Tensor::zeros_like));
        let factor = random(rng, [1, 1]);
        assert_same_results(|| {
            let mut weights = start.clone();
            let mut momenta = zeros.clone();
            for gradients in [&zeros, &a, &b] {
                let work = weights.iter_mut().zip(&mut momenta).zip(gradients);
                let steps = work
                    .enumerate()
                    .map(|(at, ((weight, momentum), gradient))| {
                        let muon = Muon {
                            learning_rate: 0.1 / (at + 1) as f32,
                            weight_decay: 0.3,
                            precision: ProductPrecision::F32,
                        };
                        muon.plan(weight, momentum, gradient.clone())
                    });
                crate::muon(steps.collect(), &factor);
            }
            [weights, momenta].concat()
        });
    });
}

#[test]
pub fn muon_moves_about_as_far_in_a_weak_direction_as_in_a_strong_one() {
    let device = Device::flex();
    let gradient = Tensor::<2>::from_data([[0.0, 70.0, 0.0, 0.0], [-1.0, 0.0, 0.0, 0.0]], &device);
    let expected = [0.0, -1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];
    for precision in [ProductPrecision::F32, ProductPrecision::Bf16] {
        let mut weight = gradient.zeros_like();
        let mut momentum = gradient.zeros_like();
        // This rate makes the step size 1.
        let muon = Muon {
            learning_rate: 2.5,
            weight_decay: 0.0,
            precision,
        };
        let factor = Tensor::ones([1, 1], &device);
        crate::muon(
            vec![muon.plan(&mut weight, &mut momentum, gradient.clone())],
            &factor,
        );
        assert_close(&values(weight), &expected, 0.24, "weights");
    }
}
