//! The kernels at the sizes of real models, each with a count of its work.

use rand::{Rng, SeedableRng};
use yodomi_features::Kind;
use yodomi_ops::crf::Chain;
use yodomi_ops::{
    AttentionShape, Builder, Direction, Gradients, Graph, Lstm, Matrix, Memory, Packed, Params,
    Precision, Random, Scoring, Sequences, Var,
};

use crate::fastest;

/// One run of a kernel.
pub struct Run {
    pub seconds: f64,
    /// Multiplications and additions, in `precision`.
    pub operations: usize,
    pub precision: Precision,
    /// The size of what it must read, if that may take longer, and how many times.
    pub reads: Option<(usize, usize)>,
}

fn noise(rows: usize, cols: usize) -> Matrix {
    let random = &mut Random::seed_from_u64(0);
    Matrix::new(rows, cols, (0..rows * cols).map(|_| random.random_range(-1.0..1.0)).collect())
}

fn bytes_of(precision: Precision) -> usize {
    match precision {
        Precision::F32 => 4,
        Precision::Bf16 => 2,
        Precision::Int8 => 1,
    }
}

/// Converting the inputs is timed, and packing the weights is not.
pub fn product(rows: usize, inner: usize, cols: usize, precision: Precision) -> Run {
    let (x, weights) = (noise(rows, inner), Packed::new(&noise(inner, cols), precision));
    let mut out = Matrix::zeros(rows, cols);
    Run {
        seconds: fastest(|| weights.add_product(x.values(), inner, out.values_mut(), cols)),
        operations: 2 * rows * inner * cols,
        precision,
        reads: Some((inner * cols * bytes_of(precision), 1)),
    }
}

/// One direction of a layer over a batch of equal lengths.
pub struct Layer {
    pub batch: usize,
    pub steps: usize,
    pub inputs: usize,
    pub units: usize,
    pub precision: Precision,
}

impl Layer {
    fn build(&self, attention: Option<AttentionShape>) -> (Params, Lstm) {
        let mut builder = Builder::random(0);
        let lstm =
            Lstm::new(&mut builder, "", Direction::Forward, self.inputs, self.units, attention);
        let mut params = builder.finish();
        params.set_precision(self.precision);
        (params, lstm.expect("new weights fit"))
    }

    /// Weights in a floating-point type are trained: the backward pass is timed too.
    fn trains(&self) -> bool {
        self.precision != Precision::Int8
    }

    fn seconds(&self, (params, lstm): &(Params, Lstm), memory: Option<&Memory>) -> f64 {
        let x = Var::constant(noise(self.batch * self.steps, self.inputs));
        let sequences = Sequences::new(vec![self.steps; self.batch]);
        let mut gradients = Gradients::zeros(params);
        fastest(|| {
            let mut graph =
                if self.trains() { Graph::training(params, 0) } else { Graph::inference(params) };
            graph.attending_lstm(&x, &sequences, &[*lstm], memory);
            graph.backward(&mut gradients);
        })
    }

    /// Only its products count as work. The inputs take no gradient, and the first step has no state.
    pub fn lstm(&self) -> Run {
        let (of_inputs, of_states) = if self.trains() { (2, 3) } else { (1, 1) };
        let inner =
            of_inputs * self.steps * self.inputs + of_states * (self.steps - 1) * self.units;
        let state_weights = 4 * self.units * self.units * bytes_of(self.precision);
        Run {
            seconds: self.seconds(&self.build(None), None),
            operations: 2 * self.batch * inner * 4 * self.units,
            precision: self.precision,
            reads: Some((state_weights, self.steps - 1)),
        }
    }

    /// What the paper's attention adds to the layer. Only its f32 work counts: the convolutions,
    /// and the hidden layer, where a tanh is 14 operations.
    pub fn attention(&self, frames: usize) -> Run {
        let (size, channels, reach) = (320, 10, 100);
        let scoring = Scoring::Location { size, channels, reach };
        let layer = self.build(Some(AttentionShape { values: 2 * self.units, scoring }));
        let memory = Memory {
            values: Var::constant(noise(self.batch * frames, 2 * self.units)),
            frames: Sequences::new(vec![frames; self.batch]),
        };
        let convolutions = 2 * channels * (2 * reach + 1);
        let forward = convolutions + size * (2 * channels + 17);
        let backward = forward + 2 * convolutions + size * (4 * channels + 6);
        let per_frame = forward + if self.trains() { backward } else { 0 };
        Run {
            seconds: self.seconds(&layer, Some(&memory)) - self.seconds(&layer, None),
            operations: self.batch * self.steps * frames * per_frame,
            precision: Precision::F32,
            reads: None,
        }
    }
}

fn in_f32(seconds: f64, operations: usize) -> Run {
    Run { seconds, operations, precision: Precision::F32, reads: None }
}

/// The marginals and the best path: three passes over the transitions.
pub fn crf(positions: usize, states: usize) -> Run {
    let chain = Chain::new(states, Some(&noise(states + 1, states + 1)), |_, _| true);
    let emissions = noise(positions, states);
    let decode = || (chain.posterior(emissions.values()), chain.viterbi(emissions.values()));
    in_f32(fastest(decode), positions * 3 * 2 * states * states)
}

/// Ten seconds at 16 kHz.
pub fn features(kind: Kind) -> Run {
    let per_frame = match kind {
        // Two resamplings, the correlations, their interpolation, and an addition and a
        // comparison for each state with the 27 pivots and with the 16 states of a block.
        Kind::Pitch => 2 * 40 * 2 * 16 + 3 * 100 * 75 + 417 * 2 * 10 + 417 * 2 * (27 + 16),
        // The window, a real FFT at 2.5 N log₂ N, the power, and two filters for each frequency.
        _ => 400 * 6 + 5 * 256 * 9 + 256 * 3 + 256 * 2 * 2,
    };
    let samples = noise(1, 160_000);
    let extract = || yodomi_features::from_samples(samples.values(), 16_000, kind);
    in_f32(fastest(extract), 1000 * per_frame)
}
