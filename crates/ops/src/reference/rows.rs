//! Picking, splitting and overwriting the rows of a matrix.

use burn::tensor::Tensor;

pub fn gather_rows(matrix: Tensor<2>, rows: &[u32]) -> Tensor<2> {
    let rows = crate::operands::indices(rows.iter().copied(), &matrix.device());
    matrix.select(0, rows)
}

/// `matrix` with `rows` in place of its own at `places`, which all differ.
pub fn write_rows(matrix: Tensor<2>, places: &[u32], rows: Tensor<2>) -> Tensor<2> {
    let count = matrix.dims()[0] as u32;
    let mut picked = Vec::from_iter(0..count);
    for (&place, row) in places.iter().zip(count..) {
        picked[place as usize] = row;
    }
    gather_rows(Tensor::cat(vec![matrix, rows], 0), &picked)
}

/// Cuts `matrix` into consecutive parts of `sizes` rows.
///
/// It halves the matrix recursively. The gradient of a slice is as large as its parent, so slicing
/// each part off the whole would take quadratic time.
pub fn split_rows(matrix: Tensor<2>, sizes: &[usize]) -> Vec<Tensor<2>> {
    if sizes.len() == 1 {
        return vec![matrix];
    }
    let (upper_sizes, lower_sizes) = sizes.split_at(sizes.len() / 2);
    let upper_rows = upper_sizes.iter().sum();
    let lower_rows = lower_sizes.iter().sum();
    let mut parts = split_rows(matrix.clone().narrow(0, 0, upper_rows), upper_sizes);
    parts.extend(split_rows(
        matrix.narrow(0, upper_rows, lower_rows),
        lower_sizes,
    ));
    parts
}
