//! A finding in its context.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind};

use super::is_repaired;
use crate::lexicon::Line;

/// How far a rule looks for the end of a run of words, in tokens.
pub(super) const REACH: usize = 32;

/// Ranges are of tokens.
pub(super) struct Finding<'a> {
    pub line: Line<'a>,
    pub found: &'a Disfluency,
    pub tokens: Range<usize>,
    /// The fillers and editing terms that follow it.
    pub interregnum: Range<usize>,
    /// The last word of the editing term there, if it has one.
    pub editing_term: Option<usize>,
    /// Where its repair is to be looked for; empty for a kind that has none.
    pub repair: Range<usize>,
    asides: &'a [Option<Kind>],
}

impl<'a> Finding<'a> {
    /// `asides` has the kind of each token of a filler, an editing term or the like.
    pub fn new(
        line: Line<'a>,
        found: &'a Disfluency,
        tokens: Range<usize>,
        asides: &'a [Option<Kind>],
    ) -> Self {
        let is_repaired = is_repaired(found);
        let following = asides[tokens.end..].iter().take(REACH);
        let start = tokens.end + following.take_while(|kind| is_repaired && kind.is_some()).count();
        let marked_end = found.repair.as_ref().map_or(0, |repair| line.0.tokens_in(repair).end);
        let end = marked_end.max(start + tokens.len() + 1).min(line.len());
        // What a later sentence says replaces nothing.
        let end = (start + 1..end).find(|&index| line.follows_stop(index)).unwrap_or(end);
        Self {
            line,
            found,
            editing_term: (tokens.end..start).rfind(|&at| asides[at] == Some(Kind::EditingTerm)),
            interregnum: tokens.end..start,
            repair: start..if is_repaired { end } else { start },
            tokens,
            asides,
        }
    }

    /// Whether an editing term says that it is being corrected.
    pub fn is_announced(&self) -> bool {
        self.editing_term.is_some()
    }

    /// Whether token `index` is part of a filler.
    pub fn is_filler(&self, index: usize) -> bool {
        self.asides.get(index) == Some(&Some(Kind::Filler))
    }

    /// Its tokens, and the Japanese length marks that would go with them.
    pub fn with_length_marks(&self) -> Range<usize> {
        self.line.with_length_marks(self.tokens.clone())
    }

    pub fn words(&self, tokens: &Range<usize>) -> impl Iterator<Item = &'a str> + use<'a> {
        let line = self.line;
        tokens.clone().map(move |index| line.word(index))
    }

    pub fn first(&self) -> &'a str {
        self.line.word(self.tokens.start)
    }

    pub fn last(&self) -> &'a str {
        self.line.word(self.tokens.end - 1)
    }

    /// The word before it.
    pub fn previous(&self) -> &'a str {
        self.line.before(self.tokens.start, 1)
    }

    /// The word after it and its interregnum.
    pub fn next(&self) -> &'a str {
        self.line.word(self.repair.start)
    }

    /// Whether it holds a word of some class, and its repair holds none.
    pub fn loses(&self, is_of_class: impl Fn(&str) -> bool) -> bool {
        self.words(&self.tokens).any(&is_of_class) && !self.words(&self.repair).any(&is_of_class)
    }
}
