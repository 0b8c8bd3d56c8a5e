//! The recurrence of a layer that attends: for each step one launch, from the cell to the next
//! context, and one product for all lanes and both directions.

use yodomi_kernels::{Argument, Arguments, Array, Buffer, Grid, Module, Pair, View, WARP, padded};

use super::lstm::Layer;
use super::{gather, module, scatter_add};
use crate::graph::Backward;
use crate::recurrent::attention::Scorer;
use crate::{Attention, Graph, Memory, ParamId, Sequences, Tensor, Var};

/// `TILE`, `CHUNK` and `SWEEP_THREADS` in the kernels.
const TILE: usize = 16;
const CHUNK: usize = 32;
const STEP_THREADS: usize = 512;
/// The threads of a block in the sums over all steps.
const SUM_THREADS: usize = 128;
/// Room for a `Packed` of either number type.
const PACKED_WORDS: usize = 512;

/// A layer's attention over one batch. A kernel takes it as `Attention`, which gives the shapes.
pub(super) struct Attending {
    kernels: Module,
    mechanisms: Vec<Attention>,
    values: Var,
    /// Of each direction; none if attention is uniform.
    keys: Vec<Var>,
    /// Each direction's `[rows, most frames]`, which the steps fill.
    pub weights: Vec<Var>,
    /// Each direction's weights from a row of `Layer::before` to the gates.
    gate_weights: Array,
    query_weights: Array,
    scores: Array,
    filters: Array,
    mixes: Array,
    queries: Array,
    locations: Array,
    lanes: Buffer,
    size: usize,
    channels: usize,
    taps: usize,
    context_column: usize,
    /// The tiles that the longest lane's frames fill.
    frame_tiles: usize,
}

impl Argument for Attending {
    fn write(&self, out: &mut Arguments) {
        let number = self.gate_weights.view().number();
        let keys: Pair<'_> =
            self.keys.iter().map(|keys| keys.value.operand(number).view()).collect();
        let weights: Pair<'_> = self.weights.iter().map(Var::array).collect();
        out.record(&[
            self.values.value.operand(number),
            &keys,
            &self.query_weights,
            &self.scores,
            &self.filters,
            &self.mixes,
            &weights,
            &self.queries,
            &self.locations,
            &self.lanes,
            &self.size,
            &self.taps,
            &self.context_column,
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
        let (params, directions, units) = (layer.params, layer.directions.len(), layer.units);
        let mechanisms: Vec<Attention> =
            layer.directions.iter().filter_map(|lstm| lstm.attention).collect();
        assert_eq!(mechanisms.len(), directions, "all directions attend, or none");
        let (size, (channels, taps)) = mechanisms[0].scorer.map_or((0, (0, 0)), |scorer| {
            (params.tensor(scorer.score).cols(), params.array(scorer.filters).shape())
        });
        let taps = if channels > 0 { taps } else { 0 };
        let (groups, whole_size) = (channels.div_ceil(TILE).max(1), size.next_multiple_of(CHUNK));
        let (slots, most_frames) = (layer.gates.rows(), memory.frames.longest());
        let (number, frame_tiles) = (params.number(), most_frames.div_ceil(TILE));
        let lane = |&sequence: &usize| {
            let frames = memory.frames.rows(sequence);
            [frames.start, frames.len(), sequences.rows(sequence).len()]
        };
        let packed =
            |count: usize| Array::unset(directions * count.div_ceil(TILE) * groups, PACKED_WORDS);
        let attending = Self {
            kernels: module("attention.cu", number).with("GROUPS", groups),
            values: memory.values.clone(),
            keys: keys.into_iter().flatten().collect(),
            weights: (0..directions)
                .map(|_| graph.var(Array::zeros(sequences.total(), most_frames)))
                .collect(),
            gate_weights: Array::padded(directions * layer.before.cols(), 4 * units, number)
                .filled(0),
            query_weights: Array::padded(directions * units, size, number),
            scores: Array::zeros(directions, whole_size),
            filters: packed(taps),
            mixes: packed(whole_size),
            queries: Array::unset(slots, padded(size)),
            locations: Array::unset(
                if graph.is_training() { slots } else { 0 },
                frame_tiles * groups * TILE * TILE,
            ),
            lanes: Buffer::ints(layer.lanes.iter().flat_map(lane)),
            context_column: padded(units),
            mechanisms,
            size,
            channels,
            taps,
            frame_tiles,
        };
        attending.pack_weights(layer, groups);
        attending
    }

    fn pack_weights(&self, layer: &Layer<'_>, groups: usize) {
        let (params, units) = (layer.params, layer.units);
        for (d, (lstm, attention)) in layer.directions.iter().zip(&self.mechanisms).enumerate() {
            let (state, first) = (params.array(lstm.state), d * layer.before.cols());
            gather(self.gate_weights.slice(first..first + units), state, None);
            let first = first + self.context_column;
            let for_context = self.gate_weights.slice(first..first + self.values.cols());
            gather(for_context, params.array(attention.context), None);
            let Some(scorer) = attention.scorer else { continue };
            let for_query = state.columns(4 * units..4 * units + self.size);
            gather(self.query_weights.slice(d * units..(d + 1) * units), for_query, None);
            scatter_add(self.scores.slice(d..d + 1), params.array(scorer.score), None);
        }
        let tiles = self.taps.max(self.scores.cols()).div_ceil(TILE);
        let filters = self.pair(layer, |scorer| scorer.filters);
        self.kernels.launch(
            "pack_attention",
            Grid { threads: WARP, ..Grid::blocks(layer.directions.len(), tiles, groups) },
            &[layer, self, &filters, &self.pair(layer, |scorer| scorer.mix)],
        );
    }

    fn pair<'p>(&self, layer: &Layer<'p>, id: fn(Scorer) -> ParamId) -> Pair<'p> {
        let scorers = self.mechanisms.iter().filter_map(|attention| attention.scorer);
        scorers.map(|scorer| layer.params.array(id(scorer))).collect()
    }

    fn gate_weights(&self, layer: &Layer<'_>) -> View<'_> {
        self.gate_weights.view().stacked(layer.directions.len(), 0..layer.before.cols())
    }

    /// Runs all the steps, and writes their states to `y`.
    pub fn forward(&self, layer: &Layer<'_>, y: &Array) {
        let (gates, steps) = (layer.gates.view().columns(0..4 * layer.units), layer.steps.count());
        for step in 0..=steps {
            self.kernels.launch("attention_step", step_grid(layer, step), &[layer, self, &step, y]);
            if step < steps {
                let before = layer.in_step(step, layer.before.view());
                layer.in_step(step, gates).add_product(before, self.gate_weights(layer));
            }
        }
    }

    pub fn into_backward(
        self,
        layer: &Layer<'_>,
        backward: &mut Backward<'_>,
    ) -> AttendingBackward {
        let (slots, frames) = (layer.gates.rows(), self.frame_tiles * TILE);
        AttendingBackward {
            from_loss: self
                .weights
                .iter()
                .map(|weights| backward.take(weights).unwrap_or_default())
                .collect(),
            before: Array::unset(slots, layer.before.cols()),
            scores: Array::unset(slots, frames),
            locations: Array::unset(slots, self.locations.cols()),
            cells: layer.scratch(layer.units),
            weights: layer.scratch(frames),
            carried: layer.scratch(TILE * frames),
            query: layer.scratch(self.scores.cols()),
            query_parts: layer.scratch(self.frame_tiles * self.scores.cols()),
            forward: self,
        }
    }
}

/// A block for each direction of each lane that has `step` or the step before.
fn step_grid(layer: &Layer<'_>, step: usize) -> Grid {
    let lanes = if step == 0 { layer.lanes.len() } else { layer.running(step - 1) };
    Grid { threads: STEP_THREADS, ..Grid::blocks(layer.directions.len() * lanes, 1, 1) }
}

/// The backward pass of an [`Attending`]. A kernel takes it as `Gradients`, which gives the shapes.
pub(super) struct AttendingBackward {
    forward: Attending,
    from_loss: Vec<Tensor>,
    before: Array,
    scores: Array,
    locations: Array,
    cells: Array,
    weights: Array,
    carried: Array,
    query: Array,
    query_parts: Array,
}

impl Argument for AttendingBackward {
    fn write(&self, out: &mut Arguments) {
        let from_loss: Pair<'_> = self.from_loss.iter().map(|it| it.array().view()).collect();
        let Self { before, scores, locations, cells, weights, carried, query, query_parts, .. } =
            self;
        out.record(&[
            &from_loss,
            before,
            scores,
            locations,
            cells,
            weights,
            carried,
            query,
            query_parts,
        ]);
    }
}

impl AttendingBackward {
    /// Goes back through all the steps, and fills `d_gates`.
    pub fn run(&self, layer: &Layer<'_>, d_gates: &Array, dy: &Array) {
        let forward = &self.forward;
        for step in (0..=layer.steps.count()).rev() {
            if step < layer.steps.count() {
                let d_gates = layer.in_step(step, d_gates.view().columns(0..4 * layer.units));
                let weights = forward.gate_weights(layer).transposed();
                layer.in_step(step, self.before.view()).set_product(d_gates, weights);
            }
            forward.kernels.launch(
                "attention_step_backward",
                step_grid(layer, step),
                &[layer, forward, &step, self, d_gates, dy],
            );
        }
    }

    /// Sums over all the steps, once they are done.
    pub fn add_gradients(&self, layer: &Layer<'_>, backward: &mut Backward<'_>, d_gates: &Array) {
        let forward @ &Attending { size, channels, taps, frame_tiles: tiles, .. } = &self.forward;
        let (kernels, lanes) = (&forward.kernels, layer.lanes.len());
        let places = layer.directions.len() * lanes;
        let grid = |x, y, z| Grid { threads: SUM_THREADS, ..Grid::blocks(x, y, z) };
        if let Some(d_values) = backward.input(&forward.values) {
            let grid = grid(lanes, tiles, forward.values.cols().div_ceil(SUM_THREADS));
            kernels.launch("attention_values_backward", grid, &[layer, forward, self, &d_values]);
        }

        let d_keys: Vec<Array> =
            forward.keys.iter().map(|keys| Array::zeros(keys.rows(), size)).collect();
        let pair: Pair<'_> = d_keys.iter().map(Array::view).collect();
        let scorer_parts = Array::zeros(places * tiles, size * (channels + 1));
        kernels.launch(
            "attention_keys_backward",
            grid(places, tiles, size.div_ceil(SUM_THREADS / WARP * CHUNK)),
            &[layer, forward, self, &forward.pair(layer, |it| it.mix), &pair, &scorer_parts],
        );
        forward.keys.iter().zip(d_keys).for_each(|(keys, d_keys)| backward.add(keys, d_keys));

        let filter_parts = Array::unset(d_gates.rows(), channels * taps);
        let grid = grid(places, layer.steps.count(), channels.div_ceil(TILE));
        kernels.launch("attention_filters_backward", grid, &[layer, forward, self, &filter_parts]);

        let context = forward.context_column..forward.context_column + forward.values.cols();
        for (d, attention) in forward.mechanisms.iter().enumerate() {
            let d_gates = d_gates.slice(layer.all(d)).columns(0..4 * layer.units);
            let contexts = layer.before.slice(layer.all(d)).columns(context.clone());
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
