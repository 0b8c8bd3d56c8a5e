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
//! Frames are the vector axis throughout, padded to whole blocks.

use std::ops::Range;

use super::scores::{BLOCK, Keys, ScoreGradients};
use super::{Direction, Memory};
use crate::gemm::add_transposed_product;
use crate::graph::Backward;
use crate::vector::{add_row_dots, add_scaled, add_weighted_rows, dot, softmax, update};
use crate::{Builder, Init, Linear, Matrix, Packed, ParamId, Params, Precision};
use crate::{ShapeError, Var, vectorise};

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
    /// Those rows, packed. Every step reads them all, so bf16 halves its wait for memory.
    packed: Packed,
    /// The number of frames, rounded up to whole blocks.
    padded: usize,
    reach: usize,
    keys: Option<Keys<'p>>,
    /// `[1 + steps, reach + padded + reach]`: where attention begins, then each step's weights.
    history: Vec<f32>,
    /// `[channels, padded]`, for the current step.
    location: Matrix,
}

/// The gradients that one [`Listener`] gathers over its steps.
pub(super) struct ListenerGradients {
    scorer: Option<Scorer>,
    rows: Range<usize>,
    /// The transpose of the listener's values.
    transposed: Packed,
    /// `[padded]`: what the next step's location features ask of this step's weights.
    carried: Vec<f32>,
    /// `[steps, values]`
    contexts: Matrix,
    /// `[frames, values]`, once finished.
    values: Matrix,
    scores: Option<ScoreGradients>,
    filters: Matrix,
}

/// In int8, the many small attention weights would round to zero.
fn values_precision(params: &Params) -> Precision {
    match params.precision() {
        Precision::F32 => Precision::F32,
        Precision::Bf16 | Precision::Int8 => Precision::Bf16,
    }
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
        let padded = rows.len().next_multiple_of(BLOCK);
        let filters = attention.scorer.map(|scorer| params.value(scorer.filters));
        let (channels, reach) =
            filters.map_or((0, 0), |filters| (filters.rows(), filters.cols() / 2));
        let keys = attention.scorer.zip(keys).map(|(scorer, keys)| {
            Keys::new(
                keys.slice(rows.clone()),
                params.value(scorer.score),
                params.value(scorer.mix),
            )
        });
        let (values, size) = (memory.values.slice(rows.clone()), memory.values.cols());
        let mut history = vec![0.0; padded + 2 * reach];
        if !rows.is_empty() {
            history[reach + if direction == Direction::Forward { 0 } else { rows.len() - 1 }] = 1.0;
        }
        Self {
            params,
            scorer: attention.scorer,
            values: memory.values.clone(),
            rows,
            packed: Packed::from_rows(values, size, size, values_precision(params)),
            padded,
            reach,
            keys,
            history,
            location: Matrix::zeros(channels, padded),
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

    fn compute_location(&mut self, step: usize) {
        let Some(scorer) = self.scorer else { return };
        let (filters, previous) =
            (self.params.value(scorer.filters), &self.history[step * self.stride()..]);
        self.location.values_mut().fill(0.0);
        vectorise(
            #[inline(always)]
            || {
                for channel in 0..filters.rows() {
                    let location = self.location.row_mut(channel);
                    add_weighted_rows(location, filters.row(channel), previous, 1);
                }
            },
        );
    }

    /// Takes the next step, and adds its context to `context`.
    pub fn attend(&mut self, query: &[f32], context: &mut [f32]) {
        if self.rows.is_empty() {
            return;
        }
        let (frames, first) = (self.frames(), self.history.len() + self.reach);
        self.compute_location(self.steps());
        self.history.resize(self.history.len() + self.stride(), 0.0);
        let scores = &mut self.history[first..][..self.padded];
        if let Some(keys) = &self.keys {
            keys.score(query, &self.location, scores);
        }
        let (weights, padding) = scores.split_at_mut(frames);
        padding.fill(0.0);
        vectorise(
            #[inline(always)]
            || softmax(weights),
        );
        self.packed.add_product(weights, frames, context, context.len());
    }

    pub fn zero_gradients(&self) -> ListenerGradients {
        let (values, size) = (self.values.slice(self.rows.clone()), self.values.cols());
        ListenerGradients {
            scorer: self.scorer,
            rows: self.rows.clone(),
            transposed: Packed::from_columns(values, size, size, values_precision(self.params)),
            carried: vec![0.0; self.padded],
            contexts: Matrix::zeros(self.steps(), size),
            values: Matrix::zeros(self.frames(), size),
            scores: self.keys.as_ref().map(Keys::zero_gradients),
            filters: Matrix::zeros(self.location.rows(), 2 * self.reach + 1),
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
        self.compute_location(step);
        let (Some(scorer), Some(keys), Some(score_sums)) =
            (self.scorer, &self.keys, &mut sums.scores)
        else {
            return;
        };
        let (frames, padded, reach) = (self.frames(), self.padded, self.reach);
        let mut d_scores = std::mem::replace(&mut sums.carried, vec![0.0; padded]);
        let (d, padding) = d_scores.split_at_mut(frames);
        padding.fill(0.0);
        sums.transposed.add_product(d_context, d_context.len(), d, frames);
        vectorise(
            #[inline(always)]
            || {
                if let Some(d_weights) = d_weights {
                    add_scaled(d, 1.0, d_weights);
                }
                let expected = dot(d, self.weights(step));
                update(d, self.weights(step), |d, weight| weight * (d - expected));
            },
        );
        let d_location = keys.backward(query, &self.location, &d_scores, score_sums);

        let (filters, previous) =
            (self.params.value(scorer.filters), &self.history[step * self.stride()..]);
        // Padded like the history, so that the transposed convolution reads zeros past either end.
        let mut wide = vec![0.0; self.stride()];
        vectorise(
            #[inline(always)]
            || {
                for channel in 0..filters.rows() {
                    let d = d_location.row(channel);
                    add_row_dots(sums.filters.row_mut(channel), d, previous, 1);
                    wide[reach..][..padded].copy_from_slice(d);
                    let reversed: Vec<f32> = filters.row(channel).iter().rev().copied().collect();
                    add_weighted_rows(&mut sums.carried, &reversed, &wide, 1);
                }
            },
        );
    }

    /// Completes the gradient of the values after the last backward step.
    pub fn finish(&self, sums: &mut ListenerGradients) {
        let weights = (0..self.steps()).flat_map(|step| self.weights(step)).copied().collect();
        let weights = Matrix::new(self.steps(), self.frames(), weights);
        add_transposed_product(&weights, &sums.contexts, &mut sums.values, self.params.precision());
    }
}

impl ListenerGradients {
    pub fn add_to(self, backward: &mut Backward<'_>, values: Option<&Var>, keys: Option<&Var>) {
        if let Some(sum) = values.and_then(|values| backward.sum_for(values)) {
            sum.scatter_add(&self.values, self.rows.clone(), 0);
        }
        let Some((scorer, scores)) = self.scorer.zip(self.scores) else { return };
        let [d_keys, d_score, d_mix] = scores.finish(self.rows.len());
        if let Some(sum) = keys.and_then(|keys| backward.sum_for(keys)) {
            sum.scatter_add(&d_keys, self.rows, 0);
        }
        let Scorer { score, filters, mix, .. } = scorer;
        for (id, gradient) in [(score, d_score), (filters, self.filters), (mix, d_mix)] {
            backward.params.of(id).scatter_add(&gradient, 0..gradient.rows(), 0);
        }
    }
}
