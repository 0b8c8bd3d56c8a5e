//! The LSTM layer, with or without attention over a second sequence, as one operation.
//!
//! At each step, with `x` the input, `h` the previous state and `c` the previous cell:
//!
//! ```text
//! [i f g o query] = x · input + h · state + bias
//! [i f g o]      += attend(query) · context
//! c = σ(f) c + σ(i) tanh(g)        h = σ(o) tanh(c)
//! ```
//!
//! The query is a few more columns of the gates' products, so it costs no product of its own.

pub(crate) mod attention;
mod cell;
mod pass;
pub(crate) mod schedule;
mod scores;
mod step;
pub(crate) mod tree;

use std::ops::Range;

use rayon::prelude::*;

use crate::{Builder, Graph, Init, Matrix, ParamId, Sequences, ShapeError, Var};
pub use attention::{Attention, AttentionShape, Scoring};
use pass::Pass;

/// Which way an LSTM reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the first position to the last.
    Forward,
    /// From the last position to the first.
    Backward,
}

/// The weights of one direction of one layer.
#[derive(Clone, Copy)]
pub struct Lstm {
    pub(crate) direction: Direction,
    pub(crate) units: usize,
    /// `[inputs, 4 · units + query]`
    pub(crate) input: ParamId,
    /// `[units, 4 · units + query]`
    pub(crate) state: ParamId,
    /// `[1, 4 · units + query]`
    pub(crate) bias: ParamId,
    pub(crate) attention: Option<Attention>,
}

impl Lstm {
    /// Adds weights whose names begin with `name`.
    ///
    /// # Errors
    /// When stored weights do not fit.
    pub fn new(
        builder: &mut Builder,
        name: &str,
        direction: Direction,
        inputs: usize,
        units: usize,
        attention: Option<AttentionShape>,
    ) -> Result<Self, ShapeError> {
        let width = 4 * units + attention.map_or(0, |shape| shape.query_size());
        // An open forget gate lets gradients reach back from the first update.
        let open_forget_gate = |column: usize| f32::from(column / units == 1);
        Ok(Self {
            direction,
            units,
            input: builder.add(format!("{name}.input"), inputs, width, Init::FanIn)?,
            state: builder.add(
                format!("{name}.state"),
                units,
                width,
                Init::Uniform((units as f32).sqrt().recip()),
            )?,
            bias: builder.add(
                format!("{name}.bias"),
                1,
                width,
                Init::Columns(&open_forget_gate),
            )?,
            attention: attention
                .map(|shape| Attention::new(builder, name, shape, 4 * units))
                .transpose()?,
        })
    }

    /// The size of its output.
    pub fn units(&self) -> usize {
        self.units
    }
}

/// What an LSTM attends to.
#[derive(Clone)]
pub struct Memory {
    /// `[frames, values]`
    pub values: Var,
    /// The frames of each sequence of the batch. A sequence without any gets a context of zeros.
    pub frames: Sequences,
}

/// `[directions][rows]`: each direction's own columns, so that all can write at once.
fn share_rows<'y>(y: &'y mut Matrix, directions: &[Lstm]) -> Vec<Vec<&'y mut [f32]>> {
    let (rows, cols) = (y.rows(), y.cols());
    let mut shares: Vec<_> = directions.iter().map(|_| Vec::with_capacity(rows)).collect();
    for mut row in y.values_mut().chunks_exact_mut(cols) {
        for (share, lstm) in shares.iter_mut().zip(directions) {
            share.extend(row.split_off_mut(..lstm.units));
        }
    }
    shares
}

impl Graph<'_> {
    /// Runs the directions of a layer over `x`, and sets their states side by side.
    pub fn lstm(&mut self, x: &Var, sequences: &Sequences, directions: &[Lstm]) -> Var {
        self.attending_lstm(x, sequences, directions, None).0
    }

    /// Like [`Graph::lstm`], and also gives each attending direction's weights,
    /// `[rows, most frames]`. Without `memory` nothing attends.
    pub fn attending_lstm(
        &mut self,
        x: &Var,
        sequences: &Sequences,
        directions: &[Lstm],
        memory: Option<&Memory>,
    ) -> (Var, Vec<Var>) {
        let (params, keep) = (self.params, self.is_training());
        let keys: Vec<Option<Var>> = directions
            .iter()
            .map(|lstm| Some(self.linear(&memory?.values, lstm.attention?.keys()?)))
            .collect();
        if_on_gpu!(self, self.gpu_lstm(x, sequences, directions, memory, keys));
        let inputs = params.packed(directions[0].input).convert(x.values(), x.cols(), x.rows());
        let mut y = Matrix::zeros(x.rows(), directions.iter().map(Lstm::units).sum());
        let passes: Vec<Pass<'_>> = (directions, share_rows(&mut y, directions), &keys)
            .into_par_iter()
            .map(|(&lstm, y, keys)| {
                Pass::forward(params, lstm, (&inputs, y), sequences, memory, keys.as_deref(), keep)
            })
            .collect();
        let y = self.var(y);
        let weights: Vec<Option<Var>> =
            passes.iter().map(|pass| Some(self.var(pass.attention_weights()?))).collect();
        let result = (y.clone(), weights.iter().flatten().cloned().collect());

        let (x, values) = (x.clone(), memory.map(|memory| memory.values.clone()));
        self.record(move |backward| {
            let dy = backward.take(&y).unwrap_or_else(|| Matrix::zeros(y.rows(), y.cols()).into());
            // Each direction borrows its own weights' gradients, so that both can run at once.
            let mut columns = 0..0;
            let jobs: Vec<_> = (passes.into_iter().zip(&weights))
                .map(|(pass, weights)| {
                    columns = columns.end..columns.end + pass.lstm.units;
                    let d_weights = weights.as_ref().and_then(|weights| backward.take(weights));
                    (pass.borrow_sums(backward.params), pass, columns.clone(), d_weights)
                })
                .collect();
            let results: Vec<_> = (jobs.into_par_iter())
                .map(|(sums, pass, columns, d_weights)| {
                    pass.backward(sums, (&x, &y), &dy, columns, d_weights.as_deref())
                })
                .collect();
            for (result, keys) in results.into_iter().zip(&keys) {
                result.add_to(backward, &x, values.as_ref(), keys.as_ref());
            }
        });
        result
    }

    /// Adds `weight` times the cross-entropy from an even spread over each row's `targets` frames to
    /// its attention `weights`, and returns the unweighted sum. An empty range adds nothing.
    pub fn guide_loss(&mut self, weights: &Var, targets: &[Range<usize>], weight: f32) -> f64 {
        if_on_gpu!(self, self.gpu_guide_loss(weights, targets, weight));
        let mut gradient = Matrix::zeros(weights.rows(), weights.cols());
        let mut loss = 0.0;
        for (row, frames) in targets.iter().enumerate() {
            let share = 1.0 / frames.len() as f32;
            for frame in frames.clone() {
                let p = weights.row(row)[frame];
                loss -= f64::from(share * p.ln());
                gradient.row_mut(row)[frame] = -weight * share / p;
            }
        }
        self.loss(weights, gradient);
        loss
    }
}
