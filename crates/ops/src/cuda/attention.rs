//! The attention of a layer, step by step for all lanes and both directions at once.

use yodomi_kernels::{Argument, Arguments, Array, BLOCK, Buffer, Error, Grid, Module, Pair, WARP};

use super::lstm::Layer;
use super::module;
use crate::graph::Backward;
use crate::{Attention, Graph, Memory, Sequences, Tensor, Var};

/// More would not fit in a block's shared memory.
const MOST_CHANNELS: usize = 40;
/// The columns that a block takes where a part is some of the values or keys.
const COLUMNS: usize = 64;
/// The frames that a block of `attention_values_backward` takes.
const VALUE_FRAMES: usize = 8;

/// A layer's attention over one batch.
pub(super) struct Attending {
    kernels: Module,
    mechanisms: Vec<Attention>,
    values: Var,
    /// Of each direction; none if attention is uniform.
    keys: Vec<Var>,
    /// Each direction's `[rows, most frames]`, which the steps fill.
    pub weights: Vec<Var>,
    scorers: Array,
    filters: Array,
    locations: Array,
    lanes: Buffer,
    /// The current step's scores.
    scores: Array,
    /// `[slots, values]`
    contexts: Array,
    size: usize,
    channels: usize,
    taps: usize,
}

impl Argument for Attending {
    fn write(&self, out: &mut Arguments) {
        let number = self.contexts.view().number();
        let keys: Pair<'_> =
            self.keys.iter().map(|keys| keys.value.operand(number).view()).collect();
        let weights: Pair<'_> = self.weights.iter().map(Var::array).collect();
        let Self { values, scorers, filters, locations, lanes, size, taps, .. } = self;
        out.record(&[
            values.value.operand(number),
            &keys,
            &weights,
            scorers,
            filters,
            locations,
            lanes,
            size,
            taps,
        ]);
    }
}

impl Attending {
    pub fn new(
        graph: &mut Graph<'_>,
        layer: &Layer<'_>,
        sequences: &Sequences,
        memory: &Memory,
        keys: Vec<Option<Var>>,
    ) -> Self {
        let (params, directions) = (layer.params, layer.directions.len());
        let mechanisms: Vec<Attention> =
            layer.directions.iter().filter_map(|lstm| lstm.attention).collect();
        assert_eq!(mechanisms.len(), directions, "all directions attend, or none");
        let (size, (channels, taps)) = mechanisms[0].scorer.map_or((0, (0, 0)), |scorer| {
            (params.tensor(scorer.score).cols(), params.array(scorer.filters).shape())
        });
        if channels > MOST_CHANNELS {
            Error::TooLarge(format!("speech.channels above {MOST_CHANNELS}")).raise();
        }
        // The size of a `Record`.
        let record = channels / 4 * 4 + 4;
        let (slots, most_frames) = (layer.gates.rows(), memory.frames.longest());
        let lane = |&sequence: &usize| {
            let frames = memory.frames.rows(sequence);
            [frames.start, frames.len(), sequences.rows(sequence).len()]
        };
        let taps = if channels > 0 { taps } else { 0 };
        let attending = Self {
            kernels: module("attention.cu", params.number()).with("CHANNELS", channels),
            values: memory.values.clone(),
            keys: keys.into_iter().flatten().collect(),
            weights: (0..directions)
                .map(|_| graph.var(Array::zeros(sequences.total(), most_frames)))
                .collect(),
            scorers: Array::zeros(directions, size.next_multiple_of(8) * record),
            filters: Array::zeros(directions, taps * record),
            locations: Array::unset(
                if graph.is_training() { slots } else { 0 },
                most_frames * record,
            ),
            lanes: Buffer::ints(layer.lanes.iter().flat_map(lane)),
            scores: layer.scratch(most_frames),
            contexts: Array::padded(slots, memory.values.cols(), params.number()),
            mechanisms,
            size,
            channels,
            taps,
        };
        for (d, scorer) in attending.mechanisms.iter().filter_map(|it| it.scorer).enumerate() {
            let [score, mix, filters] =
                [scorer.score, scorer.mix, scorer.filters].map(|id| params.array(id));
            let grid = Grid::each((size.max(taps), 1));
            attending.kernels.launch(
                "pack_scorer",
                grid,
                &[&attending, &d, &score, &mix, &filters],
            );
        }
        attending
    }

    fn tiles(&self) -> usize {
        self.scores.cols().div_ceil(WARP)
    }

    /// Launches a kernel of one step, with `parts` blocks for each direction and running lane.
    fn launch_step(
        &self,
        kernel: &str,
        parts: usize,
        layer: &Layer<'_>,
        step: usize,
        rest: &[&dyn Argument],
    ) {
        let grid = Grid::blocks(parts * layer.directions.len(), layer.running(step), 1);
        let first: [&dyn Argument; 3] = [layer, self, &step];
        self.kernels.launch(kernel, grid, &[&first, rest].concat());
    }

    /// Attends with the step's queries, and adds the contexts' products to its gates.
    pub fn step(&self, layer: &Layer<'_>, step: usize) {
        self.launch_step("attention_scores", self.tiles(), layer, step, &[&self.scores]);
        let parts = self.contexts.cols().div_ceil(COLUMNS);
        self.launch_step("attention_context", parts, layer, step, &[&self.scores, &self.contexts]);
        for (d, attention) in self.mechanisms.iter().enumerate() {
            let gates = layer.gates.slice(layer.slots(d, step)).columns(0..4 * layer.units);
            gates.add_product(
                self.contexts.slice(layer.slots(d, step)),
                layer.params.operand(attention.context),
            );
        }
    }

    pub fn into_backward(
        self,
        layer: &Layer<'_>,
        backward: &mut Backward<'_>,
    ) -> AttendingBackward {
        AttendingBackward {
            from_loss: self
                .weights
                .iter()
                .map(|weights| backward.take(weights).unwrap_or_default())
                .collect(),
            d_contexts: Array::unset(self.contexts.rows(), self.contexts.cols()),
            d_weights: layer.scratch(self.scores.cols()),
            d_locations: Array::unset(self.locations.rows(), self.locations.cols()),
            query_parts: layer.scratch(self.tiles() * self.size),
            forward: self,
        }
    }
}

/// The backward pass of an [`Attending`]. A kernel takes it as `Gradients`.
pub(super) struct AttendingBackward {
    forward: Attending,
    /// The gradient of each direction's weights; empty if no loss depends on them.
    from_loss: Vec<Tensor>,
    d_contexts: Array,
    d_weights: Array,
    d_locations: Array,
    query_parts: Array,
}

impl Argument for AttendingBackward {
    fn write(&self, out: &mut Arguments) {
        out.record(&[&self.d_contexts, &self.d_weights, &self.d_locations, &self.query_parts]);
    }
}

impl AttendingBackward {
    /// From the gradient of the step's gates, writes that of its queries beside it.
    pub fn step(&self, layer: &Layer<'_>, step: usize, d_gates: &Array) {
        let forward = &self.forward;
        for (d, attention) in forward.mechanisms.iter().enumerate() {
            let d_gates = d_gates.slice(layer.slots(d, step)).columns(0..4 * layer.units);
            let weights = layer.params.operand(attention.context);
            self.d_contexts.slice(layer.slots(d, step)).set_product(d_gates, weights.transposed());
        }
        if forward.size > 0 {
            let from_loss: Pair<'_> = self.from_loss.iter().map(|it| it.array().view()).collect();
            let (tiles, parts) = (forward.tiles(), forward.size.div_ceil(BLOCK));
            forward.launch_step(
                "attention_weights_backward",
                tiles,
                layer,
                step,
                &[self, &from_loss],
            );
            forward.launch_step("attention_scores_backward", tiles, layer, step, &[self]);
            forward.launch_step("attention_query_backward", parts, layer, step, &[self, d_gates]);
        }
    }

    /// Sums over all the steps, once they are done.
    pub fn add_gradients(&self, layer: &Layer<'_>, backward: &mut Backward<'_>, d_gates: &Array) {
        let forward @ Attending { kernels, size, channels, .. } = &self.forward;
        let (directions, lanes, tiles) =
            (layer.directions.len(), layer.lanes.len(), forward.tiles());
        let by_columns = |parts: usize, cols: usize| Grid {
            threads: COLUMNS,
            ..Grid::blocks(parts, lanes, cols.div_ceil(COLUMNS))
        };
        if let Some(d_values) = backward.input(&forward.values) {
            let grid =
                by_columns(forward.scores.cols().div_ceil(VALUE_FRAMES), forward.values.cols());
            kernels.launch("attention_values_backward", grid, &[layer, forward, self, &d_values]);
        }

        let d_keys: Vec<Array> =
            forward.keys.iter().map(|keys| Array::zeros(keys.rows(), *size)).collect();
        let pair: Pair<'_> = d_keys.iter().map(Array::view).collect();
        let scorer_parts = Array::unset(directions * lanes * tiles, size * (channels + 1));
        let grid = by_columns(directions * tiles, *size);
        kernels.launch("attention_keys_backward", grid, &[layer, forward, &pair, &scorer_parts]);
        forward.keys.iter().zip(d_keys).for_each(|(keys, d_keys)| backward.add(keys, d_keys));

        let filter_parts = Array::unset(d_gates.rows(), channels * forward.taps);
        let grid =
            Grid::blocks(directions * layer.steps.count(), lanes, usize::from(*channels > 0));
        kernels.launch("attention_filters_backward", grid, &[layer, forward, self, &filter_parts]);

        for (d, attention) in forward.mechanisms.iter().enumerate() {
            let d_gates = d_gates.slice(layer.all(d)).columns(0..4 * layer.units);
            let contexts = forward.contexts.slice(layer.all(d));
            backward.weights(attention.context).add_product(contexts.transposed(), d_gates);
            let Some(scorer) = attention.scorer else { continue };
            let parts = scorer_parts.slice(d * lanes * tiles..(d + 1) * lanes * tiles);
            backward.weights(scorer.mix).flat().add_sum(parts.columns(0..size * channels));
            backward
                .weights(scorer.score)
                .add_sum(parts.columns(size * channels..scorer_parts.cols()));
            backward.weights(scorer.filters).flat().add_sum(filter_parts.slice(layer.all(d)));
        }
    }
}
