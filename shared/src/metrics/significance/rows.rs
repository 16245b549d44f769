//! Sums of randomly drawn rows: the inner loop of both tests.

use std::ops::Add;

use super::numpy::Generator;

/// Rows are added this many columns at a time, which fit in registers.
const BLOCK: usize = 12;

#[derive(Clone, Copy)]
pub(super) enum Draw {
    /// As many rows as there are.
    WithReplacement,
    /// Each row with a chance of one half.
    ByCoin,
}

/// A row of numbers for each segment.
pub(super) struct Rows<T> {
    /// `[block, segment, column]`
    blocks: Vec<Vec<[T; BLOCK]>>,
    width: usize,
}

impl<T: Copy + Default + Add<Output = T> + Into<f64>> Rows<T> {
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

    /// Adds up one sample, in the order drawn.
    pub fn sum(&self, generator: &mut Generator, draw: Draw) -> Vec<f64> {
        // Drawing again for each block is nearly free, as it overlaps with the additions.
        let start = *generator;
        let sums = self.blocks.iter().flat_map(|block| {
            let sums;
            (sums, *generator) = sum_block(block, start, draw);
            sums
        });
        sums.take(self.width).collect()
    }
}

#[inline(never)]
fn sum_block<T: Copy + Default + Add<Output = T> + Into<f64>>(
    rows: &[[T; BLOCK]],
    mut generator: Generator,
    draw: Draw,
) -> ([f64; BLOCK], Generator) {
    // Passed by value, the sums stay in registers.
    let add = |mut sums: [T; BLOCK], index: usize| {
        let row = &rows[index];
        for column in 0..BLOCK {
            sums[column] = sums[column] + row[column];
        }
        sums
    };
    let zeros = [T::default(); BLOCK];
    let sums = match draw {
        Draw::WithReplacement => generator.resample(rows.len(), zeros, add),
        Draw::ByCoin => generator.toss(rows.len(), zeros, add),
    };
    (sums.map(T::into), generator)
}
