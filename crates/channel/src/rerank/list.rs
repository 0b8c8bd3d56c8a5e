//! Candidates with their features, and the weights that score them.

use serde::{Deserialize, Serialize};

/// The resolution of an indicator's weight, at which most are stored in one byte.
const STEP: f32 = 1.0 / 256.0;

/// The candidates for one sentence.
///
/// Each has some real-valued scores and some *parts*. A part is a set of hashed indicator
/// features. Candidates have most parts in common, so each part is kept and scored once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CandidateList {
    indicators: Vec<u32>,
    /// `[parts]`: where each part's indicators end.
    part_ends: Vec<u32>,
    parts: Vec<u32>,
    /// `[candidates]`: where each candidate's parts end.
    candidate_ends: Vec<u32>,
    /// `[candidates, scores]`
    scores: Vec<f32>,
}

fn runs<'a>(values: &'a [u32], ends: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    ends.iter()
        .scan(0, |start, &end| Some(&values[std::mem::replace(start, end as usize)..end as usize]))
}

impl CandidateList {
    /// Adds a part whose indicators `describe` appends, and returns its number.
    pub fn add_part(&mut self, describe: impl FnOnce(&mut Vec<u32>)) -> u32 {
        describe(&mut self.indicators);
        self.part_ends.push(self.indicators.len() as u32);
        self.part_ends.len() as u32 - 1
    }

    /// Adds a candidate. All must have the same number of scores, and at least one.
    pub fn add_candidate(&mut self, scores: &[f32], parts: impl IntoIterator<Item = u32>) {
        self.scores.extend(scores);
        self.parts.extend(parts);
        self.candidate_ends.push(self.parts.len() as u32);
    }

    /// Gives back spare capacity, for a list that is kept for training.
    pub fn shrink_to_fit(&mut self) {
        self.indicators.shrink_to_fit();
    }

    /// The scores of each candidate.
    pub fn scores(&self) -> impl Iterator<Item = &[f32]> {
        self.scores.chunks((self.scores.len() / self.candidate_ends.len().max(1)).max(1))
    }

    /// The indicators of each part.
    pub(super) fn parts(&self) -> impl Iterator<Item = &[u32]> {
        runs(&self.indicators, &self.part_ends)
    }

    /// The scores and parts of each candidate.
    fn candidates(&self) -> impl Iterator<Item = (&[f32], &[u32])> {
        self.scores().zip(runs(&self.parts, &self.candidate_ends))
    }

    /// For each part, the sum of the `values` of the candidates that have it.
    pub(super) fn sum_by_part(&self, values: &[f64]) -> Vec<f32> {
        let mut sums = vec![0.0; self.part_ends.len()];
        for ((_, parts), &value) in self.candidates().zip(values) {
            parts.iter().for_each(|&part| sums[part as usize] += value as f32);
        }
        sums
    }

    /// weights · features for each candidate.
    pub(super) fn totals(&self, dense: &[f32], part_total: impl Fn(&[u32]) -> f32) -> Vec<f32> {
        let part_totals: Vec<f32> = self.parts().map(part_total).collect();
        let total = |(scores, parts): (&[f32], &[u32])| {
            scores.iter().zip(dense).map(|(score, weight)| score * weight).sum::<f32>()
                + parts.iter().map(|&part| part_totals[part as usize]).sum::<f32>()
        };
        self.candidates().map(total).collect()
    }
}

/// The place of a hashed indicator in a table of `len` weights.
#[inline]
pub(super) fn slot(indicator: u32, len: usize) -> usize {
    ((u64::from(indicator) * len as u64) >> 32) as usize
}

/// Trained weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reranker {
    score_weights: Vec<f32>,
    indicator_weights: Vec<i16>,
}

impl Reranker {
    /// Rounds the weights of indicators, which are a hash table that may be empty.
    pub fn new(score_weights: &[f32], indicator_weights: &[f32]) -> Self {
        let round = |weight: &f32| (weight / STEP).round() as i16;
        Self {
            score_weights: score_weights.to_vec(),
            indicator_weights: indicator_weights.iter().map(round).collect(),
        }
    }

    /// The weight of each real-valued score.
    pub fn score_weights(&self) -> &[f32] {
        &self.score_weights
    }

    /// The unnormalised log probability of each candidate.
    pub fn rank(&self, list: &CandidateList) -> Vec<f32> {
        let table = &self.indicator_weights;
        let weight =
            |&indicator: &u32| table.get(slot(indicator, table.len())).map_or(0, |&w| w.into());
        list.totals(&self.score_weights, |part| part.iter().map(weight).sum::<i64>() as f32 * STEP)
    }
}

/// Turns unnormalised log probabilities into probabilities.
pub fn softmax(totals: &[f32]) -> Vec<f64> {
    let best = totals.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let mut shares: Vec<f64> = totals.iter().map(|&total| f64::from(total - best).exp()).collect();
    let sum: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= sum);
    shares
}
