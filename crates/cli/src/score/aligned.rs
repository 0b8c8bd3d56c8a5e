//! What `--align` adds to a report.

use yodomi_score::{Aligned, Counts, Difference, Points, WordErrors, compare_counts};

use super::Row;

type Measure = fn(&Points) -> Counts;

const MEASURES: [(&str, Measure); 2] =
    [("interruption", |points| points.interruptions), ("boundary", |points| points.boundaries)];

pub(super) struct Alignment {
    pub words: WordErrors,
    total: Points,
    by_speaker: Vec<Points>,
    /// For each measure, against the first hypothesis.
    gains: [Option<Difference>; 2],
}

impl Alignment {
    pub fn new(aligned: &Aligned, first: Option<&Self>, samples: usize) -> Self {
        let first = first.filter(|first| first.by_speaker.len() == aligned.points.len());
        let gains = MEASURES.map(|(_, measure)| {
            let pairs = first?.by_speaker.iter().zip(&aligned.points);
            let counts: Vec<_> = pairs.map(|(first, own)| [first, own].map(measure)).collect();
            compare_counts(&counts, samples)
        });
        Self {
            words: aligned.words,
            total: aligned.total(),
            by_speaker: aligned.points.clone(),
            gains,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        MEASURES.into_iter().zip(self.gains).map(|((name, measure), gain)| Row {
            measure: name.into(),
            unit: "point",
            counts: measure(&self.total),
            gain,
        })
    }
}

impl std::fmt::Display for Alignment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let WordErrors { reference, substitutions, deletions, insertions } = self.words;
        write!(
            f,
            "word error rate {:.1}: {substitutions} substitutions, {deletions} deletions and {insertions} insertions in {reference} words",
            100.0 * self.words.rate()
        )
    }
}
