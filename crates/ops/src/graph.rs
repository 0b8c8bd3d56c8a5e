//! The gradient tape.

use std::ops::Deref;
use std::sync::Arc;

use rand::SeedableRng;

use crate::{Gradients, Matrix, Params, Random, Tensor};

/// The result of an operation. Clones share it.
#[derive(Clone)]
pub struct Var {
    /// Its place among the gradients; `None` when nothing needs its gradient.
    id: Option<usize>,
    pub(crate) value: Arc<Tensor>,
}

impl Var {
    /// An input that takes no gradient.
    pub fn constant(value: Matrix) -> Self {
        Self::of(value.into())
    }

    pub(crate) fn of(value: Tensor) -> Self {
        Self { id: None, value: Arc::new(value) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.value.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.value.cols()
    }

    pub(crate) fn needs_gradient(&self) -> bool {
        self.id.is_some()
    }
}

impl Deref for Var {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.value
    }
}

/// The gradients found so far in a backward pass.
pub(crate) struct Backward<'a> {
    vars: Vec<Option<Tensor>>,
    pub params: &'a mut Gradients,
}

impl Backward<'_> {
    /// Removes the gradient of an operation's result. `None` means that no loss depends on it.
    pub fn take(&mut self, var: &Var) -> Option<Tensor> {
        self.gradient(var)?.take()
    }

    /// The sum to which an operation adds its input's gradient, unless the input is a constant.
    pub fn sum_for(&mut self, var: &Var) -> Option<&mut Matrix> {
        Some(
            self.gradient(var)?.get_or_insert_with(|| Matrix::zeros(var.rows(), var.cols()).into()),
        )
    }

    /// The place of a gradient, which a constant lacks.
    pub fn gradient(&mut self, var: &Var) -> Option<&mut Option<Tensor>> {
        Some(&mut self.vars[var.id?])
    }
}

type Step<'p> = Box<dyn FnOnce(&mut Backward<'_>) + 'p>;

/// One run of a network over a batch.
pub struct Graph<'p> {
    pub(crate) params: &'p Params,
    /// Present only in training.
    pub(crate) random: Option<Random>,
    tape: Vec<Step<'p>>,
    vars: usize,
}

impl<'p> Graph<'p> {
    /// A graph that records nothing and skips dropout.
    pub fn inference(params: &'p Params) -> Self {
        Self { params, random: None, tape: Vec::new(), vars: 0 }
    }

    /// A graph that records its operations for [`Graph::backward`]. `seed` decides the dropout.
    pub fn training(params: &'p Params, seed: u64) -> Self {
        Self { random: Some(Random::seed_from_u64(seed)), ..Self::inference(params) }
    }

    /// Whether this is a training graph.
    pub fn is_training(&self) -> bool {
        self.random.is_some()
    }

    /// Adds the gradient of the sum of all the graph's losses to `gradients`.
    pub fn backward(self, gradients: &mut Gradients) {
        let mut backward =
            Backward { vars: (0..self.vars).map(|_| None).collect(), params: gradients };
        for step in self.tape.into_iter().rev() {
            step(&mut backward);
        }
    }

    /// Registers an operation's result.
    pub(crate) fn var(&mut self, value: impl Into<Tensor>) -> Var {
        self.vars += 1;
        Var { id: self.is_training().then_some(self.vars - 1), value: Arc::new(value.into()) }
    }

    /// Records an operation's backward pass. In inference, dropping it frees what it holds.
    pub(crate) fn record(&mut self, step: impl FnOnce(&mut Backward<'_>) + 'p) {
        if self.is_training() {
            self.tape.push(Box::new(step));
        }
    }

    /// Registers the result of an operation whose backward pass needs only that result's gradient.
    pub(crate) fn operation(
        &mut self,
        value: impl Into<Tensor>,
        step: impl FnOnce(Tensor, &mut Backward<'_>) + 'p,
    ) -> Var {
        let var = self.var(value);
        let id = var.id;
        self.record(move |backward| {
            if let Some(gradient) = id.and_then(|id| backward.vars[id].take()) {
                step(gradient, backward);
            }
        });
        var
    }

    /// Records a loss by its gradient with respect to `input`.
    pub(crate) fn loss(&mut self, input: &Var, gradient: Matrix) {
        let input = input.clone();
        self.record(move |backward| {
            if let Some(sum) = backward.sum_for(&input) {
                sum.scatter_add(&gradient, 0..gradient.rows(), 0);
            }
        });
    }
}
