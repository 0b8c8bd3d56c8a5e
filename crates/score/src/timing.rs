//! How far a hypothesis's token times are from the reference's.

use yodomi_transcript::{Interval, Utterance};

/// Median absolute errors in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeErrors {
    /// How many tokens have a time on both sides.
    pub tokens: usize,
    /// Of their starts.
    pub start: f64,
    /// Of their middles.
    pub middle: f64,
    /// Of their ends.
    pub end: f64,
}

/// The errors in the start, middle and end of each token that has a time on both sides. The
/// utterances correspond by position and have the same tokens.
pub fn time_errors(reference: &[Utterance], hypothesis: &[Utterance]) -> Vec<[f64; 3]> {
    let tokens = reference.iter().zip(hypothesis).flat_map(|(a, b)| a.tokens.iter().zip(&b.tokens));
    let points = |time: Interval| [time.start, time.start.midpoint(time.end), time.end];
    let errors = |(a, b)| std::array::from_fn(|point| (points(a)[point] - points(b)[point]).abs());
    tokens.filter_map(|(ours, theirs)| ours.time.zip(theirs.time)).map(errors).collect()
}

impl TimeErrors {
    /// The medians of [`time_errors`], if there are any.
    pub fn of(errors: &[[f64; 3]]) -> Option<Self> {
        let median = |point: usize| {
            let mut errors: Vec<_> = errors.iter().map(|token| token[point]).collect();
            errors.sort_by(f64::total_cmp);
            errors[(errors.len() - 1) / 2].midpoint(errors[errors.len() / 2])
        };
        let tokens = errors.len();
        (tokens > 0).then(|| Self { tokens, start: median(0), middle: median(1), end: median(2) })
    }
}
