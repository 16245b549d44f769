//! The left factor of an int8 product: rows of activations, each rounded with a scale of its own.

use super::Int8Kernel;
use crate::cpu::simd::gemm::View;
use crate::cpu::simd::vector::ROUNDER;

/// Values are divided by at least this, so that a line of zeros stays zeros.
pub const SMALLEST_EXTENT: f32 = 1e-30;

/// A 32-bit word holds one [group](Kernel::group) of a row.
pub struct Activations {
    words: Vec<i32>,
    /// The words in a row.
    groups: usize,
    pub rows: Vec<RowScale>,
}

#[derive(Clone, Copy)]
pub struct RowScale {
    /// What restores the rounded values.
    pub scale: f32,
    /// What raising the weights adds to each of this row's sums.
    pub excess: i32,
}

/// A word that is not zero, and its place in the row.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct NonZeroWord {
    pub group: u32,
    pub word: i32,
}

impl Activations {
    #[inline(always)]
    pub fn new(kernel: Int8Kernel, matrix: View) -> Self {
        let groups = matrix.columns.div_ceil(kernel.group());
        let mut words = vec![0; matrix.rows * groups];
        let mut rows = Vec::with_capacity(matrix.rows);
        for (index, words) in words.chunks_exact_mut(groups).enumerate() {
            let row = matrix.row(index);
            let extent = extent(row);
            let factor = 127.0 / extent.max(SMALLEST_EXTENT);
            let round = |value: &f32| (value * factor + ROUNDER).to_bits();
            let mut sum = 0;
            if kernel.group() == 2 {
                let halves: &mut [i16] = bytemuck::cast_slice_mut(words);
                for (half, value) in halves.iter_mut().zip(row) {
                    *half = round(value) as i16;
                }
            } else {
                let bytes: &mut [i8] = bytemuck::cast_slice_mut(words);
                for (byte, value) in bytes.iter_mut().zip(row) {
                    *byte = round(value) as i8;
                    sum += i32::from(*byte);
                }
            }
            rows.push(RowScale {
                scale: extent / 127.0,
                excess: sum * i32::from(kernel.raise()),
            });
        }
        Self {
            words,
            groups,
            rows,
        }
    }

    #[inline(always)]
    pub fn words<const ROWS: usize>(&self, first: usize) -> [&[i32]; ROWS] {
        let mut words = [&self.words[..0]; ROWS];
        for (row, words) in (first..).zip(&mut words) {
            *words = &self.words[row * self.groups..][..self.groups];
        }
        words
    }

    /// Each row's words that are not zero, if they are at most one in `rarity`. After a ReLU most
    /// activations are zero, the more so the larger the model (Li et al. 2023).
    #[inline(always)]
    pub fn sparse(&self, rarity: usize) -> Option<Vec<Vec<NonZeroWord>>> {
        let count: u32 = self.words.iter().map(|&word| u32::from(word != 0)).sum();
        if count as usize * rarity > self.words.len() {
            return None;
        }
        let mut kept = vec![NonZeroWord::default(); self.groups];
        let rows = self.words.chunks_exact(self.groups).map(|words| {
            // Written without a branch, which could not be predicted.
            let mut count = 0;
            for (group, &word) in (0..).zip(words) {
                kept[count] = NonZeroWord { group, word };
                count += usize::from(word != 0);
            }
            kept[..count].to_vec()
        });
        Some(rows.collect())
    }
}

/// The magnitude that is rounded to 127: the largest of any value, and of any pair's sum.
///
/// x86 without VNNI adds a pair's products in 16 bits, which saturate. A raised weight is at most
/// 255, so pairs that are rounded to a sum of at most 128 always fit.
#[inline(always)]
fn extent(row: &[f32]) -> f32 {
    // Magnitudes are ordered as their bits are, and the compiler vectorises a maximum of integers.
    let size = |value: f32| value.abs().to_bits() as i32;
    let (pairs, rest) = row.as_chunks();
    let mut largest = rest.first().map_or(0, |&value| size(value));
    for &[a, b] in pairs {
        largest = largest.max(size(a).max(size(b)).max(size(a + b)));
    }
    f32::from_bits(largest as u32)
}
