//! Scaled dot-product attention with several heads. The queries come already scaled.

use rayon::prelude::*;
use yodomi_ops::vector::{self, LANES};
use yodomi_ops::{Matrix, Packed, Precision, Sequences, vectorise};

/// Up to this many keys, packing them costs more than it saves.
const FEW_KEYS: usize = 3 * LANES;
/// Queries scored at a time: their scores and one head's keys and values share the L2 cache.
const QUERY_BLOCK: usize = 48;

/// The keys and values of one sequence, packed head by head.
pub(crate) struct Memory {
    heads: Vec<(Packed, Packed)>,
    head_width: usize,
    length: usize,
}

impl Memory {
    /// From rows `stride` apart, each of which begins with `width` keys and then `width` values.
    pub fn new(
        rows: &[f32],
        stride: usize,
        width: usize,
        heads: usize,
        precision: Precision,
    ) -> Self {
        // Probabilities span too many orders of magnitude for int8.
        let precision = if precision == Precision::F32 { precision } else { Precision::Bf16 };
        let head_width = width / heads;
        let head = |head| {
            let (keys, values) = (&rows[head * head_width..], &rows[width + head * head_width..]);
            (
                Packed::from_columns(keys, stride, head_width, precision),
                Packed::from_rows(values, stride, head_width, precision),
            )
        };
        let heads = (0..heads).into_par_iter().map(head).collect();
        Self { heads, head_width, length: rows.len().div_ceil(stride) }
    }

    /// Adds to each row of `out` what its query, of those `stride` apart, attends to.
    pub fn attend(&self, queries: &[f32], stride: usize, out: &mut [f32]) {
        let width = self.heads.len() * self.head_width;
        let padded = self.length.next_multiple_of(LANES);
        let blocks = queries.par_chunks(QUERY_BLOCK * stride);
        blocks.zip(out.par_chunks_mut(QUERY_BLOCK * width)).for_each(|(queries, out)| {
            let mut scores = vec![0.0; out.len() / width * padded];
            for (head, (keys, values)) in self.heads.iter().enumerate() {
                let first = head * self.head_width;
                scores.fill(0.0);
                keys.add_product(&queries[first..], stride, &mut scores, padded);
                vectorise(
                    #[inline(always)]
                    || {
                        for row in scores.chunks_exact_mut(padded) {
                            row[self.length..].fill(f32::NEG_INFINITY);
                            vector::softmax(row);
                        }
                    },
                );
                values.add_product(&scores, padded, &mut out[first..], width);
            }
        });
    }
}

/// Self-attention within each sequence. A row of `x` is its queries, keys and values.
pub(crate) fn attend_within(
    x: &Matrix,
    sequences: &Sequences,
    heads: usize,
    precision: Precision,
) -> Matrix {
    let (stride, width) = (x.cols(), x.cols() / 3);
    let mut out = Matrix::zeros(x.rows(), width);
    let mut rest = out.values_mut();
    let work: Vec<_> = sequences
        .iter()
        .filter(|rows| !rows.is_empty())
        .filter_map(|rows| Some((x.slice(rows.clone()), rest.split_off_mut(..rows.len() * width)?)))
        .collect();
    work.into_par_iter().for_each(|(x, out)| {
        if x.len() > FEW_KEYS * stride || !(width / heads).is_multiple_of(LANES) {
            Memory::new(&x[width..], stride, width, heads, precision).attend(x, stride, out);
        } else {
            vectorise(
                #[inline(always)]
                || attend_to_few(x, width, width / heads, out),
            );
        }
    });
    out
}

/// Self-attention for the last `count` rows of `x`, each of which sees itself and those before it.
pub(crate) fn attend_to_past(x: &[f32], width: usize, heads: usize, count: usize) -> Vec<f32> {
    let (stride, head_width) = (3 * width, width / heads);
    let (mut out, mut scores) = (vec![0.0; count * width], Vec::new());
    vectorise(
        #[inline(always)]
        || {
            for (row, out) in (x.len() / stride - count..).zip(out.chunks_exact_mut(width)) {
                for first in (0..width).step_by(head_width) {
                    let query = &x[row * stride + first..][..head_width];
                    scores.clear();
                    for keys in x.chunks_exact(stride).take(row + 1) {
                        scores.push(vector::dot(query, &keys[width + first..]));
                    }
                    vector::softmax(&mut scores);
                    let (out, values) = (&mut out[first..][..head_width], &x[2 * width + first..]);
                    vector::add_weighted_rows(out, &scores, values, stride);
                }
            }
        },
    );
    out
}

/// Each step runs over all queries before the next begins, so that their sums overlap in time.
#[inline(always)]
fn attend_to_few(x: &[f32], width: usize, head_width: usize, out: &mut [f32]) {
    let stride = 3 * width;
    let length = x.len() / stride;
    let padded = length.next_multiple_of(LANES);
    // [dimension][key] and [query][key].
    let (mut keys, mut scores) = (vec![0.0; head_width * padded], vec![0.0; length * padded]);
    let mut mask = vec![f32::NEG_INFINITY; padded];
    mask[..length].fill(0.0);
    for first in (0..width).step_by(head_width) {
        for (key, row) in x.chunks_exact(stride).enumerate() {
            for (keys, &value) in keys.chunks_exact_mut(padded).zip(&row[width + first..]) {
                keys[key] = value;
            }
        }
        let shape = [length, head_width, padded];
        small_product(shape, (&x[first..], stride), (&keys, padded), (&mut scores, padded));
        for scores in scores.chunks_exact_mut(padded) {
            vector::update(scores, &mask, |score, mask| score + mask);
            vector::softmax(scores);
        }
        let (shape, values) = ([length, length, head_width], &x[2 * width + first..]);
        small_product(shape, (&scores, padded), (values, stride), (&mut out[first..], width));
    }
}

/// out = x · w without packing. Each matrix comes with its stride; `cols` is a multiple of [`LANES`].
#[inline(always)]
fn small_product(
    [rows, inner, cols]: [usize; 3],
    (x, x_stride): (&[f32], usize),
    (w, w_stride): (&[f32], usize),
    (out, out_stride): (&mut [f32], usize),
) {
    const ROWS: usize = 4;
    for first in (0..rows).step_by(ROWS) {
        // The last group repeats its last row.
        let group: [usize; ROWS] = std::array::from_fn(|r| (first + r).min(rows - 1));
        let x = group.map(|row| &x[row * x_stride..][..inner]);
        for col in (0..cols).step_by(LANES) {
            let mut sums = [[0.0; LANES]; ROWS];
            for k in 0..inner {
                let w = &w[k * w_stride + col..][..LANES];
                for r in 0..ROWS {
                    for i in 0..LANES {
                        sums[r][i] += x[r][k] * w[i];
                    }
                }
            }
            for r in 0..ROWS {
                out[group[r] * out_stride + col..][..LANES].copy_from_slice(&sums[r]);
            }
        }
    }
}
