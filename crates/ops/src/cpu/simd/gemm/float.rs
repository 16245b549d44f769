//! Packing and multiplying one block in `f32`.

use fearless_simd::{f32x8, prelude::*};

use super::registers::Registers;
use super::tile::{TILE_ROWS, multiply_strip};
use super::{Buffer, MAX_DEPTH, View, ViewMut, spans};

/// A packed block has at most this many rows and columns: 256 kB.
pub const BLOCK: usize = 256;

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

/// Lays out a right operand as `[panel, row, column within the panel]`, padded with zeros. A panel
/// is as wide as a register tile whose vectors have `lanes` lanes.
#[inline(always)]
pub fn pack<S: Simd>(simd: S, lanes: usize, matrix: View, block: &mut Buffer) {
    let width = tile_vectors(lanes, matrix.columns) * lanes;
    let panels = block
        .take(matrix.columns.next_multiple_of(width) * matrix.rows)
        .chunks_exact_mut(width * matrix.rows);
    for (columns, panel) in spans(matrix.columns, width).zip(panels) {
        fill_panel(simd, matrix.block(0..matrix.rows, columns), panel, width);
    }
}

/// Writes `part` as rows of `width` values, padded with zeros.
#[inline(always)]
pub fn fill_panel<S: Simd>(simd: S, part: View, panel: &mut [f32], width: usize) {
    if part.has_contiguous_rows() {
        copy_panel(simd, part, panel, width);
    } else {
        transpose_panel(simd, part, panel, width);
    }
}

#[inline(always)]
fn copy_panel<S: Simd>(simd: S, part: View, panel: &mut [f32], width: usize) {
    let lanes = S::f32s::LEN;
    for (row, packed) in panel.chunks_exact_mut(width).enumerate() {
        let row = part.row(row);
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
pub fn transpose_panel<S: Simd>(simd: S, part: View, panel: &mut [f32], width: usize) {
    static ZEROS: [f32; MAX_DEPTH] = [0.0; MAX_DEPTH];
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

/// `output += left · panels`
#[inline(always)]
pub fn multiply<R: Registers>(simd: R, left: View, panels: &[f32], output: ViewMut) {
    match tile_vectors(R::LANES, output.columns) {
        1 => multiply_strips::<_, 1>(simd, left, panels, output),
        2 => multiply_strips::<_, 2>(simd, left, panels, output),
        _ => multiply_strips::<_, 4>(simd, left, panels, output),
    }
}

#[inline(always)]
fn multiply_strips<R: Registers, const VECTORS: usize>(
    simd: R,
    left: View,
    panels: &[f32],
    mut output: ViewMut,
) {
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
        let output = output.block(rows, 0..output.columns);
        multiply_strip::<R, VECTORS>(simd, strip, panels, output);
    }
}
