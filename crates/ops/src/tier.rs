//! The one place that decides which tier of operations a device gets, and what batches suit it.

use burn::tensor::Device;

const MIN_CPU_BATCH_TOKENS: usize = 1_024;
/// Past this the keys and values of a batch take more memory than its speed is worth.
const MAX_CPU_BATCH_TOKENS: usize = 5_632;
const PARAMETERS_PER_BATCH_TOKEN: usize = 10_240;
const GPU_BATCH_TOKENS: usize = 65_536;
/// The values that a buffer can hold on every GPU: WebGPU promises 128 MiB.
pub const PROMISED_BUFFER_VALUES: usize = 1 << 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// No device gets this tier whole. The other two fall back to it operation by operation.
    #[cfg(any(test, feature = "testing"))]
    Reference,
    Cpu,
    /// Any device but the local processor.
    #[cfg(feature = "gpu")]
    Gpu,
}

#[cfg(any(test, feature = "testing"))]
thread_local! {
    /// Overrides the choice, so that tests can run every tier on the processor's tensors.
    pub static TIER_UNDER_TEST: std::cell::Cell<Option<Tier>> = const { std::cell::Cell::new(None) };
}

impl Tier {
    pub fn of(device: &Device) -> Self {
        #[cfg(any(test, feature = "testing"))]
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

/// The most rows of `width` values that one tensor is promised on `device`. It is the same on every
/// GPU, so that all cut a training batch alike.
pub fn buffer_rows(device: &Device, width: usize) -> usize {
    match Tier::of(device) {
        Tier::Cpu => usize::MAX,
        #[cfg_attr(
            not(any(test, feature = "testing", feature = "gpu")),
            expect(unreachable_patterns)
        )]
        _ => PROMISED_BUFFER_VALUES / width,
    }
}

/// How large a batch may be when translating.
#[derive(Clone, Copy, Debug)]
pub struct BatchLimits {
    /// The source tokens times the beam.
    tokens: usize,
    /// The most that the device can hold of a layer's cache.
    cached_rows: usize,
    /// The most values in one tensor.
    buffer_values: usize,
}

/// What decides the memory of a search.
#[derive(Clone, Copy, Debug)]
pub struct BatchSize {
    pub hypotheses: usize,
    pub source_length: usize,
    /// The most that it may take.
    pub steps: usize,
    pub vocabulary: usize,
    pub widest_activation: usize,
}

impl BatchLimits {
    /// On the CPU a small model does best with a batch that stays in the cache. A large one reads
    /// its weights from memory at each step, a cost that more sentences should share.
    pub fn new(device: &Device, parameters: usize, cache_width: Option<usize>) -> Self {
        let tokens = match Tier::of(device) {
            Tier::Cpu => (parameters / PARAMETERS_PER_BATCH_TOKEN)
                .clamp(MIN_CPU_BATCH_TOKENS, MAX_CPU_BATCH_TOKENS),
            #[cfg_attr(
                not(any(test, feature = "testing", feature = "gpu")),
                expect(unreachable_patterns)
            )]
            _ => GPU_BATCH_TOKENS,
        };
        let cached_rows = cache_width.map_or(usize::MAX, |width| buffer_rows(device, width));
        Self {
            tokens,
            cached_rows,
            buffer_values: match Tier::of_backend(device) {
                #[cfg(feature = "gpu")]
                Tier::Gpu => crate::gpu::buffer_values(device),
                _ => PROMISED_BUFFER_VALUES,
            },
        }
    }

    /// The widest beam whose cache the device can hold for one sentence, which is never split.
    pub fn widest_beam(self, steps: usize) -> usize {
        (1 << self.cached_rows.ilog2()) / steps
    }

    /// Whether the batch has few enough tokens, and its logits and its cache each fit a buffer.
    pub fn admit(self, batch: BatchSize) -> bool {
        // The cache has a row for each step of each hypothesis, and grows by doubling.
        let cached_rows = (batch.hypotheses * batch.steps).next_power_of_two();
        batch.hypotheses * batch.source_length <= self.tokens
            && batch.hypotheses <= self.buffer_values / batch.vocabulary
            && cached_rows <= self.buffer_values / batch.widest_activation
    }
}

#[test]
fn short_sentences_are_limited_by_their_logits_and_long_ones_by_their_cache() {
    let limits = BatchLimits {
        tokens: GPU_BATCH_TOKENS,
        cached_rows: usize::MAX,
        buffer_values: PROMISED_BUFFER_VALUES,
    };
    let most_hypotheses = |source_length, steps, vocabulary| {
        let fits = |&hypotheses: &usize| {
            limits.admit(BatchSize {
                hypotheses,
                source_length,
                steps,
                vocabulary,
                widest_activation: 2048,
            })
        };
        (1..).take_while(fits).count()
    };
    // 516 rows of 65,000 logits, and 2¹⁴ rows of 2,048 values, are the most that 128 MiB hold.
    assert_eq!(most_hypotheses(2, 16, 65_000), 516);
    assert_eq!(most_hypotheses(58, 128, 65_000), 128);
}

#[cfg(feature = "gpu")]
#[test]
fn only_a_gpu_limits_the_beam_of_a_wide_model() {
    let widest_beam = |tier, cache_width| {
        TIER_UNDER_TEST.set(Some(tier));
        let limits = BatchLimits::new(&Device::flex(), 0, cache_width);
        TIER_UNDER_TEST.set(None);
        limits.widest_beam(412)
    };
    // 128 MiB hold 21,845 rows of 1,536 values, and a cache stops doubling at 16,384 of them.
    assert_eq!(widest_beam(Tier::Gpu, Some(1536)), 39);
    assert_eq!(widest_beam(Tier::Gpu, Some(1024)), 79);
    assert!(widest_beam(Tier::Gpu, None) > 64 && widest_beam(Tier::Cpu, Some(1536)) > 64);
}
