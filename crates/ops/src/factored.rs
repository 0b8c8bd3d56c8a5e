//! A softmax over a large vocabulary, in two steps.
//!
//! ```text
//! P(word | x) = softmax(x · head)[class] · softmax over the class of (x · table[word] + bias[word])
//! ```
//!
//! With the commonest words in classes of their own, most rows need only the first factor.

use std::ops::Range;
use std::sync::Arc;

use crate::{Builder, Graph, Init, Linear, Matrix, ParamId, ShapeError, Var, vector, vectorise};

/// The weights of a class-factored softmax. A class is a run of consecutive words.
#[derive(Clone)]
pub struct FactoredSoftmax {
    pub(crate) head: Linear,
    /// `[words, inputs]`
    pub(crate) table: ParamId,
    /// `[1, words]`
    pub(crate) bias: ParamId,
    /// `[classes + 1]`: the first word of each class, and the number of words.
    pub(crate) bounds: Arc<[usize]>,
}

impl FactoredSoftmax {
    /// Adds weights whose names begin with `name`. `table` is `[words, inputs]` and can be the
    /// input embeddings; `bounds` rises from 0 to the number of words.
    ///
    /// # Errors
    /// When stored weights do not fit.
    pub fn new(
        builder: &mut Builder,
        name: &str,
        inputs: usize,
        table: ParamId,
        bounds: &[usize],
    ) -> Result<Self, ShapeError> {
        let classes = bounds.len() - 1;
        Ok(Self {
            head: Linear::new(builder, &format!("{name}.head"), inputs, classes)?,
            table,
            bias: builder.add(format!("{name}.bias"), 1, bounds[classes], Init::Zeros)?,
            bounds: bounds.into(),
        })
    }

    pub(crate) fn class_of(&self, word: usize) -> (usize, Range<usize>) {
        let class = self.bounds.partition_point(|&first| first <= word) - 1;
        (class, self.bounds[class]..self.bounds[class + 1])
    }
}

impl Graph<'_> {
    /// ln P(word | row of `x`) for each target `(row, word)`; a row can have several.
    /// In training, adds the loss `-weight · Σ` of them.
    pub fn factored_log_probs(
        &mut self,
        x: &Var,
        softmax: &FactoredSoftmax,
        targets: &[(usize, u32)],
        weight: f32,
    ) -> Vec<f32> {
        if_on_gpu!(self, self.gpu_factored_log_probs(x, softmax, targets, weight));
        let (table_id, bias_id) = (softmax.table, softmax.bias);
        let (table, bias) = (self.params.value(table_id), self.params.value(bias_id).values());
        let is_training = self.is_training();
        let scores = self.linear(x, softmax.head);
        let mut class_p = Matrix::clone(&scores);
        let mut d_scores = Matrix::zeros(if is_training { x.rows() } else { 0 }, scores.cols());
        // For each target that shares its class: its row, the class, and the members' gradients.
        let mut shared = Vec::new();
        let mut log_probs = vec![0.0; targets.len()];
        // In order of words, so that a class's rows of the table and of its gradient stay in the cache.
        let mut order: Vec<usize> = (0..targets.len()).collect();
        order.sort_by_key(|&target| targets[target].1);
        vectorise(
            #[inline(always)]
            || {
                let mut normalisers = vec![0.0; x.rows()];
                for (row, normaliser) in normalisers.iter_mut().enumerate() {
                    *normaliser = vector::softmax(class_p.row_mut(row));
                }
                for target in order {
                    let (row, word) = targets[target];
                    let (class, members) = softmax.class_of(word as usize);
                    let mut log_prob = scores.row(row)[class] - normalisers[row];
                    if is_training {
                        vector::add_scaled(d_scores.row_mut(row), weight, class_p.row(row));
                        d_scores.row_mut(row)[class] -= weight;
                    }
                    if members.len() > 1 {
                        let own = word as usize - members.start;
                        let mut p = bias[members.clone()].to_vec();
                        vector::add_row_dots(
                            &mut p,
                            x.row(row),
                            table.slice(members.clone()),
                            x.cols(),
                        );
                        log_prob += p[own] - vector::softmax(&mut p);
                        if is_training {
                            p[own] -= 1.0;
                            p.iter_mut().for_each(|p| *p *= weight);
                            shared.push((row, members, p));
                        }
                    }
                    log_probs[target] = log_prob;
                }
            },
        );
        self.loss(&scores, d_scores);

        let x = x.clone();
        self.record(move |backward| {
            vectorise(
                #[inline(always)]
                || {
                    for class in shared.chunk_by(|a, b| a.1 == b.1) {
                        let members = &class[0].1;
                        let inputs = x.select(class.iter().map(|target| target.0), 0..x.cols());
                        let (d_table, mut d) = (backward.params.of(table_id), Vec::new());
                        for (member, word) in members.clone().enumerate() {
                            d.clear();
                            d.extend(class.iter().map(|target| target.2[member]));
                            let d_word = d_table.row_mut(word);
                            vector::add_weighted_rows(d_word, &d, inputs.values(), x.cols());
                        }
                        for (row, _, d) in class {
                            let d_bias = backward.params.of(bias_id).values_mut();
                            vector::add_scaled(&mut d_bias[members.clone()], 1.0, d);
                            if let Some(dx) = backward.sum_for(&x) {
                                let rows = table.slice(members.clone());
                                vector::add_weighted_rows(dx.row_mut(*row), d, rows, x.cols());
                            }
                        }
                    }
                },
            );
        });
        log_probs
    }
}
