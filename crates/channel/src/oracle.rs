//! How good the candidates are, whatever a reranker makes of them.

use std::fmt;

use crate::rerank::{Example, Outcome};

/// The edit F of always taking the first candidate, and of always taking the one with the
/// fewest errors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Oracle {
    gold: u32,
    first: Outcome,
    best: Outcome,
    lists: usize,
    candidates: usize,
}

impl Oracle {
    /// Sums over lists.
    pub fn of(examples: &[Example]) -> Self {
        let mut oracle = Self::default();
        examples.iter().for_each(|example| oracle.add(&example.outcomes, example.gold));
        oracle
    }

    pub(crate) fn add(&mut self, outcomes: &[Outcome], gold: u32) {
        let best = outcomes.iter().max_by_key(|outcome| outcome.gain());
        for (sum, outcome) in [(&mut self.first, outcomes.first()), (&mut self.best, best)] {
            sum.proposed += outcome.map_or(0, |outcome| outcome.proposed);
            sum.correct += outcome.map_or(0, |outcome| outcome.correct);
        }
        self.gold += gold;
        self.lists += 1;
        self.candidates += outcomes.len();
    }

    /// The F of the best candidates, in percent.
    pub fn best_f(&self) -> f64 {
        self.f(self.best)
    }

    fn f(&self, sum: Outcome) -> f64 {
        200.0 * f64::from(sum.correct) / f64::from((self.gold + sum.proposed).max(1))
    }
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = self.candidates as f64 / self.lists.max(1) as f64;
        let (first, best) = (self.f(self.first), self.best_f());
        write!(f, "{mean:.1} candidates a list, first F {first:.2}, oracle F {best:.2}")
    }
}
