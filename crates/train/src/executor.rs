//! Gathering the gradients of a batch: what is computed, and the trait for where.

use std::iter::successors;
use std::num::NonZero;

use burn::tensor::{Device, Tensor};

use super::dataset::MAX_TOKENS;
use super::{Replicas, sampled_softmax};
use ops::random::Key;
use ops::{ProductPrecision, buffer_rows, sum_gradients};
use shared::model::{Architecture, ForwardOptions, Pair, Parameter, Parameters, VocabularySizes};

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

/// Data parallelism on one machine: a batch is shared among the CPU's cores, or among its GPUs.
impl Executor for Replicas {
    fn gradients(&self, objective: &Objective, batch: &[Pair]) -> Gradients {
        let sums = objective.sums_on(self, batch, 0, self.count());
        self.install(|| Gradients::reduce(sums, self.device()))
    }

    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        Replicas::install(self, work)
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
    /// The sum of each local replica that gets a shard. Among the `world_size` replicas of all
    /// machines, the local ones are numbered from `first_replica`.
    pub(super) fn sums_on(
        &self,
        replicas: &Replicas,
        batch: &[Pair],
        first_replica: usize,
        world_size: usize,
    ) -> Vec<ShardSum> {
        let shards = shard(batch, self.accumulate.get().saturating_mul(world_size));
        let sums = replicas.on_each_thread(|replica, device| {
            let own = shards.iter().enumerate().skip(first_replica + replica);
            self.accumulate_shards(own.step_by(world_size), device)
        });
        sums.into_iter().flatten().collect()
    }

    /// One replica's work: the sum over its shards, if it has any. Each comes with its number in
    /// the batch, which keys its dropout. One that the device's buffers cannot hold is cut in pieces.
    pub(super) fn accumulate_shards<'a>(
        &self,
        shards: impl Iterator<Item = (usize, &'a Vec<Pair<'a>>)>,
        device: &Device,
    ) -> Option<ShardSum> {
        let parameters = self.parameters.to_device(device);
        let max_tokens = tokens_in_a_pass(self.architecture, device);
        shards
            .flat_map(|(number, pairs)| {
                let first_key = self.forward.key.child(number as u64);
                let keys = successors(Some(first_key), |key| Some(key.child(u64::MAX)));
                keys.zip(pieces(pairs, max_tokens))
            })
            .map(|(key, pairs)| self.forward_and_backward(key, pairs, parameters.fork()))
            .reduce(|sum, next| {
                let gradients = sum.gradients.into_iter().zip(next.gradients);
                ShardSum {
                    nll: sum.nll + next.nll,
                    gradients: gradients.map(|(sum, next)| sum + next).collect(),
                }
            })
    }

    fn forward_and_backward(&self, key: Key, pairs: &[Pair], parameters: Parameters) -> ShardSum {
        let model = self
            .architecture
            .build(self.vocabulary, &parameters, self.precision)
            .expect("the trainer has checked that the parameters fit the architecture");
        let options = ForwardOptions {
            key,
            ..self.forward
        };
        let smoothing = self.label_smoothing;
        // Choosing the candidates would make the host wait for a GPU in the middle of each pass.
        let is_cpu = ops::is_cpu(&model.output().bias.device());
        let loss = match self.sampled_softmax.filter(|_| is_cpu) {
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
    /// The gradient of each trainable parameter, in order.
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

/// The most tokens on each side that `device` can take through the model at once.
pub(super) fn tokens_in_a_pass(architecture: &Architecture, device: &Device) -> usize {
    // Each head of attention has a row of weights for a whole sentence.
    let weights = architecture.attention_heads() * MAX_TOKENS;
    buffer_rows(device, architecture.widest_activation().max(weights))
}

/// Cuts `pairs` into runs with at most `max_tokens` on each side, or else of a single pair.
fn pieces<'a>(mut pairs: &'a [Pair<'a>], max_tokens: usize) -> Vec<&'a [Pair<'a>]> {
    let mut pieces = Vec::new();
    while !pairs.is_empty() {
        let [mut source, mut target] = [0; 2];
        let fitting = pairs.iter().take_while(|pair| {
            source += pair.source.len();
            target += pair.target.len();
            source.max(target) <= max_tokens
        });
        let piece;
        (piece, pairs) = pairs.split_at(fitting.count().max(1));
        pieces.push(piece);
    }
    pieces
}

#[test]
fn a_piece_is_limited_by_its_longer_side() {
    let ids = [7; 9];
    let batch = [[1, 3], [1, 3], [1, 1], [5, 1], [2, 2], [9, 9]].map(|[source, target]| Pair {
        source: &ids[..source],
        target: &ids[..target],
        start: 2,
    });
    let sizes = |max_tokens| Vec::from_iter(pieces(&batch, max_tokens).iter().map(|it| it.len()));
    assert_eq!(sizes(6), [2, 2, 1, 1]);
    assert_eq!(sizes(usize::MAX), [6]);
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
