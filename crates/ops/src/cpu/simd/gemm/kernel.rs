//! The choice of instructions for a float product.

use fearless_simd::{Level, dispatch};

#[cfg(any(target_arch = "x86_64", test))]
use super::bf16;
#[cfg(test)]
use super::bf16_model::Bf16Model;
#[cfg(feature = "train")]
use super::int8::{self, ByteKernel};
use super::registers::{Portable, Registers};
use super::{Buffer, View, ViewMut, float};
#[cfg(target_arch = "x86_64")]
use super::{avx512_bf16::Avx512Bf16, registers::EarlyAvx512};
use crate::cpu::simd::level;

/// The instructions of a product of floats, which also decide how its right operand is packed.
#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    /// `f32` in this instruction set.
    Portable(Level),
    #[cfg(target_arch = "x86_64")]
    EarlyAvx512(EarlyAvx512),
    #[cfg(target_arch = "x86_64")]
    Avx512Bf16(Avx512Bf16),
    #[cfg(test)]
    Bf16Model,
    #[cfg(feature = "train")]
    Int8(ByteKernel),
}

impl Kernel {
    /// This processor's best in `f32`.
    pub fn f32() -> Self {
        let level = level();
        #[cfg(target_arch = "x86_64")]
        if let Some(registers) = EarlyAvx512::detect(level) {
            return Self::EarlyAvx512(registers);
        }
        Self::Portable(level)
    }

    /// This processor's with bf16 factors and `f32` sums, if it has one.
    pub fn bf16() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if let Some(registers) = Avx512Bf16::detect(level()) {
            return Some(Self::Avx512Bf16(registers));
        }
        None
    }

    /// This processor's with int8 factors, if it multiplies bytes.
    pub fn int8() -> Option<Self> {
        #[cfg(feature = "train")]
        if let Some(kernel) = ByteKernel::detect() {
            return Some(Self::Int8(kernel));
        }
        None
    }

    /// The most rows and columns of a packed block.
    pub(super) fn block_dims(self) -> [usize; 2] {
        match self {
            Self::Portable(_) => [float::BLOCK; 2],
            #[cfg(target_arch = "x86_64")]
            Self::EarlyAvx512(_) => [float::BLOCK; 2],
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bf16(_) => [bf16::BLOCK; 2],
            #[cfg(test)]
            Self::Bf16Model => [bf16::BLOCK; 2],
            #[cfg(feature = "train")]
            Self::Int8(_) => int8::BLOCK,
        }
    }

    pub(super) fn pack(self, matrix: View, block: &mut Buffer) {
        let pack_f32 = |level, lanes, block| {
            dispatch!(level, simd => float::pack(simd, lanes, matrix, block));
        };
        match self {
            Self::Portable(level) => {
                let lanes = dispatch!(level, simd => lanes_of(Portable(simd)));
                pack_f32(level, lanes, block);
            }
            #[cfg(target_arch = "x86_64")]
            Self::EarlyAvx512(registers) => pack_f32(level(), lanes_of(registers), block),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bf16(registers) => registers.run(
                #[inline(always)]
                || bf16::pack(registers, matrix, block),
            ),
            #[cfg(test)]
            Self::Bf16Model => bf16::pack(Bf16Model, matrix, block),
            #[cfg(feature = "train")]
            Self::Int8(kernel) => kernel.pack(matrix, block),
        }
    }

    /// `output += left · block`
    pub(super) fn multiply(self, left: View, block: &Buffer, output: ViewMut) {
        let panels = block.values();
        match self {
            Self::Portable(level) => {
                dispatch!(level, simd => float::multiply(Portable(simd), left, panels, output));
            }
            #[cfg(target_arch = "x86_64")]
            Self::EarlyAvx512(registers) => registers.run(
                #[inline(always)]
                || float::multiply(registers, left, panels, output),
            ),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bf16(registers) => registers.run(
                #[inline(always)]
                || bf16::multiply(registers, left, panels, output),
            ),
            #[cfg(test)]
            Self::Bf16Model => bf16::multiply(Bf16Model, left, panels, output),
            #[cfg(feature = "train")]
            Self::Int8(kernel) => kernel.multiply(left, panels, output),
        }
    }
}

fn lanes_of<R: Registers>(_: R) -> usize {
    R::LANES
}
