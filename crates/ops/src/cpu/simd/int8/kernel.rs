//! The choice of instructions for an int8 product.

use fearless_simd::{Level, dispatch, prelude::*};

#[cfg(target_arch = "aarch64")]
use super::arm::ArmDot;
#[cfg(target_family = "wasm")]
use super::relaxed::{self, RelaxedDot};
#[cfg(target_arch = "x86_64")]
use super::x86::{Avx512Bw, AvxVnni};
use crate::cpu::simd::level;

/// The instructions of an int8 product, which also decide how both its operands are laid out.
#[derive(Clone, Copy, Debug)]
pub enum Int8Kernel {
    /// Products of 16-bit pairs in this instruction set.
    Portable(Level),
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    AvxVnni(AvxVnni),
    #[cfg(target_arch = "x86_64")]
    Avx512Bw(Avx512Bw),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    ArmDot(ArmDot),
    #[cfg(target_family = "wasm")]
    RelaxedDot(RelaxedDot),
}

impl Int8Kernel {
    /// This processor's fastest.
    pub fn best() -> Self {
        let level = level();
        let special = match level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(simd) => Some(Self::Avx512Vnni(simd)),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(simd) => AvxVnni::detect(simd)
                .map(Self::AvxVnni)
                .or(Avx512Bw::detect(simd).map(Self::Avx512Bw))
                .or(Some(Self::Avx2(simd))),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(simd) => ArmDot::detect(simd).map(Self::ArmDot),
            #[cfg(target_family = "wasm")]
            Level::WasmSimd128(simd) => RelaxedDot::detect(simd).map(Self::RelaxedDot),
            _ => None,
        };
        special.unwrap_or(Self::Portable(level))
    }

    /// The instruction set of the loops around its sums.
    pub fn level(self) -> Level {
        match self {
            Self::Portable(level) => level,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(simd) => simd.level(),
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(vnni) => vnni.simd().level(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bw(wide) => wide.simd().level(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.level(),
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(dot) => dot.simd().level(),
            #[cfg(target_family = "wasm")]
            Self::RelaxedDot(_) => level(),
        }
    }

    /// The outputs that it sums at a time.
    pub fn panel_width(self) -> usize {
        fn two_vectors<S: Simd>(_: S) -> usize {
            2 * S::i32s::LEN
        }
        match self {
            Self::Portable(level) => dispatch!(level, simd => two_vectors(simd)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) | Self::Avx512Bw(_) => 64,
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(_) | Self::Avx2(_) => 16,
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(_) => 16,
            #[cfg(target_family = "wasm")]
            Self::RelaxedDot(_) => relaxed::PANEL_WIDTH,
        }
    }

    /// The inputs that it sums in each 32-bit lane: two as 16 bits, or four as bytes.
    pub fn group(self) -> usize {
        match self {
            Self::Portable(_) => 2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bw(_) => 2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) | Self::AvxVnni(_) | Self::Avx2(_) => 4,
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(_) => 4,
            #[cfg(target_family = "wasm")]
            Self::RelaxedDot(_) => 4,
        }
    }

    /// What is added to every weight. x86 multiplies a signed byte only by an unsigned one.
    pub fn raise(self) -> u8 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) | Self::AvxVnni(_) | Self::Avx2(_) => 128,
            #[cfg(target_family = "wasm")]
            Self::RelaxedDot(RelaxedDot::Unsigned | RelaxedDot::InPairs) => 128,
            _ => 0,
        }
    }

    /// Zeros are skipped if at most one word in this many is not zero. That goes row by row, so
    /// each weight is loaded for one product, and the faster the products the more that costs.
    pub(super) fn rarity_worth_skipping(self) -> usize {
        match self {
            Self::Portable(_) => 2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bw(_) | Self::Avx2(_) => 2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) | Self::AvxVnni(_) => 5,
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(_) => 5,
            #[cfg(target_family = "wasm")]
            Self::RelaxedDot(RelaxedDot::InPairs) => 2,
            #[cfg(target_family = "wasm")]
            Self::RelaxedDot(RelaxedDot::Signed | RelaxedDot::Unsigned) => 5,
        }
    }
}
