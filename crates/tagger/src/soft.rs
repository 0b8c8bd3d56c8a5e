//! A teacher's probabilities for single words, as targets for a CRF over whole paths.
//!
//! Cutting every word's probability at one level u gives a labelling. Over u from 0 to 1 these
//! labellings have exactly the teacher's probabilities, and a doubtful span comes and goes as a
//! whole, which it would not if each word were drawn by itself. A labelling fixes only each word's
//! kind; where spans begin and what repairs them is summed over.

use yodomi_ops::PathSet;
use yodomi_transcript::Kind;

use crate::labels::Scheme;
use crate::sentence::{Probabilities, Sentence};

const LEVELS: usize = 16;

/// What `sentence` should be labelled as. Its annotation counts `1 - share` if it has soft labels
/// too. `offset`, from 0 to 1, shifts the levels, so that on average no probability is rounded.
pub(crate) fn targets(
    scheme: &Scheme,
    sentence: &Sentence<'_>,
    share: f32,
    offset: f32,
) -> Vec<PathSet> {
    let share = match (sentence.soft.is_empty(), sentence.unmarked) {
        (true, _) => 0.0,
        (false, true) => 1.0,
        (false, false) => share,
    };
    let mut sets = Vec::new();
    if share < 1.0 {
        let states = scheme.encode(sentence).into_iter().map(|state| 1 << state).collect();
        sets.push(PathSet { states, weight: 1.0 - share });
    }
    if share == 0.0 {
        return sets;
    }
    let states_of = |kind: Option<Kind>| -> u32 {
        (0..scheme.states()).filter(|&state| scheme.kind(state) == kind).map(|s| 1 << s).sum()
    };
    let (fluent, kinds) = (states_of(None), Kind::ALL.map(|kind| states_of(Some(kind))));
    let cut = |word: &Probabilities, mut level: f32| {
        let mut own = kinds.iter().zip(word).filter(|(states, _)| **states != 0);
        let found = own.find(|(_, p)| {
            level -= **p;
            level < 0.0
        });
        found.map_or(fluent, |(states, _)| *states)
    };
    for level in 0..LEVELS {
        let level = (level as f32 + offset) / LEVELS as f32;
        let states: Vec<u32> = sentence.soft.iter().map(|word| cut(word, level)).collect();
        let weight = share / LEVELS as f32;
        match sets.last_mut() {
            Some(last) if last.states == states => last.weight += weight,
            _ => sets.push(PathSet { states, weight }),
        }
    }
    sets
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::{Lang, Utterance};

    use super::*;

    #[test]
    fn the_sets_have_the_teachers_probabilities_and_the_annotations_share() {
        let utterance = Utterance::new("", "it was we left", Some(Lang::En));
        let (scheme, taught) = (Scheme::Repairs(8), [0.75, 0.75, 0.25, 0.0]);
        for (marked, share) in [(false, 1.0), (true, 0.5)] {
            let mut sentence = Sentence::new(&utterance);
            sentence.teach((0..4).map(|word| (word, Kind::Reparandum, taught[word])), marked);
            let sets = targets(&scheme, &sentence, 0.5, 0.5);
            assert_eq!(sets.len(), 3 + usize::from(marked));
            assert_eq!(sets.iter().map(|set| set.weight).sum::<f32>(), 1.0);
            for (word, p) in taught.into_iter().enumerate() {
                let edits = sets.iter().filter(|set| set.states[word] & 1 == 0);
                assert_eq!(edits.map(|set| set.weight).sum::<f32>(), share * p);
            }
        }
    }
}
