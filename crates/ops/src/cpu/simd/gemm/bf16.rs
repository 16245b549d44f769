//! Packing and multiplying one block with bf16 factors and `f32` sums.
//!
//! Two factors that are neighbours in a sum are rounded to bf16 and share a 32-bit *word*, which is
//! held as an `f32` and only ever copied. One instruction multiplies two words, half by half, and
//! adds both products. So this is the `f32` product at half the depth, and has the same tiles.

use std::cell::Cell;

use super::float::transpose_panel;
use super::registers::Registers;
use super::tile::{TILE_ROWS, multiply_strip};
use super::{Buffer, MAX_DEPTH, View, ViewMut, spans};
use crate::cpu::simd::vectorised;

/// A packed block has at most this many rows and columns: 512 kB.
pub const BLOCK: usize = MAX_DEPTH;
/// The words in a vector.
const LANES: usize = 16;
/// The vectors across a register tile.
const VECTORS: usize = 4;
/// The columns of a packed panel.
const PANEL: usize = VECTORS * LANES;
/// How many rows of a transposed left operand are rounded at a time.
const LEFT_ROWS: usize = 128;

/// Registers of [`LANES`] lanes whose `mul_add` takes words as its factors.
pub trait Bf16Registers: Registers {
    /// The words of each two neighbours among the values of `first` and then `second`.
    fn pair_neighbours(self, first: Self::Vector, second: Self::Vector) -> Self::Vector;
    /// The words of each lane of `first` with the same lane of `second`.
    fn pair_lanes(self, first: Self::Vector, second: Self::Vector) -> Self::Vector;
}

thread_local! {
    /// The words of an operand on their way into a block or a tile.
    static WORDS: Cell<Buffer> = Cell::default();
}

/// Lays out a right operand as `[panel, pair of rows, column within the panel]`, padded with zeros.
#[inline(always)]
pub fn pack<R: Bf16Registers>(simd: R, matrix: View, block: &mut Buffer) {
    let depth = matrix.rows.div_ceil(2);
    let panels = block.take(matrix.columns.next_multiple_of(PANEL) * depth);
    if matrix.has_contiguous_rows() {
        return pair_rows::<R, PANEL>(simd, matrix, panels);
    }
    let mut buffer = WORDS.take();
    let panels = panels.chunks_exact_mut(PANEL * depth);
    for (columns, panel) in spans(matrix.columns, PANEL).zip(panels) {
        let part = matrix.block(0..matrix.rows, columns).t();
        let words = pair_columns(simd, part, &mut buffer).t();
        vectorised!(|simd| transpose_panel(simd, words, panel, PANEL));
    }
    WORDS.set(buffer);
}

/// `output += left · panels`
#[inline(always)]
pub fn multiply<R: Bf16Registers>(simd: R, left: View, panels: &[f32], mut output: ViewMut) {
    let mut buffer = WORDS.take();
    let columns = 0..output.columns;
    if left.has_contiguous_rows() {
        for rows in spans(left.rows, TILE_ROWS) {
            let strip = left.block(rows.clone(), 0..left.columns);
            let strip = pair_columns(simd, strip, &mut buffer);
            let output = output.block(rows, columns.clone());
            multiply_strip::<R, VECTORS>(simd, strip, panels, output);
        }
    } else {
        for rows in spans(left.rows, LEFT_ROWS) {
            let part = left.block(rows.clone(), 0..left.columns);
            let output = output.block(rows, columns.clone());
            multiply_transposed(simd, part, panels, output, &mut buffer);
        }
    }
    WORDS.set(buffer);
}

/// The product for a left operand whose columns are contiguous. It is packed in groups of [`LANES`]
/// rows, so that a strip reads one cache line at each step.
#[inline(always)]
fn multiply_transposed<R: Bf16Registers>(
    simd: R,
    left: View,
    panels: &[f32],
    mut output: ViewMut,
    buffer: &mut Buffer,
) {
    let depth = left.columns.div_ceil(2);
    let groups = buffer.take(left.rows.next_multiple_of(LANES) * depth);
    pair_rows::<R, LANES>(simd, left.t(), groups);
    for (rows, group) in spans(left.rows, LANES).zip(groups.chunks_exact(LANES * depth)) {
        let group = View::new(group, [depth, LANES]).t();
        for within in spans(rows.len(), TILE_ROWS) {
            let strip_rows = rows.start + within.start..rows.start + within.end;
            let output = output.block(strip_rows, 0..output.columns);
            multiply_strip::<R, VECTORS>(simd, group.block(within, 0..depth), panels, output);
        }
    }
}

/// The words of each two neighbouring columns of a matrix whose rows are contiguous.
#[inline(always)]
fn pair_columns<'a, R: Bf16Registers>(simd: R, matrix: View, buffer: &'a mut Buffer) -> View<'a> {
    let depth = matrix.columns.div_ceil(2);
    let stride = depth.next_multiple_of(LANES);
    let words = buffer.take(matrix.rows * stride);
    for (row, words) in words.chunks_exact_mut(stride).enumerate() {
        let row = matrix.row(row);
        for (index, words) in words.chunks_exact_mut(LANES).enumerate() {
            let first = load(simd, row, 2 * index * LANES);
            let second = load(simd, row, (2 * index + 1) * LANES);
            simd.store(simd.pair_neighbours(first, second), words);
        }
    }
    View::new(words, [matrix.rows, stride]).block(0..matrix.rows, 0..depth)
}

/// Writes the words of each two neighbouring rows of a matrix whose rows are contiguous, as
/// `[panel of WIDTH columns, pair of rows, column within the panel]`.
#[inline(always)]
fn pair_rows<R: Bf16Registers, const WIDTH: usize>(simd: R, matrix: View, panels: &mut [f32]) {
    let depth = matrix.rows.div_ceil(2);
    let row = |index: usize| match index < matrix.rows {
        true => matrix.row(index),
        false => &[],
    };
    for step in 0..depth {
        let upper = row(2 * step);
        let lower = row(2 * step + 1);
        for panel in 0..matrix.columns.div_ceil(WIDTH) {
            let words = &mut panels[(panel * depth + step) * WIDTH..][..WIDTH];
            for (index, words) in words.chunks_exact_mut(LANES).enumerate() {
                let column = panel * WIDTH + index * LANES;
                let pairs = simd.pair_lanes(load(simd, upper, column), load(simd, lower, column));
                simd.store(pairs, words);
            }
        }
    }
}

/// A vector of `row` from `column` on, with zeros past its end.
#[inline(always)]
fn load<R: Registers>(simd: R, row: &[f32], column: usize) -> R::Vector {
    match row.get(column..column + LANES) {
        Some(whole) => simd.load(whole),
        None => simd.load(&padded_tail(row, column)),
    }
}

#[cold]
fn padded_tail(row: &[f32], column: usize) -> [f32; LANES] {
    std::array::from_fn(|lane| row.get(column + lane).copied().unwrap_or(0.0))
}
