//! Training the reranker.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yodomi_ops::minimise;

use super::list::slot;
use super::precondition::Preconditioner;
use super::{CandidateList, Reranker, softmax};
use crate::Error;

const MAX_SLOTS: usize = 1 << 26;

/// The curvature changes most in these first steps, after which it is measured again.
const FIRST_STEPS: usize = 8;

/// Gradients below this are not worth a pass over a part's indicators.
const NEGLIGIBLE: f32 = 1e-5;

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// -ln P(the candidates with the fewest errors).
    Log,
    /// 1 - 2 E\[correct\] / (gold + E\[proposed\]) over the whole corpus (Zwarts and Johnson,
    /// 2011). It is not convex, so it starts from the minimum of the log loss.
    ExpectedF,
}

/// How a reranker is trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FitConfig {
    /// What is minimised.
    pub loss: Loss,
    /// The penalty on half the squared weights of indicators, beside a loss summed over sentences.
    pub l2: f32,
    /// Expected F would scale the scores' weights up without limit, and leave no probabilities.
    /// Moving them from the log loss's minimum costs about this times the log loss given up.
    pub anchor: f32,
    /// The most steps of L-BFGS for each loss.
    pub iterations: usize,
    /// How many weights the indicators are hashed to, if not the caller's usual number.
    pub slots: Option<usize>,
}

impl Default for FitConfig {
    fn default() -> Self {
        Self { loss: Loss::ExpectedF, l2: 10.0, anchor: 0.1, iterations: 300, slots: None }
    }
}

impl FitConfig {
    /// Checks the settings.
    ///
    /// # Errors
    /// When one is out of range.
    pub fn validate(&self) -> Result<(), Error> {
        let Self { l2, anchor, slots, .. } = *self;
        for (name, value) in [("l2", l2), ("anchor", anchor)] {
            if !(value >= 0.0 && value.is_finite()) {
                return Err(Error::Config(format!("{name} is {value}, but must be 0 or more")));
            }
        }
        if let Some(slots) = slots.filter(|slots| !(1..=MAX_SLOTS).contains(slots)) {
            return Err(Error::Config(format!("slots is {slots}, not from 1 to {MAX_SLOTS}")));
        }
        Ok(())
    }
}

/// How a candidate compares with the annotation, in tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Those that it marks.
    pub proposed: u32,
    /// Those that it marks rightly.
    pub correct: u32,
}

impl Outcome {
    /// How many fewer errors it makes than marking nothing.
    pub fn gain(self) -> i64 {
        2 * i64::from(self.correct) - i64::from(self.proposed)
    }
}

/// A sentence to train on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    /// Its candidates.
    pub list: CandidateList,
    /// One for each candidate.
    pub outcomes: Vec<Outcome>,
    /// How many tokens the annotation marks.
    pub gold: u32,
}

impl Reranker {
    /// Trains weights, beginning with `start` for the real-valued scores and zero for the rest.
    pub fn fit(
        examples: &[Example],
        start: &[f32],
        usual_slots: usize,
        config: &FitConfig,
    ) -> Self {
        let problem = Problem { examples, dense: start.len(), l2: config.l2 };
        let slots = config.slots.unwrap_or(usual_slots).max(1);
        let mut weights = start.to_vec();
        weights.resize(start.len() + slots, 0.0);
        let mut rounds = vec![(Loss::Log, FIRST_STEPS), (Loss::Log, config.iterations)];
        rounds.extend((config.loss != Loss::Log).then_some((config.loss, config.iterations)));
        for (loss, iterations) in rounds {
            let lists = problem.probabilities(&weights);
            let change = Preconditioner::new(examples, &lists, start.len(), slots, config.l2);
            let mut x = vec![0.0; weights.len()];
            let value = minimise(&mut x, iterations, |x, gradient| {
                let mut value = problem.evaluate(loss, &change.weights(&weights, x), gradient);
                change.pull_back(gradient);
                if loss == Loss::ExpectedF {
                    for (gradient, x) in gradient.iter_mut().zip(&x[..start.len()]) {
                        *gradient += config.anchor * x;
                        value += f64::from(config.anchor * x * x) / 2.0;
                    }
                }
                log::debug!("{loss:?} loss {value:.1}");
                value
            });
            weights = change.weights(&weights, &x);
            log::info!("reranker: {loss:?} loss {value:.1} on {} lists", examples.len());
        }
        Self::new(&weights[..start.len()], &weights[start.len()..])
    }
}

/// The weights are those of the `dense` scores, then the table for indicators.
struct Problem<'a> {
    examples: &'a [Example],
    dense: usize,
    l2: f32,
}

impl Problem<'_> {
    fn probabilities(&self, weights: &[f32]) -> Vec<Vec<f64>> {
        let (dense, table) = weights.split_at(self.dense);
        let part_total = |part: &[u32]| part.iter().map(|&i| table[slot(i, table.len())]).sum();
        self.examples
            .par_iter()
            .map(|example| softmax(&example.list.totals(dense, part_total)))
            .collect()
    }

    fn evaluate(&self, loss: Loss, weights: &[f32], gradient: &mut [f32]) -> f64 {
        let table = &weights[self.dense..];
        // Each probability is replaced by the derivative by that candidate's total.
        let mut lists = self.probabilities(weights);
        let value = match loss {
            Loss::Log => lists.iter_mut().zip(self.examples).map(|(p, e)| log_loss(p, e)).sum(),
            Loss::ExpectedF => f_loss(&mut lists, self.examples),
        };

        let (dense_gradient, table_gradient) = gradient.split_at_mut(self.dense);
        for (gradient, weight) in table_gradient.iter_mut().zip(table) {
            *gradient = self.l2 * weight;
        }
        let mut dense_sums = vec![0.0; self.dense];
        for (derivatives, Example { list, .. }) in lists.iter().zip(self.examples) {
            for (&derivative, scores) in derivatives.iter().zip(list.scores()) {
                for (sum, &score) in dense_sums.iter_mut().zip(scores) {
                    *sum += derivative * f64::from(score);
                }
            }
            let by_part = list.parts().zip(list.sum_by_part(derivatives));
            for (part, derivative) in by_part.filter(|(_, d)| d.abs() > NEGLIGIBLE) {
                part.iter().for_each(|&i| table_gradient[slot(i, table.len())] += derivative);
            }
        }
        dense_gradient
            .iter_mut()
            .zip(dense_sums)
            .for_each(|(gradient, sum)| *gradient = sum as f32);
        value + table.iter().map(|&w| f64::from(self.l2 * w * w)).sum::<f64>() / 2.0
    }
}

/// The derivative is P(candidate) - P(candidate | it is one of the best).
fn log_loss(p: &mut [f64], example: &Example) -> f64 {
    let best = example.outcomes.iter().map(|outcome| outcome.gain()).max();
    let is_best = || example.outcomes.iter().map(|outcome| f64::from(Some(outcome.gain()) == best));
    let mass = p.iter().zip(is_best()).map(|(p, is)| p * is).sum::<f64>().max(f64::MIN_POSITIVE);
    p.iter_mut().zip(is_best()).for_each(|(p, is)| *p -= is * *p / mass);
    -mass.ln()
}

/// gold · (1 - F), which is on the scale of a count of errors. With F = 2c / (g + e),
/// dF = (2 dc - F de) / (g + e), and an expectation's derivative is P · (value - mean).
fn f_loss(lists: &mut [Vec<f64>], examples: &[Example]) -> f64 {
    let expect = |p: &[f64], example: &Example, value: &dyn Fn(&Outcome) -> f64| {
        p.iter().zip(&example.outcomes).map(|(p, outcome)| p * value(outcome)).sum::<f64>()
    };
    let total = |value: &dyn Fn(&Outcome) -> f64| {
        lists.iter().zip(examples).map(|(p, example)| expect(p, example, value)).sum::<f64>()
    };
    let gold = examples.iter().map(|example| f64::from(example.gold)).sum::<f64>().max(1.0);
    let denominator = gold + total(&|outcome| outcome.proposed.into());
    let f = 2.0 * total(&|outcome| outcome.correct.into()) / denominator;
    let cost =
        |o: &Outcome| (f * f64::from(o.proposed) - 2.0 * f64::from(o.correct)) * gold / denominator;
    for (p, example) in lists.iter_mut().zip(examples) {
        let mean = expect(p, example, &cost);
        p.iter_mut().zip(&example.outcomes).for_each(|(p, outcome)| *p *= cost(outcome) - mean);
    }
    gold * (1.0 - f)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: u32 = 0;
    const BAD: u32 = u32::MAX;

    /// The score prefers the wrong candidate, and only the indicators tell the truth.
    fn examples() -> Vec<Example> {
        let example = |n: u32| {
            let mut list = CandidateList::default();
            let good = list.add_part(|part| part.extend([GOOD, n << 28]));
            let bad = list.add_part(|part| part.push(BAD));
            list.add_candidate(&[n as f32 / 4.0 - 1.0], []);
            list.add_candidate(&[0.0], [good]);
            list.add_candidate(&[0.5], [good, bad]);
            let outcomes =
                [(0, 0), (2, 2), (3, 2)].map(|(proposed, correct)| Outcome { proposed, correct });
            Example { list, outcomes: outcomes.to_vec(), gold: 2 + n % 2 }
        };
        (1..9).map(example).collect()
    }

    #[test]
    fn gradients_match_finite_differences() {
        let examples = examples();
        let problem = Problem { examples: &examples, dense: 1, l2: 0.3 };
        let weights: Vec<f32> = (0..9).map(|i| (i as f32 + 1.0).sin()).collect();
        for loss in [Loss::Log, Loss::ExpectedF] {
            let mut gradient = [0.0; 9];
            problem.evaluate(loss, &weights, &mut gradient);
            for (index, &derivative) in gradient.iter().enumerate() {
                let at = |shift: f32| {
                    let mut moved = weights.clone();
                    moved[index] += shift;
                    problem.evaluate(loss, &moved, &mut [0.0; 9])
                };
                let slope = (at(0.01) - at(-0.01)) / 0.02;
                assert!((slope - f64::from(derivative)).abs() < 1e-3, "{loss:?}, weight {index}");
            }
        }
    }

    #[test]
    fn learns_to_overrule_a_score() {
        let examples = examples();
        for loss in [Loss::Log, Loss::ExpectedF] {
            let config = FitConfig { loss, l2: 0.1, ..FitConfig::default() };
            let reranker = Reranker::fit(&examples, &[1.0], 64, &config);
            assert!(examples.iter().all(|example| softmax(&reranker.rank(&example.list))[1] > 0.8));
        }
    }
}
