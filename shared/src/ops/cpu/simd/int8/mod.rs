//! The int8 product. Weights have a scale for each output, activations one for each row, found as
//! the row arrives. The integer sums are exact, so every instruction set gives the same ones.

#[cfg(target_arch = "aarch64")]
mod arm;
mod kernel;
#[cfg(target_arch = "x86_64")]
mod x86;

use fearless_simd::{dispatch, prelude::*};

use super::gemm::spans;
use super::vector;
use kernel::Activations;
pub use kernel::Kernel;

/// The rows of a register tile: the default beam, and as many as wasm's registers hold.
const TILE_ROWS: usize = 5;
/// A weight of up to this many bytes stays in the cache. It is multiplied by a few rows at a time,
/// so that they and their product do too.
const CACHED_WEIGHT: usize = 1 << 20;
const BLOCK_ROWS: usize = 8 * TILE_ROWS;

/// A weight matrix `[outputs, inputs]`, laid out for one kernel.
pub struct PackedInt8 {
    /// `[panel, group of inputs, output within the panel, input within the group]`, zero-padded.
    packed: Vec<i8>,
    /// Where `packed` starts a cache line.
    start: usize,
    /// The kernel that laid out `packed`, and the only one that can read it.
    kernel: Kernel,
    /// The outputs in a panel.
    width: usize,
    /// The inputs that one instruction sums.
    group: usize,
    /// One for each output, padded to whole panels.
    scales: Vec<f32>,
    /// What the sums start from. VNNI takes unsigned activations, so they are raised by 128, and
    /// these take that out again.
    offsets: Vec<i32>,
    pub outputs: usize,
    pub inputs: usize,
}

impl PackedInt8 {
    /// `values` is row-major, with one of `scales` for each row.
    pub fn new(values: &[i8], scales: &[f32]) -> Self {
        Self::with_kernel(Kernel::best(), values, scales)
    }

    pub fn with_kernel(kernel: Kernel, values: &[i8], scales: &[f32]) -> Self {
        let outputs = scales.len();
        let inputs = values.len() / outputs;
        let width = kernel.panel_width();
        let group = kernel.activations().group();
        let padded = outputs.next_multiple_of(width);
        let packed = vec![0; padded * inputs.next_multiple_of(group) + 64];
        let mut weight = Self {
            start: packed.as_ptr().align_offset(64).min(64),
            packed,
            kernel,
            width,
            group,
            scales: vec![0.0; padded],
            offsets: vec![0; padded],
            outputs,
            inputs,
        };
        weight.scales[..outputs].copy_from_slice(scales);
        for (output, row) in values.chunks_exact(inputs).enumerate() {
            match group {
                4 => weight.place::<4>(output, row),
                _ => weight.place::<2>(output, row),
            }
            if kernel.activations() == Activations::RaisedBytes {
                let sum: i32 = row.iter().map(|&value| i32::from(value)).sum();
                weight.offsets[output] = -128 * sum;
            }
        }
        weight
    }

    fn panel_len(&self) -> usize {
        self.width * self.inputs.next_multiple_of(self.group)
    }

    /// Where the first group of `output` lies. The others follow at steps of `width · group`.
    fn position(&self, output: usize) -> usize {
        self.start + output / self.width * self.panel_len() + output % self.width * self.group
    }

    fn place<const GROUP: usize>(&mut self, output: usize, row: &[i8]) {
        let position = self.position(output);
        let step = self.width * GROUP;
        let slots = &mut self.packed[position..];
        let (groups, tail) = row.as_chunks::<GROUP>();
        for (index, group) in groups.iter().enumerate() {
            slots[index * step..][..GROUP].copy_from_slice(group);
        }
        if !tail.is_empty() {
            slots[groups.len() * step..][..tail.len()].copy_from_slice(tail);
        }
    }

    /// The weights of one output.
    pub fn row(&self, output: usize) -> impl Iterator<Item = i8> {
        let slots = self.packed[self.position(output)..].chunks(self.width * self.group);
        let weights = slots.flat_map(|slot| &slot[..self.group]);
        weights.take(self.inputs).copied()
    }

    pub fn scale(&self, output: usize) -> f32 {
        self.scales[output]
    }

    /// `input · selfᵀ + bias`, row by row.
    pub fn project(&self, input: &[f32], bias: &[f32]) -> Vec<f32> {
        assert_eq!(bias.len(), self.outputs);
        let rows = input.len() / self.inputs;
        let is_cached = self.outputs * self.inputs <= CACHED_WEIGHT;
        let block_rows = if is_cached { BLOCK_ROWS } else { rows.max(1) };
        let mut output = Vec::with_capacity(rows * self.outputs);
        for block in input.chunks(block_rows * self.inputs) {
            let done = output.len();
            output.resize(done + block.len() / self.inputs * self.outputs, 0.0);
            let output = &mut output[done..];
            dispatch!(self.kernel.level(), simd => self.project_with(simd, block, bias, output));
        }
        output
    }

    #[inline(always)]
    fn project_with<S: Simd>(&self, simd: S, input: &[f32], bias: &[f32], output: &mut [f32]) {
        let width = self.width;
        let groups = self.inputs.div_ceil(self.group);
        // A word holds one group of a row's activations.
        let mut words = vec![0; input.len() / self.inputs * groups];
        let mut row_scales = Vec::with_capacity(input.len() / self.inputs);
        for (row, words) in input
            .chunks_exact(self.inputs)
            .zip(words.chunks_exact_mut(groups))
        {
            row_scales.push(quantise(simd, self.kernel.activations(), row, words));
        }

        let panels = self.packed[self.start..].chunks_exact(self.panel_len());
        for (columns, weights) in spans(self.outputs, width).zip(panels) {
            for rows in spans(input.len() / self.inputs, TILE_ROWS) {
                let tile = Tile {
                    words: &words[rows.start * groups..rows.end * groups],
                    row_scales: &row_scales[rows.clone()],
                    weights,
                    offsets: &self.offsets[columns.start..][..width],
                    scales: &self.scales[columns.start..][..width],
                    bias: &bias[columns.clone()],
                    output: &mut output[rows.start * self.outputs + columns.start..],
                    output_stride: self.outputs,
                };
                match rows.len() {
                    1 => tile.run::<S, 1>(simd, self.kernel),
                    2 => tile.run::<S, 2>(simd, self.kernel),
                    3 => tile.run::<S, 3>(simd, self.kernel),
                    4 => tile.run::<S, 4>(simd, self.kernel),
                    _ => tile.run::<S, TILE_ROWS>(simd, self.kernel),
                }
            }
        }
    }
}

/// Rounds `row` to -127..=127, and returns the scale that restores it.
#[inline(always)]
fn quantise<S: Simd>(simd: S, form: Activations, row: &[f32], words: &mut [i32]) -> f32 {
    let largest = vector::max_abs(simd, row).max(1e-30);
    let factor = 127.0 / largest;
    if form == Activations::Halves {
        let halves: &mut [i16] = bytemuck::cast_slice_mut(words);
        for (half, value) in halves.iter_mut().zip(row) {
            *half = (value * factor + vector::ROUNDER).to_bits() as i16;
        }
    } else {
        let raise = 128 * u8::from(form == Activations::RaisedBytes);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
        for (byte, value) in bytes.iter_mut().zip(row) {
            *byte = (value * factor + vector::ROUNDER).to_bits() as u8 ^ raise;
        }
    }
    largest / 127.0
}

/// A few rows of activations, one panel of weights, and where their product goes.
struct Tile<'a> {
    words: &'a [i32],
    row_scales: &'a [f32],
    weights: &'a [i8],
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(dead_code, reason = "only VNNI needs them")
    )]
    offsets: &'a [i32],
    scales: &'a [f32],
    /// One for each real output, so shorter than `scales` in the last panel.
    bias: &'a [f32],
    output: &'a mut [f32],
    output_stride: usize,
}

impl Tile<'_> {
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S, kernel: Kernel) {
        let groups = self.words.len() / ROWS;
        let mut words = [&self.words[..groups]; ROWS];
        for (row, words) in words.iter_mut().enumerate() {
            *words = &self.words[row * groups..][..groups];
        }
        // Matching the level too leaves each compiled copy of this function only its own kernels.
        match (simd.level(), kernel) {
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx512(simd), Kernel::Avx512Vnni(_)) => {
                let sums = x86::avx512_vnni_sums(simd, words, self.weights, self.offsets);
                self.finish(simd, sums);
            }
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx2(simd), Kernel::AvxVnni(vnni)) => {
                let sums = vnni.sums(words, self.weights, self.offsets);
                self.finish(simd, sums);
            }
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx2(simd), Kernel::Avx512Bw(wide)) => {
                let sums = wide.sums(words, self.weights);
                self.finish(simd, sums);
            }
            #[cfg(target_arch = "aarch64")]
            (fearless_simd::Level::Neon(simd), Kernel::ArmDot(dot)) => {
                let sums = dot.sums(words, self.weights);
                self.finish(simd, sums);
            }
            _ => {
                let sums = portable_sums(simd, words, self.weights);
                self.finish(simd, sums);
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        sums: [[S::i32s; VECTORS]; ROWS],
    ) {
        let lanes = S::f32s::LEN;
        for (row, sums) in sums.iter().enumerate() {
            let output = &mut self.output[row * self.output_stride..][..self.bias.len()];
            for (vector, sum) in sums.iter().enumerate() {
                let span = vector * lanes..(vector + 1) * lanes;
                let scale =
                    S::f32s::from_slice(simd, &self.scales[span.clone()]) * self.row_scales[row];
                let product = sum.to_float::<S::f32s>() * scale;
                if span.end <= output.len() {
                    (product + S::f32s::from_slice(simd, &self.bias[span.clone()]))
                        .store_slice(&mut output[span]);
                } else {
                    for (column, product) in (span.start..output.len()).zip(product.as_slice()) {
                        output[column] = product + self.bias[column];
                    }
                }
            }
        }
    }
}

/// Widens the weights to 16 bits, where every instruction set multiplies and adds in pairs.
#[inline(always)]
fn portable_sums<S: Simd, const ROWS: usize>(
    simd: S,
    words: [&[i32]; ROWS],
    weights: &[i8],
) -> [[S::i32s; 2]; ROWS] {
    let mut sums = [[S::i32s::splat(simd, 0); 2]; ROWS];
    for (group, weights) in (0..words[0].len()).zip(weights.chunks_exact(S::i8s::LEN)) {
        let (low, high) = S::i8s::from_slice(simd, weights).widen();
        for (sums, words) in sums.iter_mut().zip(words) {
            let pair: S::i16s = S::i32s::splat(simd, words[group]).bitcast();
            sums[0] += low.pairwise_dot_product(pair);
            sums[1] += high.pairwise_dot_product(pair);
        }
    }
    sums
}
