//! Where the sequences of a batch lie among its rows.

use std::ops::Range;
use std::sync::Arc;

/// The boundaries of sequences stored one after another. Clones share them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequences {
    starts: Arc<[usize]>,
}

impl Sequences {
    /// Sequences of the given lengths, which may be zero.
    pub fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        let ends = lengths.into_iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        Self { starts: std::iter::once(0).chain(ends).collect() }
    }

    /// The number of sequences.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of rows in all.
    pub fn total(&self) -> usize {
        self.starts[self.count()]
    }

    /// The rows of one sequence.
    pub fn rows(&self, sequence: usize) -> Range<usize> {
        self.starts[sequence]..self.starts[sequence + 1]
    }

    /// The rows of each sequence.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.starts.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// The length of the longest.
    pub fn longest(&self) -> usize {
        self.iter().map(|rows| rows.len()).max().unwrap_or(0)
    }
}
