//! Without the feature `mpi`, a process is the only rank there is.

use anyhow::Result;

#[derive(Clone, Copy)]
pub struct MpiJob(());

impl MpiJob {
    pub fn run<T>(work: impl FnOnce(Option<Self>) -> Result<T>) -> Result<T> {
        work(None)
    }

    pub fn rank(self) -> usize {
        0
    }

    pub(super) fn broadcast(self, bytes: Vec<u8>) -> Vec<u8> {
        bytes
    }

    pub(super) fn all_gather(self, value: usize) -> Vec<usize> {
        vec![value]
    }

    pub(super) fn all_reduce(self, _values: &mut [f32]) {}
}
