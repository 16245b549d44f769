//! Sums of randomly drawn rows: the inner loop of both tests.

use std::ops::AddAssign;

/// Rows are added this many columns at a time, which fit in registers.
const BLOCK: usize = 12;

/// A row of numbers for each segment.
pub(super) struct SegmentRows<T> {
    /// `[block, segment, column]`
    blocks: Vec<Vec<[T; BLOCK]>>,
    width: usize,
}

impl<T: Copy + Default + AddAssign + Into<f64>> SegmentRows<T> {
    /// The rows must be of one length.
    pub fn new(rows: impl ExactSizeIterator<Item = Vec<f64>>, convert: fn(f64) -> T) -> Self {
        let segments = rows.len();
        let mut rows = rows.peekable();
        let width = rows.peek().map_or(0, Vec::len);
        let mut blocks = vec![vec![[T::default(); BLOCK]; segments]; width.div_ceil(BLOCK)];
        for (segment, row) in rows.enumerate() {
            for (column, value) in row.into_iter().enumerate() {
                blocks[column / BLOCK][segment][column % BLOCK] = convert(value);
            }
        }
        Self { blocks, width }
    }

    /// Adds up the rows at `indices`, in that order.
    pub fn sum(&self, indices: &[u32]) -> Vec<f64> {
        let sums = self
            .blocks
            .iter()
            .flat_map(|block| sum_block(block, indices));
        sums.take(self.width).map(T::into).collect()
    }
}

/// A loop this short lets the processor fetch many rows at once.
#[inline(never)]
fn sum_block<T: Copy + Default + AddAssign>(rows: &[[T; BLOCK]], indices: &[u32]) -> [T; BLOCK] {
    let mut sums = [T::default(); BLOCK];
    for &index in indices {
        for (sum, &value) in sums.iter_mut().zip(&rows[index as usize]) {
            *sum += value;
        }
    }
    sums
}
