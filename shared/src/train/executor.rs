//! Gathering the gradients of a batch: what is computed, and the trait for where.

use std::num::NonZero;

use burn::tensor::{Device, Tensor};

use super::sampled_softmax;
use crate::model::{Architecture, ForwardOptions, Pair, Parameter, Parameters, VocabularySizes};
use crate::ops::{ProductPrecision, sum_gradients};

/// Where an update's gradients are computed. Every implementation adds them in a fixed order, so
/// that a seeded run can be repeated to the bit.
pub trait Executor: Sync {
    /// The gradients of the whole `batch`, which is in order of length, on the parameters' device.
    fn gradients(&self, objective: &Objective, batch: &[Pair]) -> Gradients;

    /// Runs the rest of an update, whose parallel loops may use this executor's threads.
    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T;
}

/// One replica, on the calling thread.
pub struct Serial(pub Device);

impl Executor for Serial {
    fn gradients(&self, objective: &Objective, batch: &[Pair]) -> Gradients {
        let shards = shard(batch, objective.accumulate.get());
        let all = objective.accumulate_shards(shards.iter().enumerate(), &self.0);
        Gradients::reduce(Vec::from_iter(all), &self.0)
    }

    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        work()
    }
}

/// The loss that one update differentiates.
pub struct Objective<'a> {
    pub architecture: &'a Architecture,
    pub vocabulary: VocabularySizes,
    pub parameters: &'a Parameters,
    pub forward: ForwardOptions,
    pub label_smoothing: f32,
    pub sampled_softmax: Option<NonZero<usize>>,
    pub precision: ProductPrecision,
    /// How many shards a replica takes one after another, to save memory.
    pub accumulate: NonZero<usize>,
}

/// The sums over some shards.
pub(super) struct ShardSum {
    /// `[1, 1]`: the negative log-likelihood.
    pub nll: Tensor<2>,
    /// The gradient of the smoothed loss for each trainable parameter, in order.
    pub gradients: Vec<Tensor<2>>,
}

impl Objective<'_> {
    /// One replica's work: the sum over its shards, if it has any. Each comes with its number in
    /// the batch, which keys its dropout.
    pub(super) fn accumulate_shards<'a>(
        &self,
        shards: impl Iterator<Item = (usize, &'a Vec<Pair<'a>>)>,
        device: &Device,
    ) -> Option<ShardSum> {
        let parameters = self.parameters.to_device(device);
        shards
            .map(|(number, pairs)| self.forward_and_backward(number, pairs, parameters.fork()))
            .reduce(|sum, next| {
                let gradients = sum.gradients.into_iter().zip(next.gradients);
                ShardSum {
                    nll: sum.nll + next.nll,
                    gradients: gradients.map(|(sum, next)| sum + next).collect(),
                }
            })
    }

    fn forward_and_backward(
        &self,
        number: usize,
        pairs: &[Pair],
        parameters: Parameters,
    ) -> ShardSum {
        let model = self
            .architecture
            .build(self.vocabulary, &parameters, self.precision)
            .expect("the trainer has checked that the parameters fit the architecture");
        let options = ForwardOptions {
            key: self.forward.key.child(number as u64),
            ..self.forward
        };
        let smoothing = self.label_smoothing;
        let loss = match self.sampled_softmax {
            Some(samples) => sampled_softmax::loss(&*model, pairs, options, smoothing, samples),
            None => model.loss(pairs, options, smoothing),
        };
        let mut gradients = loss.smoothed.backward();

        // Taking a missing gradient for zero would leave a layer untrained without a word.
        let take = |Parameter { name, values, .. }: &Parameter| {
            let gradient = values.grad_remove(&mut gradients);
            gradient.unwrap_or_else(|| panic!("no gradient reached the trainable parameter {name}"))
        };
        let trainable = parameters.0.iter().filter(|parameter| parameter.trainable);
        ShardSum {
            gradients: trainable.map(take).collect(),
            nll: loss.nll,
        }
    }
}

/// A batch's loss and gradients, summed over its target tokens. They stay on the device.
pub struct Gradients {
    /// `[1, 1]`: the negative log-likelihood, without label smoothing.
    pub nll: Tensor<2>,
    /// One for each trainable parameter, in order.
    pub tensors: Vec<Tensor<2>>,
    /// `[1, 1]`: the global norm of `tensors`.
    pub norm: Tensor<2>,
}

impl Gradients {
    /// Adds the replicas' sums in order, on `device`, which is the first replica's.
    pub(super) fn reduce(replicas: Vec<ShardSum>, device: &Device) -> Self {
        let (losses, gradients) = replicas
            .into_iter()
            .map(|replica| (replica.nll.to_device(device), replica.gradients))
            .unzip::<_, _, Vec<_>, _>();
        let (tensors, squared_norm) = sum_gradients(gradients);
        Self {
            nll: losses
                .into_iter()
                .reduce(Tensor::add)
                .expect("there is a replica"),
            tensors,
            norm: squared_norm.sqrt(),
        }
    }
}

/// Cuts a batch that is in order of length into up to `count` shards of nearly equal work, which
/// are in order too. Each pair, longest first, goes to the shard with the fewest tokens.
pub(super) fn shard<'a>(batch: &[Pair<'a>], count: usize) -> Vec<Vec<Pair<'a>>> {
    let mut shards = vec![Vec::new(); count.min(batch.len())];
    let mut tokens = vec![0; shards.len()];
    for pair in batch.iter().rev() {
        let lightest = (0..shards.len()).min_by_key(|&shard| tokens[shard]);
        let lightest = lightest.expect("there is a shard");
        tokens[lightest] += pair.source.len() + pair.target.len();
        shards[lightest].push(*pair);
    }
    for shard in &mut shards {
        shard.reverse();
    }
    shards
}

#[test]
fn shards_are_even_and_in_order() {
    let ids = [7; 9];
    let batch = [1, 2, 2, 3, 4, 9].map(|length| Pair {
        source: &ids[..length],
        target: &ids[..length],
        start: 2,
    });
    let lengths = |count| {
        let lengths = |shard: Vec<Pair>| Vec::from_iter(shard.iter().map(|pair| pair.target.len()));
        Vec::from_iter(shard(&batch, count).into_iter().map(lengths))
    };
    assert_eq!(lengths(2), [vec![2, 9], vec![1, 2, 3, 4]]);
    assert_eq!(lengths(8), [[9], [4], [3], [2], [2], [1]]);
}
