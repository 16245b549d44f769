//! Picking, overwriting and summing the rows of a matrix.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{READ_TOGETHER, launch};
use super::{Lists, Matrix, Operand, any_tracked, fused};
use crate::reference;

/// The most rows that one unit adds. A longer sum takes several launches.
pub(super) const MAX_TERMS: usize = 64;

pub fn gather_rows(matrix: Tensor<2>, rows: &[u32]) -> Tensor<2> {
    let rows = rows.to_vec();
    fused([matrix], |[matrix]| {
        let output = matrix.empty([rows.len(), matrix.columns]);
        let numbers = upload_row_numbers(&matrix, &rows, matrix.rows);
        launch!(
            gather,
            matrix,
            output.len(),
            [matrix.arg(), numbers.arg(), output.arg(), matrix.columns]
        );
        let count = matrix.rows;
        (output, move |gradient| {
            [sum_lists(gradient, places_of_rows((0..).zip(rows), count))]
        })
    })
}

/// # Panics
/// Unless all are below `count`. The kernels check no index.
pub(super) fn upload_row_numbers(beside: &Matrix, rows: &[u32], count: usize) -> Matrix {
    assert!(rows.iter().all(|&row| (row as usize) < count));
    beside.upload(rows)
}

/// For each of `count` rows, the places at which `uses` has it.
pub(super) fn places_of_rows(
    uses: impl Iterator<Item = (u32, u32)>,
    count: usize,
) -> Vec<Vec<u32>> {
    let mut places = vec![Vec::new(); count];
    for (place, row) in uses {
        places[row as usize].push(place);
    }
    places
}

/// A row for each list: the sum of those rows of `matrix`.
fn sum_lists(matrix: Matrix, lists: Vec<Vec<u32>>) -> Matrix {
    let sum = |lists: Vec<&[u32]>| {
        let output = matrix.empty([lists.len(), matrix.columns]);
        let lists = Lists::of_rows(&matrix, lists.into_iter());
        launch!(
            sum_listed,
            matrix,
            output.len(),
            [matrix.arg(), lists.arg(), output.arg(), matrix.columns]
        );
        output
    };
    if lists.iter().all(|list| list.len() <= MAX_TERMS) {
        return sum(lists.iter().map(Vec::as_slice).collect());
    }
    let partial = sum(lists
        .iter()
        .flat_map(|list| list.chunks(MAX_TERMS))
        .collect());
    let mut partial_rows = 0..;
    let of_list = |list: &Vec<u32>| {
        let count = list.len().div_ceil(MAX_TERMS);
        partial_rows.by_ref().take(count).collect()
    };
    sum_lists(partial, lists.iter().map(of_list).collect())
}

/// `[1, columns]`
pub(super) fn sum_rows(mut matrix: Matrix) -> Matrix {
    while matrix.rows > 1 {
        let output = matrix.empty([matrix.rows.div_ceil(MAX_TERMS), matrix.columns]);
        launch!(
            sum_bands,
            matrix,
            output.len(),
            [matrix.arg(), output.arg(), matrix.rows, matrix.columns]
        );
        matrix = output;
    }
    matrix
}

pub fn write_rows(matrix: Tensor<2>, places: &[u32], rows: Tensor<2>) -> Tensor<2> {
    if any_tracked([&matrix, &rows]) {
        return reference::write_rows(matrix, places, rows);
    }
    let mut matrix = Matrix::constant(matrix);
    if !matrix.tensor.can_mut() {
        let own = matrix.empty_like();
        copy_into(&own, 0, &matrix);
        matrix = own;
    }
    let rows = Matrix::constant(rows);
    assert_eq!([rows.rows, rows.columns], [places.len(), matrix.columns]);
    let places = upload_row_numbers(&matrix, places, matrix.rows);
    launch!(
        scatter,
        matrix,
        rows.len(),
        [rows.arg(), places.arg(), matrix.arg(), matrix.columns]
    );
    matrix.into()
}

/// Overwrites the rows of `matrix` from `first` on. Nothing else may share its values.
pub(super) fn copy_into(matrix: &Matrix, first: usize, rows: &Matrix) {
    assert!(first + rows.rows <= matrix.rows && rows.columns == matrix.columns);
    launch!(
        copy,
        matrix,
        rows.len(),
        [rows.arg(), matrix.arg(), first * matrix.columns]
    );
}

/// Nothing else may share the values of `sum`.
pub(super) fn add_to(sum: &Matrix, term: &Matrix) {
    assert_eq!(sum.len(), term.len());
    launch!(add, sum, sum.len(), [sum.arg(), term.arg()]);
}

#[cube(launch_unchecked)]
fn add(sum: &mut [f32], term: &[f32]) {
    if ABSOLUTE_POS < sum.len() {
        sum[ABSOLUTE_POS] += term[ABSOLUTE_POS];
    }
}

#[cube(launch_unchecked)]
fn gather(matrix: &[f32], rows: &[u32], output: &mut [f32], width: usize) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        output[at] = matrix[rows[at / width] as usize * width + at % width];
    }
}

#[cube(launch_unchecked)]
fn scatter(rows: &[f32], places: &[u32], matrix: &mut [f32], width: usize) {
    let at = ABSOLUTE_POS;
    if at < rows.len() {
        matrix[places[at / width] as usize * width + at % width] = rows[at];
    }
}

#[cube(launch_unchecked)]
fn sum_listed(matrix: &[f32], lists: &[u32], output: &mut [f32], width: usize) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        let list = 2 * (at / width);
        let mut sum = 0.0f32;
        for place in lists[list] as usize..lists[list + 1] as usize {
            sum += matrix[lists[place] as usize * width + at % width];
        }
        output[at] = sum;
    }
}

#[cube(launch_unchecked)]
fn sum_bands(matrix: &[f32], output: &mut [f32], rows: usize, width: usize) {
    let at = ABSOLUTE_POS;
    if at < output.len() {
        let first = at / width * MAX_TERMS;
        let mut sum = 0.0f32;
        for start in range_stepped(first, min(first + MAX_TERMS, rows), READ_TOGETHER) {
            #[unroll]
            for offset in 0..READ_TOGETHER {
                let row = start + offset;
                let term = matrix[min(row, rows - 1) * width + at % width];
                sum += select(row < rows, term, 0.0);
            }
        }
        output[at] = sum;
    }
}

#[cube(launch_unchecked)]
fn copy(values: &[f32], output: &mut [f32], start: usize) {
    if ABSOLUTE_POS < values.len() {
        output[start + ABSOLUTE_POS] = values[ABSOLUTE_POS];
    }
}
