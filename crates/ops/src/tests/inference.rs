use burn::tensor::{Device, Tensor};
#[cfg(feature = "browser-tests")]
use wasm_bindgen::prelude::wasm_bindgen as test;

use super::training::random_key_rows;
use super::{
    TierUnderTest, assert_close, assert_same_gradients, assert_same_results, for_each_seed, levels,
    random, size, values,
};
use crate::cpu::Matrix;
use crate::kernel::Operand;
use crate::{
    AttentionMask, Heads, KeyRows, KvCache, Linear, PositionBias, Ragged, RmsNorm,
    ShortlistedLinear, Weight,
};

#[test]
pub fn step_attention() {
    for_each_seed(|rng| {
        let queries = rng.usize(1..6);
        let rows = size(rng);
        let heads = rng.usize(1..4);
        let width = heads * [3, 8, 35, 132][rng.usize(..4)];
        let key_rows = random_key_rows(rng, queries, rows);
        let heads = Heads {
            count: heads,
            aligning: rng.usize(1..=heads),
        };
        let attend = |[q, kv]: [Tensor<2>; 2]| {
            crate::step_attention(q, kv, heads, &KeyRows::new(key_rows.clone()), None)
        };
        let dims = [[queries, width], [rows, 2 * width]];
        assert_same_gradients(rng, dims, |inputs| attend(inputs).context);
        let inputs = dims.map(|dims| random(rng, dims));
        assert_same_results(|| vec![attend(inputs.clone()).weights]);
    });
}

#[test]
pub fn keys_and_values_that_share_their_words_give_nearly_the_same_context() {
    for_each_seed(|rng| {
        let [rows, width] = [size(rng), 2 * [3, 9, 35, 64][rng.usize(..4)]];
        let key_rows = random_key_rows(rng, 3, rows);
        let queries = random(rng, [3, width]);
        // Rows of all sizes, and some of zeros.
        let exact = random(rng, [rows, 2 * width]) * random(rng, [rows, 1]).clamp_min(0.0);
        let paired = crate::cpu::paired::pair_keys_with_values(exact.clone());
        let heads = Heads {
            count: 2,
            aligning: 2,
        };
        let attend = |keys_values: &Tensor<2>| {
            let key_rows = &KeyRows::new(key_rows.clone());
            values(
                crate::step_attention(queries.clone(), keys_values.clone(), heads, key_rows, None)
                    .context,
            )
        };
        for tier in levels().into_iter().map(TierUnderTest::Cpu) {
            let found = tier.run(|| attend(&paired));
            assert_close(&found, &attend(&exact), 1e-4, &format!("{tier:?}"));
        }
    });
}

#[test]
pub fn attention_with_relative_positions() {
    for_each_seed(|rng| {
        let heads = rng.usize(1..4);
        let reach = rng.usize(1..9);
        let lengths = [rng.usize(3..20), rng.usize(3..20)];
        let tokens = lengths[0] + lengths[1];
        let width = heads * [3, 8][rng.usize(..2)];
        let attend = |[q, kv, table]: [Tensor<2>; 3]| {
            let bias = PositionBias {
                table: table * 3.0,
                reach,
            };
            let sentences = Ragged::new(lengths);
            let masks = [
                AttentionMask::full(&sentences, &sentences),
                AttentionMask::causal(&sentences),
            ];
            let mut contexts = Vec::from(masks.map(|mask| {
                let mask = mask.with_bias(Some(&bias));
                crate::attention(q.clone(), kv.clone(), heads, &mask)
            }));
            let past = KeyRows::new([1, 3].map(|first| first..first + lengths[0] as u32));
            let heads = Heads {
                count: heads,
                aligning: heads,
            };
            let step = crate::step_attention(q.narrow(0, 0, 2), kv, heads, &past, Some(&bias));
            contexts.push(step.context);
            Tensor::cat(contexts, 0)
        };
        let dims = [
            [tokens, width],
            [tokens, 2 * width],
            [1, heads * (2 * reach + 1)],
        ];
        assert_same_gradients(rng, dims, attend);
        // A frozen table lets the CPU keep its own backward pass.
        let table = random(rng, dims[2]);
        assert_same_gradients(rng, [dims[0], dims[1]], |[q, kv]| {
            attend([q, kv, table.clone()])
        });
    });
}

#[test]
pub fn rms_norm_and_swish() {
    for_each_seed(|rng| {
        let dims = [size(rng).min(13), size(rng)];
        assert_same_gradients(rng, [dims, [1, dims[1]]], |[x, gain]| {
            RmsNorm { gain }.forward(x * 30.0)
        });
        assert_same_gradients(rng, [dims], |[x]| crate::swish(x * 30.0));
    });
}

#[cfg(not(feature = "browser-tests"))]
#[test]
#[should_panic = "needs a gradient"]
fn a_kernel_cannot_drop_a_gradient() {
    let leaf = Tensor::<2>::ones([2, 2], &Device::flex())
        .autodiff()
        .require_grad();
    Matrix::constant(leaf * 2.0);
}

#[test]
pub fn a_gradient_passes_through_an_int8_weight() {
    let device = Device::flex();
    let layer = Linear {
        weight: Weight::int8(&[1, 2, 3, 4], &[0.5, 2.0], &device),
        bias: Tensor::zeros([1, 2], &device),
    };
    let input = Tensor::<2>::ones([1, 2], &device).autodiff().require_grad();
    let gradients = layer.forward(input.clone()).sum().backward();
    assert_eq!(values(input.grad(&gradients).unwrap()), [6.5, 9.0]);
}

#[test]
pub fn ssru_cell() {
    for_each_seed(|rng| {
        let [rows, width] = [size(rng).min(13), size(rng)];
        assert_same_gradients(rng, [[rows, 2 * width], [rows, width]], |[input, cell]| {
            crate::ssru_cell(input * 5.0, cell)
        });
    });
}

#[test]
pub fn a_shortlist_s_logits_are_those_of_the_whole_layer() {
    for_each_seed(|rng| {
        let device = Device::flex();
        let [inputs, outputs] = [size(rng).min(33), [100, 1100][rng.usize(..2)]];
        let int8 = Vec::from_iter((0..outputs * inputs).map(|_| rng.i8(..)));
        let weight = match rng.bool() {
            true => Weight::int8(&int8, &values(random(rng, [1, outputs])), &device),
            false => Weight::float(random(rng, [outputs, inputs])).packed(),
        };
        let bias = random(rng, [1, outputs]);
        let whole = Linear { weight, bias };
        let candidates = [3, 70, 64].map(|count| rng.choose_multiple(0..outputs as u32, count));
        let sentences = [2, 2, 0, 1, 1, 0];
        let input = random(rng, [sentences.len(), inputs]);
        let all = values(whole.forward(input.clone()));

        for engine in TierUnderTest::in_use() {
            let layer = engine.run(|| ShortlistedLinear::new(&whole, candidates.to_vec()));
            let found = values(layer.forward(input.clone(), &sentences));
            let rows = found.chunks(128).zip(all.chunks(outputs));
            for ((found, all), sentence) in rows.zip(sentences) {
                let (found, padding) = found.split_at(candidates[sentence].len());
                let tokens = Vec::from_iter((0..found.len()).map(|at| layer.token(sentence, at)));
                assert_eq!(tokens, candidates[sentence]);
                assert!(tokens.iter().map(|&id| &all[id as usize]).eq(found));
                assert!(padding.iter().all(|&logit| logit < -1e8));
            }
        }
    });
}

#[test]
pub fn top_k() {
    for_each_seed(|rng| {
        let dims = [rng.usize(1..5), size(rng) + 1];
        let logits = random(rng, dims) * 40.0;
        let k = rng.usize(1..dims[1].min(9));
        assert_same_results(|| crate::top_k(logits.clone(), k).chunk(2, 1));
    });
}

#[test]
pub fn of_equal_logits_the_first_ranks_higher() {
    let logits = Vec::from_iter((0..600).map(|id| f32::from([300, 44, 556].contains(&id))));
    let logits = Tensor::<1>::from_data(&logits[..], &Device::flex()).reshape([1, 600]);
    for engine in TierUnderTest::in_use() {
        let best = values(engine.run(|| crate::top_k(logits.clone(), 5)));
        assert_eq!(best[5..], [44.0, 300.0, 556.0, 0.0, 1.0], "{engine:?}");
        assert_eq!(engine.run(|| crate::likeliest(logits.clone())), [44]);
    }
}

/// A GPU does not round the input, so its results are those of the weight's values as floats.
#[test]
pub fn an_int8_weight_on_a_gpu() {
    let Some(gpu) = TierUnderTest::gpu() else {
        return;
    };
    for_each_seed(|rng| {
        let [rows, inputs, outputs] = [(); 3].map(|()| size(rng));
        let weights = Vec::from_iter((0..outputs * inputs).map(|_| rng.i8(..)));
        let scales = values(random(rng, [1, outputs]) / 100.0);
        let [input, bias] = [[rows, inputs], [1, outputs]].map(|dims| random(rng, dims));
        let ids = Vec::from_iter((0..rows).map(|_| rng.u32(..outputs as u32)));
        let results = |weight: Weight| {
            let embedded = weight.embed(&ids);
            let bias = bias.clone();
            values(Tensor::cat(
                vec![embedded, Linear { weight, bias }.forward(input.clone())],
                1,
            ))
        };
        let int8 = || Weight::int8(&weights, &scales, &Device::flex());
        let expected = TierUnderTest::Reference.run(|| results(Weight::float(int8().to_float())));
        assert_close(&gpu.run(|| results(int8())), &expected, 1e-4, "int8");
    });
}

#[test]
pub fn a_cache_keeps_its_rows_as_it_grows() {
    for_each_seed(|rng| {
        // Each part goes to shuffled places, of which some have been written before.
        let mut expected = Vec::new();
        let parts = [(); 4].map(|()| {
            let count = size(rng);
            let mut places = Vec::from_iter(0..(expected.len() / 3 + count) as u32);
            expected.resize(3 * places.len(), 0.0);
            rng.shuffle(&mut places);
            places.truncate(count);
            let rows = random(rng, [count, 3]);
            for (&place, row) in places.iter().zip(values(rows.clone()).chunks(3)) {
                expected[3 * place as usize..][..3].copy_from_slice(row);
            }
            (places, rows)
        });
        for engine in TierUnderTest::in_use() {
            let mut cache = KvCache::new(1);
            let write = |(places, rows): (Vec<u32>, _)| cache.write(&places, rows);
            let [.., storage] = engine.run(|| parts.clone().map(write));
            let mut stored = values(storage);
            stored.resize(expected.len(), 0.0);
            assert_eq!(stored, expected);
        }
    });
}

/// The definition: round each input row to 127ths of its largest value, and sum in integers.
#[test]
pub fn int8_projection_and_embedding() {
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
        let input = random(rng, [rows, inputs]);
        let bias = random(rng, [1, outputs]);
        let input = if extreme { input.sign() } else { input };

        let mut expected = Vec::new();
        for row in values(input.clone()).chunks(inputs) {
            let sums = row.chunks(2).map(|pair| pair.iter().sum());
            let largest = (row.iter().copied().chain(sums))
                .fold(0.0, |largest, value: f32| value.abs().max(largest));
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
            TierUnderTest::Cpu(level).run(|| {
                let layer = Linear {
                    weight: Weight::int8(&weights, &scales, &Device::flex()),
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
                assert_eq!(values(layer.weight.embed(&[id as u32])), embedding);
            });
        }
    });
}
