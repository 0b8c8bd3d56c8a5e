//! What is counted, and counting it.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, RepairType, Utterance};

use crate::Counts;

/// A class of tokens to find.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Those in a span of any of these kinds. Reparanda alone give the literature's edit F.
    Kinds(Vec<Kind>),
    /// Those in the reparandum of a repetition.
    Repetition,
    /// Those in the reparandum of a correction or restart.
    OtherReparandum,
    /// Those in the repair of a correction, which give correction F.
    Correction,
}

/// How to score.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Leave uh and um out of every count, as the Switchboard literature does.
    pub skip_uh_um: bool,
    /// Groups of kinds to score as one, besides each kind alone.
    pub merged: Vec<Vec<Kind>>,
}

/// The counts for one measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// Each token counts once.
    pub tokens: Counts,
    /// A span is right when both its ends are. One inside another of the measure does not count.
    pub spans: Counts,
}

/// A score for every measure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scores(pub Vec<(Measure, Score)>);

/// Scores utterances that correspond by position and have the same tokens.
///
/// # Panics
/// When the slices differ in length.
pub fn score(reference: &[Utterance], hypothesis: &[Utterance], options: &Options) -> Scores {
    assert_eq!(reference.len(), hypothesis.len(), "utterances are scored in pairs");
    let mut scores = Scores::new(options);
    for (reference, hypothesis) in reference.iter().zip(hypothesis) {
        scores.add(reference, hypothesis, options);
    }
    scores
}

impl Scores {
    /// All zeros.
    pub fn new(options: &Options) -> Self {
        let kinds = Kind::ALL.map(|kind| vec![kind]).into_iter().chain(options.merged.clone());
        let repairs = [Measure::Repetition, Measure::OtherReparandum, Measure::Correction];
        Self(kinds.map(Measure::Kinds).chain(repairs).map(|m| (m, Score::default())).collect())
    }

    /// The score of a measure; all zeros for a merger that the options did not ask for.
    pub fn get(&self, measure: &Measure) -> Score {
        self.0.iter().find(|(m, _)| m == measure).map(|&(_, score)| score).unwrap_or_default()
    }

    /// The score of one kind.
    pub fn kind(&self, kind: Kind) -> Score {
        self.get(&Measure::Kinds(vec![kind]))
    }

    pub(crate) fn add(&mut self, reference: &Utterance, hypothesis: &Utterance, options: &Options) {
        if reference.disfluencies.is_empty() && hypothesis.disfluencies.is_empty() {
            return;
        }
        let scored = scored_tokens(reference, options);
        for (measure, score) in &mut self.0 {
            let [ours, theirs] = [reference, hypothesis].map(|side| measure.spans(side, &scored));
            let [our_tokens, their_tokens] = [&ours, &theirs].map(|spans| covered(spans));
            score.tokens += compare(&our_tokens, &their_tokens, |&token| token);
            score.spans += compare(&ours, &theirs, |span| (span.start, span.end));
        }
    }
}

impl Measure {
    /// The outermost spans in order, as ranges of `scored`.
    pub(crate) fn spans(&self, utterance: &Utterance, scored: &[usize]) -> Vec<Range<usize>> {
        self.spans_among(&utterance.disfluencies, utterance, scored)
    }

    /// The same for other disfluencies than the utterance's own.
    pub(crate) fn spans_among(
        &self,
        disfluencies: &[Disfluency],
        utterance: &Utterance,
        scored: &[usize],
    ) -> Vec<Range<usize>> {
        let place = |token| scored.partition_point(|&index| index < token);
        let mut spans: Vec<_> = (disfluencies.iter())
            .filter_map(|disfluency| self.bytes(disfluency).filter(|bytes| !bytes.is_empty()))
            .map(|bytes| utterance.tokens_in(bytes))
            .map(|tokens| place(tokens.start)..place(tokens.end))
            .filter(|span| !span.is_empty())
            .collect();
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|span, earlier| span.end <= earlier.end);
        spans
    }

    fn bytes<'a>(&self, disfluency: &'a Disfluency) -> Option<&'a Range<usize>> {
        let counts = match (self, disfluency.repair_type) {
            (Self::Kinds(kinds), _) => kinds.contains(&disfluency.kind),
            (Self::Correction, Some(RepairType::Correction)) => return disfluency.repair.as_ref(),
            (Self::Repetition, Some(RepairType::Repetition))
            | (Self::OtherReparandum, Some(RepairType::Correction | RepairType::Restart)) => true,
            _ => false,
        };
        counts.then_some(&disfluency.bytes)
    }
}

impl std::fmt::Display for Measure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Kinds(kinds) => {
                f.pad(&kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join("+"))
            }
            Self::Repetition => f.pad("reparandum/repetition"),
            Self::OtherReparandum => f.pad("reparandum/other"),
            Self::Correction => f.pad("repair/correction"),
        }
    }
}

/// The indices of the tokens that count.
pub(crate) fn scored_tokens(reference: &Utterance, options: &Options) -> Vec<usize> {
    let is_uh_um = |word: &str| word.eq_ignore_ascii_case("uh") || word.eq_ignore_ascii_case("um");
    (0..reference.tokens.len())
        .filter(|&index| !(options.skip_uh_um && is_uh_um(reference.word(index))))
        .collect()
}

/// Every position in some span, in order. The spans' starts and ends both rise.
pub(crate) fn covered(spans: &[Range<usize>]) -> Vec<usize> {
    let mut positions: Vec<usize> = Vec::new();
    for span in spans {
        let first_new = positions.last().map_or(0, |last| last + 1);
        positions.extend(span.start.max(first_new)..span.end);
    }
    positions
}

/// Counts what two lists share; both are sorted by `key`.
pub(crate) fn compare<T, K: Ord>(
    reference: &[T],
    hypothesis: &[T],
    key: impl Fn(&T) -> K,
) -> Counts {
    let shared = |item: &&T| reference.binary_search_by_key(&key(item), &key).is_ok();
    let correct = hypothesis.iter().filter(shared).count();
    Counts { reference: reference.len(), hypothesis: hypothesis.len(), correct }
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::{Lang, bracket};

    use super::*;

    fn score_one(reference: &str, hypothesis: &str, options: &Options) -> Scores {
        let parse = |notation| [bracket::parse("u", notation, Some(Lang::En)).unwrap()];
        score(&parse(reference), &parse(hypothesis), options)
    }

    fn counts(reference: usize, hypothesis: usize, correct: usize) -> Counts {
        Counts { reference, hypothesis, correct }
    }

    #[test]
    fn nested_tokens_count_once() {
        let scores = score_one(
            "[ [ to + to ] Boston + to Denver ] [ on + on ] Monday",
            "[ to + to ] Boston to Denver [ on + on ] [ Monday + ]",
            &Options::default(),
        );
        let edits = scores.kind(Kind::Reparandum);
        assert_eq!((edits.tokens, edits.spans), (counts(4, 3, 2), counts(2, 3, 1)));
        assert_eq!((edits.tokens.f1(), edits.tokens.error_rate()), (4.0 / 7.0, 0.75));
        assert_eq!(scores.get(&Measure::Repetition).tokens, counts(2, 2, 2));
        assert_eq!(scores.get(&Measure::Correction).tokens, counts(2, 0, 0));
    }

    #[test]
    fn uh_and_um_can_be_skipped_and_kinds_merged() {
        let merged = vec![Kind::Marker, Kind::Backchannel];
        let options = Options { skip_uh_um: true, merged: vec![merged.clone()] };
        let scores = score_one("[ a {F um} + a ] {B right}", "[ a + um a ] {D right}", &options);
        assert_eq!(scores.kind(Kind::Reparandum).spans, counts(1, 1, 1));
        assert_eq!(scores.kind(Kind::Marker).tokens, counts(0, 1, 0));
        assert_eq!(scores.get(&Measure::Kinds(merged)).tokens, counts(1, 1, 1));
    }
}
