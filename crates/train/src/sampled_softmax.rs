//! The sampled softmax (Jean et al. 2015), which trains a large vocabulary at the cost of a small one.
//!
//! Gradients flow through only the candidates: a shard's own target tokens, their rivals, and a
//! random sample of the others. Each sampled token counts for as many as it stands for, so the
//! softmax's denominator is right on average.
//!
//! A rival is a token that the model finds likely at some position. Left to the sample, it would be
//! absent from most updates, and the model would hardly be told that it chose the wrong word.

use std::num::NonZero;

use burn::tensor::{Tensor, TensorData};
use fastrand::Rng;

use ops::{Linear, Loss, cross_entropy, top_k};
use shared::model::{ForwardOptions, Model, Pair};

/// Keeps the sample's random bits apart from those of the dropout masks, which are numbered from 0.
const SAMPLE_SITE: u64 = u64::MAX - 1;

/// The most rivals at one position, and the least probability of one.
const MAX_RIVALS: usize = 4;
const MIN_RIVAL_PROBABILITY: f32 = 0.02;
/// How many positions' logits are held at a time in the search for rivals.
const TILE_ROWS: usize = 192;

/// The tokens that the output layer scores.
struct Candidates {
    /// The targets and their rivals in order of id, and then the sampled tokens.
    tokens: Vec<u32>,
    /// How many of `tokens` were not sampled.
    certain: usize,
    /// How many tokens of the vocabulary each sampled one stands for.
    multiplicity: f32,
}

impl Candidates {
    fn draw(certain: &[u32], vocabulary: usize, samples: NonZero<usize>, rng: &mut Rng) -> Self {
        let mut is_certain = vec![false; vocabulary];
        for &token in certain {
            is_certain[token as usize] = true;
        }
        let (mut tokens, others): (Vec<u32>, Vec<u32>) =
            (0..vocabulary as u32).partition(|&token| is_certain[token as usize]);
        let certain = tokens.len();
        let samples = samples.get().min(others.len());
        tokens.extend(rng.choose_multiple(&others, samples));
        Self {
            tokens,
            certain,
            multiplicity: others.len() as f32 / samples.max(1) as f32,
        }
    }

    fn position(&self, target: u32) -> u32 {
        self.tokens[..self.certain].partition_point(|&token| token < target) as u32
    }

    /// What is added to each candidate's logit.
    fn corrections(&self) -> Vec<f32> {
        let mut corrections = vec![0.0; self.certain];
        corrections.resize(self.tokens.len(), self.multiplicity.ln());
        corrections
    }
}

/// The likely tokens at each row of `features`. This takes one of the three products of a full
/// softmax, and in the run's lowest precision.
fn rivals(features: &Tensor<2>, output: &Linear) -> Vec<u32> {
    let [_, vocabulary] = output.bias.dims();
    let k = MAX_RIVALS.min(vocabulary - 1);
    let output = output.detached();
    let mut rivals = Vec::new();
    for tile in features.clone().without_autodiff().split(TILE_ROWS, 0) {
        let best = top_k(output.forward(tile), k).into_data();
        for row in Vec::from_iter(best.iter::<f32>()).chunks(2 * k) {
            let (log_probabilities, ids) = row.split_at(k);
            let likely = log_probabilities.partition_point(|it| it.exp() >= MIN_RIVAL_PROBABILITY);
            rivals.extend(ids[..likely].iter().map(|&id| id as u32));
        }
    }
    rivals
}

/// An estimate of [`Model::loss`]. Label smoothing is spread over the candidates.
pub(super) fn loss(
    model: &dyn Model,
    pairs: &[Pair],
    options: ForwardOptions,
    label_smoothing: f32,
    samples: NonZero<usize>,
) -> Loss {
    let targets = Vec::from_iter(pairs.iter().flat_map(|pair| pair.target).copied());
    let features = model.teacher_forced(pairs, options);
    let rng = &mut Rng::with_seed(options.key.child(SAMPLE_SITE).bits());
    let (output, positions) = sampled_output(model.output(), &features, &targets, samples, rng);
    cross_entropy(features, &output, &positions, label_smoothing)
}

/// The output layer of the candidates alone, and each target's position in it.
fn sampled_output(
    output: &Linear,
    features: &Tensor<2>,
    targets: &[u32],
    samples: NonZero<usize>,
    rng: &mut Rng,
) -> (Linear, Vec<u32>) {
    let [_, vocabulary] = output.bias.dims();
    let certain = [targets, &rivals(features, output)].concat();
    let candidates = Candidates::draw(&certain, vocabulary, samples, rng);

    let mut output = output.select_outputs(&candidates.tokens);
    let corrections = TensorData::new(candidates.corrections(), output.bias.dims());
    let corrections = Tensor::from_data(corrections, &output.bias.device());
    output.bias = output.bias + corrections;

    let positions = targets.iter().map(|&target| candidates.position(target));
    (output, positions.collect())
}

#[test]
fn a_confident_wrong_choice_costs_its_whole_loss_in_every_draw() {
    let device = burn::tensor::Device::flex();
    let (target, wrong) = (7, 300);
    let mut logits = vec![0.0f32; 500];
    (logits[target], logits[wrong]) = (12.0, 16.0);
    let output = Linear {
        weight: ops::Weight::float(Tensor::from_data(
            TensorData::new(logits, [500, 1]),
            &device,
        )),
        bias: Tensor::zeros([1, 500], &device),
    };
    let features = Tensor::ones([1, 1], &device);
    let rng = &mut Rng::with_seed(1);
    for _ in 0..10 {
        let samples = NonZero::new(20).unwrap();
        let (output, positions) =
            sampled_output(&output, &features, &[target as u32], samples, rng);
        let loss = cross_entropy(features.clone(), &output, &positions, 0.0);
        let nll = crate::read(loss.nll).unwrap()[0];
        // ln(e¹² + e¹⁶ + 498) − 12
        assert!((nll - 4.0182).abs() < 1e-3, "{nll}");
    }
}

#[test]
fn the_denominator_is_right_on_average() {
    let logits = Vec::from_iter((0..50).map(|token| (token % 7) as f32 / 2.0));
    let targets = [31, 4, 31, 17];
    let rng = &mut Rng::with_seed(1);
    let mut estimate = || {
        let candidates = Candidates::draw(&targets, 50, NonZero::new(10).unwrap(), rng);
        assert_eq!(candidates.tokens.len(), 13);
        assert_eq!(targets.map(|it| candidates.position(it)), [2, 0, 2, 1]);
        let corrected = candidates.tokens.iter().zip(candidates.corrections());
        let terms = corrected.map(|(&token, correction)| logits[token as usize] + correction);
        terms.map(f32::exp).sum::<f32>()
    };
    let mean = (0..2000).map(|_| estimate()).sum::<f32>() / 2000.0;
    let exact: f32 = logits.iter().map(|logit| logit.exp()).sum();
    assert!((mean / exact - 1.0).abs() < 0.02, "{mean} and {exact}");
}
