//! Nested annotation, as the flat sequence of repairs that the channel generates.

use std::cmp::Reverse;
use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, Utterance};

use super::{Lexicon, Sentence};
use crate::noisy::{AnnotatedRepair, AnnotatedSentence, MAX_INTERREGNUM, Tag};

/// Turns an annotated utterance and its parts of speech, if any, into training data.
///
/// The edited tokens stay the same. A repair at the start of another's reparandum becomes the one
/// before it in a sequence; any other inner repair is just words of the outer reparandum.
pub fn annotate(lexicon: &Lexicon, utterance: &Utterance, tags: &[Tag]) -> AnnotatedSentence {
    let sentence = Sentence::new(lexicon, utterance, &utterance.disfluencies);
    let place = |bytes: &Range<usize>| sentence.symbols_in(&utterance.tokens_in(bytes));
    let spans_of = |kinds: &[Kind]| -> Vec<(Range<usize>, &Disfluency)> {
        let spans = utterance.disfluencies.iter().filter(|span| kinds.contains(&span.kind));
        spans.map(|span| (place(&span.bytes), span)).filter(|(run, _)| !run.is_empty()).collect()
    };
    let asides = spans_of(&[Kind::EditingTerm, Kind::Marker]);
    let mut spans = spans_of(&[lexicon.kind()]);
    spans.sort_by_key(|(run, _)| (run.end, Reverse(run.start)));

    let mut repairs: Vec<AnnotatedRepair> = Vec::new();
    for (run, span) in spans {
        let Some(start) = make_room(&mut repairs, &run) else { continue };
        let forms = |run: Range<usize>| sentence.symbols[run].iter().map(|symbol| symbol.form);
        let mut repair =
            AnnotatedRepair { reparandum: start..run.end, phrases: vec![], repair_len: 0 };
        for (aside, _) in &asides[asides.partition_point(|(aside, _)| aside.start < run.end)..] {
            let is_repeated = forms(aside.clone()).eq(forms(start..run.end).take(aside.len()));
            if aside.start != repair.resume()
                || aside.end > run.end + MAX_INTERREGNUM
                || is_repeated
            {
                break;
            }
            repair.phrases.push(aside.clone());
        }
        let end = match (&span.repair, span.repair_type) {
            (Some(bytes), _) => place(bytes).end,
            (None, Some(_)) => 0,
            // Fragments come without a link, and roughly copy whatever follows.
            (None, None) => sentence.symbols.len().min(repair.resume() + run.len()),
        };
        repair.repair_len = end.saturating_sub(repair.resume());
        repairs.push(repair);
    }
    let tags = sentence.tokens.iter().filter_map(|&token| tags.get(token).copied()).collect();
    AnnotatedSentence { symbols: sentence.symbols, tags, repairs }
}

/// Removes the repairs that cannot stand before one that covers `run`, and returns where its own
/// tokens begin; `None` when it has none.
fn make_room(repairs: &mut Vec<AnnotatedRepair>, run: &Range<usize>) -> Option<usize> {
    let mut kept = repairs.partition_point(|repair| repair.reparandum.start < run.start);
    let mut start = run.start;
    if let Some(before) = repairs[..kept].last_mut().filter(|before| before.resume() >= run.start) {
        // An interregnum between two reparanda would count as edited, and this one is not.
        before.phrases.clear();
        start = start.max(before.resume());
    }
    while let Some(inner) = repairs.get(kept).filter(|inner| inner.reparandum.start == start) {
        if inner.reparandum.end == run.end {
            return None;
        }
        if inner.resume() >= run.end {
            break;
        }
        (start, kept) = (inner.resume(), kept + 1);
    }
    repairs.truncate(kept);
    (start < run.end).then_some(start)
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::{Lang, bracket};

    use super::*;

    #[test]
    fn flattens_nested_repairs_and_keeps_the_edited_tokens() {
        // (reparandum, where the repair begins, its length), without fillers.
        for (notation, expected) in [
            ("go [ to Rome + {F uh} {E I mean} to Oslo ]", &[(1..3, 5, 2)][..]),
            ("[ [ we + {D you know} we ] + we ] left", &[(0..1, 3, 1), (3..4, 4, 1)]),
            ("[ it was [ a + a ] + it is ] fine", &[(0..4, 4, 2)]),
            ("[ so + ] {D well} [ we + we ] left", &[(0..1, 1, 0), (2..3, 3, 1)]),
            ("[ [ so + ] + then ] we left", &[(0..1, 1, 0)]),
            ("[ {W le-} + left ]", &[]),
        ] {
            let utterance = bracket::parse("u", notation, Some(Lang::En)).unwrap();
            let lexicon = Lexicon::learn(&[(&utterance, vec![])], Kind::Reparandum, 100);
            let annotated = annotate(&lexicon, &utterance, &[]);
            let found =
                annotated.repairs.iter().map(|r| (r.reparandum.clone(), r.resume(), r.repair_len));
            assert_eq!(found.collect::<Vec<_>>(), expected, "{notation}");

            let spans = &utterance.disfluencies;
            let flags = Sentence::new(&lexicon, &utterance, spans).flags(
                &utterance,
                spans,
                Kind::Reparandum,
            );
            let edited = annotated.edits().into_iter().flat_map(|edit| edit.start..edit.end);
            assert!(edited.eq((0..flags.len()).filter(|&at| flags[at])), "{notation}");
        }
    }
}
