//! The CRF's loss, marginals and best paths.

use yodomi_kernels::{Array, Buffer, Grid, Module, Number};

use super::{starts, total};
use crate::crf::{Chain, Decoded};
use crate::{Graph, Matrix, ParamId, Sequences, Var};

static KERNELS: Module = Module::new("crf.cu");

impl Graph<'_> {
    pub(crate) fn gpu_crf_loss(
        &mut self,
        emissions: &Var,
        sequences: &Sequences,
        (chain, transitions): (&Chain, ParamId),
        paths: &[u8],
        weight: f32,
    ) -> f64 {
        let (rows, states, count) = (emissions.rows(), emissions.cols(), sequences.count());
        let (losses, d_emissions) = (Array::zeros(count, 1), Array::unset(rows, states));
        let d_transitions = Array::zeros(count, chain.scores.len());
        KERNELS.launch(
            "crf_loss",
            Grid::blocks(count, 1, 1),
            &[
                &losses,
                &d_emissions,
                &d_transitions,
                &emissions.array(),
                &Array::of(states + 1, states + 1, &chain.scores),
                &starts(sequences),
                &Buffer::ints(paths.iter().map(|&state| state.into())),
                &Array::padded(rows, states, Number::F64),
                &Array::padded(rows, states, Number::F64),
                &weight,
            ],
        );
        self.gpu_loss(emissions, d_emissions);
        self.record(move |backward| {
            backward.weights(transitions).flat().add_sum(d_transitions.view())
        });
        total(&losses)
    }

    pub(crate) fn gpu_crf_decode(
        &self,
        emissions: &Var,
        sequences: &Sequences,
        chain: &Chain,
    ) -> Decoded {
        let (rows, states) = (emissions.rows(), emissions.cols());
        let (marginals, path) = (Array::unset(rows, states), Array::unset(rows, 1));
        KERNELS.launch(
            "crf_decode",
            Grid::blocks(sequences.count(), 1, 1),
            &[
                &marginals,
                path.buffer(),
                &emissions.array(),
                &Array::of(states + 1, states + 1, &chain.scores),
                &starts(sequences),
                &Array::padded(rows, states, Number::F64),
                &Array::padded(rows, states, Number::F64),
            ],
        );
        Decoded {
            marginals: Matrix::new(rows, states, marginals.buffer().download()),
            paths: path.buffer().download::<u32>().into_iter().map(|state| state as u8).collect(),
        }
    }
}
