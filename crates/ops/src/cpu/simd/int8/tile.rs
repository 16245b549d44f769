//! The product of a few rows of activations and one panel of weights, which is summed in registers.

use fearless_simd::prelude::*;

use super::Int8Kernel;
use super::activations::RowScale;
use super::terms::Terms;
use crate::cpu::simd::gemm::ViewMut;

pub struct Tile<'a> {
    pub kernel: Int8Kernel,
    pub rows: &'a [RowScale],
    pub panel: &'a [i8],
    pub scales: &'a [f32],
    /// Narrower than `scales` in the last panel.
    pub output: ViewMut<'a>,
}

impl Tile<'_> {
    #[inline(always)]
    pub fn run<S: Simd, const ROWS: usize>(self, simd: S, terms: impl Terms<ROWS>) {
        let panel = self.panel;
        // Matching the level too leaves each compiled copy of this function only its own kernels.
        match (simd.level(), self.kernel) {
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx512(simd), Int8Kernel::Avx512Vnni(_)) => {
                self.finish(simd, &super::x86::avx512_vnni_sums(simd, terms, panel));
            }
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx2(simd), Int8Kernel::AvxVnni(vnni)) => {
                self.finish(simd, &vnni.sums(terms, panel));
            }
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx2(simd), Int8Kernel::Avx512Bw(wide)) => {
                self.finish(simd, &wide.sums(terms, panel));
            }
            #[cfg(target_arch = "x86_64")]
            (fearless_simd::Level::Avx2(simd), Int8Kernel::Avx2(_)) => {
                self.finish(simd, &super::x86::avx2_sums(simd, terms, panel));
            }
            #[cfg(target_arch = "aarch64")]
            (fearless_simd::Level::Neon(simd), Int8Kernel::ArmDot(dot)) => {
                self.finish(simd, &dot.sums(terms, panel));
            }
            #[cfg(target_family = "wasm")]
            (fearless_simd::Level::WasmSimd128(simd), Int8Kernel::RelaxedDot(dot)) => {
                dot.with_sums(terms.words(), panel, |sums| self.finish(simd, sums));
            }
            _ => self.finish(simd, &portable_sums(simd, terms, panel)),
        }
    }

    /// Scales the sums, and adds them to the output.
    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        sums: &[[S::i32s; VECTORS]; ROWS],
    ) {
        let lanes = S::f32s::LEN;
        let width = VECTORS * lanes;
        let (scales, rows) = (&self.scales[..width], &self.rows[..ROWS]);
        for (index, (sums, row)) in sums.iter().zip(rows).enumerate() {
            let scale = S::f32s::splat(simd, row.scale);
            let excess = S::i32s::splat(simd, row.excess);
            let mut products = [scale; VECTORS];
            for (vector, (product, &sum)) in products.iter_mut().zip(sums).enumerate() {
                let scale = S::f32s::from_slice(simd, &scales[vector * lanes..][..lanes]) * scale;
                *product = (sum - excess).to_float::<S::f32s>() * scale;
            }

            let output = &mut self.output.values[index * self.output.row_stride..];
            if self.output.columns == width {
                for (values, product) in output[..width].chunks_exact_mut(lanes).zip(products) {
                    (product + S::f32s::from_slice(simd, values)).store_slice(values);
                }
            } else {
                add_edge::<S, VECTORS>(&mut output[..self.output.columns], products);
            }
        }
    }
}

/// For a last panel that is not full.
#[cold]
fn add_edge<S: Simd, const VECTORS: usize>(output: &mut [f32], products: [S::f32s; VECTORS]) {
    let products = products.iter().flat_map(|vector| vector.as_slice());
    for (output, product) in output.iter_mut().zip(products) {
        *output += product;
    }
}

/// Widens the weights to 16 bits, where every instruction set multiplies and adds in pairs.
#[inline(always)]
fn portable_sums<S: Simd, const ROWS: usize>(
    simd: S,
    terms: impl Terms<ROWS>,
    panel: &[i8],
) -> [[S::i32s; 2]; ROWS] {
    let mut sums = [[S::i32s::splat(simd, 0); 2]; ROWS];
    for (words, weights) in terms.with(panel, S::i8s::LEN) {
        let (low, high) = S::i8s::from_slice(simd, weights).widen();
        for (sums, word) in sums.iter_mut().zip(words) {
            let pair: S::i16s = S::i32s::splat(simd, word).bitcast();
            sums[0] += low.pairwise_dot_product(pair);
            sums[1] += high.pairwise_dot_product(pair);
        }
    }
    sums
}
