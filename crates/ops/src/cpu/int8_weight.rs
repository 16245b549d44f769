//! A quantised weight, for inference.

use std::sync::OnceLock;

use burn::tensor::Tensor;

use super::simd::int8::PackedInt8;
use super::{Matrix, Operand};

/// A weight `[outputs, inputs]` in int8, with a scale for each output.
pub struct Int8Weight {
    packed: PackedInt8,
    /// A row-major copy, made for the first [`Self::select`]. A packed row lies in many cache lines.
    rows: OnceLock<Vec<i8>>,
}

impl Int8Weight {
    /// `values` is row-major, with one of `scales` for each row.
    pub fn new(values: &[i8], scales: &[f32]) -> Self {
        Self {
            packed: PackedInt8::new(values, scales),
            rows: OnceLock::new(),
        }
    }

    /// `input · selfᵀ + bias`. Neither may be owed a gradient.
    pub fn linear(&self, input: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
        let input = Matrix::constant(input);
        let bias = Matrix::constant(bias);
        assert_eq!(input.columns, self.packed.inputs);
        let output = self.packed.project(input.values(), bias.values());
        Matrix::new(output, [input.rows, self.packed.outputs]).into()
    }

    /// The rows numbered `ids`, as floats.
    pub fn embed(&self, ids: &[u32]) -> Tensor<2> {
        let mut values = Vec::with_capacity(ids.len() * self.packed.inputs);
        for &id in ids {
            let scale = self.packed.scale(id as usize);
            let row = self.packed.row(id as usize);
            row.for_each(|weight| values.push(f32::from(weight) * scale));
        }
        Matrix::new(values, [ids.len(), self.packed.inputs]).into()
    }

    /// The weight that has only the rows numbered `ids`.
    pub fn select(&self, ids: &[u32]) -> Self {
        let packed = &self.packed;
        let rows = self.rows.get_or_init(|| {
            let mut rows = Vec::with_capacity(packed.outputs * packed.inputs);
            let all = (0..packed.outputs).flat_map(|output| packed.row(output));
            all.for_each(|weight| rows.push(weight));
            rows
        });
        let mut values = Vec::with_capacity(ids.len() * packed.inputs);
        for &id in ids {
            values.extend_from_slice(&rows[id as usize * packed.inputs..][..packed.inputs]);
        }
        let scales = Vec::from_iter(ids.iter().map(|&id| packed.scale(id as usize)));
        Self::new(&values, &scales)
    }

    pub fn dequantise(&self) -> Tensor<2> {
        self.embed(&Vec::from_iter(0..self.packed.outputs as u32))
    }
}
