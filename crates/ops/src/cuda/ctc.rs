//! The CTC loss, and forced alignment without a band.

use std::ops::Range;

use yodomi_kernels::{Argument, Arguments, Array, Buffer, Grid, Module, Number, Pair, WARP};

use super::softmax::log_softmax;
use super::{starts, total};
use crate::{Graph, Sequences, Var};

static KERNELS: Module = Module::new("ctc.cu");

struct Batch {
    log_p: Array,
    frames: Buffer,
    starts: Buffer,
    units: Buffer,
    is_used: Buffer,
    sequences: usize,
    most_states: usize,
}

impl Batch {
    /// `targets` have been through [`feasible`].
    fn new(scores: &Var, sequences: &Sequences, targets: &[Option<&[u32]>]) -> Self {
        let units: Vec<&[u32]> = targets.iter().map(|target| target.unwrap_or_default()).collect();
        let lengths = Sequences::new(units.iter().map(|target| target.len()));
        Self {
            log_p: log_softmax(scores.array()),
            frames: starts(sequences),
            starts: starts(&lengths),
            units: Buffer::of(&units.concat()),
            is_used: Buffer::ints(targets.iter().map(|target| target.is_some().into())),
            sequences: sequences.count(),
            most_states: 2 * lengths.longest() + 1,
        }
    }

    /// A value for each frame and state.
    fn lattice(&self) -> Array {
        Array::padded(self.log_p.rows(), self.most_states, Number::F64)
    }
}

impl Argument for Batch {
    fn write(&self, out: &mut Arguments) {
        let Self { log_p, frames, starts, units, is_used, sequences, .. } = self;
        out.record(&[log_p, frames, starts, units, is_used, sequences]);
    }
}

/// The targets that have a frame for each unit, and for a blank between equal units.
fn feasible<'a>(sequences: &Sequences, targets: &[Option<&'a [u32]>]) -> Vec<Option<&'a [u32]>> {
    let needed =
        |target: &[u32]| target.len() + target.windows(2).filter(|pair| pair[0] == pair[1]).count();
    (sequences.iter().zip(targets))
        .map(|(frames, target)| target.filter(|target| frames.len() >= needed(target).max(1)))
        .collect()
}

impl Graph<'_> {
    pub(crate) fn gpu_ctc_loss(
        &mut self,
        scores: &Var,
        sequences: &Sequences,
        targets: &[Option<&[u32]>],
        weight: f32,
    ) -> f64 {
        let batch = Batch::new(scores, sequences, &feasible(sequences, targets));
        let lattices = [batch.lattice(), batch.lattice()];
        let sums: Pair<'_> = lattices.iter().map(Array::view).collect();
        KERNELS.launch("ctc_sums", Grid::blocks(batch.sequences, 2, 1), &[&batch, &sums]);
        let (losses, gradient) =
            (Array::zeros(batch.sequences, 1), Array::unset(scores.rows(), scores.cols()));
        let grid = Grid { threads: WARP, ..Grid::blocks(scores.rows(), 1, 1) };
        KERNELS.launch("ctc_gradient", grid, &[&losses, &gradient, &batch, &sums, &weight]);
        self.gpu_loss(scores, gradient);
        total(&losses)
    }

    pub(crate) fn gpu_ctc_alignments(
        &self,
        scores: &Var,
        sequences: &Sequences,
        targets: &[Option<&[u32]>],
    ) -> Vec<Option<Vec<Range<usize>>>> {
        let targets = feasible(sequences, targets);
        if targets.iter().all(Option::is_none) {
            return vec![None; targets.len()];
        }
        let (batch, path) =
            (Batch::new(scores, sequences, &targets), Array::zeros(scores.rows(), 1));
        let grid = Grid::blocks(batch.sequences, 1, 1);
        KERNELS.launch("ctc_align", grid, &[path.buffer(), &batch, &batch.lattice()]);
        let states: Vec<u32> = path.buffer().download();
        // States never fall along a path, so each unit's frames are found by bisection.
        let spans = |(frames, target): (Range<usize>, Option<&[u32]>)| {
            let first =
                |state: usize| states[frames.clone()].partition_point(|&at| (at as usize) < state);
            Some((0..target?.len()).map(|unit| first(2 * unit + 1)..first(2 * unit + 2)).collect())
        };
        sequences.iter().zip(targets).map(spans).collect()
    }
}
