//! The optimiser's step on a GPU: one launch for the gradient's length, and one for the rest.

use yodomi_kernels::{Array, Buffer, Grid, Module};
use yodomi_ops::{Params, Tensor};

use super::{ADADELTA_RHO, ADAM_BETAS, Optimiser, Step};
use crate::Method;

static KERNELS: Module = Module::new("optimiser.cu");
const BLOCKS_PER_MATRIX: usize = 64;

impl Optimiser {
    pub(super) fn gpu_step(
        &mut self,
        params: &mut Params,
        gradients: &mut [Tensor],
        rate: f32,
    ) -> bool {
        let [first, second] = &mut self.averages;
        let tensors = params.tensors_mut().zip(gradients).zip(first.iter_mut().zip(second));
        let table: Vec<[u64; 5]> = tensors
            .map(|((weights, gradient), (first, second))| {
                let size = (weights.rows() * weights.cols()) as u64;
                let address = |tensor: &mut Tensor| tensor.array_mut().buffer().address();
                [address(weights), address(gradient), address(first), address(second), size]
            })
            .collect();
        let (grid, matrices) =
            (Grid::blocks(BLOCKS_PER_MATRIX, table.len(), 1), Buffer::of(&table));
        let squares = Array::unset(table.len(), BLOCKS_PER_MATRIX);
        KERNELS.launch("sum_squares", grid, &[&squares, &matrices]);
        let squares = squares.buffer().download::<f32>().iter().sum();
        let Some(Step { method, epsilon, clip, rate, keep, corrections }) =
            self.begin_step(squares, rate)
        else {
            return false;
        };
        match method {
            Method::AdamW => {
                let ((b1, b2), (c1, c2)) = (ADAM_BETAS, corrections);
                KERNELS.launch(
                    "adamw",
                    grid,
                    &[&matrices, &clip, &rate, &keep, &b1, &b2, &c1, &c2, &epsilon],
                );
            }
            Method::AdaDelta => {
                KERNELS.launch(
                    "adadelta",
                    grid,
                    &[&matrices, &clip, &rate, &keep, &ADADELTA_RHO, &epsilon],
                );
            }
        }
        true
    }
}
