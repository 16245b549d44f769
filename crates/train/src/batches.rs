//! Cutting an epoch into batches of sentences of like length.

use std::num::NonZero;

use super::Dataset;
use super::config::{RandomStream, TrainingConfig};
use super::dataset::WeightedRange;

/// Indices into the dataset, in order of length. With gradient accumulation it is all that one
/// update learns from.
pub type Batch = Vec<u32>;

/// The examples of an epoch, each as many times as its weight. For a fraction they take turns, so
/// that with a weight of 0.5 two epochs hold every example once.
fn epoch_examples(dataset: &Dataset, config: &TrainingConfig, epoch: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(config.key(RandomStream::Turns).bits());
    let mut examples = Vec::new();
    for WeightedRange { indices, weight } in dataset.parts() {
        examples.extend(std::iter::repeat_n(indices.clone(), *weight as usize).flatten());
        let count = (weight.fract() * indices.len() as f64).ceil() as usize;
        if count > 0 {
            let mut turns = Vec::from_iter(indices.clone());
            rng.shuffle(&mut turns);
            let first = (epoch * count as u64 % turns.len() as u64) as usize;
            turns.rotate_left(first);
            examples.extend(&turns[..count]);
        }
    }
    examples
}

/// The batches of an epoch, counted from 0. Buckets of shuffled examples are
/// sorted by length and cut into batches of nearly equal size, which are shuffled in turn.
pub fn epoch_batches(dataset: &Dataset, config: &TrainingConfig, epoch: u64) -> Vec<Batch> {
    let key = config.key(RandomStream::Batches).child(epoch);
    let mut rng = fastrand::Rng::with_seed(key.bits());
    let mut order = epoch_examples(dataset, config, epoch);
    rng.shuffle(&mut order);

    let per_update = |limit: Option<NonZero<usize>>| {
        let per_batch = limit.map_or(usize::MAX, NonZero::get);
        per_batch.saturating_mul(config.accumulate.get())
    };
    let max_sentences = per_update(config.batch_size);
    let max_tokens = per_update(config.batch_tokens);
    let mean_length = dataset.target_tokens().div_ceil(dataset.example_count());
    let typical_batch = (max_tokens / mean_length).clamp(1, max_sentences);

    let by_length = |&index: &u32| (dataset.target_len(index), dataset.source_len(index));
    let buckets = order.chunks_mut(typical_batch.saturating_mul(config.bucket.get()));
    for (number, bucket) in buckets.enumerate() {
        bucket.sort_by_key(by_length);
        // Alternating the order keeps lengths alike in a batch that straddles two buckets.
        if number % 2 == 1 {
            bucket.reverse();
        }
    }

    let mut batches: Vec<Batch> = Vec::new();
    let mut tokens = 0;
    for index in order {
        let length = dataset.target_len(index);
        match batches.last_mut() {
            Some(batch) if batch.len() < max_sentences && tokens + length <= max_tokens => {
                batch.push(index)
            }
            _ => {
                batches.push(vec![index]);
                tokens = 0;
            }
        }
        tokens += length;
    }
    for batch in &mut batches {
        batch.sort_by_key(by_length);
    }
    rng.shuffle(&mut batches);
    batches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Example;

    /// Blocks of 300, 300, 300 and 100 examples.
    fn dataset(weights: [f64; 4]) -> Dataset {
        let mut rng = fastrand::Rng::with_seed(1);
        let pairs = Vec::from_iter((0..1000).map(|_| Example {
            source: vec![9; 5],
            target: vec![9; rng.usize(1..40)],
            start: 2,
        }));
        let mut dataset = Dataset::default();
        for (block, weight) in pairs.chunks(300).zip(weights) {
            dataset.extend(block.iter().map(|pair| (pair, weight)));
        }
        dataset
    }

    #[test]
    fn over_the_epochs_each_example_is_seen_as_often_as_its_weight_says() {
        let dataset = dataset([0.25, 1.0, 2.5, 1e-9]);
        let mut seen = [0; 1000];
        for epoch in 0..4 {
            let batches = epoch_batches(&dataset, &TrainingConfig::default(), epoch);
            for index in batches.concat() {
                seen[index as usize] += 1;
            }
        }
        assert_eq!(seen[..900], [[1; 300], [4; 300], [10; 300]].concat());
        assert_eq!(seen[900..].iter().sum::<usize>(), 4);
    }

    #[test]
    fn an_epoch_holds_each_example_once_within_the_limits() {
        let dataset = dataset([1.0; 4]);
        for (sentences, tokens) in [(7, 0), (0, 100), (5, 100), (0, 1), (usize::MAX, 0)] {
            let config = TrainingConfig {
                batch_size: NonZero::new(sentences),
                batch_tokens: NonZero::new(tokens),
                ..TrainingConfig::default()
            };
            let batches = epoch_batches(&dataset, &config, 0);
            for batch in batches.iter().filter(|batch| batch.len() > 1) {
                let total: usize = batch.iter().map(|&index| dataset.target_len(index)).sum();
                assert!(sentences == 0 || batch.len() <= sentences);
                assert!(tokens == 0 || total <= tokens);
            }
            let mut seen = batches.concat();
            seen.sort_unstable();
            assert_eq!(seen, Vec::from_iter(0..1000));
        }
    }

    #[test]
    fn batches_are_of_like_length_and_differ_by_epoch() {
        let dataset = dataset([1.0; 4]);
        let config = TrainingConfig {
            batch_size: NonZero::new(8),
            ..TrainingConfig::default()
        };
        let batches = epoch_batches(&dataset, &config, 0);
        let length = |index: &u32| dataset.target_len(*index);
        let padded: usize = batches
            .iter()
            .map(|batch| batch.len() * batch.iter().map(length).max().unwrap())
            .sum();
        assert!(padded * 100 < dataset.target_tokens() * 103);
        assert_eq!(batches, epoch_batches(&dataset, &config, 0));
        assert_ne!(batches, epoch_batches(&dataset, &config, 1));
    }
}
