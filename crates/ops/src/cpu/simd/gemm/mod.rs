//! The float matrix product, after Goto and van de Geijn (2008): a block of the right operand is
//! packed to stay in the second-level cache, and a tile of the output stays in registers.
//!
//! An output element is summed in the same order whatever rows are computed beside it, so a
//! sentence's result does not depend on its batch.

#[cfg(target_arch = "x86_64")]
mod avx512_bf16;
#[cfg(any(target_arch = "x86_64", test))]
mod bf16;
#[cfg(test)]
mod bf16_model;
mod float;
#[cfg(feature = "train")]
mod int8;
mod kernel;
mod registers;
mod tile;
mod view;

use std::cell::RefCell;
use std::ops::Range;

pub use kernel::Kernel;
pub use view::{View, ViewMut};

/// The most rows of any kernel's packed block.
const MAX_DEPTH: usize = 512;

/// The right operand of products, with the kernel that multiplies by it.
pub enum Right<'a> {
    /// Packed anew by each product, a block at a time.
    InPlace(Kernel, View<'a>),
    Packed(Packed),
}

impl<'a> Right<'a> {
    /// Packing the whole operand pays only if it `is_reused` by several products.
    pub fn new(kernel: Kernel, matrix: View<'a>, is_reused: bool) -> Self {
        if is_reused {
            Self::Packed(Packed::new(kernel, matrix))
        } else {
            Self::InPlace(kernel, matrix)
        }
    }

    /// `output += left · self`
    pub fn add_product(&self, mut output: ViewMut, left: View) {
        match self {
            Self::InPlace(kernel, right) => output.add_product(*kernel, left, *right),
            Self::Packed(right) => output.add_packed_product(left, right),
        }
    }
}

impl ViewMut<'_> {
    /// `self += left · right`
    pub fn add_product(&mut self, kernel: Kernel, left: View, right: View) {
        thread_local! {
            static BLOCK: RefCell<Buffer> = RefCell::default();
        }
        assert_eq!(
            [self.rows, self.columns, left.columns],
            [left.rows, right.columns, right.rows]
        );
        BLOCK.with_borrow_mut(|block| {
            for (depth, columns) in blocks(kernel, right.rows, right.columns) {
                kernel.pack(right.block(depth.clone(), columns.clone()), block);
                let output = self.block(0..left.rows, columns);
                kernel.multiply(left.block(0..left.rows, depth), block, output);
            }
        });
    }

    /// `self += left · right`
    pub fn add_packed_product(&mut self, left: View, right: &Packed) {
        assert_eq!(
            [self.rows, self.columns, left.columns],
            [left.rows, right.columns, right.rows]
        );
        let kernel = right.kernel;
        let places = blocks(kernel, right.rows, right.columns);
        for ((depth, columns), block) in places.zip(&right.blocks) {
            let output = self.block(0..left.rows, columns);
            kernel.multiply(left.block(0..left.rows, depth), block, output);
        }
    }
}

/// A right operand packed once for many products.
pub struct Packed {
    /// The kernel that laid out the blocks, and the only one that can read them.
    kernel: Kernel,
    blocks: Vec<Buffer>,
    rows: usize,
    columns: usize,
}

impl Packed {
    pub fn new(kernel: Kernel, matrix: View) -> Self {
        let pack = |(rows, columns)| {
            let mut block = Buffer::default();
            kernel.pack(matrix.block(rows, columns), &mut block);
            block
        };
        let places = blocks(kernel, matrix.rows, matrix.columns);
        Self {
            kernel,
            blocks: places.map(pack).collect(),
            rows: matrix.rows,
            columns: matrix.columns,
        }
    }
}

/// Cuts `0..length` into ranges of `size`.
pub fn spans(length: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length.div_ceil(size)).map(move |index| index * size..length.min((index + 1) * size))
}

/// The rows and the columns of each block of a right operand.
fn blocks(
    kernel: Kernel,
    rows: usize,
    columns: usize,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let [depth, width] = kernel.block_dims();
    spans(columns, width)
        .flat_map(move |columns| spans(rows, depth).map(move |rows| (rows, columns.clone())))
}

/// Room for packed values, which starts on a cache line.
#[derive(Default)]
struct Buffer {
    storage: Vec<f32>,
    /// The first element of `storage` that starts a cache line.
    start: usize,
}

impl Buffer {
    /// The values in a cache line.
    const LINE: usize = 16;

    /// The first `length` values, to be overwritten.
    fn take(&mut self, length: usize) -> &mut [f32] {
        if self.storage.len() < length + Self::LINE {
            self.storage = vec![0.0; length + Self::LINE];
            self.start = self.storage.as_ptr().align_offset(64).min(Self::LINE);
        }
        &mut self.storage[self.start..][..length]
    }

    fn values(&self) -> &[f32] {
        &self.storage[self.start..]
    }
}
