//! Picking, splitting and appending the rows of a matrix.

use burn::tensor::{Device, Int, Tensor, TensorData};

use super::cpu::{Matrix, fused, is_tuned, vector};

pub fn indices(values: impl IntoIterator<Item = u32>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = values.into_iter().map(|value| value as i32).collect();
    let length = values.len();
    Tensor::from_data(TensorData::new(values, [length]), device)
}

/// The values of an index tensor that lives on the CPU.
pub(super) fn read_indices(indices: Tensor<1, Int>) -> Vec<u32> {
    indices.into_data().iter::<u32>().collect()
}

/// The given rows of `matrix`, which may repeat.
pub fn gather_rows(matrix: Tensor<2>, rows: Tensor<1, Int>) -> Tensor<2> {
    if !is_tuned(&matrix.device()) {
        return matrix.select(0, rows);
    }
    let rows = read_indices(rows);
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
    let (values, width) = (matrix.values(), matrix.columns);
    let mut gathered = Vec::with_capacity(rows.len() * width);
    for &row in rows {
        gathered.extend_from_slice(&values[row as usize * width..][..width]);
    }
    Matrix::new(gathered, [rows.len(), width])
}

pub(super) fn scatter_add(total: &mut Matrix, rows: &[u32], values: &Matrix) {
    let total = total.values_mut();
    for (&row, values) in rows.iter().zip(values.iter()) {
        vector::add_scaled(&mut total[row as usize * values.len()..], 1.0, values);
    }
}

/// Cuts `matrix` into consecutive parts of `sizes` rows. It halves again and again because the
/// gradient of a slice is as large as its parent, which makes slicing each part off quadratic.
pub fn split_rows(matrix: Tensor<2>, sizes: &[usize]) -> Vec<Tensor<2>> {
    if sizes.len() == 1 {
        return vec![matrix];
    }
    let (first, second) = sizes.split_at(sizes.len() / 2);
    let (above, below) = (first.iter().sum(), second.iter().sum());
    let mut parts = split_rows(matrix.clone().narrow(0, 0, above), first);
    parts.extend(split_rows(matrix.narrow(0, above, below), second));
    parts
}

/// Rows that are appended and never moved, so that reordering a beam copies only row numbers.
#[derive(Default)]
pub struct Cache {
    /// A power of two of rows, of which the first `used` are written.
    storage: Option<Tensor<2>>,
    used: usize,
}

impl Cache {
    /// Appends `rows`, and returns the whole storage.
    pub fn append(&mut self, rows: Tensor<2>) -> Tensor<2> {
        let (device, [count, width]) = (rows.device(), rows.dims());
        let span = self.used..self.used + count;
        self.used = span.end;
        let capacity = span.end.next_power_of_two().max(128);
        let storage = match self.storage.take() {
            Some(storage) if storage.dims()[0] == capacity => storage,
            Some(storage) => write_rows(Tensor::zeros([capacity, width], &device), 0, storage),
            None => Tensor::zeros([capacity, width], &device),
        };
        self.storage
            .insert(write_rows(storage, span.start, rows))
            .clone()
    }
}

fn write_rows(matrix: Tensor<2>, first: usize, rows: Tensor<2>) -> Tensor<2> {
    let [count, width] = rows.dims();
    if !is_tuned(&matrix.device()) {
        return matrix.slice_assign([first..first + count, 0..width], rows);
    }
    let mut matrix = Matrix::from(matrix);
    matrix.values_mut()[first * width..][..count * width]
        .copy_from_slice(Matrix::from(rows).values());
    matrix.into()
}
