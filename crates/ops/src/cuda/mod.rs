//! Each operation's twin on a GPU. The kernels are in `kernels/cuda`.

mod attention;
mod crf;
mod ctc;
mod layers;
mod lstm;
mod resident;
mod softmax;

use yodomi_kernels::{Array, Buffer, Grid, Module, Number, View};

use crate::graph::Backward;
use crate::{Graph, ParamId, Params, Precision, Sequences, Var};

static LAYERS: Module = Module::new("layers.cu");

impl Params {
    /// The type of the operands of products.
    fn number(&self) -> Number {
        if self.precision() == Precision::F32 { Number::F32 } else { Number::Bf16 }
    }

    fn array(&self, id: ParamId) -> View<'_> {
        self.tensor(id).array().view()
    }

    fn operand(&self, id: ParamId) -> View<'_> {
        self.tensor(id).operand(self.number()).view()
    }
}

impl Var {
    fn array(&self) -> View<'_> {
        self.value.array().view()
    }

    fn operand(&self, params: &Params) -> View<'_> {
        self.value.operand(params.number()).view()
    }
}

impl Backward<'_> {
    /// The sum of a weight matrix's gradient.
    fn weights(&mut self, id: ParamId) -> View<'_> {
        self.params.tensor(id).array_mut().view()
    }

    /// Like [`Backward::sum_for`].
    fn input(&mut self, var: &Var) -> Option<View<'_>> {
        let zeros = || Array::zeros(var.rows(), var.cols()).into();
        Some(self.gradient(var)?.get_or_insert_with(zeros).array_mut().view())
    }

    /// Adds to an input's gradient, without a copy if this is the first part of it.
    fn add(&mut self, var: &Var, gradient: Array) {
        match self.gradient(var) {
            Some(Some(sum)) => scatter_add(sum.array_mut().view(), gradient.view(), None),
            Some(sum) => *sum = Some(gradient.into()),
            None => {}
        }
    }
}

impl Graph<'_> {
    /// Records a loss by its gradient with respect to `input`.
    fn gpu_loss(&mut self, input: &Var, gradient: Array) {
        let input = input.clone();
        self.record(move |backward| backward.add(&input, gradient));
    }
}

/// A file of kernels whose `Operand` is `number`.
fn module(file: &'static str, number: Number) -> Module {
    Module::new(file).with("BF16", usize::from(number == Number::Bf16))
}

/// Fills the padded `out` with the given rows of `source`, or with all of them.
pub(crate) fn gather(out: View<'_>, source: View<'_>, rows: Option<&Buffer>) {
    let grid = Grid::each((out.shape().0, out.stride()));
    let rows = rows.map_or(0, Buffer::address);
    module("layers.cu", out.number()).launch("gather", grid, &[&out, &source, &rows]);
}

/// Adds each row of `source` to the row of `out` that `rows` names for it, or to the same row.
fn scatter_add(out: View<'_>, source: View<'_>, rows: Option<&Buffer>) {
    let rows = rows.map_or(0, Buffer::address);
    LAYERS.launch("scatter_add", Grid::each(source.shape()), &[&out, &source, &rows]);
}

fn repeat_row(out: View<'_>, row: View<'_>) {
    LAYERS.launch("repeat_row", Grid::each(out.shape()), &[&out, &row]);
}

/// The first row of each sequence, and the end.
fn starts(sequences: &Sequences) -> Buffer {
    Buffer::ints(sequences.iter().map(|rows| rows.start).chain([sequences.total()]))
}

fn total(losses: &Array) -> f64 {
    losses.buffer().download::<f32>().into_iter().map(f64::from).sum()
}

/// Items listed by key, so that one thread can sum all those of a key in a fixed order.
struct Groups {
    /// Where each key's items begin, and the end.
    starts: Buffer,
    items: Buffer,
    /// The items on the host, in the same order.
    order: Vec<usize>,
}

impl Groups {
    /// Groups `(key, item)` pairs whose keys are below `keys`.
    fn new(keys: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut starts = vec![0; keys + 1];
        pairs.clone().for_each(|(key, _)| starts[key + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let (mut order, mut next) = (vec![0; starts[keys]], starts.clone());
        for (key, item) in pairs {
            order[next[key]] = item;
            next[key] += 1;
        }
        Self { starts: Buffer::ints(starts), items: Buffer::ints(order.iter().copied()), order }
    }
}
