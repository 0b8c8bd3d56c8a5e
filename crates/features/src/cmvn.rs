//! Mean and variance normalisation.

use serde::{Deserialize, Serialize};

use crate::{Frames, Matrix};

/// A column that barely moves, as in silence, is not blown up into noise.
const MIN_VARIANCE: f64 = 1e-4;

/// The sums from which the mean and variance of each column follow, usually of one speaker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CmvnStats {
    count: f64,
    sums: Vec<f64>,
    sums_of_squares: Vec<f64>,
}

impl CmvnStats {
    /// The statistics of no frames.
    pub fn new(columns: usize) -> Self {
        Self { count: 0.0, sums: vec![0.0; columns], sums_of_squares: vec![0.0; columns] }
    }

    /// The statistics of `frames`.
    pub fn of(frames: &Frames) -> Self {
        let mut stats = Self::new(frames.columns());
        stats.accumulate(frames);
        stats
    }

    /// The length of the frames.
    pub fn columns(&self) -> usize {
        self.sums.len()
    }

    /// Whether both kinds of sum have this length, which deserialising does not ensure.
    pub fn has_columns(&self, columns: usize) -> bool {
        self.sums.len() == columns && self.sums_of_squares.len() == columns
    }

    /// The number of frames seen.
    pub fn frame_count(&self) -> f64 {
        self.count
    }

    /// Counts more frames.
    ///
    /// # Panics
    /// If they have another number of columns.
    pub fn accumulate(&mut self, frames: &Frames) {
        assert_eq!(frames.columns(), self.columns());
        for row in frames.rows() {
            for ((sum, squares), &value) in
                self.sums.iter_mut().zip(&mut self.sums_of_squares).zip(row)
            {
                *sum += f64::from(value);
                *squares += f64::from(value) * f64::from(value);
            }
        }
        self.count += frames.len() as f64;
    }

    /// Counts the frames that `other` has seen.
    ///
    /// # Panics
    /// If they have another number of columns.
    pub fn merge(&mut self, other: &Self) {
        assert_eq!(other.columns(), self.columns());
        for column in 0..self.columns() {
            self.sums[column] += other.sums[column];
            self.sums_of_squares[column] += other.sums_of_squares[column];
        }
        self.count += other.count;
    }

    /// Subtracts the means and divides by the standard deviations. Statistics of no frames change
    /// nothing.
    ///
    /// # Panics
    /// If the frames have another number of columns.
    pub fn normalise(&self, frames: &mut Frames) {
        if self.count <= 0.0 || frames.is_empty() {
            return;
        }
        assert_eq!(frames.columns(), self.columns());
        let mean_and_scale = |(sum, squares): (&f64, &f64)| {
            let mean = sum / self.count;
            let variance = (squares / self.count - mean * mean).max(MIN_VARIANCE);
            (mean as f32, variance.sqrt().recip() as f32)
        };
        let (means, scales): (Vec<_>, Vec<_>) =
            self.sums.iter().zip(&self.sums_of_squares).map(mean_and_scale).unzip();
        for row in frames.rows_mut() {
            for ((value, mean), scale) in row.iter_mut().zip(&means).zip(&scales) {
                *value = (*value - mean) * scale;
            }
        }
    }

    /// Kaldi's layout: the sums and the count, then the sums of squares and a zero.
    pub fn to_matrix(&self) -> Matrix<f64> {
        let values = [&self.sums[..], &[self.count], &self.sums_of_squares, &[0.0]].concat();
        Matrix::from_vec(values, self.columns() + 1)
    }

    /// The inverse of [`to_matrix`](Self::to_matrix); `None` for a matrix of another shape.
    pub fn from_matrix(matrix: &Matrix<f64>) -> Option<Self> {
        let (&count, sums) = (matrix.len() == 2).then(|| matrix.row(0).split_last())??;
        let sums_of_squares = matrix.row(1)[..sums.len()].to_vec();
        Some(Self { count, sums: sums.to_vec(), sums_of_squares })
    }
}
