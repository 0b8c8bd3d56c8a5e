//! Matrix products in f32, bf16 and int8.
//!
//! Both operands are cut along the inner dimension into 32-bit *words* of one f32, two bf16 or
//! four int8 values. Every instruction set can multiply two vectors of words and add the products
//! within each word, so one loop ([`tile`]) serves all sets and number types.

#[cfg(target_arch = "aarch64")]
mod neon;
mod pack;
mod spread;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Matrix;
pub use pack::Packed;
use pack::Rows;

/// The number type of a matrix product's operands. Sums are always f32 or exact.
/// A processor without instructions for a type computes in f32; a GPU computes int8 in bf16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Single precision.
    #[default]
    F32,
    /// Eight significant bits with the range of f32: for training.
    Bf16,
    /// Integers, scaled for each input row and each weight column: for inference.
    Int8,
}

impl Precision {
    fn values_per_word(self) -> usize {
        match self {
            Precision::F32 => 1,
            Precision::Bf16 => 2,
            Precision::Int8 => 4,
        }
    }
}

/// Input rows converted at a time; they stay in the L2 cache while the weights stream past.
const ROW_BLOCK: usize = 96;
/// Rows of a batch summed at a time into a weight gradient, for the same reason.
const INNER_BLOCK: usize = 256;

impl Packed {
    /// out += x · self. `x` is `[rows, inner]` with rows `x_stride` apart, which overlap in a
    /// convolution; `out` is `[rows, cols]` with rows `out_stride` apart.
    pub fn add_product(&self, x: &[f32], x_stride: usize, out: &mut [f32], out_stride: usize) {
        let Some(last_start) = x.len().checked_sub(self.inner).filter(|_| !x.is_empty()) else {
            return;
        };
        let rows = last_start / x_stride + 1;
        let block = |(block, out): (usize, &mut [f32])| {
            let first = block * ROW_BLOCK;
            let (x, count) = (&x[first * x_stride..], ROW_BLOCK.min(rows - first));
            let mut scratch = pack::Scratch::default();
            let x = Rows::convert(x, x_stride, count, self, &mut scratch);
            tile::multiply(&x, self, out, out_stride);
        };
        if rows > ROW_BLOCK {
            let blocks = out.par_chunks_mut(ROW_BLOCK * out_stride);
            blocks.take(rows.div_ceil(ROW_BLOCK)).enumerate().for_each(block);
        } else {
            block((0, out));
        }
    }
}

/// out += xᵀ · y, the gradient of weights `[inputs, outputs]` from inputs `x` `[rows, inputs]`
/// and output gradients `y` `[rows, ≥ outputs]`.
pub(crate) fn add_transposed_product(
    x: &Matrix,
    y: &Matrix,
    out: &mut Matrix,
    precision: Precision,
) {
    assert_ne!(precision, Precision::Int8, "gradients need a floating-point type");
    let outputs = out.cols();
    for first in (0..x.rows()).step_by(INNER_BLOCK) {
        let rows = first..x.rows().min(first + INNER_BLOCK);
        let left = Packed::from_rows(x.slice(rows.clone()), x.cols(), x.cols(), precision);
        let right = Packed::from_rows(y.slice(rows), y.cols(), outputs, precision);
        // A panel of x's columns is a block of rows of xᵀ, so nothing has to be transposed.
        out.values_mut().par_chunks_mut(left.panel_width() * outputs).enumerate().for_each(
            |(panel, out)| {
                tile::multiply(&Rows::of_panel(&left, panel), &right, out, outputs);
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

    fn wave(rows: usize, cols: usize, step: f32) -> Matrix {
        Matrix::new(rows, cols, (0..rows * cols).map(|i| (i as f32 * step).sin()).collect())
    }

    fn assert_product(actual: &Matrix, x: &Matrix, w: &Matrix, precision: Precision) {
        let error_per_term = match precision {
            Precision::F32 => 1e-6,
            Precision::Bf16 | Precision::Int8 => 1e-2,
        };
        for r in 0..x.rows() {
            for c in 0..w.cols() {
                let expected = 1.0 + (0..x.cols()).map(|k| x.row(r)[k] * w.row(k)[c]).sum::<f32>();
                let error = (actual.row(r)[c] - expected).abs();
                assert!(
                    error <= 2.0 * error_per_term * (x.cols() as f32).sqrt(),
                    "{precision:?} ({r}, {c}): {error}"
                );
            }
        }
    }

    #[test]
    fn every_kernel_matches_the_plain_product() {
        for isa in Isa::available() {
            for precision in [Precision::F32, Precision::Bf16, Precision::Int8] {
                for (rows, inner, cols) in
                    [(1, 1, 1), (2, 7, 3), (5, 64, 64), (13, 37, 81), (100, 18, 130)]
                {
                    let (x, w) = (wave(rows, inner, 0.7), wave(inner, cols, 1.3));
                    let mut out = Matrix::repeat(rows, &vec![1.0; cols]);
                    let packed = Packed::for_isa(w.values(), cols, cols, precision, isa);
                    packed.add_product(x.values(), inner, out.values_mut(), cols);
                    assert_product(&out, &x, &w, precision);

                    let mut out = Matrix::repeat(rows, &vec![1.0; cols]);
                    let columns = w.transposed();
                    Packed::columns_for_isa(columns.values(), inner, inner, precision, isa)
                        .add_product(x.values(), inner, out.values_mut(), cols);
                    assert_product(&out, &x, &w, precision);
                }
            }
        }
    }

    #[test]
    fn overlapping_rows_make_a_convolution() {
        let (signal, w) = (wave(401, 4, 0.7), wave(12, 5, 1.3));
        let windows = signal.values().windows(12).step_by(8).flatten();
        let x = Matrix::new(200, 12, windows.copied().collect());
        for precision in [Precision::F32, Precision::Bf16, Precision::Int8] {
            let mut out = Matrix::repeat(200, &[1.0; 5]);
            Packed::new(&w, precision).add_product(signal.values(), 8, out.values_mut(), 5);
            assert_product(&out, &x, &w, precision);
        }
    }

    #[test]
    fn an_outlier_does_not_drown_the_other_int8_inputs() {
        let (mut x, mut w) = (wave(1, 768, 0.7), wave(768, 64, 1.37));
        x.row_mut(0)[77] = 100.0;
        w.row_mut(77).fill(0.0);
        let product = |packed: Packed| {
            let mut out = [0.0; 64];
            packed.add_product(x.values(), 768, &mut out, 64);
            out
        };
        let exact = product(Packed::new(&w, Precision::F32));
        let error =
            |packed| -> f32 { product(packed).iter().zip(exact).map(|(a, b)| (a - b).abs()).sum() };
        let spread =
            error(Packed::from_columns(w.transposed().values(), 768, 768, Precision::Int8));
        assert!(spread <= error(Packed::new(&w, Precision::Int8)) / 2.0 + 1e-3);
    }

    #[test]
    fn transposed_product_matches_the_plain_product() {
        for precision in [Precision::F32, Precision::Bf16] {
            for (rows, inputs, outputs) in [(1, 1, 1), (9, 70, 5), (301, 17, 66)] {
                let (x, y) = (wave(rows, inputs, 0.7), wave(rows, outputs, 1.3));
                let mut out = Matrix::repeat(inputs, &vec![1.0; outputs]);
                add_transposed_product(&x, &y, &mut out, precision);
                assert_product(&out, &x.transposed(), &y, precision);
            }
        }
    }
}
