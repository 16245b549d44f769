//! The one place that decides which tier of operations a device gets.

use burn::backend::DispatchDevice;
use burn::tensor::Device;

const GPU_BATCH_TOKENS: usize = 16_384;
const MIN_CPU_BATCH_TOKENS: usize = 1_024;
/// Past this the keys and values of a batch take more memory than its speed is worth.
const MAX_CPU_BATCH_TOKENS: usize = 4_096;
const PARAMETERS_PER_BATCH_TOKEN: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// No device gets this tier whole. The other two fall back to it operation by operation.
    #[cfg(test)]
    Reference,
    Cpu,
    /// Any device but the local processor.
    Gpu,
}

#[cfg(test)]
thread_local! {
    /// Overrides the choice, so that tests can run every tier on the processor.
    pub static TIER_UNDER_TEST: std::cell::Cell<Option<Tier>> = const { std::cell::Cell::new(None) };
}

impl Tier {
    pub fn of(device: &Device) -> Self {
        #[cfg(test)]
        if let Some(tier) = TIER_UNDER_TEST.get() {
            return tier;
        }
        match device.clone().without_autodiff().as_dispatch() {
            DispatchDevice::Flex(_) => Self::Cpu,
            #[allow(
                unreachable_patterns,
                reason = "other devices depend on burn's features"
            )]
            _ => Self::Gpu,
        }
    }

    /// The rows of a batch's activations are rounded up to a multiple of this. A GPU tunes kernels
    /// and pools memory by shape, so it should meet few shapes.
    pub fn row_multiple(self) -> usize {
        if self == Self::Gpu { 64 } else { 1 }
    }

    /// The source tokens times the beam in a batch, for a model of this many parameters.
    ///
    /// On the CPU a small model does best with a batch that stays in the cache. A large one reads
    /// its weights from memory at each step, a cost that more sentences should share.
    pub fn decoding_batch_tokens(self, parameters: usize) -> usize {
        if self == Self::Gpu {
            GPU_BATCH_TOKENS
        } else {
            (parameters / PARAMETERS_PER_BATCH_TOKEN)
                .clamp(MIN_CPU_BATCH_TOKENS, MAX_CPU_BATCH_TOKENS)
        }
    }
}
