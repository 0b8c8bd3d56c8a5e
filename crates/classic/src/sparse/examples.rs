//! Labelled sequences, with their features as small numbers.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// What a [`Crf`](super::Crf) learns from.
#[derive(Default)]
pub struct Examples {
    numbers: FxHashMap<u64, u32>,
    /// The features of every position, one position after another.
    features: Vec<u32>,
    /// `[positions]`: where each one's features end.
    ends: Vec<usize>,
    /// `[positions]`
    pub(super) labels: Vec<u8>,
    /// The positions of each sequence.
    pub(super) sequences: Vec<Range<usize>>,
}

impl Examples {
    /// Adds a position to the current sequence. Its label is below 255.
    pub fn push(&mut self, features: &[u64], label: u8) {
        for &key in features {
            let next = self.numbers.len() as u32;
            self.features.push(*self.numbers.entry(key).or_insert(next));
        }
        self.ends.push(self.features.len());
        self.labels.push(label);
    }

    /// Ends the current sequence.
    pub fn end_sequence(&mut self) {
        let start = self.sequences.last().map_or(0, |last| last.end);
        if start < self.labels.len() {
            self.sequences.push(start..self.labels.len());
        }
    }

    pub(super) fn features(&self, position: usize) -> &[u32] {
        &self.features
            [position.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[position]]
    }

    /// Drops the rare features, and numbers the rest from the commonest, so that the rows that are
    /// read most share the cache. Returns the key and count of each.
    pub(super) fn prune(&mut self, min_count: u32) -> Vec<(u64, u32)> {
        let mut counts = vec![0; self.numbers.len()];
        self.features.iter().for_each(|&feature| counts[feature as usize] += 1);
        let numbers = std::mem::take(&mut self.numbers).into_iter();
        let all = numbers.map(|(key, number)| (Reverse(counts[number as usize]), number, key));
        let mut kept: Vec<_> = all.filter(|(count, ..)| count.0 >= min_count).collect();
        kept.sort_unstable();
        const DROPPED: u32 = u32::MAX;
        let mut renumbered = vec![DROPPED; counts.len()];
        (0..).zip(&kept).for_each(|(new, &(_, old, _))| renumbered[old as usize] = new);
        let (mut read, mut written) = (0, 0);
        for end in &mut self.ends {
            for at in read..*end {
                self.features[written] = renumbered[self.features[at] as usize];
                written += usize::from(self.features[written] != DROPPED);
            }
            read = std::mem::replace(end, written);
        }
        self.features.truncate(written);
        kept.into_iter().map(|(count, _, key)| (key, count.0)).collect()
    }
}
