//! The right factor of an int8 product, and the loop over its tiles.

use fearless_simd::{dispatch, prelude::*};

use super::Int8Kernel;
use super::activations::Activations;
use super::tile::Tile;
use crate::cpu::simd::gemm::{View, ViewMut, spans};
use crate::cpu::simd::prefetch;

/// The rows of a register tile: as many as wasm's registers hold.
pub const TILE_ROWS: usize = 5;

/// A matrix of int8 values with a scale for each output, laid out for `kernel`.
#[derive(Clone, Copy)]
pub struct Panels<'a> {
    pub kernel: Int8Kernel,
    /// `[panel, group of inputs, output within the panel, input within the group]`, padded, and
    /// [raised](Int8Kernel::raise).
    pub bytes: &'a [i8],
    /// Padded to whole panels.
    pub scales: &'a [f32],
}

impl Panels<'_> {
    /// `output += left · self`, for a left operand whose rows are contiguous.
    pub fn add_product(self, output: ViewMut, left: View) {
        dispatch!(self.kernel.level(), simd => self.add_product_with(simd, output, left));
    }

    #[inline(always)]
    fn add_product_with<S: Simd>(self, simd: S, mut output: ViewMut, left: View) {
        let activations = Activations::new(self.kernel, left);
        let sparse = activations.sparse(self.kernel.rarity_worth_skipping());
        let tile_rows = if sparse.is_some() { 1 } else { TILE_ROWS };

        let width = self.kernel.panel_width();
        let panel_len = width * left.columns.next_multiple_of(self.kernel.group());
        // Each tile fetches a share of the next panel. A few rows have too little work to hide that.
        let is_fetched_ahead = left.rows > 2 * TILE_ROWS;
        let share = panel_len.div_ceil(left.rows.div_ceil(tile_rows).max(1));
        let mut panels = self.bytes.chunks_exact(panel_len).peekable();
        for columns in spans(output.columns, width) {
            let panel = panels.next().expect("there is a panel for every output");
            let ahead = panels.peek().copied().filter(|_| is_fetched_ahead);
            let mut ahead = ahead.unwrap_or_default().chunks(share);
            for rows in spans(left.rows, tile_rows) {
                prefetch(ahead.next().unwrap_or_default());
                let first = rows.start;
                let tile = Tile {
                    kernel: self.kernel,
                    rows: &activations.rows[rows.clone()],
                    panel,
                    scales: &self.scales[columns.start..][..width],
                    output: output.block(rows.clone(), columns.clone()),
                };
                match (&sparse, rows.len()) {
                    (Some(sparse), _) => tile.run(simd, &sparse[first][..]),
                    (_, 1) => tile.run(simd, activations.words::<1>(first)),
                    (_, 2) => tile.run(simd, activations.words::<2>(first)),
                    (_, 3) => tile.run(simd, activations.words::<3>(first)),
                    (_, 4) => tile.run(simd, activations.words::<4>(first)),
                    _ => tile.run(simd, activations.words::<TILE_ROWS>(first)),
                }
            }
        }
    }
}
