//! The one place that decides which tier of operations a device gets.

use burn::backend::DispatchDevice;
use burn::tensor::Device;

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
}
