//! Maximising the conditional likelihood with L-BFGS.

use std::ops::Range;

use rayon::prelude::*;
use yodomi_ops::crf::Chain;
use yodomi_ops::minimise;
use yodomi_ops::vector::softmax;

use super::model::{Weights, chain};
use super::table::Table;
use super::{Crf, Examples, Structure};

/// Threads take groups of sequences with about this many positions. The sums are made in the
/// groups' order, so that the result is the same on any number of threads.
const GROUP_POSITIONS: usize = 512;
const GROUPS_AT_ONCE: usize = 16;

/// How a model is fitted.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    /// The penalty on half the squared weights, beside a loss summed over sequences.
    pub l2: f32,
    /// A feature that is seen less often gets no weights.
    pub min_count: u32,
    /// The most steps of L-BFGS.
    pub iterations: usize,
}

/// The loss as a function of the weights: those of the pairs of feature and label, and then
/// those of the transitions.
struct Problem<'a> {
    examples: &'a Examples,
    labels: usize,
    l2: f32,
    groups: Vec<&'a [Range<usize>]>,
    /// `[pairs]`: where each stands in the two tables.
    places: Vec<usize>,
    weights: Table,
    gradient: Table,
}

/// What a group of sequences adds.
struct Share {
    loss: f64,
    /// `[positions, labels]`
    d_emissions: Vec<f32>,
    d_transitions: Vec<f64>,
}

impl Crf {
    /// Learns from `examples`, from weights of zero.
    pub fn fit(mut examples: Examples, structure: Structure, fit: &Fit) -> Self {
        examples.end_sequence();
        let features = examples.prune(fit.min_count);
        let (mut problem, mut model) = Problem::new(&examples, &features, structure, fit.l2);

        // The loss curves far more in the weights of common features. Shrinking their steps saves
        // nearly half the time; the full square root is slower, as many features say the same thing.
        let scale = |count: usize| (count as f32 + 10.0).powf(-0.25);
        let mut scales = Vec::new();
        for (&(_, count), &(_, pairs)) in features.iter().zip(&model.features) {
            scales.extend(std::iter::repeat_n(scale(count as usize), pairs.into()));
        }
        scales.resize(
            scales.len() + model.transitions.len(),
            scale(examples.labels.len() / model.labels),
        );
        let scaled =
            |x: &[f32]| -> Vec<f32> { x.iter().zip(&scales).map(|(x, scale)| x * scale).collect() };

        let (mut x, mut passes) = (vec![0.0; scales.len()], 0);
        if !x.is_empty() {
            let loss = minimise(&mut x, fit.iterations, |x, gradient| {
                passes += 1;
                let loss = problem.evaluate(&scaled(x), gradient);
                gradient.iter_mut().zip(&scales).for_each(|(gradient, scale)| *gradient *= scale);
                loss
            });
            log::info!(
                "{} features, {} weights: loss {loss:.0} after {passes} passes",
                features.len(),
                x.len()
            );
        }
        let weights =
            model.pairs.iter_mut().map(|(_, weight)| weight).chain(&mut model.transitions);
        weights.zip(scaled(&x)).for_each(|(weight, fitted)| *weight = fitted);
        model.into()
    }
}

impl<'a> Problem<'a> {
    /// Also returns the model whose weights these are, all zero.
    fn new(
        examples: &'a Examples,
        features: &[(u64, u32)],
        structure: Structure,
        l2: f32,
    ) -> (Self, Weights) {
        let highest = examples.labels.iter().copied().max().unwrap_or(0);
        let labels = usize::from(highest) + 1;
        let mut seen = Table::zeros(features.len(), labels);
        for (position, &label) in examples.labels.iter().enumerate() {
            for &feature in examples.features(position) {
                let place = seen.place(feature as usize, label);
                seen.values[place] = 1.0;
            }
        }
        let steps = if structure == Structure::Chain { (labels + 1).pow(2) } else { 0 };
        let mut model = Weights {
            labels,
            features: Vec::new(),
            pairs: Vec::new(),
            transitions: vec![0.0; steps],
        };
        let mut places = Vec::new();
        for (feature, &(key, _)) in features.iter().enumerate() {
            let before = places.len();
            for label in
                (0..=highest).filter(|&label| seen.values[seen.place(feature, label)] > 0.0)
            {
                places.push(seen.place(feature, label));
                model.pairs.push((label, 0.0));
            }
            model.features.push((key, (places.len() - before) as u8));
        }
        let together = |a: &Range<usize>, b: &Range<usize>| {
            a.start / GROUP_POSITIONS == b.start / GROUP_POSITIONS
        };
        let groups = examples.sequences.chunk_by(together).collect();
        let weights = Table::zeros(features.len(), labels);
        (Self { examples, labels, l2, groups, places, weights, gradient: seen }, model)
    }

    fn evaluate(&mut self, weights: &[f32], gradient: &mut [f32]) -> f64 {
        let (pairs, transitions) = weights.split_at(self.places.len());
        self.places
            .iter()
            .zip(pairs)
            .for_each(|(&place, &weight)| self.weights.values[place] = weight);
        self.gradient.values.fill(0.0);
        let chain = chain(self.labels, transitions);
        let (mut loss, mut d_transitions) = (0.0, vec![0.0; transitions.len()]);
        for groups in self.groups.chunks(GROUPS_AT_ONCE) {
            let shares: Vec<Share> =
                groups.par_iter().map(|group| self.share(group, chain.as_ref())).collect();
            for (group, share) in groups.iter().zip(shares) {
                loss += share.loss;
                d_transitions.iter_mut().zip(share.d_transitions).for_each(|(sum, d)| *sum += d);
                for (position, change) in
                    (group[0].start..).zip(share.d_emissions.chunks_exact(self.labels))
                {
                    self.gradient.add_to_rows(self.examples.features(position), change);
                }
            }
        }
        let of_pairs = self.places.iter().map(|&place| self.gradient.values[place]);
        let of_data = of_pairs.chain(d_transitions.into_iter().map(|d| d as f32));
        for ((gradient, of_data), weight) in gradient.iter_mut().zip(of_data).zip(weights) {
            *gradient = of_data + self.l2 * weight;
            loss += f64::from(self.l2 * weight * weight) / 2.0;
        }
        loss
    }

    fn share(&self, group: &[Range<usize>], chain: Option<&Chain>) -> Share {
        let (n, positions) = (self.labels, group[0].start..group[group.len() - 1].end);
        let mut emissions = vec![0.0; positions.len() * n];
        for (position, sums) in positions.clone().zip(emissions.chunks_exact_mut(n)) {
            self.weights.sum_rows(self.examples.features(position), sums);
        }
        let Some(chain) = chain else {
            let mut loss = 0.0;
            for (row, &label) in emissions.chunks_exact_mut(n).zip(&self.examples.labels[positions])
            {
                let right = row[usize::from(label)];
                loss += f64::from(softmax(row) - right);
                row[usize::from(label)] -= 1.0;
            }
            return Share { loss, d_emissions: emissions, d_transitions: Vec::new() };
        };
        let (mut d_emissions, mut d_transitions) =
            (vec![0.0; emissions.len()], vec![0.0; (n + 1).pow(2)]);
        let losses = group.iter().map(|sequence| {
            let own = (sequence.start - positions.start) * n..(sequence.end - positions.start) * n;
            let path = &self.examples.labels[sequence.clone()];
            chain.loss(&emissions[own.clone()], path, &mut d_emissions[own], &mut d_transitions)
        });
        Share { loss: losses.sum(), d_emissions, d_transitions }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examples(labels: u64) -> Examples {
        let mut examples = Examples::default();
        for at in 0..40 {
            examples.push(&[at % 3, 10 + at * at % 7, 100 + at], (at * 5 % labels) as u8);
            if at % 6 == 5 {
                examples.end_sequence();
            }
        }
        examples.end_sequence();
        examples
    }

    #[test]
    fn the_gradient_matches_finite_differences_at_every_row_width() {
        for (labels, structure) in
            [(3, Structure::Independent), (6, Structure::Chain), (34, Structure::Chain)]
        {
            let mut examples = examples(labels);
            let features = examples.prune(2);
            assert_eq!(features.len(), 7);
            let (mut problem, model) = Problem::new(&examples, &features, structure, 0.5);
            let count = model.pairs.len() + model.transitions.len();
            let weights: Vec<f32> = (0..count).map(|at| (at as f32).sin()).collect();
            let (mut gradient, mut unused) = (vec![0.0; count], vec![0.0; count]);
            problem.evaluate(&weights, &mut gradient);
            for at in (0..count).step_by(count / 12) {
                let [below, above] = [-0.02, 0.02].map(|step| {
                    let mut moved = weights.clone();
                    moved[at] += step;
                    problem.evaluate(&moved, &mut unused)
                });
                let slope = ((above - below) / 0.04) as f32;
                assert!((slope - gradient[at]).abs() < 5e-3, "{at}: {slope} {}", gradient[at]);
            }
        }
    }

    #[test]
    fn maxent_learns_the_observed_proportions() {
        let mut examples = Examples::default();
        (0..400).for_each(|at| examples.push(&[1], u8::from(at % 4 == 0)));
        let crf = Crf::fit(
            examples,
            Structure::Independent,
            &Fit { l2: 1e-3, min_count: 1, iterations: 50 },
        );
        let mut scores = crf.scores();
        scores.push(&[1]);
        assert!((scores.marginals().row(0)[1] - 0.25).abs() < 1e-3);
    }
}
