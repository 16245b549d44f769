//! What must hold of every architecture, on tiny seeded models.

use burn::tensor::{Device, Tensor, TensorData, activation};
use fastrand::Rng;

use super::*;
use crate::search::{Search, SearchedSource, max_length};
use ops::testing::{TierUnderTest, assert_close, values};
use text::{END, START};

const SIZES: VocabularySizes = VocabularySizes {
    source: 23,
    target: 23,
};

pub fn architectures() -> [Architecture; 3] {
    [
        Architecture::Transformer(TransformerConfig {
            encoder_layers: 2,
            decoder_layers: 2,
            width: 12,
            feed_forward: 17,
            heads: 3,
            variant: Default::default(),
        }),
        Architecture::Gru(GruConfig {
            encoder_layers: 2,
            embedding: 7,
            hidden: 10,
            tied: false,
        }),
        Architecture::Gru(GruConfig {
            encoder_layers: 1,
            embedding: 9,
            hidden: 6,
            tied: true,
        }),
    ]
}

/// With no bias at 0 and no gain at 1, where a mistake could hide.
pub fn random_parameters(architecture: &Architecture, sizes: VocabularySizes) -> Parameters {
    let mut rng = Rng::with_seed(3);
    let mut parameters = architecture
        .initialise(sizes, Key::new(7), &Device::flex())
        .unwrap();
    for Parameter { values, .. } in &mut parameters.0 {
        let noise = Vec::from_iter((0..values.shape().num_elements()).map(|_| rng.f32() - 0.5));
        *values = values.clone()
            + Tensor::from_data(TensorData::new(noise, values.dims()), &Device::flex());
    }
    parameters
}

/// Sources and targets of very different lengths.
fn sentences() -> Vec<[Vec<u32>; 2]> {
    let mut rng = Rng::with_seed(5);
    let mut sentence = |length| (1..length).map(|_| rng.u32(4..23)).chain([END]).collect();
    [[4, 9], [19, 2], [1, 1], [7, 18], [4, 9]]
        .map(|lengths| lengths.map(&mut sentence))
        .into()
}

fn pairs(sentences: &[[Vec<u32>; 2]]) -> Vec<Pair<'_>> {
    sentences
        .iter()
        .map(|[source, target]| Pair {
            source,
            target,
            start: START,
        })
        .collect()
}

/// Runs `test` on each architecture, in the CPU tier and in the GPU tier.
fn for_each_model(test: impl Fn(&dyn Model, &[Pair], &str)) {
    for architecture in architectures().into_iter().chain(variants()) {
        let parameters = random_parameters(&architecture, SIZES);
        for engine in TierUnderTest::in_use() {
            let model = architecture
                .build(SIZES, &parameters, ProductPrecision::F32)
                .unwrap();
            engine.run(|| {
                test(
                    model.as_ref(),
                    &pairs(&sentences()),
                    &format!("{architecture}, {engine:?}"),
                )
            });
        }
    }
}

pub fn logits(model: &dyn Model, pairs: &[Pair], options: ForwardOptions) -> Vec<f32> {
    values(model.output().forward(model.teacher_forced(pairs, options)))
}

#[test]
fn padding_and_batch_order_change_nothing() {
    for_each_model(|model, pairs, context| {
        for batch in [pairs.to_vec(), pairs.iter().rev().copied().collect()] {
            let alone = Vec::from_iter(
                batch
                    .iter()
                    .flat_map(|&pair| logits(model, &[pair], ForwardOptions::inference())),
            );
            assert_close(
                &logits(model, &batch, ForwardOptions::inference()),
                &alone,
                1e-5,
                context,
            );
        }
    });
}

#[test]
fn stepwise_decoding_equals_the_full_pass() {
    for_each_model(|model, pairs, context| {
        let full = Vec::from_iter(
            pairs
                .iter()
                .map(|&pair| logits(model, &[pair], ForwardOptions::inference())),
        );
        let mut decoder = model.encode(&Vec::from_iter(pairs.iter().map(|pair| pair.source)));
        let mut rows = Vec::from_iter(0..pairs.len());
        for position in 0.. {
            let step = decoder.step(&Vec::from_iter(
                rows.iter().map(|&row| pairs[row].input(position)),
            ));
            let expected = Vec::from_iter(
                rows.iter()
                    .flat_map(|&row| &full[row][position * SIZES.target..][..SIZES.target])
                    .copied(),
            );
            assert_close(&values(step.logits), &expected, 1e-5, context);
            let [_, columns] = step.attention.dims();
            for (weights, &row) in values(step.attention).chunks(columns).zip(&rows) {
                assert_close(
                    &[weights[..pairs[row].source.len()].iter().sum()],
                    &[1.0],
                    1e-5,
                    context,
                );
            }

            // As a beam would: drop what has ended, reverse the rest, and repeat one.
            let mut parents = Vec::from_iter(
                (0..rows.len())
                    .rev()
                    .filter(|&row| pairs[rows[row]].target.len() > position + 1),
            );
            let Some(&repeated) = parents.first() else {
                break;
            };
            parents.push(repeated);
            decoder.reorder(&parents);
            rows = parents.iter().map(|&parent| rows[parent]).collect();
        }
    });
}

/// The likeliest tokens, one after another, with their log-probabilities.
fn greedy(
    model: &dyn Model,
    source: &[u32],
    may_end: impl Fn(usize) -> bool,
    steps: usize,
) -> Vec<(u32, f32)> {
    let mut decoder = model.encode(&[source]);
    let mut chosen: Vec<(u32, f32)> = Vec::new();
    for position in 0..steps {
        let logits = decoder
            .step(&[chosen.last().map_or(START, |last| last.0)])
            .logits;
        let options = (0..)
            .zip(values(activation::log_softmax(logits, 1)))
            .filter(|(token, _)| *token != END || may_end(position));
        chosen.push(options.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap());
    }
    chosen
}

fn searched<'a>(sources: &[&'a [u32]]) -> Vec<SearchedSource<'a>> {
    let source = |&ids| SearchedSource {
        ids,
        keeps_all: true,
    };
    sources.iter().map(source).collect()
}

fn search(model: &dyn Model, pairs: &[Pair], beam: usize) -> Vec<Vec<(u32, f32)>> {
    let sources = Vec::from_iter(pairs.iter().map(|pair| pair.source));
    let search = Search {
        beam,
        length_penalty: 1.0,
        keep_attention: true,
        avoid_loops: false,
        n_best: 1,
    };
    let hypotheses =
        pollster::block_on(search.run(model.encode(&sources).as_mut(), &searched(&sources), START))
            .unwrap();
    hypotheses
        .iter()
        .map(|best| {
            best[0]
                .choices
                .iter()
                .map(|choice| (choice.token, choice.log_probability))
                .collect()
        })
        .collect()
}

#[track_caller]
fn assert_same_choices(found: &[(u32, f32)], expected: &[(u32, f32)], context: &str) {
    let [found, expected]: [(Vec<u32>, Vec<f32>); 2] =
        [found, expected].map(|choices| choices.iter().copied().unzip());
    assert_eq!(found.0, expected.0, "{context}");
    assert_close(&found.1, &expected.1, 1e-4, context);
}

#[test]
fn a_beam_of_one_is_greedy() {
    for_each_model(|model, pairs, context| {
        for (pair, found) in pairs.iter().zip(search(model, pairs, 1)) {
            let steps = greedy(
                model,
                pair.source,
                |position| position > 0,
                max_length(pair.source.len()),
            );
            assert_same_choices(
                &found,
                &Vec::from_iter(steps.into_iter().take_while(|(token, _)| *token != END)),
                context,
            );
        }
    });
}

#[test]
fn a_beam_finds_the_same_alone_as_in_a_batch() {
    for_each_model(|model, pairs, context| {
        for (&pair, found) in pairs.iter().zip(search(model, pairs, 4)) {
            assert_same_choices(&found, &search(model, &[pair], 4)[0], context);
        }
    });
}

#[test]
fn without_teacher_forcing_the_gru_reads_its_own_guesses() {
    let sentences = sentences();
    for architecture in &architectures()[1..] {
        let model = architecture
            .build(
                SIZES,
                &random_parameters(architecture, SIZES),
                ProductPrecision::F32,
            )
            .unwrap();
        let guess = |[source, target]: &[Vec<u32>; 2]| {
            let guesses = greedy(model.as_ref(), source, |_| true, target.len());
            [
                source.clone(),
                guesses.into_iter().map(|(token, _)| token).collect(),
            ]
        };
        let guessed = Vec::from_iter(sentences.iter().map(guess));
        let at_ratio = |sentences, teacher_forcing| {
            logits(
                model.as_ref(),
                &pairs(sentences),
                ForwardOptions {
                    teacher_forcing,
                    ..ForwardOptions::inference()
                },
            )
        };
        assert_close(
            &at_ratio(&sentences, 0.0),
            &at_ratio(&guessed, 1.0),
            1e-5,
            "unforced",
        );
        let mixed = at_ratio(&sentences, 0.5);
        assert!(mixed != at_ratio(&sentences, 0.0) && mixed != at_ratio(&sentences, 1.0));
    }
}

/// Transformers with the norms, positions and activations of T5, Marian and Firefox.
fn variants() -> [Architecture; 3] {
    let t5 = Variant {
        norm: Normalisation::Rms,
        positions: Positions::Relative { reach: 3 },
        ..Variant::default()
    };
    let marian = Variant {
        norm: Normalisation::After,
        activation: Activation::Swish,
        ..Variant::default()
    };
    let firefox = Variant {
        norm: Normalisation::After,
        positions: Positions::Marian,
        activation: Activation::Relu,
        history: HistoryKind::Ssru,
        source_embedding: true,
        guided_alignment: true,
    };
    [t5, marian, firefox].map(|variant| {
        Architecture::Transformer(TransformerConfig {
            encoder_layers: 1,
            decoder_layers: 1,
            width: 12,
            feed_forward: 17,
            heads: 3,
            variant,
        })
    })
}

/// A pass with dropout and scheduled sampling.
fn noisy() -> ForwardOptions {
    ForwardOptions {
        dropout: 0.2,
        teacher_forcing: 0.5,
        key: Key::new(11),
    }
}

/// The gradient of each parameter that gets one.
fn gradients(architecture: &Architecture, parameters: &Parameters) -> Vec<Option<Vec<f32>>> {
    let fork = parameters.fork();
    let model = architecture
        .build(SIZES, &fork, ProductPrecision::F32)
        .unwrap();
    let gradients = model
        .loss(&pairs(&sentences()), noisy(), 0.1)
        .smoothed
        .backward();
    let gradient = |parameter: &Parameter| parameter.values.grad(&gradients).map(values);
    fork.0.iter().map(gradient).collect()
}

#[test]
fn every_tier_gives_every_parameter_the_same_gradient() {
    for architecture in architectures().into_iter().chain(variants()) {
        let parameters = random_parameters(&architecture, SIZES);
        let expected = TierUnderTest::Reference.run(|| gradients(&architecture, &parameters));
        for engine in TierUnderTest::in_use() {
            let found = engine.run(|| gradients(&architecture, &parameters));
            for (index, parameter) in parameters.0.iter().enumerate() {
                let context = format!("{} of {architecture:?}, {engine:?}", parameter.name);
                let expected = expected[index].as_ref().expect(&context);
                assert!(
                    expected.iter().any(|value| value.abs() > 1e-4),
                    "{context} learns nothing"
                );
                assert_close(
                    found[index].as_ref().expect(&context),
                    expected,
                    1e-4,
                    &context,
                );
            }
        }
    }
}

/// Moves each parameter a little along its gradient, and back as far. The loss must change as fast
/// as the gradient is long.
#[test]
fn the_gradients_of_imported_architectures_agree_with_finite_differences() {
    const STEP: f32 = 2e-3;
    let sentences = sentences();
    for architecture in variants() {
        let parameters = random_parameters(&architecture, SIZES);
        for (index, gradient) in gradients(&architecture, &parameters)
            .into_iter()
            .enumerate()
        {
            let gradient = gradient.unwrap();
            let length = gradient
                .iter()
                .map(|value| value * value)
                .sum::<f32>()
                .sqrt();
            let loss_at = |distance: f32| {
                let mut moved = parameters.clone();
                let weight = &mut moved.0[index].values;
                let gradient = TensorData::new(gradient.clone(), weight.dims());
                let gradient = Tensor::from_data(gradient, &Device::flex());
                weight.inplace(|weight| weight + gradient * (distance / length));
                let model = architecture.build(SIZES, &moved, ProductPrecision::F32);
                values(
                    model
                        .unwrap()
                        .loss(&pairs(&sentences), noisy(), 0.1)
                        .smoothed,
                )[0]
            };
            let [before, here, after] = [-STEP, 0.0, STEP].map(loss_at);
            // Where a ReLU's corner lies within the step, only the other side's slope is the gradient's.
            let slopes = [(after - before) / 2.0, after - here, here - before].map(|it| it / STEP);
            assert!(
                slopes
                    .iter()
                    .any(|slope| (slope - length).abs() < 0.01 * length + 0.01),
                "{} of {architecture:?}: {slopes:?}, not {length}",
                parameters.0[index].name
            );
        }
    }
}

#[test]
fn a_restricted_search_writes_only_its_sentence_s_candidates() {
    let [.., architecture] = variants();
    let parameters = random_parameters(&architecture, SIZES);
    let model = architecture
        .build(SIZES, &parameters, ProductPrecision::F32)
        .unwrap();
    let sources: [&[u32]; 2] = [&[5, 6, 7, END], &[8, END]];
    let candidates = [vec![END, 9, 10, 11, 12], vec![END, 19, 20, 21, 22]];
    let mut decoder = model.encode(&sources);
    decoder.restrict(candidates.to_vec());
    let search = Search {
        beam: 3,
        length_penalty: 1.0,
        keep_attention: false,
        avoid_loops: false,
        n_best: 3,
    };
    let found =
        pollster::block_on(search.run(decoder.as_mut(), &searched(&sources), START)).unwrap();
    for (hypotheses, candidates) in found.iter().zip(candidates) {
        let choices = Vec::from_iter(hypotheses.iter().flat_map(|it| &it.choices));
        assert!(!choices.is_empty() && choices.iter().all(|it| candidates.contains(&it.token)));
    }
}

#[test]
fn freezing_parameters_leaves_the_gradients_of_the_others() {
    for architecture in architectures().into_iter().chain(variants()) {
        let mut parameters = random_parameters(&architecture, SIZES);
        let unfrozen = gradients(&architecture, &parameters);
        for role in [
            ParameterRole::Embedding,
            ParameterRole::Hidden,
            ParameterRole::Vector,
        ] {
            for parameter in &mut parameters.0 {
                parameter.trainable = parameter.role != role;
            }
            let found = gradients(&architecture, &parameters);
            for (index, parameter) in parameters.0.iter().enumerate() {
                let name = &parameter.name;
                assert_eq!(found[index].is_some(), parameter.trainable, "{name}");
                if let Some(found) = &found[index] {
                    assert_close(found, unfrozen[index].as_ref().unwrap(), 1e-4, name);
                }
            }
        }
    }
}

#[test]
fn a_matrix_is_an_embedding_if_it_has_a_row_for_each_token() {
    for architecture in architectures() {
        for parameter in random_parameters(&architecture, SIZES).0 {
            let expected = match parameter.values.dims() {
                [1, _] => ParameterRole::Vector,
                [rows, _] if rows == SIZES.target => ParameterRole::Embedding,
                _ => ParameterRole::Hidden,
            };
            assert_eq!(parameter.role, expected, "{}", parameter.name);
        }
    }
}
