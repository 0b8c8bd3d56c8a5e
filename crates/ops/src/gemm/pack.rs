//! Converting the operands of a product to words.
#![allow(unsafe_code)]

use super::Precision;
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

    /// Packs the first `cols` columns of rows that lie `stride` apart.
    pub(crate) fn from_rows(
        values: &[f32],
        stride: usize,
        cols: usize,
        precision: Precision,
    ) -> Self {
        Self::for_isa(values, stride, cols, precision, Isa::current())
    }

    pub(super) fn for_isa(
        values: &[f32],
        stride: usize,
        cols: usize,
        precision: Precision,
        isa: Isa,
    ) -> Self {
        let layout = Layout::of(isa, precision);
        let inner = values.len() / stride;
        let mut packed = Self {
            layout,
            inner,
            cols,
            lines: Vec::new(),
            scales: Vec::new(),
            offsets: Vec::new(),
        };
        packed.lines =
            vec![Line([0; 16]); cols.next_multiple_of(layout.panel_width) * packed.words() / 16];
        vectorise(
            #[inline(always)]
            || packed.fill(values, stride),
        );
        packed
    }

    #[inline(always)]
    fn fill(&mut self, values: &[f32], stride: usize) {
        let (Layout { precision, panel_width, input_offset, .. }, words) =
            (self.layout, self.words());
        if precision == Precision::Int8 {
            let mut largest = vec![0; self.cols];
            for row in values.chunks_exact(stride) {
                for (largest, &x) in largest.iter_mut().zip(row) {
                    *largest = magnitude_bits(x).max(*largest);
                }
            }
            self.scales = largest.into_iter().map(int8_scale).collect();
            self.offsets = vec![0; self.cols];
        }
        let out: &mut [u32] = bytemuck::cast_slice_mut(&mut self.lines);
        let per_word = precision.values_per_word();
        for (k, row) in values.chunks_exact(stride).enumerate() {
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
}

impl<'a> Rows<'a> {
    /// The rows of `x`, which lie `stride` apart, in the number type of `weights`.
    pub fn convert(
        x: &'a [f32],
        stride: usize,
        weights: &Packed,
        scratch: &'a mut Scratch,
    ) -> Self {
        let count = x.len().div_ceil(stride);
        let Layout { precision, input_offset, .. } = weights.layout;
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
        vectorise(
            #[inline(always)]
            || {
                for (row, words) in x.chunks(stride).zip(scratch.words.chunks_exact_mut(row_stride))
                {
                    let row = &row[..weights.inner];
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
