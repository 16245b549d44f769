//! Arithmetic on slices, with the instruction set chosen at run time. It knows nothing of burn.

pub mod gemm;
pub mod int8;
pub mod vector;

use fearless_simd::Level;

/// Compiles `$body` once for each instruction set, and runs the best that this machine has.
/// Functions that take `$simd` must be `#[inline(always)]`, or they lose the instruction set.
macro_rules! vectorised {
    (|$simd:pat_param| $body:expr) => {
        fearless_simd::dispatch!($crate::cpu::simd::level(), $simd => $body)
    };
}
pub(super) use vectorised;

#[cfg(any(test, feature = "testing"))]
thread_local! {
    /// Overrides the choice, so that tests can run every instruction set that this machine has.
    pub static LEVEL_UNDER_TEST: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// The instruction set of the portable loops.
pub fn level() -> Level {
    #[cfg(any(test, feature = "testing"))]
    if let Some(level) = LEVEL_UNDER_TEST.get() {
        return level;
    }
    Level::new()
}

/// Asks for `values` to be brought into the cache, so that reading memory overlaps arithmetic.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    const CACHE_LINE: usize = 64;
    for _line in values.chunks(CACHE_LINE / size_of::<T>()) {
        #[cfg(target_arch = "x86_64")]
        #[expect(unsafe_code, reason = "this instruction has no portable form")]
        // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_line.as_ptr().cast());
        }
    }
}

/// The name of the instruction set that the CPU's operations use here.
pub fn instruction_set() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "AVX2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "NEON",
        _ => "128-bit SIMD",
    }
}
