//! Decision trees for a rare event, each grown on a sample in which it is as common as its absence.

use std::cell::Cell;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, de};
use yodomi_ops::Random;

use crate::Error;
use crate::error::check;

const DEEPEST: usize = 32;

/// The settings of the prosody model.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TreeConfig {
    /// How many trees are averaged, each with its own sample of fluent boundaries. 0 ignores prosody.
    pub trees: usize,
    /// The most questions on the way to a leaf.
    pub depth: usize,
    /// The fewest examples in a leaf.
    pub min_leaf: usize,
    /// Whether to use pitch and energy when the training data has audio.
    pub audio: bool,
}

impl Default for TreeConfig {
    fn default() -> Self {
        Self { trees: 4, depth: 8, min_leaf: 40, audio: true }
    }
}

impl TreeConfig {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check("trees", self.trees, [0, 1000])?;
        check("depth", self.depth, [1, DEEPEST])?;
        check("min-leaf", self.min_leaf, [1, 1 << 30])
    }
}

#[derive(Serialize, Deserialize)]
enum Node {
    /// The probability of the event.
    Leaf(f32),
    /// The first branch is for values up to the limit.
    Split {
        feature: usize,
        limit: f32,
        #[serde(deserialize_with = "shallow")]
        branches: Box<[Node; 2]>,
    },
}

/// Reading a tree is recursive, so a file must not choose its depth.
fn shallow<'de, D: Deserializer<'de>>(source: D) -> Result<Box<[Node; 2]>, D::Error> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth == DEEPEST {
        return Err(de::Error::custom("a tree is too deep"));
    }
    DEPTH.set(depth + 1);
    let branches = Box::deserialize(source);
    DEPTH.set(depth);
    branches
}

type Example<'a> = (&'a [f32], bool);

#[derive(Serialize, Deserialize)]
pub(super) struct Forest(Vec<Node>);

impl Forest {
    /// `None` without examples of both classes.
    pub fn grow<'a>(
        config: &TreeConfig,
        examples: impl Iterator<Item = Example<'a>>,
    ) -> Option<Self> {
        let (events, others): (Vec<_>, Vec<_>) = examples.partition(|&(_, is_event)| is_event);
        let size = events.len().min(others.len());
        let tree = |seed: usize| {
            let random = &mut Random::seed_from_u64(seed as u64);
            let mut sample: Vec<Example<'_>> =
                events.choose_multiple(random, size).copied().collect();
            sample.extend(others.choose_multiple(random, size));
            Node::grow(&sample, config.depth, config.min_leaf)
        };
        (size > 0 && config.trees > 0)
            .then(|| Self((0..config.trees).into_par_iter().map(tree).collect()))
    }

    pub fn is_sound(&self, features: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|tree| tree.is_sound(features))
    }

    pub fn probability(&self, features: &[f32]) -> f32 {
        self.0.iter().map(|tree| tree.probability(features)).sum::<f32>() / self.0.len() as f32
    }
}

impl Node {
    fn is_sound(&self, features: usize) -> bool {
        match self {
            Self::Leaf(p) => (0.0..=1.0).contains(p),
            Self::Split { feature, branches, .. } => {
                *feature < features && branches.iter().all(|branch| branch.is_sound(features))
            }
        }
    }

    fn grow(examples: &[Example<'_>], depth: usize, min_leaf: usize) -> Self {
        let events = examples.iter().filter(|(_, is_event)| *is_event).count();
        let Some((feature, limit)) =
            (depth > 0).then(|| best_split(examples, events, min_leaf)).flatten()
        else {
            return Self::Leaf((events + 1) as f32 / (examples.len() + 2) as f32);
        };
        let sides: (Vec<_>, Vec<_>) =
            examples.iter().partition(|(values, _)| values[feature] <= limit);
        let branches = [sides.0, sides.1].map(|side| Self::grow(&side, depth - 1, min_leaf)).into();
        Self::Split { feature, limit, branches }
    }

    fn probability(&self, features: &[f32]) -> f32 {
        match self {
            Self::Leaf(p) => *p,
            Self::Split { feature, limit, branches } => {
                branches[usize::from(features[*feature] > *limit)].probability(features)
            }
        }
    }
}

/// The question that most lowers the Gini impurity, if any does so by more than chance would.
fn best_split(examples: &[Example<'_>], events: usize, min_leaf: usize) -> Option<(usize, f32)> {
    // The fall in impurity over p(1 − p) is the χ² of the split; noise alone gives about 10.
    const LEAST_CHI_SQUARED: f64 = 12.0;
    let impurity = |events: usize, all: usize| (events * (all - events)) as f64 / all as f64;
    let (all, mut best) = (examples.len(), None);
    let mut lowest = impurity(events, all) * (1.0 - LEAST_CHI_SQUARED / all as f64);
    for feature in 0..examples[0].0.len() {
        let mut sorted: Vec<(f32, bool)> =
            examples.iter().map(|&(values, is_event)| (values[feature], is_event)).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut events_below = 0;
        for (below, pair) in (1..).zip(sorted.windows(2)) {
            events_below += usize::from(pair[0].1);
            if pair[0].0 < pair[1].0 && below.min(all - below) >= min_leaf {
                let left =
                    impurity(events_below, below) + impurity(events - events_below, all - below);
                if left < lowest {
                    (lowest, best) = (left, Some((feature, pair[0].0)));
                }
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_tree_cannot_be_deeper_than_a_grown_one() {
        for (depth, is_read) in [(DEEPEST, true), (DEEPEST + 1, false)] {
            let split = |tree, _| Node::Split {
                feature: 0,
                limit: 0.0,
                branches: [tree, Node::Leaf(0.5)].into(),
            };
            let mut file = yodomi_model::ModelFile::new("", Default::default());
            yodomi_model::tables::store(&(0..depth).fold(Node::Leaf(0.5), split), &mut file, "")
                .unwrap();
            assert_eq!(yodomi_model::tables::load::<Node>(&file, "").is_ok(), is_read);
        }
    }

    #[test]
    fn a_rare_event_in_a_corner_is_found() {
        let points: Vec<[f32; 2]> =
            (0..2500).map(|at| [(at % 50) as f32, (at / 50) as f32]).collect();
        let examples = points.iter().map(|point| (&point[..], point[0] >= 40.0 && point[1] < 15.0));
        let forest =
            Forest::grow(&TreeConfig { min_leaf: 5, ..TreeConfig::default() }, examples).unwrap();
        assert!(forest.probability(&[45.0, 5.0]) > 0.9);
        assert!(forest.probability(&[45.0, 40.0]) < 0.2 && forest.probability(&[10.0, 5.0]) < 0.2);
    }
}
