//! Carrying labels over to a reference that has other words or other utterances, as NIST's
//! `md-eval` does: everything is then counted in the reference's words.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use yodomi_transcript::{Disfluency, Utterance};

use crate::measure::compare;
use crate::strands::{self, Strand};
use crate::{Counts, Error, WordErrors, align};

/// The counts of what lies between words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Points {
    /// The ends of reparanda, nested ones included.
    pub interruptions: Counts,
    /// The ends of sentences.
    pub boundaries: Counts,
}

/// A hypothesis in terms of its reference.
#[derive(Clone, Debug, Default)]
pub struct Aligned {
    /// For each utterance of the reference, a copy with the hypothesis's disfluencies, and its
    /// times for the words that it has right.
    pub utterances: Vec<Utterance>,
    /// How its words differ.
    pub words: WordErrors,
    /// For each speaker, or whatever else the two were paired by.
    pub points: Vec<Points>,
    /// How many of those only the hypothesis has. They are not scored.
    pub unscored: usize,
    /// The indices of the utterances of speakers who were not chosen, and so have no labels.
    pub skipped: Vec<usize>,
}

/// Aligns each speaker's words to the reference's, and carries the labels over. `choose` is told
/// how many speakers there are, and says which to align.
///
/// # Errors
/// When the hypothesis has only some of the reference's speakers.
pub fn align_up(
    reference: &[Utterance],
    hypothesis: &[Utterance],
    choose: impl FnOnce(usize) -> Range<usize>,
) -> Result<Aligned, Error> {
    let (pairs, unscored) = strands::pair(reference, hypothesis)?;
    let mut aligned = Aligned { utterances: reference.to_vec(), unscored, ..Aligned::default() };
    for utterance in &mut aligned.utterances {
        utterance.disfluencies.clear();
        utterance.alternatives.clear();
        utterance.tokens.iter_mut().for_each(|token| token.time = None);
    }
    let chosen = choose(pairs.len());
    for (number, [ours, theirs]) in pairs.iter().enumerate() {
        if !chosen.contains(&number) {
            aligned.skipped.extend(ours.members.iter().map(|member| member.index));
            continue;
        }
        let places = align(&ours.words, &theirs.words);
        aligned.words.add(&ours.words, &theirs.words, &places);
        carry_over(ours, theirs, &places, &mut aligned.utterances);
        // A point after an inserted word follows the last word that has a place.
        let reach = |last: &mut usize, place: &Option<usize>| {
            *last = place.unwrap_or(*last);
            Some(*last)
        };
        let reached: Vec<usize> = places.iter().scan(0, reach).collect();
        let count = |points: fn(&Strand<'_>) -> Vec<usize>| {
            let mut found: Vec<usize> = points(theirs).into_iter().map(|at| reached[at]).collect();
            // Of several that land in one place, only one can be right.
            let hypothesis = found.len();
            found.dedup();
            Counts { hypothesis, ..compare(&points(ours), &found, |&at| at) }
        };
        aligned.points.push(Points {
            interruptions: count(|strand| strand.interruptions()),
            boundaries: count(|strand| strand.sentence_ends()),
        });
    }
    aligned.utterances.iter_mut().for_each(Utterance::sort_disfluencies);
    Ok(aligned)
}

fn carry_over(
    ours: &Strand<'_>,
    theirs: &Strand<'_>,
    places: &[Option<usize>],
    copies: &mut [Utterance],
) {
    // A span covers the words deleted within it, and nothing if all its own were inserted.
    let pieces = |run: Range<usize>| {
        let placed = || places[run.clone()].iter().flatten();
        let ends = placed().next().zip(placed().next_back());
        ends.into_iter().flat_map(|(&first, &last)| ours.split(first..last + 1))
    };
    for member in &theirs.members {
        for span in &member.utterance.disfluencies {
            let repair =
                span.repair.as_ref().and_then(|bytes| pieces(member.numbers(bytes)).next());
            for (truth, tokens) in pieces(member.numbers(&span.bytes)) {
                let repair = repair.as_ref().filter(|(other, _)| other.index == truth.index);
                copies[truth.index].disfluencies.push(Disfluency {
                    bytes: truth.utterance.bytes_of(&tokens),
                    repair: repair.map(|(_, tokens)| truth.utterance.bytes_of(tokens)),
                    ..span.clone()
                });
            }
        }
        for (number, token) in (member.first..).zip(&member.utterance.tokens) {
            if places[number].is_some_and(|place| ours.words[place] == theirs.words[number]) {
                for (truth, tokens) in pieces(number..number + 1) {
                    copies[truth.index].tokens[tokens.start].time = token.time;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::bracket;

    use super::*;

    fn said(speaker: &str, notation: &str) -> Utterance {
        Utterance { speaker: Some(speaker.into()), ..bracket::parse("", notation, None).unwrap() }
    }

    #[test]
    fn labels_and_points_cross_word_errors() {
        let reference = [
            said("A", "[ [ We + we ] had a + we got a ] boat."),
            said("B", "Oh."),
            said("A", "It sank."),
        ];
        let hypothesis = [
            said("B", "[ no + ] oh"),
            said("A", "[ we we a + we got a ] goat it"),
            said("A", "sank"),
        ];
        let aligned = align_up(&reference, &hypothesis, |all| 0..all).unwrap();
        let marked: Vec<_> = aligned.utterances.iter().map(bracket::format).collect();
        assert_eq!(marked, ["[ We we had a + we got a ] boat.", "Oh.", "It sank."]);
        assert_eq!(
            aligned.words,
            WordErrors { reference: 11, substitutions: 1, deletions: 1, insertions: 1 }
        );
        let counts = |reference, hypothesis, correct| Counts { reference, hypothesis, correct };
        let first = Points { interruptions: counts(2, 1, 1), boundaries: counts(2, 2, 1) };
        let second = Points { interruptions: counts(0, 1, 0), boundaries: counts(1, 1, 1) };
        assert_eq!(aligned.points, [first, second]);
    }

    #[test]
    fn a_lost_speaker_is_an_error_and_other_names_mean_one_sequence() {
        let reference = [said("A", "one"), said("B", "two")];
        let error = align_up(&reference, &reference[..1], |all| 0..all).unwrap_err();
        assert_eq!(error.to_string(), "it lacks 1 of the reference's speakers, such as B");
        assert_eq!(
            align_up(&reference, &[said("0", "one two")], |all| 0..all).unwrap().words.rate(),
            0.0
        );
    }
}
