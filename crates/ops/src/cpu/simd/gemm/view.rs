//! Matrices that borrow their values.

use std::ops::Range;

/// A matrix inside a slice. One of the two strides is 1.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], [rows, columns]: [usize; 2]) -> Self {
        Self {
            values,
            rows,
            columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    pub fn has_contiguous_rows(&self) -> bool {
        self.column_stride == 1
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    #[inline(always)]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let start = rows.start * self.row_stride + columns.start * self.column_stride;
        Self {
            values: &self.values[start..],
            rows: rows.len(),
            columns: columns.len(),
            ..self
        }
    }
}

/// A row-major matrix inside a slice.
pub struct ViewMut<'a> {
    pub(super) values: &'a mut [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
}

impl<'a> ViewMut<'a> {
    pub fn new(values: &'a mut [f32], [rows, columns]: [usize; 2]) -> Self {
        Self {
            values,
            rows,
            columns,
            row_stride: columns,
        }
    }

    #[inline(always)]
    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> ViewMut<'_> {
        ViewMut {
            values: &mut self.values[rows.start * self.row_stride + columns.start..],
            rows: rows.len(),
            columns: columns.len(),
            row_stride: self.row_stride,
        }
    }
}
