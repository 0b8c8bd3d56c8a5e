//! How good an n-best list is, whatever is chosen from it.

use serde::{Deserialize, Serialize};
use yodomi_transcript::{Disfluency, Kind, Utterance};

use crate::measure::{compare, covered, scored_tokens};
use crate::{Counts, Measure, Options};

/// The token counts of always taking the analysis with the fewest errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Oracle {
    /// What the analyses mark.
    pub kind: Kind,
    /// The length of the longest list.
    pub longest: usize,
    /// The counts.
    pub tokens: Counts,
}

/// What the hypothesis's lists mark, if anything.
pub fn listed_kind(hypothesis: &[Utterance]) -> Option<Kind> {
    let listed = hypothesis.iter().flat_map(|utterance| &utterance.alternatives);
    let kinds = listed.flat_map(|alternative| &alternative.disfluencies).map(|span| span.kind);
    kinds.max_by_key(|&kind| kind == Kind::Reparandum)
}

/// Scores utterances that correspond by position and have the same tokens. One without a list has
/// only its own labels to choose from.
pub fn oracle(
    reference: &[Utterance],
    hypothesis: &[Utterance],
    kind: Kind,
    options: &Options,
) -> Oracle {
    let measure = Measure::Kinds(vec![kind]);
    let mut oracle = Oracle { kind, longest: 0, tokens: Counts::default() };
    for (truth, guess) in reference.iter().zip(hypothesis) {
        let scored = scored_tokens(truth, options);
        let ours = covered(&measure.spans(truth, &scored));
        let count = |spans: &[Disfluency]| {
            compare(&ours, &covered(&measure.spans_among(spans, guess, &scored)), |&token| token)
        };
        let all = guess.alternatives.iter().map(|alternative| count(&alternative.disfluencies));
        let best = all.min_by_key(|counts| counts.errors());
        oracle.tokens += best.unwrap_or_else(|| count(&guess.disfluencies));
        oracle.longest = oracle.longest.max(guess.alternatives.len());
    }
    oracle
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::{Alternative, bracket};

    use super::*;

    #[test]
    fn the_best_of_each_list_counts() {
        let parse = |notation| bracket::parse("u", notation, None).unwrap();
        let reference = [parse("[ a b + a c ]"), parse("[ d + d ]")];
        let mut hypothesis = [parse("a b a c"), parse("[ d + d ]")];
        assert_eq!(listed_kind(&hypothesis), None);
        hypothesis[0].alternatives = (["a b a c", "a b [ a + ] c", "a [ b + ] a c"].into_iter())
            .map(|notation| Alternative { disfluencies: parse(notation).disfluencies, log_p: 0.0 })
            .collect();
        let best =
            oracle(&reference, &hypothesis, listed_kind(&hypothesis).unwrap(), &Options::default());
        assert_eq!(
            (best.longest, best.tokens),
            (3, Counts { reference: 3, hypothesis: 2, correct: 2 })
        );
    }
}
