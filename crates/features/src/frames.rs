//! A plain matrix.

use std::ops::Range;

/// A row-major matrix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix<T> {
    values: Vec<T>,
    columns: usize,
}

/// Features, `[frame][column]`. Frame `t` covers the 25 ms from `t` × 10 ms.
pub type Frames = Matrix<f32>;

impl<T: Copy> Matrix<T> {
    /// A matrix without rows.
    pub fn new(columns: usize) -> Self {
        Self { values: Vec::new(), columns }
    }

    /// Wraps values that are laid out row after row.
    ///
    /// # Panics
    /// If they do not make whole rows.
    pub fn from_vec(values: Vec<T>, columns: usize) -> Self {
        assert!(values.len().is_multiple_of(columns), "the last row is incomplete");
        Self { values, columns }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.columns.max(1)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The length of a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    pub fn row(&self, index: usize) -> &[T] {
        &self.values[index * self.columns..][..self.columns]
    }

    /// Each row in turn.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.columns.max(1))
    }

    /// Each row in turn, to change.
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.columns.max(1))
    }

    /// All values, row after row.
    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// All values, row after row.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    /// A copy of a block.
    pub fn slice(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let values = rows.flat_map(|row| &self.row(row)[columns.clone()]).copied().collect();
        Self { values, columns: columns.len() }
    }

    /// Appends whole rows.
    ///
    /// # Panics
    /// If `values` does not make whole rows.
    pub fn extend(&mut self, values: &[T]) {
        assert!(values.len().is_multiple_of(self.columns), "the last row is incomplete");
        self.values.extend_from_slice(values);
    }

    /// Removes all rows.
    pub fn clear(&mut self) {
        self.values.clear();
    }
}
