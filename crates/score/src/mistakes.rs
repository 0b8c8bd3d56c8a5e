//! Errors in context.

use std::ops::Range;

use yodomi_transcript::Utterance;

use crate::measure::{covered, scored_tokens};
use crate::{Measure, Options};

/// A run of tokens that only one side marks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// Whether the reference marks them; if not, they are a false alarm.
    pub missed: bool,
    /// Their indices.
    pub tokens: Range<usize>,
}

/// The mistakes, in order, in an utterance that has the same tokens as its reference.
pub fn mistakes(
    reference: &Utterance,
    hypothesis: &Utterance,
    measure: &Measure,
    options: &Options,
) -> Vec<Mistake> {
    let scored = scored_tokens(reference, options);
    let [ours, theirs] = [reference, hypothesis].map(|side| covered(&measure.spans(side, &scored)));
    let mut mistakes = Vec::new();
    for (missed, marked, other) in [(true, &ours, &theirs), (false, &theirs, &ours)] {
        let alone: Vec<_> = marked.iter().filter(|at| other.binary_search(at).is_err()).collect();
        mistakes.extend(alone.chunk_by(|&a, &b| a + 1 == *b).map(|run| Mistake {
            missed,
            tokens: scored[*run[0]]..scored[*run[run.len() - 1]] + 1,
        }));
    }
    mistakes.sort_by_key(|mistake| mistake.tokens.start);
    mistakes
}
