//! Whether one hypothesis is really better than another.
//!
//! Errors cluster by speaker and channel, so whole recordings are resampled, the same ones for both.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use yodomi_transcript::Utterance;

use crate::{Counts, Measure, Options, Score, Scores};

/// With fewer recordings than this, resampling says nothing about others.
pub const FEWEST_RECORDINGS: usize = 5;

/// One hypothesis's F1 minus another's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// On the data as it is.
    pub observed: f64,
    /// The 95% interval.
    pub interval: [f64; 2],
    /// The two-sided p-value of there being none.
    pub p: f64,
}

/// The differences for one measure.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// What is scored.
    pub measure: Measure,
    /// By token.
    pub tokens: Difference,
    /// By span.
    pub spans: Difference,
}

/// Compares `hypothesis` with `baseline`, which both correspond to `reference` by position, on
/// `samples` resamplings. An utterance without a recording goes with its speaker, or stands alone.
/// `None` if there are fewer than [`FEWEST_RECORDINGS`].
pub fn compare(
    reference: &[Utterance],
    [baseline, hypothesis]: [&[Utterance]; 2],
    options: &Options,
    samples: usize,
) -> Option<Vec<Comparison>> {
    let blank = || [Scores::new(options), Scores::new(options)];
    let mut recordings = BTreeMap::new();
    for ((truth, first), second) in reference.iter().zip(baseline).zip(hypothesis) {
        let name = truth.recording.as_ref().or(truth.speaker.as_ref()).unwrap_or(&truth.id);
        let [first_scores, second_scores] = recordings.entry(name).or_insert_with(blank);
        first_scores.add(truth, first, options);
        second_scores.add(truth, second, options);
    }
    let recordings: Vec<_> = recordings.into_values().collect();
    if recordings.len() < FEWEST_RECORDINGS || samples == 0 {
        return None;
    }
    let comparisons = recordings[0][0].0.iter().enumerate().map(|(row, (measure, _))| {
        let difference = |unit: fn(Score) -> Counts| {
            let pairs = recordings.iter().map(|pair| pair.each_ref().map(|s| unit(s.0[row].1)));
            resample(&pairs.collect::<Vec<_>>(), samples)
        };
        let (tokens, spans) = (difference(|score| score.tokens), difference(|score| score.spans));
        Comparison { measure: measure.clone(), tokens, spans }
    });
    Some(comparisons.collect())
}

/// Compares two hypotheses by their counts in each recording, as [`compare`] does.
pub fn compare_counts(recordings: &[[Counts; 2]], samples: usize) -> Option<Difference> {
    (recordings.len() >= FEWEST_RECORDINGS && samples > 0).then(|| resample(recordings, samples))
}

fn resample(recordings: &[[Counts; 2]], samples: usize) -> Difference {
    // A fixed seed: the same files give the same figures.
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let count = recordings.len();
    let mut draw = |_| gain((0..count).map(|_| recordings[rng.random_range(0..count)]));
    let mut gains: Vec<f64> = (0..samples).map(&mut draw).collect();
    gains.sort_by(f64::total_cmp);
    let at_most_zero = gains.partition_point(|&gain| gain <= 0.0);
    let at_least_zero = samples - gains.partition_point(|&gain| gain < 0.0);
    let tail = (at_most_zero.min(at_least_zero) + 1) as f64 / (samples + 1) as f64;
    Difference {
        observed: gain(recordings.iter().copied()),
        interval: [gains[samples / 40], gains[samples - 1 - samples / 40]],
        p: (2.0 * tail).min(1.0),
    }
}

fn gain(recordings: impl Iterator<Item = [Counts; 2]>) -> f64 {
    let [mut baseline, mut hypothesis] = [Counts::default(); 2];
    for [first, second] in recordings {
        baseline += first;
        hypothesis += second;
    }
    hypothesis.f1() - baseline.f1()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Recordings with ten marks on each side, of which each hypothesis has so many right.
    fn p_value(correct: &[[usize; 2]]) -> f64 {
        let counts = |correct| Counts { reference: 10, hypothesis: 10, correct };
        resample(&correct.iter().map(|pair| pair.map(counts)).collect::<Vec<_>>(), 4000).p
    }

    #[test]
    fn a_steady_gain_is_significant_and_none_is_not() {
        assert!(p_value(&[[5, 6]; 10]) < 0.001);
        assert_eq!(p_value(&[[5, 5]; 10]), 1.0);
    }

    #[test]
    fn a_gain_in_one_recording_is_not_significant() {
        let mut correct = [[5, 5]; 10];
        correct[0] = [0, 10];
        // A draw misses that recording with probability 0.9^10.
        assert!((p_value(&correct) - 2.0 * 0.9_f64.powi(10)).abs() < 0.04);
    }
}
