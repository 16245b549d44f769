//! Picking and overwriting the rows of a matrix.

use burn::tensor::Tensor;

use super::simd::vector;
use super::{Matrix, Operand, any_tracked, fused};
use crate::reference;

pub fn gather_rows(matrix: Tensor<2>, rows: &[u32]) -> Tensor<2> {
    let rows = rows.to_vec();
    fused([matrix], |[matrix]| {
        let dims = matrix.dims();
        (gather(&matrix, &rows), move |gradient| {
            let mut total = Matrix::zeros(dims);
            scatter_add(&mut total, &rows, &gradient);
            [total]
        })
    })
}

pub(super) fn gather(matrix: &Matrix, rows: &[u32]) -> Matrix {
    let values = matrix.values();
    let width = matrix.columns;
    let mut gathered = Vec::with_capacity(rows.len() * width);
    for &row in rows {
        gathered.extend_from_slice(&values[row as usize * width..][..width]);
    }
    Matrix::new(gathered, [rows.len(), width])
}

/// Adds each row of `values` to the row of `total` that `rows` names.
pub(super) fn scatter_add(total: &mut Matrix, rows: &[u32], values: &Matrix) {
    let total = total.values_mut();
    for (&row, values) in rows.iter().zip(values.iter()) {
        vector::add_scaled(&mut total[row as usize * values.len()..], 1.0, values);
    }
}

pub fn write_rows(matrix: Tensor<2>, places: &[u32], rows: Tensor<2>) -> Tensor<2> {
    if any_tracked([&matrix, &rows]) {
        return reference::write_rows(matrix, places, rows);
    }
    let mut matrix = Matrix::constant(matrix);
    let rows = Matrix::constant(rows);
    let values = matrix.values_mut();
    for (&place, row) in places.iter().zip(rows.iter()) {
        values[place as usize * row.len()..][..row.len()].copy_from_slice(row);
    }
    matrix.into()
}
