//! A trained model, and decoding with it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_model::tables::is_moderate;
use yodomi_ops::Matrix;
use yodomi_ops::crf::Chain;
use yodomi_ops::vector::softmax;

use super::table::Table;

/// Whether a label depends on its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    /// It does: a CRF.
    Chain,
    /// It does not: MaxEnt.
    Independent,
}

/// A model as it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Weights {
    pub labels: usize,
    /// `[features]`: each one's key, and how many of the `pairs` are its own.
    pub features: Vec<(u64, u8)>,
    /// A label and its weight.
    pub pairs: Vec<(u8, f32)>,
    /// `[from, to]`, with the edge last; empty for MaxEnt.
    pub transitions: Vec<f32>,
}

pub(super) fn chain(labels: usize, transitions: &[f32]) -> Option<Chain> {
    let matrix = (!transitions.is_empty())
        .then(|| Matrix::new(labels + 1, labels + 1, transitions.to_vec()))?;
    Some(Chain::new(labels, Some(&matrix), |_, _| true))
}

/// A CRF or a MaxEnt classifier.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Unchecked", into = "Weights")]
pub struct Crf {
    weights: Weights,
    rows: FxHashMap<u64, u32>,
    table: Table,
    chain: Option<Chain>,
}

/// Weights from a file.
#[derive(Deserialize)]
#[serde(transparent)]
struct Unchecked(Weights);

impl TryFrom<Unchecked> for Crf {
    type Error = &'static str;

    fn try_from(Unchecked(weights): Unchecked) -> Result<Self, Self::Error> {
        let Weights { labels, pairs, transitions, .. } = &weights;
        let is_sound = (1..=u8::MAX.into()).contains(labels)
            && [0, (labels + 1).pow(2)].contains(&transitions.len())
            && pairs
                .iter()
                .all(|&(label, weight)| usize::from(label) < *labels && is_moderate(weight))
            && transitions.iter().copied().all(is_moderate);
        is_sound.then(|| weights.into()).ok_or("the weights do not fit their labels")
    }
}

impl From<Weights> for Crf {
    fn from(weights: Weights) -> Self {
        let mut table = Table::zeros(weights.features.len(), weights.labels);
        let mut pairs = weights.pairs.iter();
        for (feature, &(_, count)) in weights.features.iter().enumerate() {
            for &(label, weight) in pairs.by_ref().take(count.into()) {
                let place = table.place(feature, label);
                table.values[place] = weight;
            }
        }
        let rows = weights.features.iter().map(|&(key, _)| key).zip(0..).collect();
        Self { rows, table, chain: chain(weights.labels, &weights.transitions), weights }
    }
}

impl From<Crf> for Weights {
    fn from(crf: Crf) -> Self {
        crf.weights
    }
}

impl Crf {
    /// How many labels it tells apart.
    pub fn labels(&self) -> usize {
        self.weights.labels
    }

    /// The scores of a sequence that has no positions yet.
    pub fn scores(&self) -> Scores<'_> {
        Scores { crf: self, known: Vec::new(), emissions: Vec::new() }
    }
}

/// A model's scores for the positions of one sequence.
pub struct Scores<'a> {
    crf: &'a Crf,
    known: Vec<u32>,
    /// `[positions, labels]`
    emissions: Vec<f32>,
}

impl Scores<'_> {
    /// Adds a position. Features that the model lacks count for nothing.
    pub fn push(&mut self, features: &[u64]) {
        self.known.clear();
        self.known.extend(features.iter().filter_map(|key| self.crf.rows.get(key)));
        let start = self.emissions.len();
        self.emissions.resize(start + self.crf.weights.labels, 0.0);
        self.crf.table.sum_rows(&self.known, &mut self.emissions[start..]);
    }

    /// The likeliest sequence of labels.
    pub fn best(&self) -> Vec<u8> {
        match &self.crf.chain {
            Some(chain) => chain.viterbi(&self.emissions).states,
            None => self.emissions.chunks_exact(self.crf.weights.labels).map(likeliest).collect(),
        }
    }

    /// `[positions, labels]`: the probability of each label, up to the highest that was trained.
    pub fn marginals(&self) -> Matrix {
        if let Some(chain) = &self.crf.chain {
            return chain.posterior(&self.emissions).marginals;
        }
        let (labels, mut values) = (self.crf.weights.labels, self.emissions.clone());
        for row in values.chunks_exact_mut(labels) {
            softmax(row);
        }
        Matrix::new(values.len() / labels, labels, values)
    }
}

fn likeliest(scores: &[f32]) -> u8 {
    (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0) as u8
}
