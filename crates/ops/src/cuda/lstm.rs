//! An LSTM layer: one large product for the inputs, then the recurrence, resident or step by step.

use std::ops::Range;

use yodomi_kernels::{
    Argument, Arguments, Array, Buffer, Grid, Module, Number, Pair, View, limits, padded,
};

use super::attention::{Attending, AttendingBackward};
use super::resident::{Resident, UNWRITTEN};
use super::{gather, module, repeat_row, scatter_add};
use crate::graph::Backward;
use crate::recurrent::schedule::Schedule;
use crate::recurrent::tree::levels;
use crate::{Direction, Graph, Lstm, Memory, ParamId, Params, Sequences, Var};

/// A layer's work on one batch. Its matrices have each direction's slots, one after the other.
pub(super) struct Layer<'p> {
    pub params: &'p Params,
    pub directions: Vec<Lstm>,
    /// The sequence in each lane, and the slots of each step: the same in both directions.
    pub lanes: Vec<usize>,
    pub steps: Sequences,
    pub units: usize,
    /// The gates' columns, and the query's if it attends.
    width: usize,
    resident: Option<Resident>,
    /// The row of the batch in each slot: of each direction, and of all.
    rows: Vec<Buffer>,
    all_rows: Buffer,
    starts: Buffer,
    inputs: Array,
    pub gates: Array,
    cells: Array,
    /// The state that each slot starts from, which only an attending layer reads at the first step.
    /// Such a layer has the slot's context beside it.
    pub before: Array,
}

impl Argument for Layer<'_> {
    fn write(&self, out: &mut Arguments) {
        let is_backward = |lstm: &Lstm| usize::from(lstm.direction == Direction::Backward);
        let backward_mask: usize =
            (0..).zip(&self.directions).map(|(d, lstm)| is_backward(lstm) << d).sum();
        let Self { gates, cells, before, all_rows, starts, units, .. } = self;
        let (steps, slots, directions) =
            (self.steps.count(), self.steps.total(), self.directions.len());
        out.record(&[
            gates,
            cells,
            before,
            all_rows,
            starts,
            &steps,
            &slots,
            &directions,
            units,
            &backward_mask,
        ]);
    }
}

impl<'p> Layer<'p> {
    /// Lays out the batch, and multiplies its inputs. `context` is the size of what it attends to.
    fn new(
        graph: &Graph<'p>,
        x: &Var,
        sequences: &Sequences,
        directions: &[Lstm],
        context: Option<usize>,
    ) -> Self {
        let attends = context.is_some();
        let (params, number, units) = (graph.params, graph.params.number(), directions[0].units);
        let width_of = |lstm: &Lstm| params.tensor(lstm.bias).cols();
        let is_alike =
            |lstm: &Lstm| (lstm.units, width_of(lstm)) == (units, width_of(&directions[0]));
        assert!(
            directions.len() <= 2 && directions.iter().all(is_alike),
            "one or two directions of one shape"
        );

        let mut schedules: Vec<_> =
            directions.iter().map(|lstm| Schedule::new(sequences, lstm.direction)).collect();
        let rows =
            schedules.iter().map(|schedule| Buffer::ints(schedule.rows.iter().copied())).collect();
        let all_rows = Buffer::ints(schedules.iter().flat_map(|schedule| &schedule.rows).copied());
        let Schedule { mut lanes, steps, .. } = schedules.swap_remove(0);
        lanes.retain(|&sequence| !sequences.rows(sequence).is_empty());
        let resident = (number == Number::Bf16 && !attends)
            .then(|| Resident::plan(units, directions.len(), lanes.len(), limits()))
            .flatten();
        let (slots, width) = (
            directions.len() * x.rows(),
            if attends { width_of(&directions[0]) } else { 4 * units },
        );
        let keeps_cells = graph.is_training() || resident.is_none();
        let layer = Self {
            starts: Buffer::ints(steps.iter().map(|slots| slots.start).chain([steps.total(); 2])),
            inputs: Array::padded(slots, x.cols(), number),
            gates: Array::unset(slots, width),
            cells: Array::unset(if keeps_cells { slots } else { 0 }, units),
            before: match context {
                Some(size) => Array::padded(slots, padded(units) + padded(size), number).filled(0),
                None => Array::padded(slots, units, number).filled(UNWRITTEN),
            },
            directions: directions.to_vec(),
            params,
            lanes,
            steps,
            units,
            width,
            resident,
            rows,
            all_rows,
        };
        gather(layer.inputs.view(), x.array(), Some(&layer.all_rows));
        for (d, lstm) in directions.iter().enumerate() {
            let (gates, inputs) =
                (layer.gates.slice(layer.all(d)), layer.inputs.slice(layer.all(d)));
            if layer.resident.is_some() {
                // Its kernel adds the bias, which saves two passes over the gates.
                gates.set_product(inputs, layer.weights(lstm.input));
            } else {
                repeat_row(gates, params.array(lstm.bias));
                gates.add_product(inputs, layer.weights(lstm.input));
            }
        }
        layer
    }

    /// All the slots of direction `d`.
    pub fn all(&self, d: usize) -> Range<usize> {
        d * self.steps.total()..(d + 1) * self.steps.total()
    }

    /// The slots of one step of direction `d`.
    pub fn slots(&self, d: usize, step: usize) -> Range<usize> {
        let (first, slots) = (self.all(d).start, self.steps.rows(step));
        first + slots.start..first + slots.end
    }

    /// The slots of one step in every direction, as the operands of as many products.
    pub fn in_step<'a>(&self, step: usize, matrix: View<'a>) -> View<'a> {
        matrix.stacked(self.directions.len(), self.steps.rows(step))
    }

    /// The lanes that run at `step`.
    pub fn running(&self, step: usize) -> usize {
        self.steps.rows(step).len()
    }

    /// Zeros, with a row for each direction and lane.
    pub fn scratch(&self, cols: usize) -> Array {
        Array::zeros(self.directions.len() * self.lanes.len(), cols)
    }

    fn weights(&self, id: ParamId) -> View<'p> {
        self.params.operand(id).columns(0..self.width)
    }

    fn pair(&self, id: impl Fn(&Lstm) -> ParamId) -> Pair<'p> {
        self.directions.iter().map(|lstm| self.params.array(id(lstm))).collect()
    }

    fn step_kernels(&self, step: usize) -> (Module, Grid) {
        let grid = Grid::each((self.directions.len() * self.running(step), self.units));
        (module("lstm_step.cu", self.params.number()), grid)
    }

    /// The directions' states side by side, in the order of the batch.
    fn forward(&self, attending: Option<&Attending>) -> Array {
        let y = Array::unset(self.steps.total(), self.directions.len() * self.units);
        if let Some(Resident { kernels, forward, .. }) = &self.resident {
            let (weights, biases) = (self.pair(|lstm| lstm.state), self.pair(|lstm| lstm.bias));
            kernels.launch("lstm_forward", *forward, &[self, &weights, &biases, &y]);
            return y;
        }
        if let Some(attending) = attending {
            attending.forward(self, &y);
            return y;
        }
        for step in 0..self.steps.count() {
            for (d, lstm) in self.directions.iter().enumerate().filter(|_| step > 0) {
                let before = self.before.slice(self.slots(d, step));
                self.gates.slice(self.slots(d, step)).add_product(before, self.weights(lstm.state));
            }
            let (kernels, grid) = self.step_kernels(step);
            kernels.launch("lstm_step", grid, &[self, &step, &y]);
        }
        y
    }

    /// The gradient of the gates, and of the queries beside them.
    fn gates_backward(&self, dy: &Array, attending: Option<&AttendingBackward>) -> Array {
        let d_gates = Array::padded(self.gates.rows(), self.width, self.params.number());
        if let Some(attending) = attending {
            attending.run(self, &d_gates, dy);
            return d_gates;
        }
        if let Some(Resident { kernels, backward, .. }) = &self.resident {
            let d_gates = d_gates.filled(UNWRITTEN);
            kernels.launch(
                "lstm_backward",
                *backward,
                &[self, &self.pair(|lstm| lstm.state), &d_gates, dy],
            );
            return d_gates;
        }
        let (d_states, d_cells) = (self.scratch(self.units), self.scratch(self.units));
        for step in (0..self.steps.count()).rev() {
            let (kernels, grid) = self.step_kernels(step);
            kernels.launch(
                "lstm_step_backward",
                grid,
                &[self, &step, &d_gates, dy, &d_states, &d_cells],
            );
            for (d, lstm) in self.directions.iter().enumerate().filter(|_| step > 0) {
                let first = d * self.lanes.len();
                (d_states.slice(first..first + self.running(step))).set_product(
                    d_gates.slice(self.slots(d, step)),
                    self.weights(lstm.state).transposed(),
                );
            }
        }
        d_gates
    }

    /// Each weight's gradient, and the input's, is one large product with that of the gates.
    fn add_gradients(&self, backward: &mut Backward<'_>, x: &Var, d_gates: &Array) {
        for (d, lstm) in self.directions.iter().enumerate() {
            let (all, used) = (self.all(d), 0..self.width);
            let later = all.start + self.lanes.len()..all.end;
            let before = self.before.slice(later.clone()).columns(0..self.units);
            (backward.weights(lstm.state).columns(used.clone()))
                .add_product(before.transposed(), d_gates.slice(later));
            let (inputs, d_gates) = (self.inputs.slice(all.clone()), d_gates.slice(all));
            backward
                .weights(lstm.input)
                .columns(used.clone())
                .add_product(inputs.transposed(), d_gates);
            backward.weights(lstm.bias).columns(used).add_sum(d_gates);
            if let Some(dx) = backward.input(x) {
                let by_slot = Array::unset(x.rows(), x.cols());
                by_slot.view().set_product(d_gates, self.weights(lstm.input).transposed());
                scatter_add(dx, by_slot.view(), Some(&self.rows[d]));
            }
        }
    }
}

impl Graph<'_> {
    pub(crate) fn gpu_lstm(
        &mut self,
        x: &Var,
        sequences: &Sequences,
        directions: &[Lstm],
        memory: Option<&Memory>,
        keys: Vec<Option<Var>>,
    ) -> (Var, Vec<Var>) {
        let memory = memory.filter(|_| directions[0].attention.is_some() && sequences.count() > 0);
        let context = memory.map(|memory| memory.values.cols());
        let layer = Layer::new(self, x, sequences, directions, context);
        let attending = memory.map(|memory| Attending::new(self, &layer, sequences, memory, keys));
        let y = self.var(layer.forward(attending.as_ref()));
        let result = (y.clone(), attending.iter().flat_map(|it| it.weights.clone()).collect());

        let x = x.clone();
        self.record(move |backward| {
            let dy = backward.take(&y).unwrap_or_else(|| Array::zeros(y.rows(), y.cols()).into());
            let attending = attending.map(|attending| attending.into_backward(&layer, backward));
            let d_gates = layer.gates_backward(dy.array(), attending.as_ref());
            layer.add_gradients(backward, &x, &d_gates);
            attending
                .iter()
                .for_each(|attending| attending.add_gradients(&layer, backward, &d_gates));
        });
        result
    }

    pub(crate) fn gpu_lstm_over_tree(&self, x: &Var, parents: &[usize], lstm: Lstm) -> Var {
        let (params, units, number) = (self.params, lstm.units, self.params.number());
        let gates = Array::unset(x.rows(), 4 * units);
        repeat_row(gates.view(), params.array(lstm.bias));
        gates.view().add_product(x.operand(params), params.operand(lstm.input));
        let (states, cells) = (Array::unset(x.rows(), units), Array::unset(x.rows(), units));
        for level in levels(parents) {
            let parents =
                Buffer::ints(parents[level.clone()].iter().copied().filter(|_| level.start > 0));
            if level.start > 0 {
                let before = Array::padded(level.len(), units, number);
                gather(before.view(), states.view(), Some(&parents));
                gates.slice(level.clone()).add_product(before.view(), params.operand(lstm.state));
            }
            let grid = Grid::each((level.len(), units));
            module("lstm_step.cu", number).launch(
                "lstm_tree_step",
                grid,
                &[&states, &cells, &gates, &parents, &level.start, &level.len()],
            );
        }
        Var::of(states.into())
    }
}
