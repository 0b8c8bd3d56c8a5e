//! Softmax losses: plain, class-factored, and the guide on attention.

use std::ops::Range;

use yodomi_kernels::{Array, Buffer, Grid, Module, View, WARP};

use super::{Groups, scatter_add, total};
use crate::{FactoredSoftmax, Graph, Var};

static KERNELS: Module = Module::new("softmax.cu");

pub(super) fn log_softmax(scores: View<'_>) -> Array {
    let (rows, cols) = scores.shape();
    let log_p = Array::unset(rows, cols);
    KERNELS.launch("log_softmax", Grid::each((rows, WARP)), &[&log_p, &scores]);
    log_p
}

/// The log-probability of each `(row, column)`, and the gradient of `-weight` times their sum.
fn pick(scores: View<'_>, targets: &[(usize, usize)], weight: f32) -> (Vec<f32>, Array) {
    let by_row = Groups::new(scores.shape().0, targets.iter().map(|&(row, _)| row).zip(0..));
    let columns = Buffer::ints(by_row.order.iter().map(|&target| targets[target].1));
    let (gradient, picked) = (log_softmax(scores), Array::unset(targets.len(), 1));
    let Groups { starts, items, .. } = &by_row;
    KERNELS.launch(
        "pick_targets",
        Grid::each(scores.shape()),
        &[&gradient, starts, items, &columns, &picked, &weight],
    );
    (picked.buffer().download(), gradient)
}

impl Graph<'_> {
    pub(crate) fn gpu_cross_entropy(
        &mut self,
        scores: &Var,
        targets: &[Option<u32>],
        weight: f32,
    ) -> f64 {
        let targets: Vec<(usize, usize)> =
            (0..).zip(targets).filter_map(|(row, &target)| Some((row, target? as usize))).collect();
        let (log_probs, gradient) = pick(scores.array(), &targets, weight);
        self.gpu_loss(scores, gradient);
        -log_probs.into_iter().map(f64::from).sum::<f64>()
    }

    pub(crate) fn gpu_factored_log_probs(
        &mut self,
        x: &Var,
        softmax: &FactoredSoftmax,
        targets: &[(usize, u32)],
        weight: f32,
    ) -> Vec<f32> {
        let (table, bias) = (self.params.array(softmax.table), self.params.array(softmax.bias));
        let (mut classes, mut members, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &(row, word)) in targets.iter().enumerate() {
            let (class, words) = softmax.class_of(word as usize);
            classes.push((row, class));
            members.push((index, word as usize - words.start));
            spans.push([row, words.start, words.len()]);
        }
        let scores = self.linear(x, softmax.head);
        let (class_log_probs, d_scores) = pick(scores.array(), &classes, weight);
        self.gpu_loss(&scores, d_scores);

        let largest = spans.iter().map(|&[.., count]| count).max().unwrap_or(0);
        let (scores, spans) = (Array::unset(targets.len(), largest), Buffer::ints(spans.concat()));
        let grid = Grid::each((targets.len() * largest, WARP));
        KERNELS.launch("member_scores", grid, &[&scores, &spans, &x.array(), &table, &bias]);
        let (member_log_probs, d_scores) = pick(scores.view(), &members, weight);

        let (x, softmax) = (x.clone(), softmax.clone());
        self.record(move |backward| {
            if let Some(dx) = backward.input(&x) {
                let Groups { starts, items, .. } =
                    &Groups::new(x.rows(), classes.iter().map(|&(row, _)| row).zip(0..));
                let grid = Grid::each(dx.shape());
                KERNELS.launch(
                    "member_inputs_backward",
                    grid,
                    &[&dx, starts, items, &spans, &d_scores, &table],
                );
            }
            let (bounds, count) =
                (Buffer::ints(softmax.bounds.iter().copied()), softmax.bounds.len() - 1);
            let Groups { starts, items, .. } =
                &Groups::new(count, classes.iter().map(|&(_, class)| class).zip(0..));
            let (words, size) = table.shape();
            let (d_table, d_bias) = (backward.weights(softmax.table), Array::zeros(1, words));
            KERNELS.launch(
                "member_weights_backward",
                Grid::each((words, size + 1)),
                &[&d_table, &d_bias, &bounds, &count, starts, items, &spans, &d_scores, &x.array()],
            );
            scatter_add(backward.weights(softmax.bias), d_bias.view(), None);
        });
        class_log_probs.iter().zip(member_log_probs).map(|(class, member)| class + member).collect()
    }

    pub(crate) fn gpu_guide_loss(
        &mut self,
        weights: &Var,
        targets: &[Range<usize>],
        weight: f32,
    ) -> f64 {
        let spans = Buffer::ints(targets.iter().flat_map(|frames| [frames.start, frames.end]));
        let losses = Array::unset(targets.len(), 1);
        let gradient = Array::zeros(weights.rows(), weights.cols());
        let grid = Grid::each((targets.len(), WARP));
        KERNELS.launch(
            "guide_loss",
            grid,
            &[&losses, &gradient, &weights.array(), &spans, &weight],
        );
        self.gpu_loss(weights, gradient);
        total(&losses)
    }
}
