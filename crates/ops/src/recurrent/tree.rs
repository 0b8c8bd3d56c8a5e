//! An LSTM over sequences that share their beginnings.

use std::ops::Range;

use super::{Lstm, cell};
use crate::{Graph, Matrix, Var, vectorise};

/// Runs of rows whose parents all come before the run.
pub(crate) fn levels(parents: &[usize]) -> impl Iterator<Item = Range<usize>> {
    let level_from = |first: usize| {
        let ready = parents.get(first + 1..)?.iter().take_while(|&&parent| parent < first).count();
        Some(first..first + 1 + ready)
    };
    std::iter::successors(level_from(0), move |level| level_from(level.end))
}

impl Graph<'_> {
    /// Runs an LSTM without attention down a tree, for inference: no gradient passes through.
    ///
    /// Row 0 of `x` is the root, and every later row continues the earlier row `parents[row]`.
    /// Rows in order of depth are computed a whole level at a time.
    pub fn lstm_over_tree(&self, x: &Var, parents: &[usize], lstm: Lstm) -> Var {
        if_on_gpu!(self, self.gpu_lstm_over_tree(x, parents, lstm));
        let (params, units, width) = (self.params, lstm.units, 4 * lstm.units);
        let mut gates = Matrix::repeat(x.rows(), params.value(lstm.bias).values());
        params.packed(lstm.input).add_product(x.values(), x.cols(), gates.values_mut(), width);
        let mut states = Matrix::zeros(x.rows(), units);
        let mut cells = Matrix::zeros(x.rows(), units);
        for level in levels(parents) {
            if level.start > 0 {
                let before = || parents[level.clone()].iter().copied();
                let (state, cell) =
                    (states.select(before(), 0..units), cells.select(before(), 0..units));
                let gates = gates.slice_mut(level.clone());
                params.packed(lstm.state).add_product(state.values(), units, gates, width);
                cells.slice_mut(level.clone()).copy_from_slice(cell.values());
            }
            vectorise(
                #[inline(always)]
                || {
                    for row in level.clone() {
                        cell::forward(gates.row_mut(row), cells.row_mut(row), states.row_mut(row));
                    }
                },
            );
        }
        Var::constant(states)
    }
}
