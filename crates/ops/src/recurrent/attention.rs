//! Additive attention (Bahdanau et al. 2015), optionally aware of where it last looked
//! (Chorowski et al. 2015), for one sequence.
//!
//! ```text
//! location[c]  = filters[c] ∗ previous weights
//! hidden[a][j] = tanh(keys[a][j] + query[a] + Σ_c mix[a][c] · location[c][j])
//! weights      = softmax over frames j of Σ_a score[a] · hidden[a][j]
//! context      = Σ_j weights[j] · values[j]
//! ```
//!
//! Frames are the vector axis throughout, padded to whole vectors. The backward pass computes
//! `hidden` again rather than keep tokens × frames × size values.

use std::ops::Range;

use super::{Direction, Memory};
use crate::gemm::add_transposed_product;
use crate::graph::Backward;
use crate::matrix::transpose;
use crate::vector::{
    LANES, add_row_dots, add_scaled, add_weighted_rows, dot, softmax, sum, tanh, update,
};
use crate::{Builder, Init, Linear, Matrix, ParamId, Params, ShapeError, Var, vectorise};

/// The backward pass sums this many rows of `hidden` at once into the location's gradient.
const HIDDEN_BLOCK: usize = 8;

/// How frames are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scoring {
    /// All alike.
    Uniform,
    /// By their content, through a hidden layer of `size`.
    Content {
        /// The size of keys and queries.
        size: usize,
    },
    /// By their content and by convolutions of the previous step's weights.
    Location {
        /// The size of keys and queries.
        size: usize,
        /// The number of convolutions.
        channels: usize,
        /// How many frames each convolution sees on either side.
        reach: usize,
    },
}

/// The sizes of an attention mechanism.
#[derive(Clone, Copy, Debug)]
pub struct AttentionShape {
    /// The size of the frames that it attends to.
    pub values: usize,
    /// How it scores them.
    pub scoring: Scoring,
}

impl AttentionShape {
    pub(super) fn query_size(&self) -> usize {
        match self.scoring {
            Scoring::Uniform => 0,
            Scoring::Content { size } | Scoring::Location { size, .. } => size,
        }
    }
}

/// The weights of an attention mechanism.
#[derive(Clone, Copy)]
pub struct Attention {
    /// `[values, 4 · units]`
    pub(crate) context: ParamId,
    pub(crate) scorer: Option<Scorer>,
}

/// Content-based scoring is the case of no channels.
#[derive(Clone, Copy)]
pub(crate) struct Scorer {
    keys: Linear,
    /// `[1, size]`
    pub score: ParamId,
    /// `[channels, 2 · reach + 1]`
    pub filters: ParamId,
    /// `[size, channels]`
    pub mix: ParamId,
}

impl Attention {
    pub(super) fn new(
        builder: &mut Builder,
        name: &str,
        shape: AttentionShape,
        gates: usize,
    ) -> Result<Self, ShapeError> {
        let context = builder.add(format!("{name}.context"), shape.values, gates, Init::FanIn)?;
        let (size, channels, reach) = match shape.scoring {
            Scoring::Uniform => return Ok(Self { context, scorer: None }),
            Scoring::Content { size } => (size, 0, 0),
            Scoring::Location { size, channels, reach } => (size, channels, reach),
        };
        let scorer = Scorer {
            keys: Linear::new(builder, &format!("{name}.keys"), shape.values, size)?,
            score: builder.add(
                format!("{name}.score"),
                1,
                size,
                Init::Uniform(4.0 / (size as f32).sqrt()),
            )?,
            filters: builder.add(
                format!("{name}.filters"),
                channels,
                2 * reach + 1,
                Init::Uniform(0.5),
            )?,
            mix: builder.add(format!("{name}.mix"), size, channels, Init::Uniform(1.0))?,
        };
        Ok(Self { context, scorer: Some(scorer) })
    }

    pub(super) fn keys(&self) -> Option<Linear> {
        self.scorer.map(|scorer| scorer.keys)
    }
}

/// One direction's attention over one sequence's frames.
pub(super) struct Listener<'p> {
    params: &'p Params,
    scorer: Option<Scorer>,
    values: Var,
    /// This sequence's rows of `values`.
    rows: Range<usize>,
    /// The number of frames, rounded up to whole vectors.
    padded: usize,
    reach: usize,
    /// `[size, padded]`
    keys: Matrix,
    /// `[1 + steps, reach + padded + reach]`: where attention begins, then each step's weights.
    history: Vec<f32>,
    /// `[channels, padded]`, for the current step.
    location: Matrix,
    /// `[padded]`, for the current step and one `a`.
    hidden: Vec<f32>,
}

/// The gradients that one [`Listener`] gathers over its steps.
pub(super) struct ListenerGradients {
    scorer: Option<Scorer>,
    rows: Range<usize>,
    /// `[padded]`: what the next step's location features ask of this step's weights.
    carried: Vec<f32>,
    /// `[steps, values]`
    contexts: Matrix,
    /// `[frames, values]`, once finished.
    values: Matrix,
    /// `[size, padded]`; `[frames, size]` once finished.
    keys: Matrix,
    score: Matrix,
    filters: Matrix,
    mix: Matrix,
}

impl<'p> Listener<'p> {
    pub fn new(
        params: &'p Params,
        attention: Attention,
        direction: Direction,
        memory: &Memory,
        keys: Option<&Matrix>,
        sequence: usize,
    ) -> Self {
        let rows = memory.frames.rows(sequence);
        let padded = rows.len().next_multiple_of(LANES);
        let filters = attention.scorer.map(|scorer| params.value(scorer.filters));
        let (channels, reach) =
            filters.map_or((0, 0), |filters| (filters.rows(), filters.cols() / 2));
        let mut transposed = Matrix::zeros(keys.map_or(0, Matrix::cols), padded);
        if let Some(keys) = keys {
            transpose(
                keys.slice(rows.clone()),
                keys.cols(),
                transposed.values_mut(),
                padded,
                rows.len(),
                keys.cols(),
            );
        }
        let mut history = vec![0.0; padded + 2 * reach];
        if !rows.is_empty() {
            history[reach + if direction == Direction::Forward { 0 } else { rows.len() - 1 }] = 1.0;
        }
        Self {
            params,
            scorer: attention.scorer,
            values: memory.values.clone(),
            rows,
            padded,
            reach,
            keys: transposed,
            history,
            location: Matrix::zeros(channels, padded),
            hidden: vec![0.0; padded],
        }
    }

    pub fn frames(&self) -> usize {
        self.rows.len()
    }

    fn stride(&self) -> usize {
        self.padded + 2 * self.reach
    }

    fn steps(&self) -> usize {
        self.history.len().checked_div(self.stride()).map_or(0, |rows| rows - 1)
    }

    /// The attention weights of `step`.
    pub fn weights(&self, step: usize) -> &[f32] {
        if self.rows.is_empty() {
            &[]
        } else {
            &self.history[(step + 1) * self.stride() + self.reach..][..self.frames()]
        }
    }

    #[inline(always)]
    fn compute_location(&mut self, scorer: Scorer, step: usize) {
        let (filters, previous) =
            (self.params.value(scorer.filters), &self.history[step * self.stride()..]);
        self.location.values_mut().fill(0.0);
        for channel in 0..filters.rows() {
            add_weighted_rows(self.location.row_mut(channel), filters.row(channel), previous, 1);
        }
    }

    #[inline(always)]
    fn compute_hidden(&mut self, a: usize, query: f32, mix: &[f32]) {
        update(&mut self.hidden, self.keys.row(a), |_, key| key + query);
        add_weighted_rows(&mut self.hidden, mix, self.location.values(), self.padded);
        update(&mut self.hidden, self.keys.row(a), |hidden, _| tanh(hidden));
    }

    /// Takes the next step, and adds its context to `context`.
    pub fn attend(&mut self, query: &[f32], context: &mut [f32]) {
        if self.rows.is_empty() {
            return;
        }
        let (step, frames, params) = (self.steps(), self.frames(), self.params);
        let first = self.history.len() + self.reach;
        self.history.resize(self.history.len() + self.stride(), 0.0);
        vectorise(
            #[inline(always)]
            || {
                if let Some(scorer) = self.scorer {
                    let (score, mix) =
                        (params.value(scorer.score).values(), params.value(scorer.mix));
                    self.compute_location(scorer, step);
                    for (a, &query) in query.iter().enumerate() {
                        self.compute_hidden(a, query, mix.row(a));
                        add_scaled(
                            &mut self.history[first..][..self.padded],
                            score[a],
                            &self.hidden,
                        );
                    }
                }
                let (weights, padding) = self.history[first..].split_at_mut(frames);
                padding.fill(0.0);
                softmax(weights);
                add_weighted_rows(
                    context,
                    weights,
                    self.values.slice(self.rows.clone()),
                    context.len(),
                );
            },
        );
    }

    pub fn zero_gradients(&self) -> ListenerGradients {
        let (size, channels) = (self.keys.rows(), self.location.rows());
        ListenerGradients {
            scorer: self.scorer,
            rows: self.rows.clone(),
            carried: vec![0.0; self.padded],
            contexts: Matrix::zeros(self.steps(), self.values.cols()),
            values: Matrix::zeros(self.frames(), self.values.cols()),
            keys: Matrix::zeros(size, self.padded),
            score: Matrix::zeros(1, size),
            filters: Matrix::zeros(channels, 2 * self.reach + 1),
            mix: Matrix::zeros(size, channels),
        }
    }

    /// Goes back through `step`, replacing `query` by its gradient.
    pub fn backward(
        &mut self,
        step: usize,
        query: &mut [f32],
        d_context: &[f32],
        d_weights: Option<&[f32]>,
        sums: &mut ListenerGradients,
    ) {
        if self.rows.is_empty() {
            return query.fill(0.0);
        }
        sums.contexts.row_mut(step).copy_from_slice(d_context);
        let Some(scorer) = self.scorer else { return };
        let (frames, padded, reach, params) = (self.frames(), self.padded, self.reach, self.params);
        let (score, mix, filters) = (
            params.value(scorer.score).values(),
            params.value(scorer.mix),
            params.value(scorer.filters),
        );
        let mut d_scores = std::mem::replace(&mut sums.carried, vec![0.0; padded]);
        // Padded like the history, so that the transposed convolution reads zeros past either end.
        let mut d_location = Matrix::zeros(filters.rows(), self.stride());
        let (mut d_hiddens, mix_by_channel) =
            (Matrix::zeros(HIDDEN_BLOCK, padded), mix.transposed());
        vectorise(
            #[inline(always)]
            || {
                let (d, padding) = d_scores.split_at_mut(frames);
                padding.fill(0.0);
                add_row_dots(d, d_context, self.values.slice(self.rows.clone()), d_context.len());
                if let Some(d_weights) = d_weights {
                    add_scaled(d, 1.0, d_weights);
                }
                let expected = dot(d, self.weights(step));
                update(d, self.weights(step), |d, weight| weight * (d - expected));

                self.compute_location(scorer, step);
                for (a, query) in query.iter_mut().enumerate() {
                    self.compute_hidden(a, *query, mix.row(a));
                    sums.score.values_mut()[a] += dot(&d_scores, &self.hidden);
                    let (d_hidden, score) = (&mut self.hidden, score[a]);
                    update(d_hidden, &d_scores, |hidden, d| d * score * (1.0 - hidden * hidden));
                    *query = sum(d_hidden);
                    add_scaled(sums.keys.row_mut(a), 1.0, d_hidden);
                    add_row_dots(sums.mix.row_mut(a), d_hidden, self.location.values(), padded);
                    d_hiddens.row_mut(a % HIDDEN_BLOCK).copy_from_slice(d_hidden);
                    if (a + 1) % HIDDEN_BLOCK == 0 || a + 1 == mix.rows() {
                        for channel in 0..mix.cols() {
                            let mix = &mix_by_channel.row(channel)[a - a % HIDDEN_BLOCK..=a];
                            add_weighted_rows(
                                &mut d_location.row_mut(channel)[reach..][..padded],
                                mix,
                                d_hiddens.values(),
                                padded,
                            );
                        }
                    }
                }
                for channel in 0..filters.rows() {
                    let d = d_location.row(channel);
                    add_row_dots(
                        sums.filters.row_mut(channel),
                        &d[reach..][..padded],
                        &self.history[step * self.stride()..],
                        1,
                    );
                    let reversed: Vec<f32> = filters.row(channel).iter().rev().copied().collect();
                    add_weighted_rows(&mut sums.carried, &reversed, d, 1);
                }
            },
        );
    }

    /// Completes the gradients of the keys and values after the last backward step.
    pub fn finish(&self, sums: &mut ListenerGradients) {
        let (frames, size) = (self.frames(), self.keys.rows());
        let weights = Matrix::new(
            self.steps(),
            frames,
            (0..self.steps()).flat_map(|step| self.weights(step)).copied().collect(),
        );
        add_transposed_product(&weights, &sums.contexts, &mut sums.values, self.params.precision());
        let by_size = std::mem::replace(&mut sums.keys, Matrix::zeros(frames, size));
        transpose(by_size.values(), self.padded, sums.keys.values_mut(), size, size, frames);
    }
}

impl ListenerGradients {
    pub fn add_to(self, backward: &mut Backward<'_>, values: Option<&Var>, keys: Option<&Var>) {
        for (var, gradient) in [(values, &self.values), (keys, &self.keys)] {
            if let Some(sum) = var.and_then(|var| backward.sum_for(var)) {
                sum.scatter_add(gradient, self.rows.clone(), 0);
            }
        }
        if let Some(Scorer { score, filters, mix, .. }) = self.scorer {
            for (id, gradient) in [(score, &self.score), (filters, &self.filters), (mix, &self.mix)]
            {
                backward.params.of(id).scatter_add(gradient, 0..gradient.rows(), 0);
            }
        }
    }
}
