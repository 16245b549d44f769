//! Sharing a batch among replicas so that they finish together.

use std::sync::Arc;

use rayon::{ThreadPool, Yield};
use shared::model::Pair;

/// Cuts a batch that is in order of length into up to `count` shards, which are too. Each pair,
/// longest first, goes to the shard with the fewest tokens.
pub fn deal<'a>(batch: &[Pair<'a>], count: usize) -> Vec<Vec<Pair<'a>>> {
    let mut shards = vec![(0, Vec::new()); count.min(batch.len())];
    for pair in batch.iter().rev() {
        let lightest = shards.iter_mut().min_by_key(|(tokens, _)| *tokens);
        let (tokens, shard) = lightest.expect("there is a shard");
        *tokens += pair.source.len() + pair.target.len();
        shard.push(*pair);
    }
    shards.iter_mut().for_each(|(_, shard)| shard.reverse());
    shards.into_iter().map(|(_, shard)| shard).collect()
}

/// Runs `work` once on each thread, with its number. Cores are seldom equally fast, so a thread
/// that has finished stays awake and takes whatever products the others offer.
pub fn on_each_thread<T: Send>(pool: &ThreadPool, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let at_work = Arc::new(());
    pool.broadcast(|thread| {
        // Dropped by a panic too, which would otherwise leave the others waiting.
        let share = Arc::clone(&at_work);
        let result = work(thread.index());
        drop(share);
        while Arc::strong_count(&at_work) > 1 {
            if rayon::yield_now() != Some(Yield::Executed) {
                std::thread::yield_now();
            }
        }
        result
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_are_even_and_in_order() {
        let ids = [7; 9];
        let batch = [1, 2, 2, 3, 4, 9].map(|length| Pair {
            source: &ids[..length],
            target: &ids[..length],
            start: 2,
        });
        let lengths = |count| {
            let lengths =
                |shard: Vec<Pair>| Vec::from_iter(shard.iter().map(|pair| pair.target.len()));
            Vec::from_iter(deal(&batch, count).into_iter().map(lengths))
        };
        assert_eq!(lengths(2), [vec![2, 9], vec![1, 2, 3, 4]]);
        assert_eq!(lengths(8), [[9], [4], [3], [2], [2], [1]]);
    }
}
