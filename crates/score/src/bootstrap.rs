//! Whether one hypothesis is really better than another.
//!
//! Errors cluster by speaker and channel, so whole recordings are resampled, the same ones for both.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use yodomi_transcript::Utterance;

use crate::{Counts, Options, Scores};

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

/// The scores in each recording of utterances that correspond by position. An utterance without a
/// recording goes with its speaker, or stands alone.
pub fn by_recording<'a>(
    reference: &'a [Utterance],
    hypothesis: &[Utterance],
    options: &Options,
) -> BTreeMap<&'a str, Scores> {
    let mut recordings = BTreeMap::new();
    for (truth, guess) in reference.iter().zip(hypothesis) {
        let name = truth.recording.as_deref().unwrap_or(truth.speaker_or_id());
        recordings.entry(name).or_insert_with(|| Scores::new(options)).add(truth, guess, options);
    }
    recordings
}

/// Compares a hypothesis with a baseline, by `[the baseline's, its own]` counts in each recording,
/// on `samples` resamplings. `None` if there are fewer than [`FEWEST_RECORDINGS`].
pub fn compare(recordings: &[[Counts; 2]], samples: usize) -> Option<Difference> {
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
