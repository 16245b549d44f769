//! The few calls to MPI that a shared run needs. All are made on the main thread.

use anyhow::{Context, Result};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

/// The most elements in one message, as MPI counts them in an `int`.
const MAX_COUNT: usize = 1 << 30;
/// The values in one all-reduce. A megabyte stays in the cache, as do MPI's own buffers for it.
const SUMMED_TOGETHER: usize = 1 << 18;

/// This process as one of several ranks.
#[derive(Clone, Copy)]
pub struct MpiJob(());

impl MpiJob {
    /// Runs `work` within MPI, with the job if there are other ranks. An error ends them all.
    pub fn run<T>(work: impl FnOnce(Option<Self>) -> Result<T>) -> Result<T> {
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Funneled).context("MPI does not start")?;
        let world = universe.world();
        // Ending MPI waits for every rank, so a panic must not do it.
        let universe = std::mem::ManuallyDrop::new(universe);
        let job = (world.size() > 1).then_some(Self(()));
        let result = work(job);
        if let (Err(error), Some(job)) = (&result, job) {
            crate::say!("error on rank {}: {error:#}", job.rank());
            world.abort(1);
        }
        drop(std::mem::ManuallyDrop::into_inner(universe));
        result
    }

    pub fn rank(self) -> usize {
        SimpleCommunicator::world().rank() as usize
    }

    /// Returns the first rank's `bytes` on every rank.
    pub(super) fn broadcast(self, mut bytes: Vec<u8>) -> Vec<u8> {
        let world = SimpleCommunicator::world();
        let first = world.process_at_rank(0);
        let mut length = bytes.len();
        first.broadcast_into(&mut length);
        bytes.resize(length, 0);
        for message in bytes.chunks_mut(MAX_COUNT) {
            first.broadcast_into(message);
        }
        bytes
    }

    /// Every rank's `value`, in order.
    pub(super) fn all_gather(self, value: usize) -> Vec<usize> {
        let world = SimpleCommunicator::world();
        let mut values = vec![0; world.size() as usize];
        world.all_gather_into(&value, &mut values[..]);
        values
    }

    /// Replaces `values` by the sum of every rank's.
    pub(super) fn all_reduce(self, values: &mut [f32]) {
        let mut own = Vec::new();
        for sums in values.chunks_mut(SUMMED_TOGETHER) {
            own.clear();
            own.extend_from_slice(sums);
            SimpleCommunicator::world().all_reduce_into(&own[..], sums, SystemOperation::sum());
        }
    }
}
