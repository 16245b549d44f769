//! The sums of an int8 tile on x86: with VNNI, which multiplies four unsigned bytes by four signed
//! ones, or with the instructions that came before it.

#![expect(unsafe_code, reason = "these instructions have no portable form")]

use std::arch::x86_64::{
    __m256i, _mm256_dpbusd_avx_epi32, _mm256_maddubs_epi16, _mm256_set1_epi32,
    _mm256_setzero_si256, _mm512_add_epi32, _mm512_cvtepi8_epi16, _mm512_dpbusd_epi32,
    _mm512_extracti64x4_epi64, _mm512_madd_epi16, _mm512_set1_epi32, _mm512_setzero_si512,
};

use fearless_simd::{Avx2, Avx512, i8x32, i8x64, i16x16, i32x8, i32x16, prelude::*};

use super::terms::Terms;

/// The sums of a panel of 64 outputs.
#[inline(always)]
pub fn avx512_vnni_sums<const ROWS: usize>(
    simd: Avx512,
    terms: impl Terms<ROWS>,
    panel: &[i8],
) -> [[i32x16<Avx512>; 4]; ROWS] {
    let mut sums = [[i32x16::splat(simd, 0); 4]; ROWS];
    for (words, weights) in terms.with(panel, 256) {
        for (sums, word) in sums.iter_mut().zip(words) {
            let quad = i32x16::splat(simd, word);
            for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(64)) {
                let weights = i8x64::from_slice(simd, weights);
                // SAFETY: an `Avx512` token exists only on a processor that has VNNI.
                *sum = unsafe { _mm512_dpbusd_epi32((*sum).into(), weights.into(), quad.into()) }
                    .simd_into(simd);
            }
        }
    }
    sums
}

/// The sums of a panel of 16 outputs. Pairs are added in 16 bits, which the activations' rounding allows.
#[inline(always)]
pub fn avx2_sums<const ROWS: usize>(
    simd: Avx2,
    terms: impl Terms<ROWS>,
    panel: &[i8],
) -> [[i32x8<Avx2>; 2]; ROWS] {
    let ones = i16x16::splat(simd, 1);
    let mut sums = [[i32x8::splat(simd, 0); 2]; ROWS];
    for (words, weights) in terms.with(panel, 64) {
        for (sums, word) in sums.iter_mut().zip(words) {
            let quad = i32x8::splat(simd, word);
            for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(32)) {
                let weights = i8x32::from_slice(simd, weights);
                // SAFETY: `simd` proves AVX2.
                let pairs: i16x16<Avx2> =
                    unsafe { _mm256_maddubs_epi16(weights.into(), quad.into()) }.simd_into(simd);
                *sum += pairs.pairwise_dot_product(ones);
            }
        }
    }
    sums
}

/// Proof of AVX-VNNI, the 256-bit VNNI of Intel's laptops from Alder Lake on.
#[derive(Clone, Copy, Debug)]
pub struct AvxVnni(Avx2);

impl AvxVnni {
    pub fn detect(simd: Avx2) -> Option<Self> {
        is_x86_feature_detected!("avxvnni").then_some(Self(simd))
    }

    pub fn simd(self) -> Avx2 {
        self.0
    }

    /// The sums of a panel of 16 outputs.
    #[inline(always)]
    pub fn sums<const ROWS: usize>(
        self,
        terms: impl Terms<ROWS>,
        panel: &[i8],
    ) -> [[i32x8<Avx2>; 2]; ROWS] {
        // SAFETY: `self` proves the features.
        unsafe { avx_vnni_sums(self.0, terms, panel) }
    }
}

#[target_feature(enable = "avx2,avxvnni")]
fn avx_vnni_sums<const ROWS: usize>(
    simd: Avx2,
    terms: impl Terms<ROWS>,
    panel: &[i8],
) -> [[i32x8<Avx2>; 2]; ROWS] {
    let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
    for (words, weights) in terms.with(panel, 64) {
        let weights: [__m256i; 2] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(weights));
        for (sums, word) in sums.iter_mut().zip(words) {
            let quad = _mm256_set1_epi32(word);
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = _mm256_dpbusd_avx_epi32(*sum, weights, quad);
            }
        }
    }
    sums.map(|row| row.map(|sum| sum.simd_into(simd)))
}

/// Proof of AVX-512's 16-bit products. A Skylake server has them, and the portable crate treats it
/// as AVX2.
#[derive(Clone, Copy, Debug)]
pub struct Avx512Bw(Avx2);

impl Avx512Bw {
    pub fn detect(simd: Avx2) -> Option<Self> {
        is_x86_feature_detected!("avx512bw").then_some(Self(simd))
    }

    pub fn simd(self) -> Avx2 {
        self.0
    }

    /// The sums of a panel of 64 outputs.
    #[inline(always)]
    pub fn sums<const ROWS: usize>(
        self,
        terms: impl Terms<ROWS>,
        panel: &[i8],
    ) -> [[i32x8<Avx2>; 8]; ROWS] {
        // SAFETY: `self` proves the features.
        unsafe { avx512_bw_sums(self.0, terms, panel) }
    }
}

#[target_feature(enable = "avx512bw")]
fn avx512_bw_sums<const ROWS: usize>(
    simd: Avx2,
    terms: impl Terms<ROWS>,
    panel: &[i8],
) -> [[i32x8<Avx2>; 8]; ROWS] {
    let mut sums = [[_mm512_setzero_si512(); 4]; ROWS];
    for (words, weights) in terms.with(panel, 128) {
        let bytes: [__m256i; 4] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(weights));
        let mut weights = [_mm512_setzero_si512(); 4];
        for (weights, bytes) in weights.iter_mut().zip(bytes) {
            *weights = _mm512_cvtepi8_epi16(bytes);
        }
        for (sums, word) in sums.iter_mut().zip(words) {
            let pair = _mm512_set1_epi32(word);
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_add_epi32(*sum, _mm512_madd_epi16(pair, weights));
            }
        }
    }
    let mut halves = [[i32x8::splat(simd, 0); 8]; ROWS];
    for (halves, sum) in halves
        .as_flattened_mut()
        .chunks_exact_mut(2)
        .zip(sums.as_flattened())
    {
        halves[0] = _mm512_extracti64x4_epi64::<0>(*sum).simd_into(simd);
        halves[1] = _mm512_extracti64x4_epi64::<1>(*sum).simd_into(simd);
    }
    halves
}
