//! Cutting an epoch into batches of sentences of like length.

use std::num::NonZero;

use super::Dataset;
use super::config::{RandomStream, TrainingConfig};

/// Indices into the dataset, in order of length. With gradient accumulation it is all that one
/// update learns from.
pub type Batch = Vec<u32>;

/// The batches of an epoch, counted from 0: every example once. Buckets of shuffled examples are
/// sorted by length and cut into batches of nearly equal size, which are shuffled in turn.
pub fn epoch_batches(dataset: &Dataset, config: &TrainingConfig, epoch: u64) -> Vec<Batch> {
    let key = config.key(RandomStream::Batches).child(epoch);
    let mut rng = fastrand::Rng::with_seed(key.bits());
    let mut order = Vec::from_iter(0..dataset.example_count() as u32);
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
    use crate::train::dataset::Example;

    fn dataset() -> Dataset {
        let mut rng = fastrand::Rng::with_seed(1);
        let pairs = Vec::from_iter((0..1000).map(|_| Example {
            source: vec![9; 5],
            target: vec![9; rng.usize(1..40)],
            start: 2,
        }));
        let mut dataset = Dataset::default();
        for block in pairs.chunks(300) {
            dataset.extend(block.iter());
        }
        dataset
    }

    #[test]
    fn an_epoch_holds_each_example_once_within_the_limits() {
        let dataset = dataset();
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
        let dataset = dataset();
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
