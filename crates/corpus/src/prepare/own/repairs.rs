//! Turning marks into whole repairs. Annotators mark a reparandum, and leave its repair to the reader.

use std::collections::BTreeMap;

use yodomi_transcript::{
    Disfluency, Kind, Lang, RepairType, Token, Utterance, bracket, repeated_length,
};

use super::placing::Mark;

/// A mark, and the byte at which it begins.
type Begun<'a> = (&'a Mark, usize);

/// The utterances with their `marks`. Those that a mark runs across become one, and so in running
/// speech do a reparandum's and its repair's.
pub(super) fn assemble(
    utterances: Vec<Utterance>,
    marks: Vec<Mark>,
    is_running: bool,
) -> Vec<Utterance> {
    let mut starting: BTreeMap<usize, Vec<&Mark>> = BTreeMap::new();
    marks.iter().for_each(|mark| starting.entry(mark.ends[0].0).or_default().push(mark));
    let mut whole: Vec<Utterance> = Vec::new();
    // By speaker: their latest of `whole`, and its unfinished marks.
    let mut latest: BTreeMap<Option<String>, (usize, Vec<Begun<'_>>)> = BTreeMap::new();
    for (index, utterance) in
        utterances.into_iter().enumerate().filter(|(_, u)| !u.tokens.is_empty())
    {
        let (at, open) =
            latest.entry(utterance.speaker.clone()).or_insert((usize::MAX, Vec::new()));
        let goes_on = |earlier: &&mut Utterance| {
            !open.is_empty() || is_running && utterance.continues(earlier) && awaits_repair(earlier)
        };
        let first_token = match whole.get_mut(*at).filter(goes_on) {
            Some(earlier) => append(earlier, utterance),
            None => {
                *at = whole.len();
                whole.push(utterance);
                0
            }
        };
        let Utterance { tokens, disfluencies, .. } = &mut whole[*at];
        let bytes = |token: usize| &tokens[first_token + token].bytes;
        open.extend(
            starting
                .get(&index)
                .into_iter()
                .flatten()
                .map(|&mark| (mark, bytes(mark.ends[0].1).start)),
        );
        for (mark, start) in open.extract_if(.., |(mark, _)| mark.ends[1].0 == index) {
            let repair_type = mark.is_restart.then_some(RepairType::Restart);
            disfluencies.push(Disfluency {
                repair_type,
                ..Disfluency::new(mark.kind, start..bytes(mark.ends[1].1).end)
            });
        }
    }
    whole.iter_mut().for_each(complete);
    whole
}

/// For each token, whether it is in a disfluency of one of the `kinds`.
fn flags(utterance: &Utterance, kinds: &[Kind]) -> Vec<bool> {
    let mut flags = vec![false; utterance.tokens.len()];
    for found in utterance.disfluencies.iter().filter(|found| kinds.contains(&found.kind)) {
        flags[utterance.tokens_in(&found.bytes)].fill(true);
    }
    flags
}

const ASIDES: [Kind; 3] = [Kind::Filler, Kind::EditingTerm, Kind::Marker];

fn lacks_repair(found: &Disfluency) -> bool {
    found.kind == Kind::Reparandum
        && found.repair.is_none()
        && found.repair_type != Some(RepairType::Restart)
}

fn awaits_repair(utterance: &Utterance) -> bool {
    let is_aside = flags(utterance, &ASIDES);
    let is_last =
        |found: &Disfluency| !is_aside[utterance.tokens_in(&found.bytes).end..].contains(&false);
    utterance.disfluencies.iter().any(|found| lacks_repair(found) && is_last(found))
}

/// Adds `next` to the end of `utterance`, and returns the index of its first token there.
fn append(utterance: &mut Utterance, next: Utterance) -> usize {
    if utterance.lang != Some(Lang::Ja) {
        utterance.text.push(' ');
    }
    let (offset, first_token) = (utterance.text.len(), utterance.tokens.len());
    let moved = |bytes: std::ops::Range<usize>| offset + bytes.start..offset + bytes.end;
    utterance.text += &next.text;
    utterance
        .tokens
        .extend(next.tokens.into_iter().map(|token| Token { bytes: moved(token.bytes), ..token }));
    utterance.disfluencies.extend(next.disfluencies.into_iter().map(|found| Disfluency {
        bytes: moved(found.bytes),
        repair: found.repair.map(moved),
        ..found
    }));
    utterance.time = utterance.time.zip(next.time).map(|(time, next)| time.union(next));
    first_token
}

/// Gives each reparandum the words that repeat it as its repair, or else as many words as it has.
fn complete(utterance: &mut Utterance) {
    let (is_aside, is_fragment) = (flags(utterance, &ASIDES), flags(utterance, &[Kind::Fragment]));
    let repair_of = |found: &Disfluency| {
        let tokens = utterance.tokens_in(&found.bytes);
        let said = tokens.clone().filter(|&token| !is_aside[token]);
        let said: Vec<_> = said.map(|token| (utterance.word(token), is_fragment[token])).collect();
        let after = (tokens.end..is_aside.len()).filter(|&token| !is_aside[token]);
        let after: Vec<usize> = after.take(said.len().max(1)).collect();
        let words: Vec<_> = after.iter().map(|&token| utterance.word(token)).collect();
        let length = repeated_length(&said, &words).unwrap_or(after.len());
        Some(utterance.bytes_of(&(*after.first()?..after[length - 1] + 1)))
    };
    let repairs: Vec<_> = (utterance.disfluencies.iter())
        .map(|found| if lacks_repair(found) { repair_of(found) } else { found.repair.clone() })
        .collect();
    utterance
        .disfluencies
        .iter_mut()
        .zip(repairs)
        .for_each(|(found, repair)| found.repair = repair);
    bracket::settle(utterance);
    utterance.disfluencies.dedup_by(|a, b| (a.kind, &a.bytes) == (b.kind, &b.bytes));
}
