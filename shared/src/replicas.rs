//! The threads and devices that share the work of one machine: the CPU's cores, or its GPUs.

use std::cmp::Reverse;
use std::num::NonZero;
use std::sync::Arc;

use burn::tensor::Device;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::error::Error;
use crate::translator::{Options, Translation, Translator};

const MAX_THREADS: usize = 1024;
/// [`Replicas::map_chunks`] gives each core several chunks, so that all finish together.
const CHUNKS_PER_CORE: usize = 2;

/// A replica is a thread with a device. In training it has its own fork of the parameters.
pub struct Replicas {
    /// Each replica's device: the CPU once for each thread, or each GPU.
    devices: Vec<Device>,
    /// A thread for each replica.
    pool: ThreadPool,
    is_cpu: bool,
}

impl Replicas {
    pub fn on_cpu(threads: NonZero<usize>) -> Result<Self, Error> {
        if threads.get() > MAX_THREADS {
            return Err(Error::InvalidOptions(format!(
                "{threads} threads are more than the limit of {MAX_THREADS}"
            )));
        }
        Self::new(vec![Device::flex(); threads.get()], true)
    }

    /// There must be at least one.
    pub fn on_gpus(devices: Vec<Device>) -> Result<Self, Error> {
        Self::new(devices, false)
    }

    fn new(devices: Vec<Device>, is_cpu: bool) -> Result<Self, Error> {
        let pool = ThreadPoolBuilder::new().num_threads(devices.len()).build();
        Ok(Self {
            pool: pool
                .map_err(|error| Error::Computation(format!("cannot start threads: {error}")))?,
            devices,
            is_cpu,
        })
    }

    pub fn count(&self) -> usize {
        self.devices.len()
    }

    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The device that holds the parameters.
    pub fn device(&self) -> &Device {
        &self.devices[0]
    }

    /// Waits until the work that has been queued is done. A GPU runs behind its thread.
    pub fn wait(&self) -> Result<(), Error> {
        let waited = self.install(|| self.device().sync());
        waited.map_err(|error| Error::Computation(error.to_string()))
    }

    /// Runs `work` on one of the threads, so that its parallel loops use the others.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Translates each line, on all the CPU's cores.
    pub fn translate(
        &self,
        translator: &Translator,
        lines: &[&str],
        options: &Options,
    ) -> Result<Vec<Translation>, Error> {
        let translate = |lines: &[&str]| pollster::block_on(translator.translate(lines, options));
        self.map_chunks(lines, str::len, translate)
    }

    /// Runs inference on chunks of `items` over the CPU's cores, and gives a result for each item,
    /// in order. A GPU gets them all at once.
    ///
    /// A chunk's items are alike in `length`, since sentences of a length finish together.
    pub fn map_chunks<T: Copy + Sync, U: Send, E: Send>(
        &self,
        items: &[T],
        length: impl Fn(T) -> usize,
        work: impl Fn(&[T]) -> Result<Vec<U>, E> + Sync,
    ) -> Result<Vec<U>, E> {
        let threads = self.devices.len();
        if threads == 1 || items.len() <= 1 || !self.is_cpu {
            return work(items);
        }
        let lengths = Vec::from_iter(items.iter().map(|&item| length(item)));
        let chunks = even_chunks(&lengths, CHUNKS_PER_CORE * threads);
        // Each thread takes the next chunk when it is free, so the longest sentences go first.
        let done = chunks.into_iter().par_bridge().map(|places| {
            let chunk = Vec::from_iter(places.iter().map(|&place| items[place]));
            Ok(Vec::from_iter(places.into_iter().zip(work(&chunk)?)))
        });
        let done: Vec<_> = self.install(|| done.collect::<Result<_, E>>())?;
        let mut results = Vec::from_iter(done.into_iter().flatten());
        results.sort_unstable_by_key(|&(place, _)| place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Runs `work` once on each thread, with its number and its device. Cores are seldom equally
    /// fast, so a thread that has finished stays awake and takes the matrix products that others offer.
    pub fn on_each_thread<T: Send>(&self, work: impl Fn(usize, &Device) -> T + Sync) -> Vec<T> {
        let working = Arc::new(());
        self.pool.broadcast(|thread| {
            // A panic drops this too, where it would leave a counter up and the others waiting.
            let token = Arc::clone(&working);
            let result = work(thread.index(), &self.devices[thread.index()]);
            drop(token);
            while Arc::strong_count(&working) > 1 {
                if rayon::yield_now() != Some(Yield::Executed) {
                    std::thread::yield_now();
                }
            }
            result
        })
    }
}

/// The places of `lengths`, longest first, in up to `count` chunks of about the same total.
fn even_chunks(lengths: &[usize], count: usize) -> Vec<Vec<usize>> {
    let mut places = Vec::from_iter(0..lengths.len());
    places.sort_by_key(|&place| Reverse(lengths[place]));
    // An empty item is some work too.
    let share = (lengths.iter().sum::<usize>() + lengths.len()).div_ceil(count);
    let mut chunks = vec![Vec::new(); count];
    let mut before = 0;
    for place in places {
        chunks[before / share].push(place);
        before += lengths[place] + 1;
    }
    chunks.retain(|chunk| !chunk.is_empty());
    chunks
}

#[test]
fn chunks_are_of_like_lengths_and_their_results_come_back_in_order() {
    let lengths = [0, 5, 2, 11, 1, 5, 3, 0];
    assert_eq!(
        even_chunks(&lengths, 3),
        [vec![3], vec![1, 5], vec![6, 2, 4, 0, 7]]
    );
    let replicas = Replicas::on_cpu(NonZero::new(2).unwrap()).unwrap();
    let copy = |chunk: &[usize]| Ok::<_, ()>(chunk.to_vec());
    assert_eq!(
        replicas.map_chunks(&lengths, |length| length, copy),
        Ok(lengths.to_vec())
    );
}
