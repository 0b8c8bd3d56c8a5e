//! One direction's recurrence over a batch, forward and backward.

use std::ops::Range;

use rayon::prelude::*;

use super::attention::{Listener, ListenerGradients};
use super::schedule::Schedule;
use super::{Lstm, Memory, cell};
use crate::gemm::{Converted, GradientBlock, Output};
use crate::graph::Backward;
use crate::{Gradients, Matrix, ParamId, Params, Sequences, Var, vectorise};

/// Inputs are projected about this many rows ahead, so the gates stay in the cache.
const PROJECTION_ROWS: usize = 96;

/// A finished forward pass. Its matrices have a row for each slot of the schedule,
/// and are whole only in training.
pub(super) struct Pass<'p> {
    params: &'p Params,
    pub lstm: Lstm,
    schedule: Schedule,
    /// The squashed gates, and the query.
    gates: Matrix,
    cells: Matrix,
    contexts: Matrix,
    /// One for each lane, or none if the layer does not attend.
    listeners: Vec<Listener<'p>>,
}

/// The gradients of a direction's input, state, bias and (if it attends) context weights.
pub(super) struct Sums(Vec<(ParamId, Matrix)>);

impl<'p> Pass<'p> {
    /// Writes the state of each row of `x` to that row of `y`.
    pub fn forward(
        params: &'p Params,
        lstm: Lstm,
        (x, mut y): (&Converted<'_>, Vec<&mut [f32]>),
        sequences: &Sequences,
        memory: Option<&Memory>,
        keys: Option<&Matrix>,
        keep: bool,
    ) -> Self {
        let schedule = Schedule::new(sequences, lstm.direction);
        let (rows, units) = (sequences.total(), lstm.units);
        let attending = lstm.attention.zip(memory);
        let bias = params.value(lstm.bias).values();
        // Without attention, only the backward pass needs a place for the query.
        let width = if attending.is_some() || keep { bias.len() } else { 4 * units };
        let mut listeners: Vec<Listener<'p>> =
            attending.map_or_else(Vec::new, |(attention, memory)| {
                let listen =
                    |&s: &usize| Listener::new(params, attention, lstm.direction, memory, keys, s);
                schedule.lanes.par_iter().map(listen).collect()
            });
        let context_size = attending.map_or(0, |(_, memory)| memory.values.cols());
        let mut contexts = Matrix::zeros(rows, context_size);
        let mut cells = Matrix::zeros(if keep { rows } else { 0 }, units);
        let mut running_states = Matrix::zeros(sequences.count(), units);
        let mut running_cells = Matrix::zeros(sequences.count(), units);
        // Inference has other batches for the other threads.
        let threads = if keep { rayon::current_num_threads() } else { 1 };
        let most_ahead = (threads * PROJECTION_ROWS).max(sequences.count());
        // `gates` begins at the slot `first`, since only training keeps those of earlier steps.
        let mut gates = Vec::with_capacity(width * if keep { rows } else { rows.min(most_ahead) });
        let (mut first, mut projected) = (0, 0..0);

        for (step, slots) in schedule.steps.iter().enumerate() {
            if slots.end > projected.end {
                let steps = (step..schedule.steps.count()).map(|step| schedule.steps.rows(step));
                let ahead = steps.take_while(|later| later.end <= slots.start + most_ahead).last();
                projected = slots.start..ahead.map_or(slots.end, |last| last.end);
                first = if keep { 0 } else { slots.start };
                gates.resize(gates.len().max((projected.end - first) * width), 0.0);
                let ahead = &mut gates[(slots.start - first) * width..];
                let out = Output::with_bias(ahead, &bias[..width]);
                params.packed(lstm.input).product_of(x, &schedule.rows[projected.clone()], out);
            }
            let gates = &mut gates[(slots.start - first) * width..][..slots.len() * width];
            if step > 0 {
                let before = running_states.slice(0..slots.len());
                params.packed(lstm.state).product(before, units, Output::onto(gates, width));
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
                        let state = running_states.row_mut(lane);
                        cell::forward(gates, running_cells.row_mut(lane), state);
                        y[schedule.rows[slots.start + lane]].copy_from_slice(state);
                    }
                },
            );
            if keep {
                cells.slice_mut(slots.clone()).copy_from_slice(running_cells.slice(0..slots.len()));
            }
        }
        let gates = Matrix::new(gates.len() / width, width, gates);
        Self { params, lstm, schedule, gates, cells, contexts, listeners }
    }

    /// `[rows, most frames]` in the order of the batch, if this direction attended.
    pub fn attention_weights(&self) -> Option<Matrix> {
        let most_frames = self.listeners.iter().map(Listener::frames).max()?;
        let mut weights = Matrix::zeros(self.schedule.rows.len(), most_frames);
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

    /// `columns` are this direction's in `y` and `dy`; `d_weights` is the gradient of the attention weights.
    pub fn backward(
        mut self,
        mut sums: Sums,
        (x, y): (&Var, &Matrix),
        dy: &Matrix,
        columns: Range<usize>,
        d_weights: Option<&Matrix>,
    ) -> PassGradients {
        let Self { params, lstm, ref schedule, .. } = self;
        let (units, width, precision) = (lstm.units, self.gates.cols(), params.precision());
        let attention = lstm.attention.filter(|_| !self.listeners.is_empty());
        let context_size = self.contexts.cols();
        let mut d_states = dy.select(schedule.rows.iter().copied(), columns.clone());
        let mut d_cells = Matrix::zeros(schedule.lanes.len(), units);
        let mut d_listeners: Vec<ListenerGradients> =
            self.listeners.iter().map(Listener::zero_gradients).collect();
        let mut rows_before = vec![0; x.rows()];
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
            sums.0[2].1.add_rows(gates);
            if let Some(before) = before {
                let before = before..before + slots.len();
                params.packed_transpose(lstm.state).add_product(
                    gates,
                    width,
                    d_states.slice_mut(before.clone()),
                    units,
                );
                rows_before[slots].copy_from_slice(&schedule.rows[before]);
            }
        }

        // The gates now hold their gradient, and each weight's is one large product with it.
        let d_gates = &self.gates;
        let first_step = schedule.steps.iter().next().unwrap_or_default();
        let parts = [first_step.clone(), first_step.end..x.rows()].into_iter();
        for block in parts.flat_map(|slots| GradientBlock::all(d_gates, slots, precision)) {
            block.add_to(|slot| x.row(schedule.rows[slot]), &mut sums.0[0].1);
            if block.rows.start >= first_step.end {
                block.add_to(|slot| &y.row(rows_before[slot])[columns.clone()], &mut sums.0[1].1);
            }
            if attention.is_some() {
                block.add_to(|slot| self.contexts.row(slot), &mut sums.0[3].1);
            }
        }
        let d_inputs = x.needs_gradient().then(|| {
            let mut d_inputs = Matrix::zeros(x.rows(), x.cols());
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
