//! From ranked candidates to edits with calibrated probabilities.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use yodomi_model::Calibration;

use crate::noisy::{Analysis, Repair};
use crate::rerank::softmax;
use crate::{Candidates, Oracle};

/// Marking a token raises the expected F when its probability is above half of F.
const THRESHOLD: f32 = 0.45;
/// Tokens less likely than this are never marked, and are left out of the calibration.
const UNLIKELY: f32 = 0.01;
/// The first wins a tie.
const TEMPERATURES: [f32; 9] = [1.0, 0.7, 0.85, 1.2, 1.5, 2.0, 2.7, 3.5, 5.0];

/// ln(p / (1 - p)), held within ±9.
pub fn logit(p: f32) -> f32 {
    (p / (1.0 - p).max(0.0)).ln().clamp(-9.0, 9.0)
}

/// An edit of the chosen analysis, placed in the whole sentence.
#[derive(Clone, Debug)]
pub struct ChosenEdit {
    /// Its symbols.
    pub run: Range<usize>,
    /// What it consists of.
    pub repairs: Vec<Repair>,
    /// `[run]`: the probability that each symbol is edited.
    pub p: Vec<f32>,
}

/// Ranked candidates for a sentence whose annotation is known.
pub struct Judged {
    /// The candidates.
    pub candidates: Candidates,
    /// What a reranker gave each.
    pub totals: Vec<f32>,
    /// `[symbols]`: which are edited.
    pub gold: Vec<bool>,
}

/// Calibration: a temperature for the list, then a line through each token's log odds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Decider {
    temperature: f32,
    line: Calibration,
}

impl Default for Decider {
    fn default() -> Self {
        Self { temperature: 1.0, line: Calibration::default() }
    }
}

impl Decider {
    /// Calibrates on sentences that the reranker was not trained on, and tells how good their
    /// candidates are.
    pub fn fit(judged: &[Judged]) -> (Self, Oracle) {
        let tokens = |temperature: f32| {
            judged.iter().flat_map(move |Judged { candidates, totals, gold }| {
                marginals(&candidates.analyses, totals, temperature, gold.len())
                    .into_iter()
                    .zip(gold)
            })
        };
        let squared_error =
            |t| tokens(t).map(|(p, &gold)| f64::from(p - f32::from(gold)).powi(2)).sum();
        let errors: [(f64, f32); 9] = TEMPERATURES.map(|t| (squared_error(t), t));
        let temperature =
            errors.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(_, t)| t);

        let likely = tokens(temperature).filter(|&(p, _)| p >= UNLIKELY);
        let line = Calibration::fit(&likely.map(|(p, &gold)| (p, gold.into())).collect::<Vec<_>>());
        let decider = Self { temperature, line };

        let (mut oracle, mut chosen) = (Oracle::default(), Oracle::default());
        for Judged { candidates, totals, gold } in judged {
            let outcomes = candidates.outcomes(gold);
            let gold_count = gold.iter().filter(|&&edited| edited).count() as u32;
            let (best, _) = decider.best(&candidates.analyses, totals, gold.len());
            oracle.add(&outcomes, gold_count);
            chosen.add(&outcomes[best..=best], gold_count);
        }
        log::info!("dev: {oracle}; chosen F {:.2}", chosen.best_f());
        log::debug!("{decider:?}");
        (decider, oracle)
    }

    /// The edits of the candidate with the greatest expected gain in F. The candidates are for
    /// `window` of a sentence.
    pub fn choose(
        &self,
        candidates: &Candidates,
        totals: &[f32],
        window: Range<usize>,
    ) -> Vec<ChosenEdit> {
        let (best, p) = self.best(&candidates.analyses, totals, window.len());
        let shift = |run: &Range<usize>| window.start + run.start..window.start + run.end;
        let shift_repair = |Repair { reparandum, repair, operations }: &Repair| Repair {
            reparandum: shift(reparandum),
            repair: shift(repair),
            operations: operations.clone(),
        };
        (candidates.analyses[best].edits.iter())
            .map(|edit| ChosenEdit {
                run: shift(&(edit.start..edit.end)),
                repairs: candidates.repairs[edit].iter().map(shift_repair).collect(),
                p: p[edit.start..edit.end].to_vec(),
            })
            .collect()
    }

    /// That candidate, and each token's calibrated probability.
    fn best(&self, analyses: &[Analysis], totals: &[f32], len: usize) -> (usize, Vec<f32>) {
        let mut p = marginals(analyses, totals, self.temperature, len);
        for p in p.iter_mut().filter(|p| **p >= UNLIKELY) {
            *p = self.line.apply(*p);
        }
        let gain = |&index: &usize| {
            analyses[index].marked().flatten().map(|at| p[at] - THRESHOLD).sum::<f32>()
        };
        let best = (0..analyses.len()).max_by(|a, b| gain(a).total_cmp(&gain(b)));
        (best.unwrap_or(0), p)
    }
}

/// `[len]`: the probability of the candidates that mark each token.
fn marginals(analyses: &[Analysis], totals: &[f32], temperature: f32, len: usize) -> Vec<f32> {
    let tempered: Vec<f32> = totals.iter().map(|total| total / temperature).collect();
    let mut marginals = vec![0.0; len];
    for (analysis, p) in analyses.iter().zip(softmax(&tempered)) {
        analysis.marked().flatten().for_each(|at| marginals[at] += p as f32);
    }
    marginals
}
