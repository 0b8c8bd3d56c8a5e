//! The figures that follow from a tally.

use yodomi_score::{Counts, Difference, FEWEST_RECORDINGS, Oracle, Points, TimeErrors, WordErrors};

use super::tally::Tally;

type PointMeasure = fn(&Points) -> Counts;

const POINTS: [(&str, PointMeasure); 2] =
    [("interruption", |points| points.interruptions), ("boundary", |points| points.boundaries)];

/// Everything found out about one hypothesis.
pub(super) struct Report<'a> {
    pub tally: &'a Tally,
    /// Those of the measures that either side uses.
    pub rows: Vec<Row>,
    pub times: Option<TimeErrors>,
}

/// One line of results.
pub(super) struct Row {
    pub measure: String,
    pub unit: &'static str,
    pub counts: Counts,
    /// Against the first hypothesis.
    pub gain: Option<Difference>,
}

impl<'a> Report<'a> {
    pub fn new(tally: &'a Tally, baseline: Option<&Tally>, samples: usize) -> Self {
        if baseline.is_some() && tally.recordings.len() < FEWEST_RECORDINGS {
            log::warn!("significance needs at least {FEWEST_RECORDINGS} recordings");
        }
        // `parts` gives a tally's counts in each of the units that are resampled.
        let row = |measure: &str, unit, parts: &dyn Fn(&Tally) -> Vec<Counts>| {
            let (own, mut counts) = (parts(tally), Counts::default());
            own.iter().for_each(|&part| counts += part);
            let gain =
                baseline.map(parts).filter(|first| first.len() == own.len()).and_then(|first| {
                    let pairs: Vec<_> = first.into_iter().zip(own).map(Into::into).collect();
                    yodomi_score::compare(&pairs, samples)
                });
            Row { measure: measure.to_owned(), unit, counts, gain }
        };
        let mut rows = Vec::new();
        for (index, measure) in tally.measures.iter().enumerate() {
            if tally.recordings.values().any(|counts| counts[index] != <[Counts; 2]>::default()) {
                for (column, unit) in ["token", "span"].into_iter().enumerate() {
                    let parts = |tally: &Tally| {
                        tally.recordings.values().map(|c| c[index][column]).collect()
                    };
                    rows.push(row(measure, unit, &parts));
                }
            }
        }
        rows.extend(tally.oracle.map(|Oracle { kind, tokens: counts, .. }| Row {
            measure: format!("{kind}/oracle"),
            unit: "token",
            counts,
            gain: None,
        }));
        for (name, measure) in POINTS.into_iter().filter(|_| tally.alignment.is_some()) {
            let parts = |tally: &Tally| {
                tally.alignment.iter().flat_map(|(_, all)| all).map(measure).collect()
            };
            rows.push(row(name, "point", &parts));
        }
        Self { tally, rows, times: TimeErrors::of(&tally.time_errors) }
    }

    pub fn word_errors(&self) -> Option<WordErrors> {
        self.tally.alignment.as_ref().map(|&(words, _)| words)
    }

    /// Those errors as a sentence.
    pub fn word_error_line(&self) -> Option<String> {
        let words = self.word_errors()?;
        let WordErrors { reference, substitutions, deletions, insertions } = words;
        Some(format!(
            "word error rate {:.1}: {substitutions} substitutions, {deletions} deletions and {insertions} insertions in {reference} words",
            100.0 * words.rate()
        ))
    }
}
