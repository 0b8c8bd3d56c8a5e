//! One direction's recurrence over a batch, forward and backward.

use std::iter::repeat_n;
use std::ops::Range;

use rayon::prelude::*;

use super::attention::{Listener, ListenerGradients};
use super::schedule::Schedule;
use super::{Lstm, Memory, cell};
use crate::gemm::add_transposed_product;
use crate::graph::Backward;
use crate::{Gradients, Matrix, ParamId, Params, Sequences, Var, vectorise};

/// In inference, inputs are projected about this many rows ahead, so the gates stay in the cache.
const PROJECTION_ROWS: usize = 96;

/// A finished forward pass. Its matrices have a row for each slot of the schedule;
/// all but `states` are kept only for training.
pub(super) struct Pass<'p> {
    params: &'p Params,
    pub lstm: Lstm,
    schedule: Schedule,
    /// The squashed gates, and the query.
    gates: Matrix,
    cells: Matrix,
    states: Matrix,
    contexts: Matrix,
    /// One for each lane, or none if the layer does not attend.
    listeners: Vec<Listener<'p>>,
}

/// The gradients of a direction's input, state, bias and (if it attends) context weights.
pub(super) struct Sums(Vec<(ParamId, Matrix)>);

impl<'p> Pass<'p> {
    pub fn forward(
        params: &'p Params,
        lstm: Lstm,
        x: &Matrix,
        sequences: &Sequences,
        memory: Option<&Memory>,
        keys: Option<&Matrix>,
        keep: bool,
    ) -> Self {
        let schedule = Schedule::new(sequences, lstm.direction);
        let (units, bias) = (lstm.units, params.value(lstm.bias).values());
        let width = bias.len();
        let attending = lstm.attention.zip(memory);
        let mut listeners: Vec<Listener<'p>> =
            attending.map_or_else(Vec::new, |(attention, memory)| {
                let listen =
                    |&s: &usize| Listener::new(params, attention, lstm.direction, memory, keys, s);
                schedule.lanes.par_iter().map(listen).collect()
            });
        let context_size = attending.map_or(0, |(_, memory)| memory.values.cols());
        let mut contexts = Matrix::zeros(x.rows(), context_size);
        let mut states = Matrix::zeros(x.rows(), units);
        let mut cells = Matrix::zeros(if keep { x.rows() } else { 0 }, units);
        let mut running_cells = Matrix::zeros(sequences.count(), units);
        let (mut gates, mut projected) = (Matrix::default(), 0..0);

        for (step, slots) in schedule.steps.iter().enumerate() {
            if slots.end > projected.end {
                let ahead = if keep {
                    x.rows()
                } else {
                    slots.len() * (PROJECTION_ROWS / slots.len()).max(1)
                };
                projected = slots.start..x.rows().min(slots.start + ahead);
                let inputs =
                    x.select(schedule.rows[projected.clone()].iter().copied(), 0..x.cols());
                gates = Matrix::repeat(projected.len(), bias);
                params.packed(lstm.input).add_product(
                    inputs.values(),
                    x.cols(),
                    gates.values_mut(),
                    width,
                );
            }
            let gates = gates.slice_mut(slots.start - projected.start..slots.end - projected.start);
            if let Some(before) = schedule.slot_before(step) {
                params.packed(lstm.state).add_product(
                    states.slice(before..before + slots.len()),
                    units,
                    gates,
                    width,
                );
            }
            if let Some((attention, _)) = attending {
                let contexts = contexts.slice_mut(slots.clone());
                (listeners
                    .par_iter_mut()
                    .zip(gates.par_chunks(width))
                    .zip(contexts.par_chunks_mut(context_size)))
                .for_each(|((listener, gates), context)| {
                    listener.attend(&gates[4 * units..], context)
                });
                params.packed(attention.context).add_product(contexts, context_size, gates, width);
            }
            vectorise(
                #[inline(always)]
                || {
                    for (lane, gates) in gates.chunks_exact_mut(width).enumerate() {
                        cell::forward(
                            gates,
                            running_cells.row_mut(lane),
                            states.row_mut(slots.start + lane),
                        );
                    }
                },
            );
            if keep {
                cells.slice_mut(slots.clone()).copy_from_slice(running_cells.slice(0..slots.len()));
            }
        }
        Self { params, lstm, schedule, gates, cells, states, contexts, listeners }
    }

    /// Copies the states into `y`, in the order of the batch, from column `first`.
    pub fn write_states(&self, y: &mut Matrix, first: usize) {
        for (slot, &row) in self.schedule.rows.iter().enumerate() {
            y.row_mut(row)[first..][..self.lstm.units].copy_from_slice(self.states.row(slot));
        }
    }

    /// `[rows, most frames]` in the order of the batch, if this direction attended.
    pub fn attention_weights(&self) -> Option<Matrix> {
        let most_frames = self.listeners.iter().map(Listener::frames).max()?;
        let mut weights = Matrix::zeros(self.states.rows(), most_frames);
        for (step, slots) in self.schedule.steps.iter().enumerate() {
            for (listener, &row) in self.listeners.iter().zip(&self.schedule.rows[slots]) {
                weights.row_mut(row)[..listener.frames()].copy_from_slice(listener.weights(step));
            }
        }
        Some(weights)
    }

    pub fn borrow_sums(&self, gradients: &mut Gradients) -> Sums {
        let Lstm { input, state, bias, attention, .. } = self.lstm;
        let ids =
            [input, state, bias].into_iter().chain(attention.map(|attention| attention.context));
        Sums(ids.map(|id| (id, std::mem::take(gradients.of(id)))).collect())
    }

    /// `columns` are this direction's in `dy`; `d_weights` is the gradient of the attention weights.
    pub fn backward(
        mut self,
        mut sums: Sums,
        x: &Var,
        dy: &Matrix,
        columns: Range<usize>,
        d_weights: Option<&Matrix>,
    ) -> PassGradients {
        let Self { params, lstm, ref schedule, .. } = self;
        let (units, width, precision) = (lstm.units, self.gates.cols(), params.precision());
        let attention = lstm.attention.filter(|_| !self.listeners.is_empty());
        let context_size = self.contexts.cols();
        let mut d_states = dy.select(schedule.rows.iter().copied(), columns);
        let mut d_cells = Matrix::zeros(schedule.lanes.len(), units);
        let mut d_listeners: Vec<ListenerGradients> =
            self.listeners.iter().map(Listener::zero_gradients).collect();
        let mut states_before = Matrix::zeros(x.rows(), units);
        let first_cell = vec![0.0; units];

        for step in (0..schedule.steps.count()).rev() {
            let (slots, before) = (schedule.steps.rows(step), schedule.slot_before(step));
            let gates = self.gates.slice_mut(slots.clone());
            vectorise(
                #[inline(always)]
                || {
                    for (lane, gates) in gates.chunks_exact_mut(width).enumerate() {
                        let slot = slots.start + lane;
                        let cell_before =
                            before.map_or(&first_cell[..], |before| self.cells.row(before + lane));
                        cell::backward(
                            gates,
                            self.cells.row(slot),
                            cell_before,
                            d_states.row(slot),
                            d_cells.row_mut(lane),
                        );
                    }
                },
            );
            if let Some(attention) = attention {
                let mut d_contexts = vec![0.0; slots.len() * context_size];
                params.packed_transpose(attention.context).add_product(
                    gates,
                    width,
                    &mut d_contexts,
                    context_size,
                );
                let lanes = self
                    .listeners
                    .par_iter_mut()
                    .zip(&mut d_listeners)
                    .zip(&schedule.rows[slots.clone()]);
                lanes
                    .zip(gates.par_chunks_mut(width).zip(d_contexts.par_chunks(context_size)))
                    .for_each(|(((listener, sums), &row), (gates, d_context))| {
                        let d_weights = d_weights.map(|d_weights| d_weights.row(row));
                        listener.backward(
                            step,
                            &mut gates[4 * units..],
                            d_context,
                            d_weights,
                            sums,
                        );
                    });
            } else {
                gates.chunks_exact_mut(width).for_each(|gates| gates[4 * units..].fill(0.0));
            }
            if let Some(before) = before {
                let before = before..before + slots.len();
                params.packed_transpose(lstm.state).add_product(
                    gates,
                    width,
                    d_states.slice_mut(before.clone()),
                    units,
                );
                states_before.slice_mut(slots).copy_from_slice(self.states.slice(before));
            }
        }

        // The gates now hold their gradient, and each weight's is one large product with it.
        let d_gates = &self.gates;
        let inputs = x.select(schedule.rows.iter().copied(), 0..x.cols());
        add_transposed_product(&inputs, d_gates, &mut sums.0[0].1, precision);
        add_transposed_product(&states_before, d_gates, &mut sums.0[1].1, precision);
        sums.0[2].1.scatter_add(d_gates, repeat_n(0, x.rows()), 0);
        if attention.is_some() {
            add_transposed_product(&self.contexts, d_gates, &mut sums.0[3].1, precision);
        }
        let d_inputs = x.needs_gradient().then(|| {
            let mut d_inputs = inputs;
            d_inputs.values_mut().fill(0.0);
            params.packed_transpose(lstm.input).add_product(
                d_gates.values(),
                width,
                d_inputs.values_mut(),
                x.cols(),
            );
            d_inputs
        });
        self.listeners
            .par_iter()
            .zip(&mut d_listeners)
            .for_each(|(listener, sums)| listener.finish(sums));
        PassGradients { sums, d_inputs, rows: self.schedule.rows, listeners: d_listeners }
    }
}

/// What a direction's backward pass found.
pub(super) struct PassGradients {
    sums: Sums,
    /// By slot.
    d_inputs: Option<Matrix>,
    /// The row of the batch in each slot.
    rows: Vec<usize>,
    listeners: Vec<ListenerGradients>,
}

impl PassGradients {
    pub fn add_to(
        self,
        backward: &mut Backward<'_>,
        x: &Var,
        values: Option<&Var>,
        keys: Option<&Var>,
    ) {
        for (id, sum) in self.sums.0 {
            *backward.params.of(id) = sum;
        }
        if let Some((dx, d_inputs)) = backward.sum_for(x).zip(self.d_inputs) {
            dx.scatter_add(&d_inputs, self.rows.into_iter(), 0);
        }
        for listener in self.listeners {
            listener.add_to(backward, values, keys);
        }
    }
}
