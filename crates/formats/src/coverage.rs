//! Asking many times whether a span overlaps any of many others.

use std::ops::Range;

use yodomi_transcript::Disfluency;

/// For each mark in order: where it starts, and the furthest end so far.
pub(crate) struct Coverage(Vec<Range<usize>>);

impl Coverage {
    /// The marks must be in their documented order.
    pub fn of<'a>(marks: impl IntoIterator<Item = &'a Disfluency>) -> Self {
        let mut furthest = 0;
        let reach = |mark: &Disfluency| {
            furthest = mark.bytes.end.max(furthest);
            mark.bytes.start..furthest
        };
        Self(marks.into_iter().map(reach).collect())
    }

    pub fn overlaps(&self, bytes: &Range<usize>) -> bool {
        let earlier = &self.0[..self.0.partition_point(|mark| mark.start < bytes.end)];
        earlier.last().is_some_and(|mark| bytes.start < mark.end)
    }
}
