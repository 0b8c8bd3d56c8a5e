//! The left operand of a product.

use std::borrow::Cow;

use super::word::{int8_scale, magnitude_bits, to_bf16, to_int8};
use super::{Packed, Precision, spread};
use crate::vector::{LANES, keep_rolled};
use crate::vectorise;

/// Rows whose scales are found together, so that one's divisions do not hold up the next.
const GROUP: usize = 8;

/// Rows in the number type of some weights, and of any others of that type and inner size.
pub(crate) struct Converted<'a> {
    count: usize,
    words: Cow<'a, [u32]>,
    stride: usize,
    /// For int8, what one unit is worth in each row.
    pub(super) scales: Vec<f32>,
}

/// Which operand is being converted. Columns of weights are rounded as rows of inputs are.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Inputs,
    Weights,
}

/// What a kernel reads: word `w` of row `r` is `words[r * row_stride + w * word_stride]`.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub count: usize,
    pub words: &'a [u32],
    pub row_stride: usize,
    pub word_stride: usize,
    pub scales: &'a [f32],
    /// The `count` rows to multiply, unless they are the first.
    pub chosen: Option<&'a [usize]>,
}

impl<'a> Rows<'a> {
    /// The columns of one panel, as rows.
    pub fn of_panel(packed: &'a Packed, panel: usize) -> Self {
        let width = packed.panel_width();
        Self {
            count: width.min(packed.cols - panel * width),
            words: packed.panel(panel),
            row_stride: 1,
            word_stride: width,
            scales: &[],
            chosen: None,
        }
    }

    pub fn choose(self, rows: &'a [usize]) -> Self {
        Self { count: rows.len(), chosen: Some(rows), ..self }
    }
}

impl Packed {
    /// The first `count` rows of `x`, which lie `stride` apart.
    pub(crate) fn convert<'a>(&self, x: &'a [f32], stride: usize, count: usize) -> Converted<'a> {
        Converted::new(x, stride, count, self, Role::Inputs)
    }
}

impl<'a> Converted<'a> {
    pub(super) fn new(
        x: &'a [f32],
        stride: usize,
        count: usize,
        weights: &Packed,
        role: Role,
    ) -> Self {
        let (precision, mut scales) = (weights.layout.precision, Vec::new());
        if precision == Precision::F32 {
            return Self { count, words: bytemuck::cast_slice(x).into(), stride, scales };
        }
        let (int8_offset, limits_pairs) = match role {
            Role::Inputs => (weights.layout.input_offset, false),
            Role::Weights => (0, weights.layout.limits_pairs),
        };
        let (inner, row_words) = (weights.inner, weights.words());
        let mut words = vec![0; count * row_words];
        let mut spread = vec![0.0; if weights.spread { GROUP * inner } else { 0 }];
        scales.reserve(if precision == Precision::Int8 { count } else { 0 });
        vectorise(
            #[inline(always)]
            || {
                for (group, words) in words.chunks_mut(GROUP * row_words).enumerate() {
                    let (mut x, mut stride) = (&x[group * GROUP * stride..], stride);
                    if weights.spread {
                        let rows = spread.chunks_exact_mut(inner).take(words.len() / row_words);
                        for (row, out) in rows.enumerate() {
                            spread::spread(&x[row * stride..][..inner], out);
                        }
                        (x, stride) = (&spread, inner);
                    }
                    let row = |row: usize| &x[row * stride..][..inner];
                    let rows = words.chunks_exact_mut(row_words).enumerate();
                    if precision == Precision::Bf16 {
                        for (r, words) in rows {
                            narrow(bytemuck::cast_slice_mut(words), row(r), |x| to_bf16(x) as u16);
                        }
                        continue;
                    }
                    let mut inverses = [0.0; GROUP];
                    for (r, inverse) in inverses[..rows.len()].iter_mut().enumerate() {
                        let pairs = if limits_pairs { row(r).as_chunks().0 } else { &[] };
                        let sums = pairs.iter().map(|[a, b]| magnitude_bits(a + b));
                        let scale = int8_scale(sums.fold(largest_bits(row(r)), u32::max));
                        scales.push(scale);
                        *inverse = 1.0 / scale;
                    }
                    for ((r, words), inverse) in rows.zip(inverses) {
                        let byte = move |x: f32| to_int8(x * inverse, int8_offset);
                        narrow(bytemuck::cast_slice_mut(words), row(r), byte);
                    }
                }
            },
        );
        Self { count, words: words.into(), stride: row_words, scales }
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        let Self { count, ref words, stride, ref scales } = *self;
        Rows { count, words, row_stride: stride, word_stride: 1, scales, chosen: None }
    }
}

#[inline(always)]
fn largest_bits(x: &[f32]) -> u32 {
    let (chunks, tail) = x.as_chunks::<LANES>();
    let mut lanes = [0; LANES];
    for chunk in chunks {
        for i in 0..LANES {
            lanes[i] = magnitude_bits(chunk[i]).max(lanes[i]);
        }
        keep_rolled();
    }
    let largest = lanes.into_iter().fold(0, u32::max);
    tail.iter().fold(largest, |largest, &x| magnitude_bits(x).max(largest))
}

/// out[i] = f(x[i]), a vector of `x` at a time. The compiler's own loop would fill whole vectors
/// of `out`, and leave much of a short row to scalar code.
#[inline(always)]
fn narrow<T: Copy + Default>(out: &mut [T], x: &[f32], f: impl Fn(f32) -> T) {
    let (chunks, tail) = x.as_chunks::<LANES>();
    let (out_chunks, out_tail) = out[..x.len()].as_chunks_mut::<LANES>();
    for (out, &chunk) in out_chunks.iter_mut().zip(chunks) {
        let mut lanes = [T::default(); LANES];
        for i in 0..LANES {
            lanes[i] = f(chunk[i]);
        }
        *out = lanes;
        keep_rolled();
    }
    for (out, &x) in out_tail.iter_mut().zip(tail) {
        *out = f(x);
    }
}
