//! A quantised weight, for inference.

use burn::tensor::Tensor;

use super::Matrix;
use super::simd::int8::PackedInt8;

/// A weight `[outputs, inputs]` in int8, with a scale for each output.
pub struct Int8Weight(PackedInt8);

impl Int8Weight {
    /// `values` is row-major, with one of `scales` for each row.
    pub fn new(values: &[i8], scales: &[f32]) -> Self {
        Self(PackedInt8::new(values, scales))
    }

    /// `input · selfᵀ + bias`. Neither may be owed a gradient.
    pub fn linear(&self, input: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
        let input = Matrix::constant(input);
        let bias = Matrix::constant(bias);
        assert_eq!(input.columns, self.0.inputs);
        let output = self.0.project(input.values(), bias.values());
        Matrix::new(output, [input.rows, self.0.outputs]).into()
    }

    /// The rows numbered `ids`, as floats.
    pub fn embed(&self, ids: &[u32]) -> Tensor<2> {
        let mut rows = Matrix::zeros([ids.len(), self.0.inputs]);
        for (row, &id) in rows.iter_mut().zip(ids) {
            self.0.dequantise_row(id as usize, row);
        }
        rows.into()
    }

    pub fn dequantise(&self) -> Tensor<2> {
        self.embed(&Vec::from_iter(0..self.0.outputs as u32))
    }
}
