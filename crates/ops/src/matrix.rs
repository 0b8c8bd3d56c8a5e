//! The one tensor type.

use std::ops::Range;

use crate::{vector, vectorise};

/// A row-major matrix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    cols: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// Wraps `rows × cols` values, and panics on any other number.
    pub fn new(rows: usize, cols: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), rows * cols, "a {rows}×{cols} matrix");
        Self { rows, cols, values }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::new(rows, cols, vec![0.0; rows * cols])
    }

    /// A matrix whose every row is `row`.
    pub fn repeat(rows: usize, row: &[f32]) -> Self {
        Self::new(rows, row.len(), row.repeat(rows))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All values, to change.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        self.slice(row..row + 1)
    }

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        self.slice_mut(row..row + 1)
    }

    /// The values of a run of rows.
    #[inline]
    pub fn slice(&self, rows: Range<usize>) -> &[f32] {
        &self.values[rows.start * self.cols..rows.end * self.cols]
    }

    /// The values of a run of rows, to change.
    #[inline]
    pub fn slice_mut(&mut self, rows: Range<usize>) -> &mut [f32] {
        &mut self.values[rows.start * self.cols..rows.end * self.cols]
    }

    /// Copies the given columns of the given rows.
    pub fn select(&self, rows: impl ExactSizeIterator<Item = usize>, cols: Range<usize>) -> Matrix {
        let count = rows.len();
        let mut values = Vec::with_capacity(count * cols.len());
        for row in rows {
            values.extend_from_slice(&self.row(row)[cols.clone()]);
        }
        Matrix::new(count, cols.len(), values)
    }

    /// Adds each row of `source` to the row of `self` that `rows` names for it, from column `first_col`.
    pub(crate) fn scatter_add(
        &mut self,
        source: &Matrix,
        rows: impl Iterator<Item = usize>,
        first_col: usize,
    ) {
        vectorise(
            #[inline(always)]
            || {
                for (from, to) in rows.enumerate() {
                    vector::add_scaled(
                        &mut self.row_mut(to)[first_col..][..source.cols],
                        1.0,
                        source.row(from),
                    );
                }
            },
        );
    }

    /// Adds all of `rows` to this single row.
    pub(crate) fn add_rows(&mut self, rows: &[f32]) {
        vectorise(
            #[inline(always)]
            || {
                for row in rows.chunks_exact(self.cols) {
                    vector::add_scaled(&mut self.values, 1.0, row);
                }
            },
        );
    }

    /// The transpose.
    pub fn transposed(&self) -> Matrix {
        let mut transposed = Matrix::zeros(self.cols, self.rows);
        transpose(&self.values, self.cols, &mut transposed.values, self.rows, self.rows, self.cols);
        transposed
    }
}

/// to[c · to_stride + r] = from[r · from_stride + c], in bands that fill whole cache lines.
pub(crate) fn transpose<T: Copy>(
    from: &[T],
    from_stride: usize,
    to: &mut [T],
    to_stride: usize,
    rows: usize,
    cols: usize,
) {
    const BAND: usize = 8;
    let whole = rows - rows % BAND;
    for first in (0..whole).step_by(BAND) {
        let band: [&[T]; BAND] =
            std::array::from_fn(|r| &from[(first + r) * from_stride..][..cols]);
        for c in 0..cols {
            to[c * to_stride + first..][..BAND].copy_from_slice(&band.map(|row| row[c]));
        }
    }
    for r in whole..rows {
        for c in 0..cols {
            to[c * to_stride + r] = from[r * from_stride + c];
        }
    }
}
