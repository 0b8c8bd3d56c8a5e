//! Lining a hypothesis up with its reference.

use std::ops::Range;

use rustc_hash::FxHashMap;
use yodomi_transcript::{Alternative, Disfluency, Utterance, normal_form};

use crate::Error;

/// How to tell which utterances correspond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// By their IDs. Utterances that only the hypothesis has are ignored.
    Id,
    /// By their places.
    Order,
}

/// For each utterance of the reference, a copy with the hypothesis's disfluencies and token times.
///
/// The two may differ in case, punctuation and division into tokens, but not in their letters.
///
/// # Errors
/// When an utterance has no single counterpart, or its counterpart has other words.
pub fn match_up(
    reference: &[Utterance],
    hypothesis: &[Utterance],
    pairing: Pairing,
) -> Result<Vec<Utterance>, Error> {
    if pairing == Pairing::Order {
        if reference.len() != hypothesis.len() {
            return Err(Error::Count { reference: reference.len(), hypothesis: hypothesis.len() });
        }
        return reference
            .iter()
            .zip(hypothesis)
            .map(|(ours, theirs)| project(ours, theirs))
            .collect();
    }
    let mut by_id = FxHashMap::default();
    for utterance in hypothesis {
        if by_id.insert(&utterance.id, utterance).is_some() {
            return Err(Error::Repeated(utterance.id.clone()));
        }
    }
    let mut missing = reference.iter().filter(|utterance| !by_id.contains_key(&utterance.id));
    if let Some(first) = missing.next() {
        return Err(Error::Missing { count: missing.count() + 1, example: first.id.clone() });
    }
    reference.iter().map(|utterance| project(utterance, by_id[&utterance.id])).collect()
}

/// An utterance's letters and digits in normal form, each with the index of its token.
fn letters(utterance: &Utterance) -> Vec<(char, usize)> {
    let mut letters = Vec::with_capacity(utterance.text.len());
    for index in 0..utterance.tokens.len() {
        let word = normal_form(utterance.word(index));
        letters.extend(word.chars().filter(|c| c.is_alphanumeric()).map(|c| (c, index)));
    }
    letters
}

fn project(reference: &Utterance, hypothesis: &Utterance) -> Result<Utterance, Error> {
    let same_tokens =
        || reference.tokens.iter().map(|t| &t.bytes).eq(hypothesis.tokens.iter().map(|t| &t.bytes));
    if reference.text == hypothesis.text && same_tokens() {
        return Ok(hypothesis.clone());
    }
    let (ours, theirs) = (letters(reference), letters(hypothesis));
    let differs = |&at: &usize| ours.get(at).map(|l| l.0) != theirs.get(at).map(|l| l.0);
    if let Some(at) = (0..ours.len().max(theirs.len())).find(differs) {
        let word = |side: &Utterance, letters: &[(char, usize)]| {
            letters.get(at).map_or("", |&(_, token)| side.word(token)).to_owned()
        };
        let id = reference.id.clone();
        let (reference, hypothesis) = (word(reference, &ours), word(hypothesis, &theirs));
        return Err(Error::Words { id, reference, hypothesis });
    }
    let relocate = |bytes: &Range<usize>| {
        let tokens = hypothesis.tokens_in(bytes);
        let [first, end] = [tokens.start, tokens.end].map(|t| theirs.partition_point(|l| l.1 < t));
        let marks_letters = first < end && !bytes.is_empty();
        marks_letters.then(|| reference.bytes_of(&(ours[first].1..ours[end - 1].1 + 1)))
    };
    let moved = |span: &Disfluency| {
        let repair = span.repair.as_ref().and_then(relocate);
        Some(Disfluency { bytes: relocate(&span.bytes)?, repair, ..span.clone() })
    };
    let all_moved = |spans: &[Disfluency]| spans.iter().filter_map(moved).collect();
    let alternatives = hypothesis.alternatives.iter().map(|alternative| Alternative {
        disfluencies: all_moved(&alternative.disfluencies),
        log_p: alternative.log_p,
    });
    let mut projected = Utterance {
        disfluencies: all_moved(&hypothesis.disfluencies),
        alternatives: alternatives.collect(),
        ..reference.clone()
    };
    projected.tokens.iter_mut().for_each(|token| token.time = None);
    let mut first = 0;
    for word in ours.chunk_by(|a, b| a.1 == b.1) {
        let tokens = theirs[first].1..theirs[first + word.len() - 1].1 + 1;
        projected.tokens[word[0].1].time = hypothesis.time_of(&tokens);
        first += word.len();
    }
    Ok(projected)
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::{Lang, bracket};

    use super::*;

    fn parse(id: &str, notation: &str) -> Utterance {
        bracket::parse(id, notation, Some(Lang::En)).unwrap()
    }

    #[test]
    fn labels_cross_case_punctuation_and_tokenisation() {
        let reference = [parse("a", "I don't, I can't."), parse("b", "Um, no")];
        let hypothesis = [parse("b", "{F um} no"), parse("a", "[ i do n't + i ca n't ]")];
        let matched = match_up(&reference, &hypothesis, Pairing::Id).unwrap();
        assert!(matched.iter().map(bracket::format).eq(["[ I don't +, I can't ].", "{F Um}, no"]));
    }

    #[test]
    fn a_hypothesis_that_does_not_fit_is_refused() {
        let reference = [parse("a", "one two")];
        for (hypothesis, expected) in [
            (vec![parse("b", "one two")], "it lacks 1 of the reference's utterances, such as a"),
            (vec![parse("a", "one too")], "a: it has \"too\" where the reference has \"two\""),
            (vec![parse("a", ""), parse("a", "")], "two utterances are named a"),
        ] {
            let error = match_up(&reference, &hypothesis, Pairing::Id).unwrap_err();
            assert_eq!(error.to_string(), expected);
        }
    }
}
