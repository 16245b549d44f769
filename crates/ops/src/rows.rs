//! Picking and appending the rows of a matrix.

use burn::tensor::Tensor;

use super::dispatch;

/// The given rows of `matrix`, which may repeat.
pub fn gather_rows(matrix: Tensor<2>, rows: &[u32]) -> Tensor<2> {
    dispatch!(matrix, gather_rows(matrix, rows))
}

/// One decoder layer's keys and values of every token fed so far. Rows are appended and never
/// moved, so that reordering a beam copies only row numbers.
#[derive(Default)]
pub struct KvCache {
    /// A power of two of rows, of which the first `used` are written.
    storage: Option<Tensor<2>>,
    used: usize,
}

impl KvCache {
    /// Appends `rows`, and returns the whole storage.
    pub fn append(&mut self, rows: Tensor<2>) -> Tensor<2> {
        let [count, width] = rows.dims();
        let first = self.used;
        self.used += count;
        let capacity = self.used.next_power_of_two().max(128);
        let empty = || Tensor::zeros([capacity, width], &rows.device());
        let storage = match self.storage.take() {
            Some(storage) if storage.dims()[0] == capacity => storage,
            Some(smaller) => dispatch!(smaller, write_rows(empty(), 0, smaller)),
            None => empty(),
        };
        let storage = dispatch!(storage, write_rows(storage, first, rows));
        self.storage.insert(storage).clone()
    }
}
