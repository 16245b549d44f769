//! The int8 product. Weights have a scale for each output, activations one for each row, found as
//! the row arrives. The integer sums are exact, so every instruction set gives the same ones.

mod activations;
#[cfg(target_arch = "aarch64")]
mod arm;
mod kernel;
mod panels;
#[cfg(target_family = "wasm")]
mod relaxed;
mod terms;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::gemm::{View, ViewMut};
use crate::pool;
#[cfg(feature = "train")]
pub use activations::SMALLEST_EXTENT;
pub use kernel::Int8Kernel;
pub use panels::Panels;
use panels::TILE_ROWS;

/// A weight of up to this many bytes stays in the cache. It is multiplied by a few rows at a time,
/// so that they and their product do too.
const CACHED_WEIGHT: usize = 1 << 20;
const BLOCK_ROWS: usize = 8 * TILE_ROWS;
/// A larger weight is read again for each block, so more rows share that.
const LARGE_BLOCK_ROWS: usize = 40 * TILE_ROWS;

/// A weight matrix `[outputs, inputs]`, laid out for one kernel.
pub struct PackedInt8 {
    /// The bytes of its [`Panels`].
    packed: Vec<i8>,
    /// Where `packed` starts a cache line.
    start: usize,
    /// The kernel that laid out `packed`, and the only one that can read it.
    kernel: Int8Kernel,
    /// The outputs in a panel.
    width: usize,
    /// The scale of each output, padded to whole panels.
    scales: Vec<f32>,
    pub outputs: usize,
    pub inputs: usize,
}

impl PackedInt8 {
    /// `values` is row-major, with one of `scales` for each row.
    pub fn new(values: &[i8], scales: &[f32]) -> Self {
        Self::with_kernel(Int8Kernel::best(), values, scales)
    }

    pub fn with_kernel(kernel: Int8Kernel, values: &[i8], scales: &[f32]) -> Self {
        let outputs = scales.len();
        let inputs = values.len() / outputs;
        let width = kernel.panel_width();
        let group = kernel.group();
        let padded = outputs.next_multiple_of(width);
        let packed = vec![0; padded * inputs.next_multiple_of(group) + 64];
        let mut weight = Self {
            start: packed.as_ptr().align_offset(64).min(64),
            packed,
            kernel,
            width,
            scales: vec![0.0; padded],
            outputs,
            inputs,
        };
        weight.scales[..outputs].copy_from_slice(scales);
        let panel_len = weight.panel_len();
        let panels = weight.packed[weight.start..].chunks_exact_mut(panel_len);
        let panels = Vec::from_iter(panels.zip(values.chunks(width * inputs)));
        pool::map(panels, |(panel, rows)| {
            for (column, row) in rows.chunks_exact(inputs).enumerate() {
                match group {
                    4 => place::<4>(row, &mut panel[4 * column..], width),
                    _ => place::<2>(row, &mut panel[2 * column..], width),
                }
            }
            let raise = kernel.raise();
            (panel.iter_mut()).for_each(|weight| *weight = weight.wrapping_add_unsigned(raise));
        });
        weight
    }

    fn panel_len(&self) -> usize {
        self.width * self.inputs.next_multiple_of(self.kernel.group())
    }

    /// Where the first group of `output` lies. The others follow at steps of `width · group`.
    fn position(&self, output: usize) -> usize {
        let (panel, column) = (output / self.width, output % self.width);
        self.start + panel * self.panel_len() + column * self.kernel.group()
    }

    /// The weights of one output.
    pub fn row(&self, output: usize) -> impl Iterator<Item = i8> {
        let (group, raise) = (self.kernel.group(), self.kernel.raise());
        let slots = self.packed[self.position(output)..].chunks(self.width * group);
        let weights = slots.flat_map(move |slot| &slot[..group]);
        weights
            .take(self.inputs)
            .map(move |weight| weight.wrapping_sub_unsigned(raise))
    }

    pub fn scale(&self, output: usize) -> f32 {
        self.scales[output]
    }

    /// `input · selfᵀ + bias`, row by row.
    pub fn project(&self, input: &[f32], bias: &[f32]) -> Vec<f32> {
        assert_eq!(bias.len(), self.outputs);
        let rows = input.len() / self.inputs;
        let is_cached = self.outputs * self.inputs <= CACHED_WEIGHT;
        let block_rows = if is_cached {
            BLOCK_ROWS
        } else {
            LARGE_BLOCK_ROWS
        };
        let panels = Panels {
            kernel: self.kernel,
            bytes: &self.packed[self.start..],
            scales: &self.scales,
        };
        let mut output = Vec::with_capacity(rows * self.outputs);
        for block in input.chunks(block_rows * self.inputs) {
            let (start, rows) = (output.len(), block.len() / self.inputs);
            (0..rows).for_each(|_| output.extend_from_slice(bias));
            panels.add_product(
                ViewMut::new(&mut output[start..], [rows, self.outputs]),
                View::new(block, [rows, self.inputs]),
            );
        }
        output
    }
}

/// Spreads a `row`'s groups over `slots`, which starts at the row's column in a panel of `width`.
fn place<const GROUP: usize>(row: &[i8], slots: &mut [i8], width: usize) {
    let step = width * GROUP;
    let (groups, tail) = row.as_chunks::<GROUP>();
    for (index, group) in groups.iter().enumerate() {
        slots[index * step..][..GROUP].copy_from_slice(group);
    }
    if !tail.is_empty() {
        slots[groups.len() * step..][..tail.len()].copy_from_slice(tail);
    }
}
