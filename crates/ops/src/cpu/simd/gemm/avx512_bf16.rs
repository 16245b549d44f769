//! The bf16 instructions of AVX-512, which AMD's processors have from Zen 4 on, and Intel's Xeons
//! from Sapphire Rapids on.

#![expect(unsafe_code, reason = "the portable crate has no such instruction set")]

use std::arch::x86_64::{
    __m512, __m512bh, __m512i, _mm512_add_ps, _mm512_castsi512_ps, _mm512_cvtne2ps_pbh,
    _mm512_dpbf16_ps, _mm512_permutexvar_epi16, _mm512_set1_ps,
};
use std::mem::transmute;

use fearless_simd::Level;

use super::bf16::Bf16Registers;
use super::registers::Registers;

/// Proof that the processor has AVX-512 with its BW and BF16 extensions.
#[derive(Clone, Copy, Debug)]
pub struct Avx512Bf16(());

impl Avx512Bf16 {
    pub fn detect(level: Level) -> Option<Self> {
        let has_all = level.as_avx512().is_some() && is_x86_feature_detected!("avx512bf16");
        has_all.then_some(Self(()))
    }

    /// Compiles `work` for these instructions, if it is `#[inline(always)]`.
    pub fn run(self, work: impl FnOnce()) {
        #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: `self` proves the features.
        unsafe { enabled(work) }
    }
}

impl Registers for Avx512Bf16 {
    type Vector = __m512;
    const LANES: usize = 16;

    #[inline(always)]
    fn splat(self, value: f32) -> __m512 {
        // SAFETY: `self` proves the feature.
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    fn load(self, values: &[f32]) -> __m512 {
        // SAFETY: the slice has the vector's size, and any bits are a vector.
        unsafe { values[..16].as_ptr().cast::<__m512>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, vector: __m512, values: &mut [f32]) {
        let place = values[..16].as_mut_ptr().cast::<__m512>();
        // SAFETY: the slice has the vector's size.
        unsafe { place.write_unaligned(vector) }
    }

    #[inline(always)]
    fn add(self, a: __m512, b: __m512) -> __m512 {
        // SAFETY: `self` proves the feature.
        unsafe { _mm512_add_ps(a, b) }
    }

    #[inline(always)]
    fn mul_add(self, a: __m512, b: __m512, c: __m512) -> __m512 {
        // SAFETY: `self` proves the feature, and any bits are a vector.
        unsafe {
            _mm512_dpbf16_ps(
                c,
                transmute::<__m512, __m512bh>(a),
                transmute::<__m512, __m512bh>(b),
            )
        }
    }
}

impl Bf16Registers for Avx512Bf16 {
    #[inline(always)]
    fn pair_neighbours(self, first: __m512, second: __m512) -> __m512 {
        // SAFETY: `self` proves the feature, and any bits are a vector.
        unsafe { transmute::<__m512bh, __m512>(_mm512_cvtne2ps_pbh(second, first)) }
    }

    #[inline(always)]
    fn pair_lanes(self, first: __m512, second: __m512) -> __m512 {
        const INTERLEAVE: [u16; 32] = [
            0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23, 8, 24, 9, 25, 10, 26, 11, 27,
            12, 28, 13, 29, 14, 30, 15, 31,
        ];
        // SAFETY: `self` proves the features, and any bits are a vector.
        unsafe {
            let halves = transmute::<__m512, __m512i>(self.pair_neighbours(first, second));
            let order = transmute::<[u16; 32], __m512i>(INTERLEAVE);
            _mm512_castsi512_ps(_mm512_permutexvar_epi16(order, halves))
        }
    }
}
