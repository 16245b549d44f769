//! A burn CPU tensor seen as a slice of rows.

use std::slice::{ChunksExact, ChunksExactMut};

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::{Tensor, TensorData};

use super::Operand;
use super::simd::gemm::{Kernel, Packed, View, ViewMut, spans};
use super::simd::{vector, vectorised};

/// The rows of a tall product that are computed together, while their first values are still in
/// the cache.
const BAND_ROWS: usize = 48;
/// The most values of a right operand that stay in the cache from one band to the next.
const MAX_BANDED_RIGHT: usize = 1 << 18;

/// Row-major `f32` values, shared with the tensor they came from and copied on write.
#[derive(Clone)]
pub struct Matrix {
    tensor: FlexTensor,
    /// Where the values start in the tensor's storage. They are contiguous from there.
    start: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Matrix {
    pub fn new(values: Vec<f32>, [rows, columns]: [usize; 2]) -> Self {
        let tensor = FlexTensor::from_data(TensorData::new(values, [rows, columns]));
        Self {
            tensor,
            start: 0,
            rows,
            columns,
        }
    }

    pub fn zeros([rows, columns]: [usize; 2]) -> Self {
        Self::new(vec![0.0; rows * columns], [rows, columns])
    }

    pub fn scalar(value: f32) -> Self {
        Self::new(vec![value], [1, 1])
    }

    /// A stand-in for a value or a gradient that nothing reads.
    pub fn unused() -> Self {
        Self::scalar(0.0)
    }

    /// `left · right`
    pub fn product(kernel: Kernel, left: View, right: View) -> Self {
        Self::product_onto(kernel, left, right, |values, rows| {
            values.resize(values.len() + rows * right.columns, 0.0);
        })
    }

    /// `left · right + bias`, where the bias is one row.
    pub fn affine(kernel: Kernel, left: View, right: View, bias: &[f32]) -> Self {
        Self::product_onto(kernel, left, right, |values, rows| {
            (0..rows).for_each(|_| values.extend_from_slice(bias));
        })
    }

    /// Adds `left · right` to the rows that `append_rows` makes.
    fn product_onto(
        kernel: Kernel,
        left: View,
        right: View,
        append_rows: impl Fn(&mut Vec<f32>, usize),
    ) -> Self {
        let dims = [left.rows, right.columns];
        let mut values = Vec::with_capacity(left.rows * right.columns);
        let is_tall = left.rows > 8 * BAND_ROWS && left.has_contiguous_rows();
        if is_tall && right.rows * right.columns <= MAX_BANDED_RIGHT {
            let packed = Packed::new(kernel, right);
            for rows in spans(left.rows, BAND_ROWS) {
                let start = values.len();
                append_rows(&mut values, rows.len());
                ViewMut::new(&mut values[start..], [rows.len(), right.columns])
                    .add_packed_product(left.block(rows, 0..left.columns), &packed);
            }
        } else {
            append_rows(&mut values, left.rows);
            ViewMut::new(&mut values, dims).add_product(kernel, left, right);
        }
        Self::new(values, dims)
    }

    fn from_flex(tensor: FlexTensor) -> Self {
        let [rows, columns] = tensor.layout().shape().dims();
        match tensor.layout().contiguous_offsets() {
            Some((start, _)) => Self {
                tensor,
                start,
                rows,
                columns,
            },
            None => Self::from_flex(tensor.to_contiguous()),
        }
    }

    pub fn dims(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub fn values(&self) -> &[f32] {
        &self.tensor.storage()[self.start..][..self.rows * self.columns]
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        if !self.tensor.is_unique() {
            *self = Self::new(self.values().to_vec(), self.dims());
        }
        &mut self.tensor.storage_mut()[self.start..][..self.rows * self.columns]
    }

    pub fn iter(&self) -> ChunksExact<'_, f32> {
        self.values().chunks_exact(self.columns)
    }

    pub fn iter_mut(&mut self) -> ChunksExactMut<'_, f32> {
        let columns = self.columns;
        self.values_mut().chunks_exact_mut(columns)
    }

    pub fn view(&self) -> View<'_> {
        View::new(self.values(), self.dims())
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let dims = self.dims();
        ViewMut::new(self.values_mut(), dims)
    }

    /// A matrix that has this single row `rows` times.
    pub fn repeat(&self, rows: usize) -> Self {
        Self::new(self.values().repeat(rows), [rows, self.columns])
    }

    /// The sum of the rows, `[1, columns]`.
    pub fn sum_rows(&self) -> Self {
        let mut sum = vec![0.0; self.columns];
        vectorised!(|_| {
            for row in self.iter() {
                vector::add_scaled(&mut sum, 1.0, row);
            }
        });
        Self::new(sum, [1, self.columns])
    }
}

impl Operand for Matrix {
    fn from_tensor(tensor: Tensor<2>) -> Self {
        let primitive = tensor.try_into_primitive::<Flex>();
        Self::from_flex(primitive.expect("all operands are on the CPU"))
    }
}

impl From<Matrix> for Tensor<2> {
    fn from(matrix: Matrix) -> Self {
        Tensor::from_primitive::<Flex>(matrix.tensor)
    }
}
