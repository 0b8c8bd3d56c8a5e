//! Converting the operands of a product to words.
#![allow(unsafe_code)]

use super::Precision;
use super::spread;
use super::tile::Layout;
use crate::vector::ROUNDER;
use crate::{Isa, Matrix, vectorise};

/// Sixteen words on a cache line of their own, so that no vector load straddles two.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u32; 16]);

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
    /// For int8, what one unit is worth in each column.
    pub(super) scales: Vec<f32>,
    /// For int8, what the offset of unsigned inputs adds to each column's sum.
    pub(super) offsets: Vec<i32>,
    /// Whether the columns have been through [`spread`], as the inputs then must.
    spread: bool,
}

#[inline(always)]
fn to_bf16(x: f32) -> u32 {
    x.to_bits().wrapping_add(0x8000) >> 16
}

/// `x` lies within ±127.
#[inline(always)]
fn to_int8(x: f32) -> u8 {
    (x + ROUNDER).to_bits() as u8
}

/// Magnitudes order as their bits do, and integer maxima vectorise.
#[inline(always)]
fn magnitude_bits(x: f32) -> u32 {
    x.abs().to_bits()
}

#[inline(always)]
fn int8_scale(largest_bits: u32) -> f32 {
    f32::from_bits(largest_bits).max(1e-20) / 127.0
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
        let (layout, words) = (packed.layout, packed.words());
        let mut scratch = Scratch::default();
        for (panel, values) in values.chunks(layout.panel_width * stride).enumerate() {
            let count = values.len().div_ceil(stride);
            let columns = Rows::with_offset(values, stride, count, &packed, 0, &mut scratch);
            let lines: &mut [u32] = bytemuck::cast_slice_mut(&mut packed.lines);
            let out = lines[panel * words * layout.panel_width..].chunks_mut(layout.panel_width);
            for (word, out) in out.take(words).enumerate() {
                for (col, out) in out[..count].iter_mut().enumerate() {
                    *out = columns.words[col * columns.row_stride + word];
                }
            }
            for (scale, column) in columns.scales.iter().zip(columns.words.chunks(words)) {
                let sum: i32 =
                    bytemuck::cast_slice::<_, i8>(column).iter().map(|&x| i32::from(x)).sum();
                packed.scales.push(scale / spread::gain(inner) as f32);
                packed.offsets.push(sum * i32::from(layout.input_offset));
            }
        }
        packed
    }

    /// Packs the first `cols` columns of rows that lie `stride` apart.
    pub fn from_rows(values: &[f32], stride: usize, cols: usize, precision: Precision) -> Self {
        Self::for_isa(values, stride, cols, precision, Isa::current())
    }

    pub(super) fn for_isa(
        values: &[f32],
        stride: usize,
        cols: usize,
        precision: Precision,
        isa: Isa,
    ) -> Self {
        let mut packed = Self::zeros(values.len().div_ceil(stride), cols, precision, isa);
        vectorise(
            #[inline(always)]
            || packed.fill(values, stride),
        );
        packed
    }

    fn zeros(inner: usize, cols: usize, precision: Precision, isa: Isa) -> Self {
        let layout = Layout::of(isa, precision);
        let words = inner.div_ceil(layout.precision.values_per_word());
        let lines = vec![Line([0; 16]); cols.next_multiple_of(layout.panel_width) * words / 16];
        Self { layout, inner, cols, lines, scales: Vec::new(), offsets: Vec::new(), spread: false }
    }

    #[inline(always)]
    fn fill(&mut self, values: &[f32], stride: usize) {
        let (Layout { precision, panel_width, input_offset, .. }, words) =
            (self.layout, self.words());
        if precision == Precision::Int8 {
            let mut largest = vec![0; self.cols];
            for row in values.chunks(stride) {
                for (largest, &x) in largest.iter_mut().zip(row) {
                    *largest = magnitude_bits(x).max(*largest);
                }
            }
            self.scales = largest.into_iter().map(int8_scale).collect();
            self.offsets = vec![0; self.cols];
        }
        let out: &mut [u32] = bytemuck::cast_slice_mut(&mut self.lines);
        let per_word = precision.values_per_word();
        for (k, row) in values.chunks(stride).enumerate() {
            let (word, shift) = (k / per_word, k % per_word * (32 / per_word));
            for (panel, row) in row[..self.cols].chunks(panel_width).enumerate() {
                let out = out[(panel * words + word) * panel_width..].iter_mut().zip(row);
                match precision {
                    Precision::F32 => out.for_each(|(out, x)| *out = x.to_bits()),
                    Precision::Bf16 => out.for_each(|(out, &x)| *out |= to_bf16(x) << shift),
                    Precision::Int8 => {
                        let first = panel * panel_width;
                        for ((out, x), (scale, offset)) in
                            out.zip(self.scales[first..].iter().zip(&mut self.offsets[first..]))
                        {
                            let byte = to_int8(x / scale);
                            *out |= u32::from(byte) << shift;
                            *offset += i32::from(byte as i8) * i32::from(input_offset);
                        }
                    }
                }
            }
        }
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

/// The left operand of a product: word `w` of row `r` is `words[r * row_stride + w * word_stride]`.
pub(super) struct Rows<'a> {
    pub count: usize,
    pub words: &'a [u32],
    pub row_stride: usize,
    pub word_stride: usize,
    /// For int8, what one unit is worth in each row.
    pub scales: &'a [f32],
}

/// Space for converted rows.
#[derive(Default)]
pub(super) struct Scratch {
    words: Vec<u32>,
    scales: Vec<f32>,
    spread: Vec<f32>,
}

impl<'a> Rows<'a> {
    /// The first `count` rows of `x`, which lie `stride` apart, in the number type of `weights`.
    pub fn convert(
        x: &'a [f32],
        stride: usize,
        count: usize,
        weights: &Packed,
        scratch: &'a mut Scratch,
    ) -> Self {
        Self::with_offset(x, stride, count, weights, weights.layout.input_offset, scratch)
    }

    fn with_offset(
        x: &'a [f32],
        stride: usize,
        count: usize,
        weights: &Packed,
        input_offset: u8,
        scratch: &'a mut Scratch,
    ) -> Self {
        let precision = weights.layout.precision;
        if precision == Precision::F32 {
            return Self {
                count,
                words: bytemuck::cast_slice(x),
                row_stride: stride,
                word_stride: 1,
                scales: &[],
            };
        }
        let row_stride = weights.words();
        scratch.words.resize(count * row_stride, 0);
        scratch.scales.clear();
        scratch.spread.resize(if weights.spread { weights.inner } else { 0 }, 0.0);
        vectorise(
            #[inline(always)]
            || {
                for (row, words) in scratch.words.chunks_exact_mut(row_stride).enumerate() {
                    let mut row = &x[row * stride..][..weights.inner];
                    if weights.spread {
                        spread::spread(row, &mut scratch.spread);
                        row = &scratch.spread;
                    }
                    if precision == Precision::Bf16 {
                        for (half, &x) in
                            bytemuck::cast_slice_mut::<_, u16>(words).iter_mut().zip(row)
                        {
                            *half = to_bf16(x) as u16;
                        }
                    } else {
                        let scale = int8_scale(
                            row.iter().fold(0, |largest, &x| magnitude_bits(x).max(largest)),
                        );
                        let inverse = 1.0 / scale;
                        for (byte, &x) in
                            bytemuck::cast_slice_mut::<_, u8>(words).iter_mut().zip(row)
                        {
                            *byte = to_int8(x * inverse).wrapping_add(input_offset);
                        }
                        scratch.scales.push(scale);
                    }
                }
            },
        );
        Self { count, words: &scratch.words, row_stride, word_stride: 1, scales: &scratch.scales }
    }

    /// The columns of one panel, as rows.
    pub fn of_panel(packed: &'a Packed, panel: usize) -> Self {
        let width = packed.panel_width();
        let count = width.min(packed.cols - panel * width);
        Self { count, words: packed.panel(panel), row_stride: 1, word_stride: width, scales: &[] }
    }
}
