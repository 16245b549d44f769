//! The choice of instructions for an int8 product.

use fearless_simd::{Level, dispatch, prelude::*};

#[cfg(target_arch = "aarch64")]
use super::arm::ArmDot;
#[cfg(target_arch = "x86_64")]
use super::x86::{Avx512Bw, AvxVnni};
use crate::ops::cpu::simd::level;

/// The instructions of an int8 product, which also decide how both its operands are laid out.
#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    /// Products of 16-bit pairs in this instruction set.
    Portable(Level),
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    AvxVnni(AvxVnni),
    #[cfg(target_arch = "x86_64")]
    Avx512Bw(Avx512Bw),
    #[cfg(target_arch = "aarch64")]
    ArmDot(ArmDot),
}

/// How a 32-bit word holds a group of activations.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "each processor family has its own share of these")]
pub enum Activations {
    /// Two, of 16 bits each.
    Halves,
    /// Four signed bytes.
    Bytes,
    /// Four unsigned bytes, each raised by 128.
    RaisedBytes,
}

impl Activations {
    /// The activations in a word.
    pub fn group(self) -> usize {
        if self == Self::Halves { 2 } else { 4 }
    }
}

impl Kernel {
    /// This processor's fastest.
    pub fn best() -> Self {
        let level = level();
        let special = match level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(simd) => Some(Self::Avx512Vnni(simd)),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(simd) => AvxVnni::detect(simd)
                .map(Self::AvxVnni)
                .or(Avx512Bw::detect(simd).map(Self::Avx512Bw)),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(simd) => ArmDot::detect(simd).map(Self::ArmDot),
            _ => None,
        };
        special.unwrap_or(Self::Portable(level))
    }

    /// The instruction set of the loops around its sums.
    pub(super) fn level(self) -> Level {
        match self {
            Self::Portable(level) => level,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(simd) => simd.level(),
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(vnni) => vnni.simd().level(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bw(wide) => wide.simd().level(),
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(dot) => dot.simd().level(),
        }
    }

    /// The outputs that it sums at a time.
    pub(super) fn panel_width(self) -> usize {
        fn two_vectors<S: Simd>(_: S) -> usize {
            2 * S::i32s::LEN
        }
        match self {
            Self::Portable(level) => dispatch!(level, simd => two_vectors(simd)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) | Self::Avx512Bw(_) => 64,
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(_) => 16,
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(_) => 16,
        }
    }

    pub(super) fn activations(self) -> Activations {
        match self {
            Self::Portable(_) => Activations::Halves,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bw(_) => Activations::Halves,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(_) | Self::AvxVnni(_) => Activations::RaisedBytes,
            #[cfg(target_arch = "aarch64")]
            Self::ArmDot(_) => Activations::Bytes,
        }
    }
}
