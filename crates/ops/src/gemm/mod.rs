//! Matrix products in f32, bf16 and int8.
//!
//! Both operands are cut along the inner dimension into 32-bit *words* of one f32, two bf16 or
//! four int8 values. Every instruction set can multiply two vectors of words and add the products
//! within each word, so one loop ([`tile`]) serves all sets and number types.

#[cfg(target_arch = "aarch64")]
mod neon;
mod pack;
mod rows;
mod spread;
mod tile;
mod word;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Isa, Matrix};
pub use pack::Packed;
pub(crate) use rows::Converted;
use rows::Rows;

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

/// Where the first `cols` columns of a product go: into rows that lie `stride` apart.
pub(crate) struct Output<'a> {
    pub values: &'a mut [f32],
    pub stride: usize,
    pub cols: usize,
    /// The product is added to this row if there is one, and else to `values`.
    pub bias: Option<&'a [f32]>,
}

impl<'a> Output<'a> {
    /// Adds to whole rows of `cols` values.
    pub fn onto(values: &'a mut [f32], cols: usize) -> Self {
        Self { values, stride: cols, cols, bias: None }
    }

    /// Overwrites whole rows.
    pub fn with_bias(values: &'a mut [f32], bias: &'a [f32]) -> Self {
        Self { bias: Some(bias), ..Self::onto(values, bias.len()) }
    }

    /// Shares its first `rows` among the threads, `size` at a time.
    fn in_blocks(self, rows: usize, size: usize, work: impl Fn(Range<usize>, Output<'_>) + Sync) {
        let Self { values, stride, cols, bias } = self;
        let block = |(block, values): (usize, &mut [f32])| {
            work(block * size..rows.min((block + 1) * size), Output { values, stride, cols, bias });
        };
        if rows > size {
            let blocks = values.par_chunks_mut(size * stride);
            blocks.take(rows.div_ceil(size)).enumerate().for_each(block);
        } else if rows > 0 {
            block((0, values));
        }
    }
}

impl Packed {
    /// out += x · self. `x` is `[rows, inner]` with rows `x_stride` apart, which overlap in a
    /// convolution; `out` is `[rows, cols]` with rows `out_stride` apart.
    pub fn add_product(&self, x: &[f32], x_stride: usize, out: &mut [f32], out_stride: usize) {
        self.product(x, x_stride, Output { stride: out_stride, ..Output::onto(out, self.cols) });
    }

    /// x · self, for `x` as in [`Packed::add_product`].
    pub(crate) fn product(&self, x: &[f32], stride: usize, out: Output<'_>) {
        let Some(last_start) = x.len().checked_sub(self.inner).filter(|_| !x.is_empty()) else {
            return;
        };
        out.in_blocks(last_start / stride + 1, ROW_BLOCK, |rows, out| {
            let x = self.convert(&x[rows.start * stride..], stride, rows.len());
            tile::multiply(&x.rows(), self, out);
        });
    }

    /// The product of some `rows` of `x`, in that order.
    pub(crate) fn product_of(&self, x: &Converted<'_>, rows: &[usize], out: Output<'_>) {
        out.in_blocks(rows.len(), ROW_BLOCK, |block, out| {
            tile::multiply(&x.rows().choose(&rows[block]), self, out);
        });
    }
}

/// Some rows of the gradient of a layer's outputs, packed once for all the weights behind them.
pub(crate) struct GradientBlock {
    pub rows: Range<usize>,
    packed: Packed,
}

impl GradientBlock {
    /// The blocks that make up `rows` of `dy`.
    pub fn all(
        dy: &Matrix,
        rows: Range<usize>,
        precision: Precision,
    ) -> impl Iterator<Item = Self> {
        assert_ne!(precision, Precision::Int8, "gradients need a floating-point type");
        rows.clone().step_by(INNER_BLOCK).map(move |first| {
            let rows = first..rows.end.min(first + INNER_BLOCK);
            let packed = Packed::from_rows(dy.slice(rows.clone()), dy.cols(), dy.cols(), precision);
            Self { rows, packed }
        })
    }

    /// out += xᵀ · self: the gradient of weights `[inputs, outputs]`, for the first outputs.
    /// `x(row)` is the input that gave that row of outputs.
    pub fn add_to<'x>(&self, x: impl Fn(usize) -> &'x [f32], out: &mut Matrix) {
        let (inputs, outputs, precision) = (out.rows(), out.cols(), self.packed.layout.precision);
        let row = |k: usize| x(self.rows.start + k);
        let left = Packed::gather(self.rows.len(), inputs, row, precision, Isa::current());
        // A panel of x's columns is a block of rows of xᵀ, so nothing has to be transposed.
        let width = left.panel_width();
        Output::onto(out.values_mut(), outputs).in_blocks(inputs, width, |rows, out| {
            tile::multiply(&Rows::of_panel(&left, rows.start / width), &self.packed, out);
        });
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
    for block in GradientBlock::all(y, 0..x.rows(), precision) {
        block.add_to(|row| x.row(row), out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
                    let packed = Packed::gather(inner, cols, |k| w.row(k), precision, isa);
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
    fn chosen_rows_and_columns_equal_those_of_the_whole_product() {
        let (x, w, bias) = (wave(120, 21, 0.7), wave(21, 150, 1.3), wave(1, 150, 0.3));
        let rows: Vec<usize> = (0..110).map(|row| row * 7 % 120).collect();
        for isa in Isa::available() {
            for precision in [Precision::F32, Precision::Bf16, Precision::Int8] {
                let packed = Packed::gather(21, 150, |k| w.row(k), precision, isa);
                let mut whole = Matrix::repeat(120, bias.values());
                packed.add_product(x.values(), 21, whole.values_mut(), 150);
                let mut part = Matrix::repeat(110, &[f32::NAN; 83]);
                let out = Output::with_bias(part.values_mut(), &bias.values()[..83]);
                packed.product_of(&packed.convert(x.values(), 21, 120), &rows, out);
                assert_eq!(part, whole.select(rows.iter().copied(), 0..83));
            }
        }
    }

    #[test]
    fn the_largest_int8_operands_do_not_saturate() {
        let x = Matrix::repeat(2, &[1.0; 64]);
        let w = Matrix::repeat(64, &[1.0, -1.0, 0.5]);
        for isa in Isa::available() {
            for packed in [
                Packed::gather(64, 3, |k| w.row(k), Precision::Int8, isa),
                Packed::columns_for_isa(w.transposed().values(), 64, 64, Precision::Int8, isa),
            ] {
                let mut out = [0.0; 6];
                packed.add_product(x.values(), 64, &mut out, 3);
                let is_near = |(got, wanted): (&f32, f32)| (got / wanted - 1.0).abs() < 0.01;
                assert!(out.iter().zip([64.0, -64.0, 32.0]).all(is_near), "{isa:?}: {out:?}");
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
        let unspread = error(Packed::new(&w, Precision::Int8));
        // Most instruction sets halve the error. AVX2's weights have fewer levels, and gain less.
        assert!(spread <= 0.75 * unspread + 1e-3, "{spread} against {unspread}");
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
