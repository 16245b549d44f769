use burn::tensor::{Device, Tensor};

use super::training::random_key_rows;
use super::{
    assert_close, assert_same_results, for_each_seed, levels, random, size, using, values,
};
use crate::ops::{self, Cache, KeyRows, Linear, Weight};

#[test]
fn step_attention() {
    for_each_seed(|rng| {
        let (queries, rows, heads) = (rng.usize(1..6), size(rng), rng.usize(1..4));
        let width = heads * size(rng).min(70);
        let (q, kv) = (
            random(rng, [queries, width]),
            random(rng, [rows, 2 * width]),
        );
        let key_rows = random_key_rows(rng, queries, rows);
        assert_same_results(|| {
            let attended = ops::step_attention(
                q.clone(),
                kv.clone(),
                heads,
                &KeyRows::new(key_rows.clone()),
            );
            vec![attended.context, attended.weights]
        });
    });
}

#[test]
fn top_k() {
    for_each_seed(|rng| {
        let dims = [rng.usize(1..5), size(rng) + 1];
        let (logits, k) = (random(rng, dims) * 40.0, rng.usize(1..dims[1].min(9)));
        assert_same_results(|| ops::top_k(logits.clone(), k).chunk(2, 1));
    });
}

#[test]
fn a_cache_keeps_its_rows_as_it_grows() {
    for_each_seed(|rng| {
        let parts = [(); 4].map(|()| {
            let rows = size(rng);
            random(rng, [rows, 3])
        });
        let whole = values(Tensor::cat(parts.to_vec(), 0));
        for level in [None, levels().pop()] {
            let mut cache = Cache::default();
            let [.., storage] = using(level, || parts.clone().map(|part| cache.append(part)));
            assert_eq!(values(storage)[..whole.len()], whole);
        }
    });
}

/// The definition: round each input row to 127ths of its largest value, and sum in integers.
#[test]
fn int8_projection_and_embedding() {
    for_each_seed(|rng| {
        let [rows, inputs, outputs] = [size(rng).min(13), size(rng), size(rng)];
        let extreme = rng.bool();
        let weights = Vec::from_iter((0..outputs * inputs).map(|_| {
            if extreme {
                [-128, 127][rng.usize(..2)]
            } else {
                rng.i8(..)
            }
        }));
        let scales = values(random(rng, [1, outputs]) / 100.0);
        let (input, bias) = (random(rng, [rows, inputs]), random(rng, [1, outputs]));
        let input = if extreme { input.sign() } else { input };

        let mut expected = Vec::new();
        for row in values(input.clone()).chunks(inputs) {
            let largest = row
                .iter()
                .fold(0.0, |largest, value| value.abs().max(largest));
            let rounded = Vec::from_iter(
                row.iter()
                    .map(|value| (value * (127.0 / largest)).round_ties_even() as i32),
            );
            for ((weights, scale), bias) in weights
                .chunks(inputs)
                .zip(&scales)
                .zip(values(bias.clone()))
            {
                let sum: i32 = weights
                    .iter()
                    .zip(&rounded)
                    .map(|(&weight, value)| i32::from(weight) * value)
                    .sum();
                expected.push(sum as f32 * scale * largest / 127.0 + bias);
            }
        }
        let id = rng.usize(..outputs);
        let embedding = Vec::from_iter(
            weights[id * inputs..][..inputs]
                .iter()
                .map(|&weight| f32::from(weight) * scales[id]),
        );

        for level in levels() {
            using(Some(level), || {
                let layer = Linear {
                    weight: Weight::int8(&weights, &scales),
                    bias: bias.clone(),
                };
                assert_close(
                    &values(layer.forward(input.clone())),
                    &expected,
                    1e-6,
                    &format!("{level:?}"),
                );
                assert_eq!(
                    values(layer.forward(input.zeros_like())),
                    values(bias.clone()).repeat(rows)
                );
                assert_eq!(
                    values(
                        layer
                            .weight
                            .embed(ops::indices([id as u32], &Device::flex()))
                    ),
                    embedding
                );
            });
        }
    });
}
