//! Picking and overwriting the rows of a matrix.

use burn::tensor::Tensor;

use super::dispatch;

/// The given rows of `matrix`, which may repeat.
pub fn gather_rows(matrix: Tensor<2>, rows: &[u32]) -> Tensor<2> {
    dispatch!(matrix, gather_rows(matrix, rows))
}

/// One decoder layer's keys and values. A row stays where it is written, so that reordering a beam
/// copies only row numbers.
pub struct KvCache {
    storage: Option<Tensor<2>>,
    /// The rows of `storage`, which are a power of two.
    capacity: usize,
}

impl KvCache {
    /// A cache that need not grow until it holds more rows than `expected`.
    pub fn new(expected: usize) -> Self {
        Self {
            storage: None,
            capacity: expected.next_power_of_two(),
        }
    }

    /// Writes each of `rows` at its own one of `places`, and returns the whole storage.
    pub fn write(&mut self, places: &[u32], rows: Tensor<2>) -> Tensor<2> {
        let needed = places.iter().max().map_or(0, |&last| last as usize + 1);
        self.capacity = self.capacity.max(needed.next_power_of_two());
        let empty = || Tensor::zeros([self.capacity, rows.dims()[1]], &rows.device());
        let storage = match self.storage.take() {
            Some(storage) if storage.dims()[0] == self.capacity => storage,
            Some(smaller) => {
                let same_places = Vec::from_iter(0..smaller.dims()[0] as u32);
                dispatch!(smaller, write_rows(empty(), &same_places, smaller))
            }
            None => empty(),
        };
        let storage = dispatch!(storage, write_rows(storage, places, rows));
        self.storage.insert(storage).clone()
    }
}
