//! The dynamic programmes against a list of every path.

use yodomi_ops::crf::Chain;
use yodomi_ops::{Graph, Matrix, Params, Sequences, Var, ctc};

use crate::{assert_close, wave};

fn all_paths(symbols: usize, length: usize) -> impl Iterator<Item = Vec<u8>> {
    (0..symbols.pow(length as u32))
        .map(move |n| (0..length).map(|t| (n / symbols.pow(t as u32) % symbols) as u8).collect())
}

#[test]
fn crf_matches_enumeration() {
    let transitions = wave(4, 4, 1.9);
    // Index 3 is the edge: no path begins in state 1, ends in state 2, or goes from 0 to 2.
    let forbidden = [(3, 1), (2, 3), (0, 2)];
    let chain = Chain::new(3, Some(&transitions), |from, to| !forbidden.contains(&(from, to)));
    for length in 1..=5 {
        let emissions = wave(length, 3, 0.83);
        let score = |path: &[u8]| {
            let states: Vec<usize> =
                [3].into_iter().chain(path.iter().map(|&s| s.into())).chain([3]).collect();
            let steps = states
                .windows(2)
                .map(|w| (!forbidden.contains(&(w[0], w[1]))).then(|| transitions.row(w[0])[w[1]]));
            Some(
                steps.sum::<Option<f32>>()?
                    + (0..length).map(|t| emissions.row(t)[states[t + 1]]).sum::<f32>(),
            )
        };
        let mut paths: Vec<(f32, Vec<u8>)> =
            all_paths(3, length).filter_map(|path| Some((score(&path)?, path))).collect();
        paths.sort_by(|a, b| b.0.total_cmp(&a.0));
        let partition: f32 = paths.iter().map(|(score, _)| score.exp()).sum();
        let mut marginals = Matrix::zeros(length, 3);
        for (score, path) in &paths {
            for (t, &state) in path.iter().enumerate() {
                marginals.row_mut(t)[usize::from(state)] += score.exp() / partition;
            }
        }

        let posterior = chain.posterior(emissions.values());
        assert_close(&[posterior.log_partition as f32], &[partition.ln()], 1e-5, "log partition");
        assert_close(posterior.marginals.values(), marginals.values(), 1e-5, "marginals");
        assert_eq!(chain.viterbi(emissions.values()).states, paths[0].1);
        let best = chain.n_best(emissions.values(), 7);
        let expected: Vec<f32> = paths.iter().take(7).map(|(score, _)| *score).collect();
        assert_close(
            &best.iter().map(|path| path.score).collect::<Vec<_>>(),
            &expected,
            1e-5,
            "n-best",
        );
        assert_close(
            &best.iter().map(|path| score(&path.states).unwrap()).collect::<Vec<_>>(),
            &expected,
            1e-5,
            "paths",
        );
    }
}

#[test]
fn crf_stays_finite_when_the_likely_states_are_forbidden() {
    let chain = Chain::new(2, None, |_, to| to != 1);
    let posterior = chain.posterior(&[-500.0, 500.0].repeat(2000));
    assert!(posterior.log_partition.is_finite());
    assert_close(posterior.marginals.row(1000), &[1.0, 0.0], 1e-6, "marginals");
}

#[test]
fn ctc_matches_enumeration() {
    let scores = wave(6, 3, 2.3);
    let p = ctc::probabilities(&scores);
    let probability = |path: &[u8]| {
        path.iter().enumerate().map(|(t, &unit)| p.row(t)[usize::from(unit)]).product::<f32>()
    };
    for target in [&[1][..], &[1, 2], &[2, 2, 1], &[1, 2, 1, 2, 1, 2]] {
        let spells_target = |path: &Vec<u8>| {
            path.chunk_by(|a, b| a == b)
                .map(|run| u32::from(run[0]))
                .filter(|&unit| unit != 0)
                .eq(target.iter().copied())
        };
        let paths: Vec<Vec<u8>> = all_paths(3, 6).filter(spells_target).collect();
        let total: f32 = paths.iter().map(|path| probability(path)).sum();
        let params = Params::default();
        let loss = Graph::inference(&params).ctc_loss(
            &Var::constant(scores.clone()),
            &Sequences::new([6]),
            &[Some(target)],
            1.0,
        );
        assert_close(&[loss as f32], &[-total.ln()], 1e-4, "loss");

        let mut aligned = [0; 6];
        for (frames, &unit) in ctc::align(&p, target, 10, |_| 0).unwrap().into_iter().zip(target) {
            aligned[frames].fill(unit as u8);
        }
        assert_eq!(
            &aligned[..],
            paths.iter().max_by(|a, b| probability(a).total_cmp(&probability(b))).unwrap()
        );
    }
    assert_eq!(ctc::align(&p, &[1, 1, 1, 1], 10, |_| 0), None);
}

#[test]
fn a_narrow_band_finds_the_alignment_that_lies_inside_it() {
    let target: Vec<u32> = (0..200).map(|k| 1 + k % 3).collect();
    let mut scores = Matrix::zeros(600, 4);
    for t in 0..600 {
        scores.row_mut(t)[if t % 3 == 1 { target[t / 3] as usize } else { 0 }] = 5.0;
    }
    let frames = ctc::align(&ctc::probabilities(&scores), &target, 3, |t| t / 3).unwrap();
    assert_eq!(frames, (0..200).map(|k| 3 * k + 1..3 * k + 2).collect::<Vec<_>>());
}

#[test]
fn viterbi_finds_the_first_of_the_n_best_when_the_states_fill_several_vectors() {
    for states in [16, 17, 40] {
        let transitions = wave(states + 1, states + 1, 1.37);
        let chain = Chain::new(states, Some(&transitions), |from, to| (from + to) % 5 != 0);
        let emissions = wave(30, states, 0.71);
        let best = chain.n_best(emissions.values(), 1).remove(0);
        assert_eq!(chain.viterbi(emissions.values()).states, best.states);
    }
}
