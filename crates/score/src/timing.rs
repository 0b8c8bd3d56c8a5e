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

/// Compares utterances that correspond by position and have the same tokens. `None` without times.
pub fn time_errors(reference: &[Utterance], hypothesis: &[Utterance]) -> Option<TimeErrors> {
    let tokens = reference.iter().zip(hypothesis).flat_map(|(a, b)| a.tokens.iter().zip(&b.tokens));
    let pairs: Vec<_> = tokens.filter_map(|(ours, theirs)| ours.time.zip(theirs.time)).collect();
    let median = |point: fn(Interval) -> f64| {
        let mut errors: Vec<_> = pairs.iter().map(|&(a, b)| (point(a) - point(b)).abs()).collect();
        errors.sort_by(f64::total_cmp);
        errors[(errors.len() - 1) / 2].midpoint(errors[errors.len() / 2])
    };
    (!pairs.is_empty()).then(|| TimeErrors {
        tokens: pairs.len(),
        start: median(|time| time.start),
        middle: median(|time| time.start.midpoint(time.end)),
        end: median(|time| time.end),
    })
}
