//! The simple operations between the fused ones.

use yodomi_kernels::{Argument, Arguments, Array, Buffer, Grid, View};

use super::{Groups, LAYERS, repeat_row, scatter_add, starts};
use crate::layers::Mask;
use crate::{Bags, Graph, Linear, ParamId, Sequences, Var};

impl Graph<'_> {
    pub(crate) fn gpu_linear(&mut self, x: &Var, linear: Linear) -> Var {
        let (params, x) = (self.params, x.clone());
        let (weights, bias) = (params.operand(linear.weights), params.array(linear.bias));
        let y = Array::unset(x.rows(), bias.shape().1);
        repeat_row(y.view(), bias);
        y.view().add_product(x.operand(params), weights);
        self.operation(y, move |dy, backward| {
            backward.weights(linear.bias).add_sum(dy.array().view());
            let dy = dy.operand(params.number()).view();
            backward.weights(linear.weights).add_product(x.operand(params).transposed(), dy);
            if let Some(dx) = backward.input(&x) {
                dx.add_product(dy, weights.transposed());
            }
        })
    }

    pub(crate) fn gpu_embed(&mut self, table: ParamId, bags: Bags) -> Var {
        let (rows, (entries, size)) = (bags.ends.len(), self.params.array(table).shape());
        let y = Array::zeros(rows, size);
        let starts = Buffer::ints([0].into_iter().chain(bags.ends.iter().copied()));
        add_bags(y.view(), self.params.array(table), &starts, &Buffer::of(&bags.ids));
        self.operation(y, move |dy, backward| {
            let uses = |row: usize| bags.bag(row).iter().map(move |&id| (id as usize, row));
            let users = Groups::new(entries, (0..rows).flat_map(uses));
            add_bags(backward.weights(table), dy.array().view(), &users.starts, &users.items);
        })
    }

    pub(crate) fn gpu_concat(&mut self, parts: Vec<Var>) -> Var {
        let columns = Sequences::new(parts.iter().map(Var::cols));
        let y = Array::zeros(parts[0].rows(), columns.total());
        for (part, columns) in parts.iter().zip(columns.iter()) {
            scatter_add(y.view().columns(columns), part.array(), None);
        }
        self.operation(y, move |dy, backward| {
            for (part, columns) in parts.iter().zip(columns.iter()) {
                if let Some(dx) = backward.input(part) {
                    scatter_add(dx, dy.array().view().columns(columns), None);
                }
            }
        })
    }

    pub(crate) fn gpu_dropout(&mut self, x: Var, mask: Mask) -> Var {
        let add_kept = move |out: View<'_>, x: View<'_>| {
            let Mask { threshold, scale, seed } = &mask;
            LAYERS.launch("add_kept", Grid::each(x.shape()), &[&out, &x, threshold, scale, seed]);
        };
        let y = Array::zeros(x.rows(), x.cols());
        add_kept(y.view(), x.array());
        self.operation(y, move |dy, backward| {
            if let Some(dx) = backward.input(&x) {
                add_kept(dx, dy.array().view());
            }
        })
    }

    pub(crate) fn gpu_band_similarity(
        &mut self,
        x: &Var,
        sequences: &Sequences,
        heads: usize,
        reach: usize,
    ) -> Var {
        let (count, size) = (sequences.count(), x.cols() / (2 * heads));
        let band = Band { x: x.clone(), starts: starts(sequences), count, size, reach };
        let y = Array::unset(x.rows(), heads * 2 * reach);
        LAYERS.launch("band_similarity", Grid::each(y.view().shape()), &[&y, &band]);
        self.operation(y, move |dy, backward| {
            if let Some(dx) = backward.input(&band.x) {
                let grid = Grid::each(dx.shape());
                LAYERS.launch("band_similarity_backward", grid, &[&dx, &band, dy.array()]);
            }
        })
    }
}

fn add_bags(out: View<'_>, table: View<'_>, starts: &Buffer, ids: &Buffer) {
    LAYERS.launch("add_bags", Grid::each(out.shape()), &[&out, &table, starts, ids]);
}

struct Band {
    x: Var,
    starts: Buffer,
    count: usize,
    size: usize,
    reach: usize,
}

impl Argument for Band {
    fn write(&self, out: &mut Arguments) {
        out.record(&[&self.x.array(), &self.starts, &self.count, &self.size, &self.reach]);
    }
}
