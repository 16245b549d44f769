//! The one place that decides which tier of operations a device gets, and what batches suit it.

use burn::tensor::Device;

const MIN_CPU_BATCH_TOKENS: usize = 1_024;
/// Past this the keys and values of a batch take more memory than its speed is worth.
const MAX_CPU_BATCH_TOKENS: usize = 4_096;
const PARAMETERS_PER_BATCH_TOKEN: usize = 16_384;
const GPU_BATCH_TOKENS: usize = 65_536;
/// The most values in a buffer of a GPU, unless it is one weight: WebGPU promises only 128 MiB.
pub const MAX_BUFFER_VALUES: usize = 1 << 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// No device gets this tier whole. The other two fall back to it operation by operation.
    #[cfg(test)]
    Reference,
    Cpu,
    /// Any device but the local processor.
    #[cfg(feature = "gpu")]
    Gpu,
}

#[cfg(test)]
thread_local! {
    /// Overrides the choice, so that tests can run every tier on the processor's tensors.
    pub static TIER_UNDER_TEST: std::cell::Cell<Option<Tier>> = const { std::cell::Cell::new(None) };
}

impl Tier {
    pub fn of(device: &Device) -> Self {
        #[cfg(test)]
        if let Some(tier) = TIER_UNDER_TEST.get() {
            return tier;
        }
        Self::of_backend(device)
    }

    /// The tier whose memory holds the tensors of `device`, whichever is under test.
    pub fn of_backend(_device: &Device) -> Self {
        #[cfg(feature = "gpu")]
        if let burn::backend::DispatchDevice::Cube(_) =
            _device.clone().without_autodiff().as_dispatch()
        {
            return Self::Gpu;
        }
        Self::Cpu
    }
}

/// How large a batch may be when translating.
#[derive(Clone, Copy, Debug)]
pub struct BatchLimits {
    /// The source tokens times the beam.
    pub tokens: usize,
    /// The values in any one matrix.
    pub values: usize,
}

impl BatchLimits {
    /// On the CPU a small model does best with a batch that stays in the cache. A large one reads
    /// its weights from memory at each step, a cost that more sentences should share.
    pub fn new(device: &Device, parameters: usize) -> Self {
        let tokens = match Tier::of(device) {
            Tier::Cpu => (parameters / PARAMETERS_PER_BATCH_TOKEN)
                .clamp(MIN_CPU_BATCH_TOKENS, MAX_CPU_BATCH_TOKENS),
            #[cfg_attr(not(any(test, feature = "gpu")), expect(unreachable_patterns))]
            _ => GPU_BATCH_TOKENS,
        };
        Self {
            tokens,
            values: MAX_BUFFER_VALUES,
        }
    }
}
