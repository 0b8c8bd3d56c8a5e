//! The CRF's loss when the right path is uncertain, or known only in part.

use crate::crf::Chain;
use crate::{Graph, Matrix, ParamId, Sequences, Var};

/// The score of a state that a set rules out.
const RULED_OUT: f32 = -1e4;

/// The paths that pass through given states, and how likely it is that the right one is among them.
#[derive(Clone, Debug, PartialEq)]
pub struct PathSet {
    /// `[positions]`: bit `s` is set if state `s` is admitted.
    pub states: Vec<u32>,
    /// The weights of a sequence's sets sum to one.
    pub weight: f32,
}

impl Graph<'_> {
    /// Adds `weight · Σₖ wₖ · -log P(the path is in set k)` for each sequence's sets to the loss, and
    /// returns the unweighted sum. It runs on the CPU, whatever the device.
    pub fn crf_soft_loss(
        &mut self,
        emissions: &Var,
        sequences: &Sequences,
        (chain, transitions): (&Chain, Option<ParamId>),
        targets: &[Vec<PathSet>],
        weight: f32,
    ) -> f64 {
        let mut d_emissions = Matrix::zeros(emissions.rows(), emissions.cols());
        let mut d_transitions = vec![0.0; chain.scores.len()];
        let mut steps = d_transitions.clone();
        let mut loss = 0.0;
        for (rows, sets) in sequences.iter().zip(targets).filter(|(rows, _)| !rows.is_empty()) {
            // The loss is log Z - Σₖ wₖ log Zₖ, and each logarithm's gradient is its expected counts.
            let mut add = |scores: &[f32], factor: f32| {
                steps.fill(0.0);
                let posterior = chain.forward_backward(scores, Some(&mut steps));
                let sums = d_emissions.slice_mut(rows.clone()).iter_mut();
                sums.zip(posterior.marginals.values()).for_each(|(sum, p)| *sum += factor * p);
                let factor = f64::from(factor);
                d_transitions
                    .iter_mut()
                    .zip(&steps)
                    .for_each(|(sum, count)| *sum += factor * count);
                loss += factor * posterior.log_partition;
            };
            let scores = emissions.slice(rows.clone());
            add(scores, 1.0);
            for set in sets {
                let mut admitted = scores.to_vec();
                for (row, states) in admitted.chunks_exact_mut(emissions.cols()).zip(&set.states) {
                    let others = row.iter_mut().enumerate().filter(|(s, _)| states >> s & 1 == 0);
                    others.for_each(|(_, score)| *score = RULED_OUT);
                }
                add(&admitted, -set.weight);
            }
        }
        self.chain_loss(emissions, d_emissions, transitions, d_transitions, weight);
        loss
    }
}
