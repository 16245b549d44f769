//! What tests use to choose a tier and to compare results, here and in the crates of the models.
//!
//! The GPU tier needs an adapter, real or in software, so it joins in only if `BLEUPRINT_TEST_GPU`
//! is set, or in a browser.

#[cfg(feature = "browser-tests")]
mod browser;

use burn::tensor::Tensor;
use fearless_simd::Level;
#[cfg(not(feature = "browser-tests"))]
pub use pollster::block_on;

use crate::cpu::simd::LEVEL_UNDER_TEST;
use crate::tier::{TIER_UNDER_TEST, Tier};
#[cfg(feature = "browser-tests")]
pub use browser::block_on;

/// The one GPU of a process's tests, as wgpu's can be opened only once.
#[cfg(feature = "gpu")]
pub(crate) static GPU: std::sync::LazyLock<burn::tensor::Device> = std::sync::LazyLock::new(|| {
    let device = burn::tensor::Device::wgpu_options().init_async();
    block_on(device).expect("wgpu has an adapter")
});

/// A tier to run the operations in.
#[derive(Clone, Copy, Debug)]
pub enum TierUnderTest {
    Reference,
    Cpu(Level),
    #[cfg(feature = "gpu")]
    Gpu,
}

impl TierUnderTest {
    /// The engines that users run: the CPU tier on this machine's best instruction set, and the GPU
    /// tier.
    pub fn in_use() -> impl Iterator<Item = Self> {
        [Self::Cpu(Level::new())].into_iter().chain(Self::gpu())
    }

    pub(crate) fn gpu() -> Option<Self> {
        #[cfg(feature = "gpu")]
        return (cfg!(feature = "browser-tests")
            || std::env::var_os("BLEUPRINT_TEST_GPU").is_some())
        .then_some(Self::Gpu);
        #[cfg(not(feature = "gpu"))]
        None
    }

    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let (tier, level) = match self {
            Self::Reference => (Tier::Reference, None),
            Self::Cpu(level) => (Tier::Cpu, Some(level)),
            #[cfg(feature = "gpu")]
            Self::Gpu => (Tier::Gpu, None),
        };
        let tier_before = TIER_UNDER_TEST.replace(Some(tier));
        let level_before = LEVEL_UNDER_TEST.replace(level);
        let result = work();
        TIER_UNDER_TEST.set(tier_before);
        LEVEL_UNDER_TEST.set(level_before);
        result
    }
}

pub fn values(tensor: Tensor<2>) -> Vec<f32> {
    tensor.try_into_vec_as().unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32, context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}");
    let scale = expected
        .iter()
        .fold(1.0, |scale, value| value.abs().max(scale));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * scale,
            "{context}: element {index} is {found}, not {expected}"
        );
    }
}
