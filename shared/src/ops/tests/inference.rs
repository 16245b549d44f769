use burn::tensor::{Device, Tensor};

use super::training::random_key_rows;
use super::{
    assert_close, assert_same_results, for_each_seed, levels, random, size, using, values,
};
use crate::ops::{self, Cache, KeyRows, Linear, Pairing, PositionBias, Ragged, RmsNorm, Weight};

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
                None,
            );
            vec![attended.context, attended.weights]
        });
    });
}

#[test]
fn attention_with_relative_positions() {
    for_each_seed(|rng| {
        let (heads, reach) = (rng.usize(1..4), rng.usize(1..9));
        let lengths = [rng.usize(1..20), rng.usize(1..20)];
        let (tokens, width) = (lengths[0] + lengths[1], heads * size(rng).min(16));
        let table = random(rng, [1, heads * (2 * reach + 1)]) * 3.0;
        let bias = PositionBias { table, reach };
        let (q, kv) = (random(rng, [64, width]), random(rng, [64, 2 * width]));
        assert_same_results(|| {
            let sentences = Ragged::new(lengths, &Device::flex());
            let rows = |matrix: &Tensor<2>| matrix.clone().narrow(0, 0, sentences.rows());
            let pairings = [
                Pairing::full(&sentences, &sentences),
                Pairing::causal(&sentences),
            ];
            let mut results = Vec::from(pairings.map(|pairing| {
                let pairing = pairing.with_bias(Some(&bias));
                ops::attention(rows(&q), rows(&kv), heads, &pairing).narrow(0, 0, tokens)
            }));
            let past = KeyRows::new([3, 5].map(|first| first..first + lengths[0] as u32));
            let step = q.clone().narrow(0, 0, 2);
            results.push(ops::step_attention(step, kv.clone(), heads, &past, Some(&bias)).context);
            results
        });
    });
}

#[test]
fn rms_norm_and_swish() {
    for_each_seed(|rng| {
        let dims = [size(rng).min(13), size(rng)];
        let (input, gain) = (random(rng, dims) * 30.0, random(rng, [1, dims[1]]));
        let norm = RmsNorm { gain };
        assert_same_results(|| vec![norm.forward(input.clone()), ops::swish(input.clone())]);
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
