//! The sums of an int8 tile with Arm's dot product, which multiplies four signed bytes by four.

#![expect(unsafe_code, reason = "the dot product has no portable form")]

use std::arch::aarch64::{int32x4_t, vdupq_n_s32};
use std::arch::{asm, is_aarch64_feature_detected};

use fearless_simd::{Neon, i32x4, prelude::*};

use super::terms::Terms;

/// Proof of the dot product extension, which Apple's processors have, and Arm's from the Cortex-A55
/// and A75 on.
#[derive(Clone, Copy, Debug)]
pub struct ArmDot(Neon);

impl ArmDot {
    pub fn detect(simd: Neon) -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(simd))
    }

    pub fn simd(self) -> Neon {
        self.0
    }

    /// The sums of a panel of 16 outputs.
    #[inline(always)]
    pub fn sums<const ROWS: usize>(
        self,
        terms: impl Terms<ROWS>,
        panel: &[i8],
    ) -> [[i32x4<Neon>; 4]; ROWS] {
        // SAFETY: `self` proves the features.
        unsafe { dot_sums(self.0, terms, panel) }
    }
}

#[target_feature(enable = "neon,dotprod")]
fn dot_sums<const ROWS: usize>(
    simd: Neon,
    terms: impl Terms<ROWS>,
    panel: &[i8],
) -> [[i32x4<Neon>; 4]; ROWS] {
    let mut sums = [[vdupq_n_s32(0); 4]; ROWS];
    for (words, weights) in terms.with(panel, 64) {
        let weights: [int32x4_t; 4] =
            bytemuck::pod_read_unaligned::<[[i32; 4]; 4]>(bytemuck::cast_slice(weights))
                .map(|quads| i32x4::from_slice(simd, &quads).into());
        for (sums, word) in sums.iter_mut().zip(words) {
            let quad = vdupq_n_s32(word);
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = add_dot(*sum, quad, weights);
            }
        }
    }
    sums.map(|row| row.map(|sum| sum.simd_into(simd)))
}

/// Adds to each lane of `sum` the dot product of the four bytes in that lane of `a` and of `b`.
/// It is assembly because `vdotq_s32` is unstable (<https://github.com/rust-lang/rust/issues/117224>).
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn add_dot(mut sum: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction is enabled here, and touches only these registers.
    unsafe {
        asm!(
            "sdot {sum:v}.4s, {a:v}.16b, {b:v}.16b",
            sum = inout(vreg) sum,
            a = in(vreg) a,
            b = in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sum
}
