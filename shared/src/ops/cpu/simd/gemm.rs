//! The `f32` matrix product, after Goto and van de Geijn (2008): a block of the right operand is
//! packed to stay in the second-level cache, and a tile of the output stays in registers.
//!
//! An output element is summed in the same order whatever rows are computed beside it, so a
//! sentence's result does not depend on its batch.

use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

#[cfg(target_arch = "x86_64")]
use super::registers::EarlyAvx512;
use super::registers::{Portable, Registers};
use super::vectorised;

/// The rows of a register tile.
const TILE_ROWS: usize = 6;
/// A packed block has at most this many rows and columns: 256 kB.
const BLOCK: usize = 256;

/// A matrix inside a slice. One of the two strides is 1.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], [rows, columns]: [usize; 2]) -> Self {
        Self {
            values,
            rows,
            columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    pub fn t(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    #[inline(always)]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let start = rows.start * self.row_stride + columns.start * self.column_stride;
        Self {
            values: &self.values[start..],
            rows: rows.len(),
            columns: columns.len(),
            ..self
        }
    }
}

/// A row-major matrix inside a slice.
pub struct ViewMut<'a> {
    values: &'a mut [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
}

impl<'a> ViewMut<'a> {
    pub fn new(values: &'a mut [f32], [rows, columns]: [usize; 2]) -> Self {
        Self {
            values,
            rows,
            columns,
            row_stride: columns,
        }
    }

    #[inline(always)]
    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> ViewMut<'_> {
        ViewMut {
            values: &mut self.values[rows.start * self.row_stride + columns.start..],
            rows: rows.len(),
            columns: columns.len(),
            row_stride: self.row_stride,
        }
    }

    /// `self += left · right`
    pub fn add_product(&mut self, left: View, right: View) {
        thread_local! {
            static SCRATCH: RefCell<Block> = RefCell::default();
        }
        assert_eq!(
            [self.rows, self.columns, left.columns],
            [left.rows, right.columns, right.rows]
        );
        SCRATCH.with_borrow_mut(|block| {
            for (depth, columns) in blocks(right.rows, right.columns) {
                block.pack(right.block(depth.clone(), columns.clone()));
                block.multiply(
                    left.block(0..left.rows, depth),
                    self.block(0..left.rows, columns),
                );
            }
        });
    }

    /// `self += left · right`
    pub fn add_packed_product(&mut self, left: View, right: &Packed) {
        assert_eq!(
            [self.rows, self.columns, left.columns],
            [left.rows, right.columns, right.rows]
        );
        for ((depth, columns), block) in blocks(right.rows, right.columns).zip(&right.blocks) {
            block.multiply(
                left.block(0..left.rows, depth),
                self.block(0..left.rows, columns),
            );
        }
    }
}

/// A right operand packed once for many products.
pub struct Packed {
    blocks: Vec<Block>,
    rows: usize,
    columns: usize,
}

impl Packed {
    pub fn new(matrix: View) -> Self {
        let pack = |(rows, columns)| {
            let mut block = Block::default();
            block.pack(matrix.block(rows, columns));
            block
        };
        let blocks = blocks(matrix.rows, matrix.columns).map(pack).collect();
        Self {
            blocks,
            rows: matrix.rows,
            columns: matrix.columns,
        }
    }
}

/// Cuts `0..length` into ranges of `size`.
pub fn spans(length: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length.div_ceil(size)).map(move |index| index * size..length.min((index + 1) * size))
}

fn blocks(rows: usize, columns: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    spans(columns, BLOCK)
        .flat_map(move |columns| spans(rows, BLOCK).map(move |rows| (rows, columns.clone())))
}

/// The vectors across a register tile: as many as the registers allow and `columns` can fill.
#[inline(always)]
fn tile_vectors(lanes: usize, columns: usize) -> usize {
    let has_32_registers = lanes == 16 || cfg!(target_arch = "aarch64");
    if lanes == 16 && columns <= lanes {
        1
    } else if has_32_registers && columns > 2 * lanes {
        4
    } else {
        2
    }
}

/// Part of a right operand as `[panel, row, column within the panel]`, padded with zeros. A panel
/// is as wide as a register tile.
#[derive(Default)]
struct Block {
    storage: Vec<f32>,
    /// The first element of `storage` that starts a cache line.
    start: usize,
}

impl Block {
    fn pack(&mut self, matrix: View) {
        vectorised!(|simd| self.pack_with(simd, matrix));
    }

    #[inline(always)]
    fn pack_with<S: Simd>(&mut self, simd: S, matrix: View) {
        let lanes = S::f32s::LEN;
        #[cfg(target_arch = "x86_64")]
        let lanes = EarlyAvx512::detect().map_or(lanes, |_| EarlyAvx512::LANES);
        let width = tile_vectors(lanes, matrix.columns) * lanes;
        let needed = matrix.columns.next_multiple_of(width) * matrix.rows + 16;
        if self.storage.len() < needed {
            self.storage = vec![0.0; needed];
            self.start = self.storage.as_ptr().align_offset(64).min(16);
        }
        let panels = self.storage[self.start..].chunks_exact_mut(width * matrix.rows);
        for (columns, panel) in spans(matrix.columns, width).zip(panels) {
            let part = matrix.block(0..matrix.rows, columns);
            if part.column_stride == 1 {
                copy_panel(simd, part, panel, width);
            } else {
                transpose_panel(simd, part, panel, width);
            }
        }
    }

    /// `output += left · self`
    fn multiply(&self, left: View, output: ViewMut) {
        #[cfg(target_arch = "x86_64")]
        if let Some(registers) = EarlyAvx512::detect() {
            return registers.run(
                #[inline(always)]
                || self.multiply_with(registers, left, output),
            );
        }
        vectorised!(|simd| self.multiply_with(Portable(simd), left, output));
    }

    #[inline(always)]
    fn multiply_with<R: Registers>(&self, simd: R, left: View, output: ViewMut) {
        let panels = &self.storage[self.start..];
        match tile_vectors(R::LANES, output.columns) {
            1 => multiply::<_, 1>(simd, left, panels, output),
            2 => multiply::<_, 2>(simd, left, panels, output),
            _ => multiply::<_, 4>(simd, left, panels, output),
        }
    }
}

#[inline(always)]
fn copy_panel<S: Simd>(simd: S, part: View, panel: &mut [f32], width: usize) {
    let lanes = S::f32s::LEN;
    for (row, packed) in panel.chunks_exact_mut(width).enumerate() {
        let row = &part.values[row * part.row_stride..][..part.columns];
        if part.columns == width {
            for (from, to) in row.chunks_exact(lanes).zip(packed.chunks_exact_mut(lanes)) {
                S::f32s::from_slice(simd, from).store_slice(to);
            }
        } else {
            packed[..part.columns].copy_from_slice(row);
            packed[part.columns..].fill(0.0);
        }
    }
}

/// Packs a part whose columns are contiguous, eight by eight.
#[inline(always)]
fn transpose_panel<S: Simd>(simd: S, part: View, panel: &mut [f32], width: usize) {
    static ZEROS: [f32; BLOCK] = [0.0; BLOCK];
    for first in (0..width).step_by(8) {
        let mut columns = [&ZEROS[..part.rows]; 8];
        for (column, values) in (first..part.columns).zip(&mut columns) {
            *values = &part.values[column * part.column_stride..][..part.rows];
        }
        let whole = part.rows - part.rows % 8;
        for top in (0..whole).step_by(8) {
            let mut square = [f32x8::splat(simd, 0.0); 8];
            for (vector, column) in square.iter_mut().zip(columns) {
                *vector = f32x8::from_slice(simd, &column[top..top + 8]);
            }
            // Three perfect shuffles transpose a square of eight.
            for _ in 0..3 {
                let before = square;
                for pair in 0..4 {
                    (square[2 * pair], square[2 * pair + 1]) =
                        before[pair].interleave(before[pair + 4]);
                }
            }
            for (row, vector) in square.iter().enumerate() {
                vector.store_slice(&mut panel[(top + row) * width + first..][..8]);
            }
        }
        for row in whole..part.rows {
            for (packed, column) in panel[row * width + first..].iter_mut().zip(columns) {
                *packed = column[row];
            }
        }
    }
}

#[inline(always)]
fn multiply<R: Registers, const VECTORS: usize>(
    simd: R,
    left: View,
    panels: &[f32],
    mut output: ViewMut,
) {
    let width = VECTORS * R::LANES;
    let depth = left.columns;
    // Read in place, a long transposed strip would fall into few cache sets and evict itself.
    let mut copy = (left.column_stride != 1 && depth > 64).then(|| vec![[0.0; 8]; depth]);
    for rows in spans(left.rows, TILE_ROWS) {
        let mut strip = left.block(rows.clone(), 0..depth);
        if let Some(copy) = copy.as_mut().filter(|_| rows.start + 8 <= left.rows) {
            for (step, to) in copy.iter_mut().enumerate() {
                to.copy_from_slice(&strip.values[step * strip.column_stride..][..8]);
            }
            strip = View {
                values: copy.as_flattened(),
                column_stride: 8,
                ..strip
            };
        }
        for (columns, panel) in spans(output.columns, width).zip(panels.chunks_exact(width * depth))
        {
            let output = output.block(rows.clone(), columns);
            match rows.len() {
                1 => tile::<R, 1, VECTORS>(simd, strip, panel, output),
                2 => tile::<R, 2, VECTORS>(simd, strip, panel, output),
                3 => tile::<R, 3, VECTORS>(simd, strip, panel, output),
                4 => tile::<R, 4, VECTORS>(simd, strip, panel, output),
                5 => tile::<R, 5, VECTORS>(simd, strip, panel, output),
                _ => tile::<R, TILE_ROWS, VECTORS>(simd, strip, panel, output),
            }
        }
    }
}

/// `output += strip · panel`
#[inline(always)]
#[expect(
    unsafe_code,
    reason = "a bounds check for each factor would halve the speed"
)]
fn tile<R: Registers, const ROWS: usize, const VECTORS: usize>(
    simd: R,
    strip: View,
    panel: &[f32],
    output: ViewMut,
) {
    let lanes = R::LANES;
    let steps = panel.chunks_exact(VECTORS * lanes);
    assert!(
        (ROWS - 1) * strip.row_stride + (steps.len() - 1) * strip.column_stride
            < strip.values.len()
    );

    let zero = simd.splat(0.0);
    let mut sums = [[zero; VECTORS]; ROWS];
    let mut column = strip.values.as_ptr();
    for step in steps {
        let mut right = [zero; VECTORS];
        for (vector, values) in right.iter_mut().zip(step.chunks_exact(lanes)) {
            *vector = simd.load(values);
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the assertion above covers the last row of the last step, the furthest read.
            let left = simd.splat(unsafe { *column.add(row * strip.row_stride) });
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum = simd.mul_add(left, right, *sum);
            }
        }
        column = column.wrapping_add(strip.column_stride);
    }

    if output.columns == VECTORS * lanes {
        for (row, sums) in sums.iter().enumerate() {
            let row = &mut output.values[row * output.row_stride..][..VECTORS * lanes];
            for (values, sum) in row.chunks_exact_mut(lanes).zip(sums) {
                simd.store(simd.add(simd.load(values), *sum), values);
            }
        }
    } else {
        let mut spilled = [[0.0; 64]; ROWS];
        for (spilled, sums) in spilled.iter_mut().zip(&sums) {
            for (values, sum) in spilled.chunks_exact_mut(lanes).zip(sums) {
                simd.store(*sum, values);
            }
        }
        add_edge(output, &spilled);
    }
}

fn add_edge(output: ViewMut, sums: &[[f32; 64]]) {
    for (row, sums) in sums.iter().enumerate() {
        super::vector::add_scaled(
            &mut output.values[row * output.row_stride..][..output.columns],
            1.0,
            sums,
        );
    }
}
