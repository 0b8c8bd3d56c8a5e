//! The transcripts of the Corpus of Spontaneous Japanese, and its tags, which other corpora borrow:
//! `(F えーと)(D きの)昨日は`.
//!
//! Reading takes two steps, because a tag can run on from one segment to the next: find the
//! segments with [`trn_segments`] or [`sdb_segments`], then give them all to [`read_tags`].

mod segments;
mod tags;

use std::ops::Range;

pub use segments::{Segment, sdb_segments, trn_segments};
pub use tags::{Spoken, parse, read_tags};

use crate::{Kind, Utterance};

/// A mistake in a CSJ transcript.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct CsjError {
    /// The byte at which it is.
    pub offset: usize,
    /// Its line, from 1.
    pub line: usize,
    /// What is wrong.
    pub cause: &'static str,
}

impl CsjError {
    fn at(source: &str, offset: usize, cause: &'static str) -> Self {
        Self { offset, line: source[..offset].matches('\n').count() + 1, cause }
    }
}

/// Writes an utterance with `(F …)` around fillers and backchannels, and `(D …)` around fragments.
/// CSJ has no tags for the other kinds.
pub fn format(utterance: &Utterance) -> String {
    let text = &utterance.text;
    let (mut out, mut written) = (String::new(), 0);
    for span in &utterance.disfluencies {
        let tag = match span.kind {
            Kind::Filler | Kind::Backchannel => "(F ",
            Kind::Fragment => "(D ",
            Kind::Reparandum | Kind::EditingTerm | Kind::Marker => continue,
        };
        let Range { start, end } = span.bytes;
        if written <= start && start < end {
            out.extend([&text[written..start], tag, &text[start..end], ")"]);
            written = end;
        }
    }
    out + &text[written..]
}

#[cfg(test)]
mod tests;
