//! The sampled softmax (Jean et al. 2015), which trains a large vocabulary at the cost of a small one.
//!
//! The output layer scores only a shard's own target tokens and a random sample of the others. Each
//! sampled token counts for as many as it stands for, so the softmax's denominator is right on average.

use std::num::NonZero;

use burn::tensor::{Tensor, TensorData};
use fastrand::Rng;

use ops::{Loss, cross_entropy};
use shared::model::{ForwardOptions, Model, Pair};

/// Keeps the sample's random bits apart from those of the dropout masks, which are numbered from 0.
const SAMPLE_SITE: u64 = u64::MAX - 1;

/// The tokens that the output layer scores.
struct Candidates {
    /// The shard's target tokens in order of id, and then the sampled ones.
    tokens: Vec<u32>,
    /// How many of `tokens` are targets.
    own: usize,
    /// How many tokens of the vocabulary each sampled one stands for.
    multiplicity: f32,
}

impl Candidates {
    fn draw(targets: &[u32], vocabulary: usize, samples: NonZero<usize>, rng: &mut Rng) -> Self {
        let mut is_target = vec![false; vocabulary];
        for &target in targets {
            is_target[target as usize] = true;
        }
        let (mut tokens, others): (Vec<u32>, Vec<u32>) =
            (0..vocabulary as u32).partition(|&token| is_target[token as usize]);
        let own = tokens.len();
        let samples = samples.get().min(others.len());
        tokens.extend(rng.choose_multiple(&others, samples));
        Self {
            tokens,
            own,
            multiplicity: others.len() as f32 / samples.max(1) as f32,
        }
    }

    fn position(&self, target: u32) -> u32 {
        self.tokens[..self.own].partition_point(|&token| token < target) as u32
    }

    /// What is added to each candidate's logit.
    fn corrections(&self) -> Vec<f32> {
        let mut corrections = vec![0.0; self.own];
        corrections.resize(self.tokens.len(), self.multiplicity.ln());
        corrections
    }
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
    let [_, vocabulary] = model.output().bias.dims();
    let rng = &mut Rng::with_seed(options.key.child(SAMPLE_SITE).bits());
    let candidates = Candidates::draw(&targets, vocabulary, samples, rng);

    let mut output = model.output().select_outputs(&candidates.tokens);
    let corrections = TensorData::new(candidates.corrections(), output.bias.dims());
    let corrections = Tensor::from_data(corrections, &output.bias.device());
    output.bias = output.bias + corrections;

    let positions = Vec::from_iter(targets.iter().map(|&target| candidates.position(target)));
    let features = model.teacher_forced(pairs, options);
    cross_entropy(features, &output, &positions, label_smoothing)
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
