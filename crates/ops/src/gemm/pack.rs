//! The right operand of a product.
#![allow(unsafe_code)]

use super::rows::{Converted, Role};
use super::tile::Layout;
use super::word::{int8_scale, magnitude_bits, to_bf16, to_int8};
use super::{Precision, spread};
use crate::matrix::transpose;
use crate::vector::{LANES, keep_rolled, padded};
use crate::{Isa, Matrix, vectorise};

/// Sixteen words on a cache line of their own, so that no vector load straddles two.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u32; LANES]);

// SAFETY: `Line` is 64 bytes of integers without padding.
unsafe impl bytemuck::Zeroable for Line {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Line {}

/// A matrix `[inner, cols]` laid out as the right operand of a product.
pub struct Packed {
    pub(super) layout: Layout,
    pub(super) inner: usize,
    pub(super) cols: usize,
    /// `[panel][word][column in the panel]`, padded with zeros.
    lines: Vec<Line>,
    /// For int8, what one unit is worth in each column, the padding included.
    pub(super) scales: Vec<f32>,
    /// For int8, the start of each column's sum, which undoes the offset of unsigned inputs.
    pub(super) starts: Vec<i32>,
    /// Whether the columns have been through [`spread`], as the inputs then must.
    pub(super) spread: bool,
}

impl Packed {
    /// Packs `matrix` for the current instruction set.
    pub fn new(matrix: &Matrix, precision: Precision) -> Self {
        Self::from_rows(matrix.values(), matrix.cols(), matrix.cols(), precision)
    }

    /// Packs columns of `inner` values that lie `stride` apart, as in PyTorch's weights.
    /// In int8, the product bears the few huge inputs that transformers have.
    pub fn from_columns(values: &[f32], stride: usize, inner: usize, precision: Precision) -> Self {
        Self::columns_for_isa(values, stride, inner, precision, Isa::current())
    }

    pub(super) fn columns_for_isa(
        values: &[f32],
        stride: usize,
        inner: usize,
        precision: Precision,
        isa: Isa,
    ) -> Self {
        let mut packed = Self::zeros(inner, values.len().div_ceil(stride), precision, isa);
        packed.spread = packed.layout.precision == Precision::Int8;
        let (width, words) = (packed.panel_width(), packed.words());
        for (panel, values) in values.chunks(width * stride).enumerate() {
            let count = values.len().div_ceil(stride);
            let columns = Converted::new(values, stride, count, &packed, Role::Weights);
            let lines: &mut [u32] = bytemuck::cast_slice_mut(&mut packed.lines);
            let (from, to) = (columns.rows(), &mut lines[panel * words * width..]);
            transpose(from.words, from.row_stride, to, width, from.count, words);
            for (to, scale) in packed.scales[panel * width..].iter_mut().zip(&columns.scales) {
                *to = scale / spread::gain(inner) as f32;
            }
        }
        packed.find_starts();
        packed
    }

    /// Packs the first `cols` columns of rows that lie `stride` apart.
    pub fn from_rows(values: &[f32], stride: usize, cols: usize, precision: Precision) -> Self {
        let row = |k: usize| &values[k * stride..];
        Self::gather(values.len().div_ceil(stride), cols, row, precision, Isa::current())
    }

    /// Packs the first `cols` columns of `row(0)` to `row(inner - 1)`.
    pub(super) fn gather<'v>(
        inner: usize,
        cols: usize,
        row: impl Fn(usize) -> &'v [f32],
        precision: Precision,
        isa: Isa,
    ) -> Self {
        let mut packed = Self::zeros(inner, cols, precision, isa);
        packed.fill(&(0..inner).map(|k| &row(k)[..cols]).collect::<Vec<_>>());
        packed.find_starts();
        packed
    }

    fn zeros(inner: usize, cols: usize, precision: Precision, isa: Isa) -> Self {
        let layout = Layout::of(isa, precision);
        let words = inner.div_ceil(layout.precision.values_per_word());
        let padded = cols.next_multiple_of(layout.panel_width);
        let lines = vec![Line([0; LANES]); padded * words / LANES];
        let (scales, starts) = (vec![1.0; padded], vec![0; padded]);
        Self { layout, inner, cols, lines, scales, starts, spread: false }
    }

    fn fill(&mut self, rows: &[&[f32]]) {
        vectorise(
            #[inline(always)]
            || match self.layout.precision {
                Precision::F32 => self.interleave::<1>(rows, |x, _| x.to_bits()),
                Precision::Bf16 => self.interleave::<2>(rows, |x, _| to_bf16(x)),
                Precision::Int8 => {
                    let mut largest = vec![0; self.scales.len()];
                    for row in rows {
                        for (largest, &x) in largest.iter_mut().zip(*row) {
                            *largest = magnitude_bits(x).max(*largest);
                        }
                    }
                    for [a, b] in rows.as_chunks().0.iter().filter(|_| self.layout.limits_pairs) {
                        for (largest, (a, b)) in largest.iter_mut().zip(a.iter().zip(*b)) {
                            *largest = magnitude_bits(a + b).max(*largest);
                        }
                    }
                    self.scales = largest.into_iter().map(int8_scale).collect();
                    self.interleave::<4>(rows, |x, scale| to_int8(x / scale, 0).into());
                }
            },
        );
    }

    /// Makes a word of each column of every `N` rows, from `part(value, the column's scale)`.
    #[inline(always)]
    fn interleave<const N: usize>(&mut self, rows: &[&[f32]], part: impl Fn(f32, f32) -> u32) {
        let (words, panel_lines) = (self.words(), self.panel_width() / LANES);
        let scales = &self.scales.as_chunks::<LANES>().0[..self.cols.div_ceil(LANES)];
        for (word, rows) in rows.chunks(N).enumerate() {
            for (panel, scales) in scales.chunks(panel_lines).enumerate() {
                let lines = self.lines[(panel * words + word) * panel_lines..].iter_mut();
                for ((line, scales), chunk) in lines.zip(scales).zip(panel * panel_lines..) {
                    let mut lanes = [0; LANES];
                    for k in 0..N {
                        let values = rows.get(k).map_or(&[][..], |row| &row[chunk * LANES..]);
                        let values = padded(values);
                        for i in 0..LANES {
                            lanes[i] |= part(values[i], scales[i]) << (k * 32 / N);
                        }
                    }
                    *line = Line(lanes);
                    keep_rolled();
                }
            }
        }
    }

    fn find_starts(&mut self) {
        let (width, offset) = (self.panel_width(), i32::from(self.layout.input_offset));
        if offset == 0 {
            return;
        }
        let mut starts = std::mem::take(&mut self.starts);
        vectorise(
            #[inline(always)]
            || {
                for (panel, starts) in starts.chunks_exact_mut(width).enumerate() {
                    for words in self.panel(panel).chunks_exact(width) {
                        for (start, &word) in starts.iter_mut().zip(words) {
                            let byte = |shift: u32| (word << shift) as i32 >> 24;
                            *start -= offset * (byte(0) + byte(8) + byte(16) + byte(24));
                        }
                    }
                }
            },
        );
        self.starts = starts;
    }

    /// The number of words along the inner dimension.
    pub(super) fn words(&self) -> usize {
        self.inner.div_ceil(self.layout.precision.values_per_word())
    }

    pub(super) fn panel_width(&self) -> usize {
        self.layout.panel_width
    }

    /// `[word][column]` of one panel.
    pub(super) fn panel(&self, panel: usize) -> &[u32] {
        let size = self.words() * self.panel_width();
        &bytemuck::cast_slice(&self.lines)[panel * size..][..size]
    }
}
