//! Matrices that borrow their values.

use std::ops::Range;

/// A matrix inside a slice. One of the two strides is 1.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(in crate::cpu::simd) values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub(in crate::cpu::simd) row_stride: usize,
    pub(in crate::cpu::simd) column_stride: usize,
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

    /// One row of a matrix whose rows are contiguous.
    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [f32] {
        &self.values[index * self.row_stride..][..self.columns]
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
    pub(in crate::cpu::simd) values: &'a mut [f32],
    pub(in crate::cpu::simd) rows: usize,
    pub(in crate::cpu::simd) columns: usize,
    pub(in crate::cpu::simd) row_stride: usize,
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
