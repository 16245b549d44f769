//! The inner loops: a strip of the left operand times packed panels, a register tile at a time.

use super::registers::Registers;
use super::{View, ViewMut, spans};
use crate::cpu::simd::vector;

/// The most rows of a register tile.
pub const TILE_ROWS: usize = 6;

/// `output += strip · panels`, for a strip of at most [`TILE_ROWS`] rows.
#[inline(always)]
pub fn multiply_strip<R: Registers, const VECTORS: usize>(
    simd: R,
    strip: View,
    panels: &[f32],
    mut output: ViewMut,
) {
    let width = VECTORS * R::LANES;
    let panels = panels.chunks_exact(width * strip.columns);
    for (columns, panel) in spans(output.columns, width).zip(panels) {
        let output = output.block(0..strip.rows, columns);
        match strip.rows {
            1 => tile::<R, 1, VECTORS>(simd, strip, panel, output),
            2 => tile::<R, 2, VECTORS>(simd, strip, panel, output),
            3 => tile::<R, 3, VECTORS>(simd, strip, panel, output),
            4 => tile::<R, 4, VECTORS>(simd, strip, panel, output),
            5 => tile::<R, 5, VECTORS>(simd, strip, panel, output),
            _ => tile::<R, TILE_ROWS, VECTORS>(simd, strip, panel, output),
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
        vector::add_scaled(
            &mut output.values[row * output.row_stride..][..output.columns],
            1.0,
            sums,
        );
    }
}
