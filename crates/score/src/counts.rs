//! Counts, and the ratios that follow from them.

use serde::{Deserialize, Serialize};

/// How many tokens or spans each side marks. Ratios run from 0 to 1, and are 0 when undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Marked by the reference.
    pub reference: usize,
    /// Marked by the hypothesis.
    pub hypothesis: usize,
    /// Marked by both.
    pub correct: usize,
}

impl Counts {
    /// The share of the hypothesis's marks that are right.
    pub fn precision(self) -> f64 {
        ratio(self.correct, self.hypothesis)
    }

    /// The share of the reference's marks that were found.
    pub fn recall(self) -> f64 {
        ratio(self.correct, self.reference)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(self) -> f64 {
        ratio(2 * self.correct, self.reference + self.hypothesis)
    }

    /// Misses and false alarms.
    pub fn errors(self) -> usize {
        self.reference + self.hypothesis - 2 * self.correct
    }

    /// Misses and false alarms per mark of the reference. It can exceed 1.
    pub fn error_rate(self) -> f64 {
        ratio(self.errors(), self.reference)
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.reference += other.reference;
        self.hypothesis += other.hypothesis;
        self.correct += other.correct;
    }
}

pub(crate) fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}
