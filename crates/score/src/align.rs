//! Aligning two sequences of words by their errors, with the costs and ties of NIST's `sclite`.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::counts::ratio;

const SUBSTITUTION: u32 = 4;
/// Of an insertion or a deletion.
const GAP: u32 = 3;
/// A larger table is divided, so that time and memory stay in proportion to the words.
const MOST_CELLS: usize = 1 << 24;
/// It is divided at a run of this many words that each side has just once.
const ANCHOR_WORDS: usize = 4;
/// How many such runs vote on the place, since one may match by chance.
const ANCHOR_VOTES: usize = 31;

/// How a hypothesis's words differ from the reference's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WordErrors {
    /// The reference's words.
    pub reference: usize,
    /// Those of them in whose place it has another.
    pub substitutions: usize,
    /// Those that it lacks.
    pub deletions: usize,
    /// Its words that stand for none.
    pub insertions: usize,
}

impl std::ops::AddAssign for WordErrors {
    fn add_assign(&mut self, other: Self) {
        self.reference += other.reference;
        self.substitutions += other.substitutions;
        self.deletions += other.deletions;
        self.insertions += other.insertions;
    }
}

impl WordErrors {
    /// Adds the errors of an [alignment](align).
    pub fn add<T: Eq>(&mut self, reference: &[T], hypothesis: &[T], places: &[Option<usize>]) {
        let pairs = || {
            places
                .iter()
                .zip(hypothesis)
                .filter_map(|(place, word)| Some((&reference[(*place)?], word)))
        };
        self.reference += reference.len();
        self.substitutions += pairs().filter(|(ours, theirs)| ours != theirs).count();
        self.deletions += reference.len() - pairs().count();
        self.insertions += hypothesis.len() - pairs().count();
    }

    /// The word error rate.
    pub fn rate(self) -> f64 {
        ratio(self.substitutions + self.deletions + self.insertions, self.reference)
    }
}

/// For each word of the hypothesis, the place of the reference's word that it stands for;
/// `None` for an insertion.
pub fn align<T: Eq + Hash>(reference: &[T], hypothesis: &[T]) -> Vec<Option<usize>> {
    let mut numbers = FxHashMap::default();
    let [ours, theirs]: [Vec<u32>; 2] = [reference, hypothesis].map(|words| {
        let number = |word| {
            let next = numbers.len() as u32;
            *numbers.entry(word).or_insert(next)
        };
        words.iter().map(number).collect()
    });
    let mut places = vec![None; theirs.len()];
    divide(&ours, &theirs, 0, &mut places);
    places
}

/// Fills `places` for a stretch of the reference that begins at `first`.
fn divide(ours: &[u32], theirs: &[u32], first: usize, places: &mut [Option<usize>]) {
    if ours == theirs {
        return (first..).zip(places).for_each(|(at, place)| *place = Some(at));
    }
    if ours.len().saturating_mul(theirs.len()) <= MOST_CELLS {
        return exactly(ours, theirs, first, places);
    }
    let (our_cut, their_cut) = anchor(ours, theirs).unwrap_or((ours.len() / 2, theirs.len() / 2));
    let (before, after) = places.split_at_mut(their_cut);
    divide(&ours[..our_cut], &theirs[..their_cut], first, before);
    divide(&ours[our_cut..], &theirs[their_cut..], first + our_cut, after);
}

/// Places that surely correspond, of which the reference's is in its middle half.
fn anchor(ours: &[u32], theirs: &[u32]) -> Option<(usize, usize)> {
    let [our_runs, their_runs] = [ours, theirs].map(|words| {
        let mut only_place = FxHashMap::default();
        for (at, run) in words.windows(ANCHOR_WORDS).enumerate() {
            only_place.entry(run).and_modify(|place| *place = None).or_insert(Some(at));
        }
        only_place
    });
    let middle = ours.len() / 4 + 1..ours.len() * 3 / 4;
    let mut shared: Vec<(usize, usize)> = (our_runs.iter())
        .filter_map(|(run, at)| at.filter(|at| middle.contains(at)).zip(*their_runs.get(run)?))
        .collect();
    shared.sort_unstable_by_key(|&(at, _)| (at.abs_diff(ours.len() / 2), at));
    shared.truncate(ANCHOR_VOTES);
    shared.sort_unstable_by_key(|&(_, at)| at);
    shared.get(shared.len() / 2).copied()
}

#[derive(Clone, Copy)]
enum Step {
    Pair,
    Insertion,
    Deletion,
}

fn exactly(ours: &[u32], theirs: &[u32], first: usize, places: &mut [Option<usize>]) {
    // cost[i][j] = min(cost[i-1][j-1] + substitution, cost[i][j-1] + gap, cost[i-1][j] + gap)
    let mut costs: Vec<u32> = (1..=theirs.len() as u32).map(|j| j * GAP).collect();
    let mut steps = Vec::with_capacity(ours.len() * theirs.len());
    for (i, our) in (0..).zip(ours) {
        let (mut diagonal, mut left) = (i * GAP, (i + 1) * GAP);
        steps.extend(costs.iter_mut().zip(theirs).map(|(above, their)| {
            let paired = diagonal + if our == their { 0 } else { SUBSTITUTION };
            let (inserted, deleted) = (left + GAP, *above + GAP);
            left = paired.min(inserted).min(deleted);
            diagonal = std::mem::replace(above, left);
            match left {
                best if best == paired => Step::Pair,
                best if best == inserted => Step::Insertion,
                _ => Step::Deletion,
            }
        }));
    }
    let (mut i, mut j) = (ours.len(), theirs.len());
    while i > 0 && j > 0 {
        match steps[(i - 1) * theirs.len() + j - 1] {
            Step::Pair => {
                (i, j) = (i - 1, j - 1);
                places[j] = Some(first + i);
            }
            Step::Insertion => j -= 1,
            Step::Deletion => i -= 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_counted_and_a_lost_repeat_is_the_first() {
        let [ours, theirs] = ["we we took a late bus home", "we took the late bus back home"]
            .map(|text| text.split(' ').collect::<Vec<_>>());
        let places = align(&ours, &theirs);
        assert_eq!(places, [Some(1), Some(2), Some(3), Some(4), Some(5), None, Some(6)]);
        let mut errors = WordErrors::default();
        errors.add(&ours, &theirs, &places);
        assert_eq!(
            errors,
            WordErrors { reference: 7, substitutions: 1, deletions: 1, insertions: 1 }
        );
        assert_eq!(align(&[], &theirs), [None; 7]);
    }

    #[test]
    fn a_long_talk_stays_aligned_across_a_lost_stretch() {
        let ours: Vec<usize> = (0..6000).collect();
        let kept: Vec<usize> =
            (0..6000).filter(|at| !(500..2000).contains(at) && at % 9 > 0).collect();
        assert!(ours.len() * kept.len() > MOST_CELLS);
        assert!(align(&ours, &kept).into_iter().eq(kept.iter().copied().map(Some)));
    }
}
