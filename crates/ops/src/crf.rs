//! The linear-chain conditional random field.
//!
//! A path's score is the sum of its emissions, `[positions, states]`, and its transitions,
//! `[from, to]`. The transitions have one more row and column, for the edges of the sequence.

use crate::vector::{LANES, add_weighted_rows, padded};
use crate::{Graph, Matrix, ParamId, Sequences, Var, vectorise};

/// A CRF's transitions, ready for decoding.
#[derive(Clone, Debug)]
pub struct Chain {
    states: usize,
    /// `[from, to]`; minus infinity where a transition is forbidden.
    pub(crate) scores: Vec<f32>,
    /// `[block of to][from]`: the same between states, in whole vectors.
    blocks: Vec<[f32; LANES]>,
    /// The exponentials of `scores`.
    factors: Vec<f64>,
    /// `[to, from]`: the same, so that both passes add up whole rows.
    arriving: Vec<f64>,
}

/// What the forward-backward algorithm finds for one sequence.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// The logarithm of the sum over all paths.
    pub log_partition: f64,
    /// `[positions, states]`: the probability of each state at each position.
    pub marginals: Matrix,
}

/// A sequence of states and its unnormalised score.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// The state at each position.
    pub states: Vec<u8>,
    /// The sum of its emissions and transitions.
    pub score: f32,
}

impl Chain {
    /// A chain of at most 255 `states`, with the transitions that `allowed(from, to)` admits.
    /// The index `states` stands for the edge. Without `transitions` they all score zero,
    /// which decodes a softmax layer under constraints.
    pub fn new(
        states: usize,
        transitions: Option<&Matrix>,
        allowed: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let score = |from: usize, to: usize| match transitions {
            _ if !allowed(from, to) => f32::NEG_INFINITY,
            Some(transitions) => transitions.row(from)[to],
            None => 0.0,
        };
        let scores: Vec<f32> =
            (0..=states).flat_map(|from| (0..=states).map(move |to| score(from, to))).collect();
        let factors: Vec<f64> = scores.iter().map(|&score| f64::from(score).exp()).collect();
        let column = |to: usize| factors.iter().copied().skip(to).step_by(states + 1);
        let block = |first: usize| scores.chunks(states + 1).map(move |row| padded(&row[first..]));
        let blocks = (0..states).step_by(LANES).flat_map(block).collect();
        Self { states, arriving: (0..=states).flat_map(column).collect(), blocks, factors, scores }
    }

    fn index(&self, from: usize, to: usize) -> usize {
        from * (self.states + 1) + to
    }

    /// The transitions that a path takes, from edge to edge.
    fn steps(&self, path: &[u8]) -> impl Iterator<Item = usize> {
        let states = path.iter().map(|&state| usize::from(state));
        let from = [self.states].into_iter().chain(states.clone());
        from.zip(states.chain([self.states])).map(|(from, to)| self.index(from, to))
    }

    /// The score of one path.
    pub fn score(&self, emissions: &[f32], path: &[u8]) -> f32 {
        let emitted = emissions
            .chunks_exact(self.states)
            .zip(path)
            .map(|(row, &state)| row[usize::from(state)]);
        emitted.sum::<f32>() + self.steps(path).map(|step| self.scores[step]).sum::<f32>()
    }

    /// The partition function and the marginals.
    pub fn posterior(&self, emissions: &[f32]) -> Posterior {
        self.forward_backward(emissions, None)
    }

    /// The negative log-probability of `path`. Writes its gradient with respect to the emissions,
    /// and adds that with respect to the transitions.
    pub fn loss(
        &self,
        emissions: &[f32],
        path: &[u8],
        d_emissions: &mut [f32],
        d_transitions: &mut [f64],
    ) -> f64 {
        // Each gradient is an expected count less the count on the path.
        let posterior = self.forward_backward(emissions, Some(d_transitions));
        d_emissions.copy_from_slice(posterior.marginals.values());
        for (row, &state) in d_emissions.chunks_exact_mut(self.states).zip(path) {
            row[usize::from(state)] -= 1.0;
        }
        self.steps(path).for_each(|step| d_transitions[step] -= 1.0);
        posterior.log_partition - f64::from(self.score(emissions, path))
    }

    /// Works on probabilities, not logarithms. Each α row is scaled to sum to one and each β row
    /// takes the same factors, so they cancel in α·β, and their logarithms sum to the partition.
    pub(crate) fn forward_backward(
        &self,
        emissions: &[f32],
        expected_steps: Option<&mut [f64]>,
    ) -> Posterior {
        vectorise(
            #[inline(always)]
            || self.both_passes(emissions, expected_steps),
        )
    }

    #[inline(always)]
    fn both_passes(&self, emissions: &[f32], expected_steps: Option<&mut [f64]>) -> Posterior {
        let (n, edge) = (self.states, self.states);
        let length = emissions.len() / n;
        let mut marginals = Matrix::zeros(length, n);
        let leaving = |from: usize| &self.factors[self.index(from, 0)..][..=n];

        // α[t][j] = emit[t][j] · Σᵢ α[t-1][i] · factor[i][j], after a first row that is all edge.
        let mut alpha = vec![0.0; (length + 1) * (n + 1)];
        alpha[edge] = 1.0;
        let mut emit = vec![0.0; length * n];
        let mut log_partition = 0.0;
        for (t, (scores, emit)) in
            emissions.chunks_exact(n).zip(emit.chunks_exact_mut(n)).enumerate()
        {
            let (before, here) = alpha[t * (n + 1)..].split_at_mut(n + 1);
            let here = &mut here[..n];
            add_weighted_rows(here, before, &self.factors, n + 1);
            let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            for j in 0..n {
                // The floor keeps a path open when the likely states are forbidden.
                emit[j] = f64::from((scores[j] - top).max(-80.0).exp());
                here[j] *= emit[j];
            }
            let total: f64 = here.iter().sum();
            let scale = 1.0 / total;
            here.iter_mut().chain(emit).for_each(|value| *value *= scale);
            log_partition += f64::from(top) + total.ln();
        }
        let last = &alpha[length * (n + 1)..];
        let closing: f64 = last.iter().enumerate().map(|(i, mass)| mass * leaving(i)[edge]).sum();
        log_partition += closing.ln();

        // β[t][i] = Σⱼ factor[i][j] · ahead[t][j], where ahead[t][j] = emit[t+1][j] · β[t+1][j].
        let mut ahead = vec![0.0; (length + 1) * (n + 1)];
        ahead[length * (n + 1) + edge] = 1.0 / closing;
        for t in (0..length).rev() {
            let (beta, after) = ahead[t * (n + 1)..].split_at_mut(n + 1);
            add_weighted_rows(&mut beta[..n], &after[..=n], &self.arriving, n + 1);
            let (alpha, emit) = (&alpha[(t + 1) * (n + 1)..][..n], &emit[t * n..][..n]);
            for (i, marginal) in marginals.row_mut(t).iter_mut().enumerate() {
                *marginal = (alpha[i] * beta[i]) as f32;
                beta[i] *= emit[i];
            }
        }

        // The expected count of a step is factor[i][j] · Σₜ α[t][i] · ahead[t][j].
        if let Some(expected) = expected_steps {
            let (mut masses, mut sums) = (Vec::with_capacity(length + 1), vec![0.0; n + 1]);
            for (i, expected) in expected.chunks_exact_mut(n + 1).enumerate() {
                masses.clear();
                masses.extend(alpha.chunks_exact(n + 1).map(|alpha| alpha[i]));
                sums.fill(0.0);
                add_weighted_rows(&mut sums, &masses, &ahead, n + 1);
                for ((expected, factor), sum) in expected.iter_mut().zip(leaving(i)).zip(&sums) {
                    *expected += factor * sum;
                }
            }
        }
        Posterior { log_partition, marginals }
    }

    /// The best path.
    pub fn viterbi(&self, emissions: &[f32]) -> Path {
        let (n, edge) = (self.states, self.states);
        // best[t][j] = emissions[t][j] + maxᵢ (best[t-1][i] + scores[i][j]). Finding the maximising
        // i again on the way back is cheaper than recording it for every j.
        let stride = n.next_multiple_of(LANES);
        let mut best = vec![0.0; emissions.len() / n * stride];
        vectorise(
            #[inline(always)]
            || {
                for (t, scores) in emissions.chunks_exact(n).enumerate() {
                    let (earlier, here) = best.split_at_mut(t * stride);
                    let blocks = self.blocks.chunks_exact(n + 1).zip(here.as_chunks_mut().0);
                    for (steps, here) in blocks {
                        let mut most =
                            if t == 0 { steps[edge] } else { [f32::NEG_INFINITY; LANES] };
                        let before = &earlier[t.saturating_sub(1) * stride..];
                        for (so_far, steps) in before.iter().zip(&steps[..n]) {
                            for j in 0..LANES {
                                let score = so_far + steps[j];
                                most[j] = if score > most[j] { score } else { most[j] };
                            }
                        }
                        *here = most;
                    }
                    here.iter_mut().zip(scores).for_each(|(best, score)| *best += score);
                }
            },
        );
        let mut next = edge;
        let backwards = best.chunks_exact(stride).rev().map(|best| {
            let through = |i: usize| best[i] + self.scores[self.index(i, next)];
            let better = |(winner, most), i| {
                if through(i) > most { (i, through(i)) } else { (winner, most) }
            };
            next = (1..n).fold((0, through(0)), better).0;
            next as u8
        });
        let mut states: Vec<u8> = backwards.collect();
        states.reverse();
        Path { score: self.score(emissions, &states), states }
    }

    /// The `count` best paths, the best first; fewer if fewer are allowed.
    pub fn n_best(&self, emissions: &[f32], count: usize) -> Vec<Path> {
        /// A partial path: its last state, and its prefix's place in the previous position's list.
        #[derive(Clone, Copy)]
        struct Entry {
            score: f32,
            state: usize,
            prefix: usize,
        }
        let extend = |prefixes: &[Entry], state: usize, emission: f32| {
            let mut entries: Vec<Entry> = Vec::with_capacity(count + 1);
            for (prefix, entry) in prefixes.iter().enumerate() {
                let score = entry.score + self.scores[self.index(entry.state, state)] + emission;
                let last_place = count.checked_sub(1).and_then(|last| entries.get(last));
                if score > last_place.map_or(f32::NEG_INFINITY, |last| last.score) {
                    entries.insert(
                        entries.partition_point(|other| other.score >= score),
                        Entry { score, state, prefix },
                    );
                    entries.truncate(count);
                }
            }
            entries
        };
        // lists[t + 1] holds the `count` best paths into each state at position t.
        let mut lists = vec![vec![Entry { score: 0.0, state: self.states, prefix: 0 }]];
        for (t, scores) in emissions.chunks_exact(self.states).enumerate() {
            lists.push(
                (0..self.states)
                    .flat_map(|state| extend(&lists[t], state, scores[state]))
                    .collect(),
            );
        }
        let trace = |end: Entry| {
            let mut states = vec![0; lists.len() - 1];
            let mut entry = end;
            for (t, state) in states.iter_mut().enumerate().rev() {
                entry = lists[t + 1][entry.prefix];
                *state = entry.state as u8;
            }
            Path { states, score: end.score }
        };
        extend(&lists[lists.len() - 1], self.states, 0.0).into_iter().map(trace).collect()
    }
}

/// What decoding finds for every sequence of a batch.
#[derive(Clone, Debug)]
pub struct Decoded {
    /// `[rows, states]`
    pub marginals: Matrix,
    /// `[rows]`: the states of the best paths.
    pub paths: Vec<u8>,
}

impl Graph<'_> {
    /// The marginals and best path of each sequence.
    pub fn crf_decode(&self, emissions: &Var, sequences: &Sequences, chain: &Chain) -> Decoded {
        if_on_gpu!(self, self.gpu_crf_decode(emissions, sequences, chain));
        let (mut marginals, mut paths) = (Vec::new(), Vec::new());
        for scores in sequences.iter().map(|rows| emissions.slice(rows)).filter(|s| !s.is_empty()) {
            marginals.extend(chain.posterior(scores).marginals.values());
            paths.extend(chain.viterbi(scores).states);
        }
        Decoded { marginals: Matrix::new(emissions.rows(), emissions.cols(), marginals), paths }
    }

    /// Adds `weight` times the negative log-probability of each sequence's path to the loss, and
    /// returns the unweighted sum. `paths` has a state for each row. `chain` was made from `transitions`.
    pub fn crf_loss(
        &mut self,
        emissions: &Var,
        sequences: &Sequences,
        (chain, transitions): (&Chain, ParamId),
        paths: &[u8],
        weight: f32,
    ) -> f64 {
        if_on_gpu!(
            self,
            self.gpu_crf_loss(emissions, sequences, (chain, transitions), paths, weight)
        );
        let mut d_emissions = Matrix::zeros(emissions.rows(), emissions.cols());
        let mut d_transitions = vec![0.0; chain.scores.len()];
        let mut loss = 0.0;
        for rows in sequences.iter().filter(|rows| !rows.is_empty()) {
            let path = &paths[rows.clone()];
            loss += chain.loss(
                emissions.slice(rows.clone()),
                path,
                d_emissions.slice_mut(rows),
                &mut d_transitions,
            );
        }
        self.chain_loss(emissions, d_emissions, Some(transitions), d_transitions, weight);
        loss
    }

    /// Records a loss by its gradients with respect to a chain's emissions and transitions.
    pub(crate) fn chain_loss(
        &mut self,
        emissions: &Var,
        mut d_emissions: Matrix,
        transitions: Option<ParamId>,
        d_transitions: Vec<f64>,
        weight: f32,
    ) {
        d_emissions.values_mut().iter_mut().for_each(|gradient| *gradient *= weight);
        self.loss(emissions, d_emissions);
        let Some(transitions) = transitions else { return };
        self.record(move |backward| {
            for (sum, gradient) in
                backward.params.of(transitions).values_mut().iter_mut().zip(d_transitions)
            {
                *sum += weight * gradient as f32;
            }
        });
    }
}
