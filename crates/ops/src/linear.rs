//! Projections and embeddings, and the one weight type behind both.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};

use super::cpu::{Int8Weight, PackedWeight};
use super::kernel::any_tracked;
use super::{ProductPrecision, Tier, dispatch, gather_rows, is_cpu};

/// A matrix `[outputs, inputs]`: a projection, an embedding table, or both.
#[derive(Clone)]
pub struct Weight(Storage);

#[derive(Clone)]
#[allow(
    clippy::large_enum_variant,
    reason = "training, which clones most, has only the large one"
)]
enum Storage {
    Float(Tensor<2>, ProductPrecision),
    /// Floats, packed for the CPU's product.
    Packed(Arc<PackedWeight>),
    /// Int8 values, packed for the CPU's product.
    Int8(Arc<Int8Weight>),
    #[cfg(feature = "gpu")]
    GpuInt8(Arc<super::gpu::Int8Weight>),
}

impl Weight {
    pub fn float(matrix: Tensor<2>) -> Self {
        Self::with_precision(matrix, ProductPrecision::F32)
    }

    /// A float weight whose products, and those of its gradients, have this precision.
    pub fn with_precision(matrix: Tensor<2>, precision: ProductPrecision) -> Self {
        Self(Storage::Float(matrix, precision))
    }

    /// A quantised weight. `values` is row-major, with one of `scales` for each row.
    pub fn int8(values: &[i8], scales: &[f32], device: &Device) -> Self {
        Self(match Tier::of(device) {
            #[cfg(feature = "gpu")]
            Tier::Gpu => Storage::GpuInt8(Arc::new(super::gpu::Int8Weight::new(
                values, scales, device,
            ))),
            _ => Storage::Int8(Arc::new(Int8Weight::new(values, scales))),
        })
    }

    /// This weight, prepared for many small products, such as one at each time step.
    pub fn packed(&self) -> Self {
        match &self.0 {
            Storage::Float(matrix, precision) if is_cpu(&matrix.device()) => {
                let packed = PackedWeight::new(matrix.clone(), *precision);
                Self(Storage::Packed(Arc::new(packed)))
            }
            _ => self.clone(),
        }
    }

    pub(super) fn precision(&self) -> ProductPrecision {
        match &self.0 {
            Storage::Float(_, precision) => *precision,
            Storage::Packed(weight) => weight.precision,
            _ => ProductPrecision::F32,
        }
    }

    pub(super) fn rounds_inputs(&self) -> bool {
        matches!(self.0, Storage::Int8(_))
    }

    pub(super) fn to_float(&self) -> Tensor<2> {
        match &self.0 {
            Storage::Float(matrix, _) => matrix.clone(),
            Storage::Packed(weight) => weight.original.clone(),
            Storage::Int8(weight) => weight.dequantise(),
            #[cfg(feature = "gpu")]
            Storage::GpuInt8(weight) => weight.dequantise(),
        }
    }

    /// The rows numbered `ids`.
    pub fn embed(&self, ids: &[u32]) -> Tensor<2> {
        match &self.0 {
            Storage::Float(matrix, _) => gather_rows(matrix.clone(), ids),
            Storage::Packed(weight) => weight.embed(ids.to_vec()),
            Storage::Int8(weight) => weight.embed(ids),
            #[cfg(feature = "gpu")]
            Storage::GpuInt8(weight) => weight.embed(ids),
        }
    }
}

/// `input · weightᵀ + bias`
#[derive(Clone)]
pub struct Linear {
    pub weight: Weight,
    /// `[1, outputs]`
    pub bias: Tensor<2>,
}

impl Linear {
    /// See [`Weight::packed`].
    pub fn packed(&self) -> Self {
        Self {
            weight: self.weight.packed(),
            bias: self.bias.clone(),
        }
    }

    /// A packed copy through which no gradient flows to the parameters.
    pub fn detached(&self) -> Self {
        let weight = match &self.weight.0 {
            Storage::Float(..) | Storage::Packed(_) => {
                let matrix = self.weight.to_float().without_autodiff();
                Weight::with_precision(matrix, self.weight.precision()).packed()
            }
            _ => self.weight.clone(),
        };
        Self {
            weight,
            bias: self.bias.clone().without_autodiff(),
        }
    }

    /// The layer that has only these of the outputs. Gradients flow back to the whole one.
    pub fn select_outputs(&self, outputs: &[u32]) -> Self {
        let [_, all] = self.bias.dims();
        let bias = gather_rows(self.bias.clone().reshape([all, 1]), outputs);
        let weight = match &self.weight.0 {
            Storage::Int8(weight) => Weight(Storage::Int8(Arc::new(weight.select(outputs)))),
            _ => Weight::with_precision(self.weight.embed(outputs), self.weight.precision()),
        };
        Self {
            weight,
            bias: bias.reshape([1, outputs.len()]),
        }
    }

    /// `[rows, inputs]` to `[rows, outputs]`
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let bias = self.bias.clone();
        match &self.weight.0 {
            Storage::Packed(weight) => weight.linear(input, bias),
            // The int8 product has no backward pass.
            Storage::Int8(weight) if !any_tracked([&input, &bias]) => weight.linear(input, bias),
            #[cfg(feature = "gpu")]
            Storage::GpuInt8(weight) if !any_tracked([&input, &bias]) => weight.linear(input, bias),
            _ => {
                let weight = self.weight.to_float();
                dispatch!(input, linear(input, weight, bias, self.weight.precision()))
            }
        }
    }
}
