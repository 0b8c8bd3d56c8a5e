//! Learned similarity between nearby positions, which exposes a repair as a rough copy.

use std::iter::repeat;
use std::ops::Range;

use crate::matrix::transpose;
use crate::vector::{LANES, add_scaled, add_weighted_rows, map};
use crate::{Graph, Matrix, Sequences, Var, vectorise};

/// The positions within `reach` of `row` in its sequence, itself included.
#[inline(always)]
fn near(row: usize, sequence: &Range<usize>, reach: usize) -> Range<usize> {
    row.saturating_sub(reach).max(sequence.start)..sequence.end.min(row + reach + 1)
}

impl Graph<'_> {
    /// Scaled dot products of each position's queries with the keys of the `reach` positions on
    /// either side. `x` is `[rows, heads × (query, key) × size]`; the result is
    /// `[rows, heads × 2 · reach]`, in order of position and zero outside the sequence.
    pub fn band_similarity(
        &mut self,
        x: &Var,
        sequences: &Sequences,
        heads: usize,
        reach: usize,
    ) -> Var {
        if_on_gpu!(self, self.gpu_band_similarity(x, sequences, heads, reach));
        let (x, sequences) = (x.clone(), sequences.clone());
        let size = x.cols() / (2 * heads);
        let scale = 1.0 / size as f32;
        let query = move |head: usize| 2 * head * size..(2 * head + 1) * size;
        let key = move |head: usize| (2 * head + 1) * size..(2 * head + 2) * size;
        let mut y = Matrix::zeros(x.rows(), heads * 2 * reach);
        // With positions along the rows of `keys`, a whole band is one weighted sum of them.
        let mut band = vec![0.0; (2 * reach + 1).next_multiple_of(LANES)];
        let stride = x.rows() + band.len();
        let mut keys = vec![0.0; size * stride];
        for head in (0..heads).filter(|_| x.rows() > 0) {
            let from = &x.values()[key(head).start..];
            transpose(from, x.cols(), &mut keys, stride, x.rows(), size);
            vectorise(
                #[inline(always)]
                || {
                    for sequence in sequences.iter() {
                        for row in sequence.clone() {
                            let near = near(row, &sequence, reach);
                            let (query, keys) = (&x.row(row)[query(head)], &keys[near.start..]);
                            let band = &mut band[..near.len().next_multiple_of(LANES)];
                            map(band, |_| 0.0);
                            add_weighted_rows(band, query, keys, stride);
                            map(band, |sum| scale * sum);
                            let (before, after) = band[..near.len()].split_at(row - near.start);
                            let y = &mut y.row_mut(row)[head * 2 * reach..];
                            y[reach - before.len()..reach].copy_from_slice(before);
                            y[reach..][..after.len() - 1].copy_from_slice(&after[1..]);
                        }
                    }
                },
            );
        }
        self.operation(y, move |dy, backward| {
            let Some(dx) = backward.sum_for(&x) else { return };
            vectorise(
                #[inline(always)]
                || {
                    let rows = sequences.iter().flat_map(|rows| rows.clone().zip(repeat(rows)));
                    for (row, sequence) in rows {
                        for other in near(row, &sequence, reach).filter(|&other| other != row) {
                            let slot = other + reach - row - usize::from(other > row);
                            for head in 0..heads {
                                let gradient = scale * dy.row(row)[head * 2 * reach + slot];
                                let (query, key) = (query(head), key(head));
                                let (of_row, of_other) =
                                    (&x.row(row)[query.clone()], &x.row(other)[key.clone()]);
                                add_scaled(&mut dx.row_mut(row)[query], gradient, of_other);
                                add_scaled(&mut dx.row_mut(other)[key], gradient, of_row);
                            }
                        }
                    }
                },
            );
        })
    }
}
