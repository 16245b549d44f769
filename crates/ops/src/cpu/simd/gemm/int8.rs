//! Packing and multiplying one block with factors that are rounded to int8, for training.
//!
//! Each row of the left operand and each column of the right one has its own scale within a block,
//! so a large value coarsens only its own line. The sums are those of translation's int8 product.

use std::cell::Cell;

use fearless_simd::{dispatch, prelude::*};

use super::float::fill_panel;
use super::{Buffer, MAX_DEPTH, View, ViewMut, spans};
use crate::cpu::simd::int8::{Int8Kernel, Panels, SMALLEST_EXTENT};
use crate::cpu::simd::vector::{MAX_LANES, ROUNDER};

/// The most rows and columns of a packed block: 512 kB.
pub const BLOCK: [usize; 2] = [MAX_DEPTH, 1024];
/// The bytes in a 32-bit word.
const GROUP: usize = 4;
/// The rows of a left operand that are rounded at a time: whole tiles, and whole cache lines of a
/// transposed operand.
const BAND_ROWS: usize = 80;

thread_local! {
    /// The floats of a panel or a band on their way to being rounded.
    static FLOATS: Cell<Buffer> = Cell::default();
}

/// An int8 kernel that multiplies bytes, four to a lane. The others are no faster than `f32`.
#[derive(Clone, Copy, Debug)]
pub struct ByteKernel(Int8Kernel);

impl ByteKernel {
    pub fn detect() -> Option<Self> {
        let kernel = Int8Kernel::best();
        (kernel.group() == GROUP).then_some(Self(kernel))
    }

    /// Lays out a right operand as its columns' scales and then its [`Panels`], whose words are
    /// held as `f32`s.
    pub(super) fn pack(self, matrix: View, block: &mut Buffer) {
        let width = self.0.panel_width();
        let groups = matrix.rows.div_ceil(GROUP);
        let padded = matrix.columns.next_multiple_of(width);
        let (scales, words) = block.take(padded * (1 + groups)).split_at_mut(padded);
        let panels = scales
            .chunks_exact_mut(width)
            .zip(words.chunks_exact_mut(width * groups));

        let mut buffer = FLOATS.take();
        let floats = buffer.take(width * groups * GROUP);
        let filled = width * matrix.rows;
        floats[filled..].fill(0.0);
        for (columns, (scales, words)) in spans(matrix.columns, width).zip(panels) {
            let part = matrix.block(0..matrix.rows, columns);
            dispatch!(self.0.level(), simd => {
                fill_panel(simd, part, &mut floats[..filled], width);
                round_panel(simd, floats, self.0.raise(), scales, words);
            });
        }
        FLOATS.set(buffer);
    }

    /// `output += left · block`
    pub(super) fn multiply(self, left: View, block: &[f32], mut output: ViewMut) {
        let padded = output.columns.next_multiple_of(self.0.panel_width());
        let (scales, words) = block.split_at(padded);
        let panels = Panels {
            kernel: self.0,
            bytes: bytemuck::cast_slice(words),
            scales,
        };
        let mut buffer = FLOATS.take();
        for rows in spans(left.rows, BAND_ROWS) {
            let mut band = left.block(rows.clone(), 0..left.columns);
            if !band.has_contiguous_rows() {
                // The extra cache line keeps the rows out of each other's cache sets.
                let stride = band.columns.next_multiple_of(MAX_LANES) + MAX_LANES;
                let floats = buffer.take(band.rows * stride);
                dispatch!(self.0.level(), simd => fill_panel(simd, band, floats, stride));
                band = View::new(floats, [band.rows, stride]).block(0..band.rows, 0..band.columns);
            }
            panels.add_product(output.block(rows, 0..output.columns), band);
        }
        FLOATS.set(buffer);
    }
}

/// Rounds each column of a panel with a scale of its own, and joins every four rows into words.
#[inline(always)]
fn round_panel<S: Simd>(simd: S, floats: &[f32], raise: u8, scales: &mut [f32], words: &mut [f32]) {
    let (width, lanes) = (scales.len(), S::f32s::LEN);
    for first in (0..width).step_by(lanes) {
        let span = first..first + lanes;
        let mut extent = S::f32s::splat(simd, 0.0);
        for rows in floats.chunks_exact(GROUP * width) {
            let mut sizes = [extent; GROUP];
            for (row, size) in sizes.iter_mut().enumerate() {
                *size = S::f32s::from_slice(simd, &rows[row * width + first..][..lanes]).abs();
            }
            extent = extent.max(sizes[0].max(sizes[1]).max(sizes[2].max(sizes[3])));
        }
        (extent / 127.0).store_slice(&mut scales[span.clone()]);

        let factor = S::f32s::splat(simd, 127.0) / extent.max(SMALLEST_EXTENT);
        let groups = floats.chunks_exact(GROUP * width);
        for (rows, words) in groups.zip(words.chunks_exact_mut(width)) {
            let mut word = S::f32s::splat(simd, 0.0).to_bits();
            for row in 0..GROUP {
                let values = S::f32s::from_slice(simd, &rows[row * width + first..][..lanes]);
                let rounded = values.mul_add(factor, ROUNDER + f32::from(raise)).to_bits();
                word |= (rounded & 0xff) << (8 * row as u32);
            }
            S::f32s::from_bits(word).store_slice(&mut words[span.clone()]);
        }
    }
}
