//! What operations take and return besides plain tensors. Every tier reads these.

mod attention_mask;
mod key_rows;
mod position_bias;
mod ragged;

use std::any::Any;
use std::sync::OnceLock;

use burn::tensor::{Device, Int, Tensor, TensorData};
use serde::{Deserialize, Serialize};

pub use attention_mask::AttentionMask;
pub use key_rows::KeyRows;
pub use position_bias::PositionBias;
pub use ragged::Ragged;

/// Added to the attention score of a key that must not be seen. Finite, because WGSL has no
/// infinity.
pub const MASKED: f32 = -1e9;

/// The number format of a matrix product's factors. Sums and stored values are always `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProductPrecision {
    #[default]
    F32,
    /// A device that has bf16 products may round each factor to 8 significant bits.
    Bf16,
    /// A device that has int8 products may round the factors of a projection and of its gradients to
    /// 255 levels, with a scale for each line. Other products are then as for `Bf16`.
    Int8,
}

impl std::fmt::Display for ProductPrecision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::F32 => "f32",
            Self::Bf16 => "bf16",
            Self::Int8 => "int8",
        })
    }
}

/// A tensor of row numbers or token ids.
pub fn indices(values: impl IntoIterator<Item = u32>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = values.into_iter().map(|value| value as i32).collect();
    let length = values.len();
    Tensor::from_data(TensorData::new(values, [length]), device)
}

/// The heads of attention at one decoding step.
#[derive(Clone, Copy, Debug)]
pub struct Heads {
    pub count: usize,
    /// The weights that are returned are the mean over this many, from the first. With 0, none
    /// are wanted, and they mean nothing.
    pub aligning: usize,
}

/// The result of attention at one decoding step.
pub struct Attended {
    /// `[queries, width]`
    pub context: Tensor<2>,
    /// `[queries, at least the most keys]`: the weight of each of a query's keys, then zeros. It
    /// carries no gradient.
    pub weights: Tensor<2>,
}

/// The losses of a batch, each summed over its tokens, `[1, 1]`.
pub struct Loss {
    /// The label-smoothed cross-entropy, which training minimises.
    pub smoothed: Tensor<2>,
    /// The negative log-likelihood, which perplexity is made of. It carries no gradient.
    pub nll: Tensor<2>,
}

/// A dropout mask that is a hash of each element's index: nothing is stored for the backward pass,
/// and every device drops the same elements.
#[derive(Clone, Copy)]
pub struct DropoutMask {
    pub seed: u32,
    /// An element is dropped if its hash is below this.
    pub threshold: u32,
    /// What the other elements are multiplied by.
    pub gain: f32,
}

impl DropoutMask {
    /// The hash starts as `index · INDEX_MULTIPLIER + seed`. This is 2³² over the golden ratio.
    pub const INDEX_MULTIPLIER: u32 = 0x9e37_79b9;
    /// The shift and the multiplier of each round of the hash, from Wellons's `lowbias32`.
    pub const ROUNDS: [(u32, u32); 2] = [(16, 0x7feb_352d), (15, 0x846c_a68b)];
}

/// A place where the GPU's tier keeps its copy of an operand, so that every layer can reuse it.
#[derive(Default)]
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub struct Memo(OnceLock<Box<dyn Any + Send + Sync>>);

#[cfg(feature = "gpu")]
impl Memo {
    pub fn get_or_init<T: Any + Send + Sync>(&self, derive: impl FnOnce() -> T) -> &T {
        let stored = self.0.get_or_init(|| Box::new(derive()));
        stored.downcast_ref().expect("a memo holds one type")
    }
}
