//! An LSTM over a sequence that is still arriving.

use super::{Lstm, cell};
use crate::{Params, vectorise};

impl Lstm {
    /// Advances `state` and `cell` over one input, without attention and on the CPU.
    /// Both are `[units]`, and zero before the first input.
    pub fn step(&self, params: &Params, x: &[f32], state: &mut [f32], cell: &mut [f32]) {
        let mut gates = params.value(self.bias).values().to_vec();
        let width = gates.len();
        params.packed(self.input).add_product(x, x.len(), &mut gates, width);
        params.packed(self.state).add_product(state, self.units, &mut gates, width);
        vectorise(
            #[inline(always)]
            || cell::forward(&mut gates, cell, state),
        );
    }
}
