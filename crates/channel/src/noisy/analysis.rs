//! What the channel reads, and what it says about it. Ranges count tokens.

use std::ops::Range;

use super::{Operation, Tag};

/// A token as the channel sees it: a word, a character or anything else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    /// Its id in a vocabulary.
    pub id: u32,
    /// One token copies another when these are equal: a hash of the spelling or of the reading.
    pub form: u32,
    /// A class of similar tokens, such as the usual part of speech.
    pub class: u8,
    /// Whether a filler or fragment, which the channel is not shown, stood just before it.
    pub after_hesitation: bool,
}

/// A maximal run of edited tokens: one reparandum, or several in sequence with the interregna
/// between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Its first token.
    pub start: usize,
    /// Its last interruption point, where an interregnum may begin.
    pub end: usize,
    /// The first fluent token after that.
    pub resume: usize,
}

/// One way to divide a sentence into fluent and edited tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// In order, with a fluent token between any two.
    pub edits: Vec<Edit>,
    /// ln P(X), by the bigram model.
    pub language: f32,
    /// ln P(Y | X).
    pub channel: f32,
}

impl Analysis {
    /// ln P(X) · P(Y | X).
    pub fn score(&self) -> f32 {
        self.language + self.channel
    }

    /// The runs of edited tokens.
    pub fn marked(&self) -> impl Iterator<Item = Range<usize>> {
        self.edits.iter().map(|edit| edit.start..edit.end)
    }

    /// Whether those are `runs`.
    pub fn marks(&self, runs: &[Range<usize>]) -> bool {
        self.marked().eq(runs.iter().cloned())
    }

    /// The positions of the fluent tokens in a sentence of `len` tokens.
    pub fn fluent(&self, len: usize) -> impl Iterator<Item = usize> {
        fluent_between(&self.edits, len)
    }
}

fn fluent_between(edits: &[Edit], len: usize) -> impl Iterator<Item = usize> {
    let starts = [0].into_iter().chain(edits.iter().map(|edit| edit.resume));
    let ends = edits.iter().map(|edit| edit.start).chain([len]);
    starts.zip(ends).flat_map(|(start, end)| start..end)
}

/// A reparandum, aligned with its repair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// The tokens that are replaced.
    pub reparandum: Range<usize>,
    /// The tokens that replace them; empty for a restart.
    pub repair: Range<usize>,
    /// How the reparandum derives from the repair.
    pub operations: Vec<Operation>,
}

/// A repair in training data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnnotatedRepair {
    /// The tokens that are replaced.
    pub reparandum: Range<usize>,
    /// The phrases of the interregnum, which follow without gaps.
    pub phrases: Vec<Range<usize>>,
    /// How many tokens the repair, which follows them, has.
    pub repair_len: usize,
}

impl AnnotatedRepair {
    /// Where the repair begins.
    pub fn resume(&self) -> usize {
        self.phrases.last().unwrap_or(&self.reparandum).end
    }
}

/// A sentence of training data.
#[derive(Clone, Debug, Default)]
pub struct AnnotatedSentence {
    /// Its tokens.
    pub symbols: Vec<Symbol>,
    /// Their parts of speech, or none.
    pub tags: Vec<Tag>,
    /// In order; no reparandum begins before the interregnum of the last has ended.
    pub repairs: Vec<AnnotatedRepair>,
}

impl AnnotatedSentence {
    /// Its repairs, with those in sequence joined.
    pub fn edits(&self) -> Vec<Edit> {
        let mut edits: Vec<Edit> = Vec::new();
        for repair in &self.repairs {
            let Range { start, end } = repair.reparandum;
            let start = edits.pop_if(|last| last.resume == start).map_or(start, |last| last.start);
            edits.push(Edit { start, end, resume: repair.resume() });
        }
        edits
    }

    /// Runs it together with the `next`.
    pub fn append(&mut self, next: Self) {
        let offset = self.symbols.len();
        let shift = |run: Range<usize>| offset + run.start..offset + run.end;
        self.repairs.extend(next.repairs.into_iter().map(|repair| AnnotatedRepair {
            reparandum: shift(repair.reparandum),
            phrases: repair.phrases.into_iter().map(shift).collect(),
            repair_len: repair.repair_len,
        }));
        self.tags.resize(offset, Tag::default());
        self.tags.extend(next.tags);
        self.symbols.extend(next.symbols);
    }

    /// The sentence as it was meant.
    pub fn fluent(&self) -> Vec<Symbol> {
        fluent_between(&self.edits(), self.symbols.len()).map(|at| self.symbols[at]).collect()
    }
}
