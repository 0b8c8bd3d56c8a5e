//! Learned similarity between nearby positions, which exposes a repair as a rough copy.

use std::ops::Range;

use crate::vector::{add_scaled, dot};
use crate::{Graph, Matrix, Sequences, Var, vectorise};

/// The positions within `reach` of `row` in its sequence, each with its slot among the `2 · reach`.
#[inline(always)]
fn neighbours(
    row: usize,
    sequence: &Range<usize>,
    reach: usize,
) -> impl Iterator<Item = (usize, usize)> {
    let near = row.saturating_sub(reach).max(sequence.start)..sequence.end.min(row + reach + 1);
    near.filter(move |&other| other != row)
        .map(move |other| (other, other + reach - row - usize::from(other > row)))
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
        for_each_pair(
            &sequences,
            heads,
            reach,
            #[inline(always)]
            |row, other, head, column| {
                y.row_mut(row)[column] =
                    scale * dot(&x.row(row)[query(head)], &x.row(other)[key(head)]);
            },
        );
        self.operation(y, move |dy, backward| {
            let Some(dx) = backward.sum_for(&x) else { return };
            for_each_pair(
                &sequences,
                heads,
                reach,
                #[inline(always)]
                |row, other, head, column| {
                    let gradient = scale * dy.row(row)[column];
                    add_scaled(
                        &mut dx.row_mut(row)[query(head)],
                        gradient,
                        &x.row(other)[key(head)],
                    );
                    add_scaled(
                        &mut dx.row_mut(other)[key(head)],
                        gradient,
                        &x.row(row)[query(head)],
                    );
                },
            );
        })
    }
}

/// Calls `visit(row, other row, head, column of the result)`.
#[inline(always)]
fn for_each_pair(
    sequences: &Sequences,
    heads: usize,
    reach: usize,
    mut visit: impl FnMut(usize, usize, usize, usize),
) {
    vectorise(
        #[inline(always)]
        || {
            for sequence in sequences.iter() {
                for row in sequence.clone() {
                    for (other, slot) in neighbours(row, &sequence, reach) {
                        for head in 0..heads {
                            visit(row, other, head, head * 2 * reach + slot);
                        }
                    }
                }
            }
        },
    );
}
