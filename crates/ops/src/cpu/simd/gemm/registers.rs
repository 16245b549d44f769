//! The few vector instructions that a product's inner loop is made of.

use fearless_simd::prelude::*;

/// The methods must be `#[inline(always)]`, to get their caller's instruction set.
pub trait Registers: Copy {
    type Vector: Copy;
    const LANES: usize;

    fn splat(self, value: f32) -> Self::Vector;
    fn load(self, values: &[f32]) -> Self::Vector;
    fn store(self, vector: Self::Vector, values: &mut [f32]);
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a · b + c`
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
}

#[derive(Clone, Copy)]
pub struct Portable<S>(pub S);

impl<S: Simd> Registers for Portable<S> {
    type Vector = S::f32s;
    const LANES: usize = S::f32s::LEN;

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Vector {
        S::f32s::splat(self.0, value)
    }

    #[inline(always)]
    fn load(self, values: &[f32]) -> Self::Vector {
        S::f32s::from_slice(self.0, values)
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector, values: &mut [f32]) {
        vector.store_slice(values);
    }

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        a + b
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        a.mul_add(b, c)
    }
}

#[cfg(target_arch = "x86_64")]
pub use early_avx512::EarlyAvx512;

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "the portable crate has no such instruction set")]
mod early_avx512 {
    use std::arch::x86_64::{__m512, _mm512_add_ps, _mm512_fmadd_ps, _mm512_set1_ps};

    use fearless_simd::Level;

    /// Proof of AVX-512 on a Skylake or Cascade Lake server, which the portable crate treats as
    /// AVX2 because it lacks later extensions. The sums are the same either way.
    #[derive(Clone, Copy, Debug)]
    pub struct EarlyAvx512(());

    impl EarlyAvx512 {
        /// Nothing unless `level` is AVX2, and is the best that the portable crate finds here.
        pub fn detect(level: Level) -> Option<Self> {
            let is_avx2 = |level| matches!(level, Level::Avx2(_));
            let is_early = is_avx2(level) && is_avx2(Level::new());
            (is_early && is_x86_feature_detected!("avx512f")).then_some(Self(()))
        }

        /// Compiles `work` for AVX-512, if it is `#[inline(always)]`.
        pub fn run(self, work: impl FnOnce()) {
            #[target_feature(enable = "avx512f")]
            fn enabled(work: impl FnOnce()) {
                work();
            }
            // SAFETY: `self` proves the feature.
            unsafe { enabled(work) }
        }
    }

    impl super::Registers for EarlyAvx512 {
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
            // SAFETY: the slice has the vector's size.
            unsafe {
                values[..16]
                    .as_mut_ptr()
                    .cast::<__m512>()
                    .write_unaligned(vector)
            }
        }

        #[inline(always)]
        fn add(self, a: __m512, b: __m512) -> __m512 {
            // SAFETY: `self` proves the feature.
            unsafe { _mm512_add_ps(a, b) }
        }

        #[inline(always)]
        fn mul_add(self, a: __m512, b: __m512, c: __m512) -> __m512 {
            // SAFETY: `self` proves the feature.
            unsafe { _mm512_fmadd_ps(a, b, c) }
        }
    }
}
