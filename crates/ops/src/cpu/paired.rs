//! Keys and values in half the memory: each key and its value share a word, as 16-bit integers.
//! A row of such words is followed by a scale for its keys and one for its values. (bf16 would need
//! no scales, but its rounding costs a T5 some BLEU.)

use burn::tensor::Tensor;

use super::simd::vector::{AsInteger, ROUNDER};
use super::simd::vectorised;
use super::{Matrix, Operand};

/// The keys and values of a narrower model stay in the cache as they are.
pub const MIN_WIDTH: usize = 256;
/// The two scales, padded to a cache line.
const SCALE_COLUMNS: usize = 16;
const LARGEST: f32 = i16::MAX as f32;
/// What a half of a word is worth when it is read as the high half.
const HIGH_HALF: f32 = 65_536.0;

/// The value's bits come along with the key's, and add less than its rounding step.
pub type Key = AsInteger<0>;
pub type Value = AsInteger<16>;

/// `[rows, 2 · width]`, keys first, to `[rows, width + SCALE_COLUMNS]`.
pub fn pair_keys_with_values(keys_values: Tensor<2>) -> Tensor<2> {
    let keys_values = Matrix::constant(keys_values);
    let width = keys_values.columns / 2;
    let mut paired = Matrix::zeros([keys_values.rows, width + SCALE_COLUMNS]);
    vectorised!(|_| {
        for (row, paired) in keys_values.iter().zip(paired.iter_mut()) {
            let (keys, values) = row.split_at(width);
            let extents = [extent(keys), extent(values)];
            let [key_factor, value_factor] = [LARGEST / extents[0], LARGEST / extents[1]];
            for ((word, key), value) in paired.iter_mut().zip(keys).zip(values) {
                let key = (key * key_factor + ROUNDER).to_bits();
                let value = (value * value_factor + ROUNDER).to_bits();
                *word = f32::from_bits(key << 16 | value & 0xffff);
            }
            paired[width] = extents[0] / LARGEST / HIGH_HALF;
            paired[width + 1] = extents[1] / LARGEST / HIGH_HALF;
        }
    });
    paired.into()
}

/// The scales of a row's keys and of its values.
#[inline(always)]
pub fn scales(paired: &[f32], row: u32, width: usize) -> [f32; 2] {
    let first = row as usize * (width + SCALE_COLUMNS) + width;
    [paired[first], paired[first + 1]]
}

/// The largest magnitude, which is NaN if any is, and never so small that its scale would be 0.
#[inline(always)]
fn extent(values: &[f32]) -> f32 {
    // Magnitudes are ordered as their bits are, and the compiler vectorises a maximum of integers.
    let mut largest = 1e-20f32.to_bits();
    for value in values {
        largest = largest.max(value.abs().to_bits());
    }
    f32::from_bits(largest)
}
