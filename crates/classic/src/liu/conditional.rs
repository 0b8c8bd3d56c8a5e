//! The features and labels of the MaxEnt classifier and the CRF.

use yodomi_transcript::Kind;

use crate::corpus::Truth;
use crate::labeller::Labeller;
use crate::sparse::Scores;
use crate::speech::Span;

/// The prosody model's posterior is binned cumulatively. A long silence stands for a change of turn.
pub(super) const MAXENT_TEMPLATES: &[&str] = &[
    "word[0] @-1..2",
    "word[0] word[1] @-1..1",
    "word[0] word[1] word[2] @-1..0",
    "pos[0] pos[1] @-1..1",
    "pos[0] pos[1] pos[2] @-2..1",
    "class[0] class[1] @-1..1",
    "cluster[0] cluster[1]",
    "silence[0] @-1..1",
    "repeat[0] @-1..1",
    "repeat[0] word[0]",
    "fragment[0] @-1..1",
    "cue[0] repeat[0]",
    "cue[0] pos[0]",
    "prosody[0]>0",
    "prosody[0]>2",
    "prosody[0]>4",
    "prosody[0]>6",
    "prosody[0]>8",
];
pub(super) const CRF_TEMPLATES: &[&str] = &[
    "word[0] @-1..2",
    "word[0] word[1] @-1..1",
    "pos[0] pos[1] @-1..1",
    "pos[0] pos[1] pos[2] @-2..1",
    "silence[0] @-1..1",
    "repeat[0] @-1..2",
    "repeat[0] word[0]",
    "fragment[0] @-1..2",
    "cue[0] repeat[0]",
    "cue[0] pos[0]",
    "prosody[0]>0",
    "prosody[0]>2",
    "prosody[0]>4",
    "prosody[0]>6",
    "prosody[0]>8",
];

/// The label of a word of a stretch.
pub(super) type Labelling = fn(&[Truth], usize) -> u8;

const NEITHER: u8 = 0;
const INTERRUPTION: u8 = 1;
const BOUNDARY: u8 = 2;

/// MaxEnt's label for what follows a word.
pub(super) fn event(truths: &[Truth], at: usize) -> u8 {
    match truths[at] {
        Truth { is_interrupted: true, .. } => INTERRUPTION,
        Truth { ends_sentence: true, .. } => BOUNDARY,
        _ => NEITHER,
    }
}

/// `[words]`: the probability of each interruption that is found, and whether a sentence ends.
pub(super) fn events(scores: &Scores<'_>) -> (Vec<Option<f32>>, Vec<bool>) {
    let p = Labeller::probabilities(scores, |_, label| label == INTERRUPTION);
    let events = scores.best().into_iter().zip(p);
    events.map(|(event, p)| ((event == INTERRUPTION).then_some(p), event == BOUNDARY)).unzip()
}

const OUTSIDE: u8 = 0;
const BEGINS: u8 = 1;
const INSIDE: u8 = 2;
const BEGINS_INTERRUPTED: u8 = 3;
const INSIDE_INTERRUPTED: u8 = 4;
pub(super) const MOST_LABELS: usize = INSIDE_INTERRUPTED as usize + 1;

/// The CRF's state. Reparanda that touch are one complex edit, with interruption points inside.
pub(super) fn state(truths: &[Truth], at: usize) -> u8 {
    match (at > 0 && truths[at - 1].is_edit, truths[at].is_interrupted) {
        _ if !truths[at].is_edit => OUTSIDE,
        (false, false) => BEGINS,
        (true, false) => INSIDE,
        (false, true) => BEGINS_INTERRUPTED,
        (true, true) => INSIDE_INTERRUPTED,
    }
}

/// A span from the beginning of an edit to each of its interruption points.
pub(super) fn reparanda(scores: &Scores<'_>) -> Vec<Span> {
    let states = scores.best();
    if states.iter().all(|&state| state == OUTSIDE) {
        return Vec::new();
    }
    let p = Labeller::probabilities(scores, |_, state| state != OUTSIDE);
    let (mut spans, mut start, mut sum) = (Vec::new(), 0, 0.0);
    for (at, &state) in states.iter().enumerate() {
        if state == OUTSIDE {
            (start, sum) = (at + 1, 0.0);
            continue;
        }
        sum += p[at];
        if state >= BEGINS_INTERRUPTED || states.get(at + 1).is_none_or(|&next| next == OUTSIDE) {
            spans.push(Span::new(Kind::Reparandum, start..at + 1, sum / (at + 1 - start) as f32));
        }
    }
    spans
}
