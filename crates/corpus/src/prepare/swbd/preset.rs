//! The forms in which the literature gives Switchboard to its models.

use yodomi_transcript::{Disfluency, Kind, RepairType, Utterance, bracket};

use crate::prepare::draft::{Draft, Word, share};

const CLITICS: [&str; 7] = ["n't", "'s", "'re", "'ve", "'ll", "'d", "'m"];

/// Each is in lower case and without punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// Contractions split; fragments removed.
    Johnson,
    /// Contractions split; fragments kept; nested repetitions flattened.
    Zayats,
    /// Contractions whole; fragments removed.
    WholeWords,
}

impl std::str::FromStr for Preset {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "johnson" => Ok(Self::Johnson),
            "zayats" => Ok(Self::Zayats),
            "whole-words" => Ok(Self::WholeWords),
            _ => Err("the presets are johnson, zayats and whole-words"),
        }
    }
}

impl Preset {
    pub(super) fn rewrite(self, draft: &mut Draft) {
        draft.rewrite(|word| {
            if word.is_fragment() && self != Self::Zayats {
                return Vec::new();
            }
            let text = word.bare();
            let pieces: Vec<_> = split_clitic(&text).collect();
            if pieces.len() == 1 || self == Self::WholeWords {
                return vec![Word { text, ..word }];
            }
            let piece = |(part, text): (usize, &&str)| Word {
                time: word.time.map(|time| share(time, part, pieces.len())),
                pos: word.pos.get(part).cloned().into_iter().collect(),
                ..Word::new(*text)
            };
            pieces.iter().enumerate().map(piece).collect()
        });
    }
}

/// A lower-case word as the Treebank divides it: its stem, and its clitic if it has one.
pub(super) fn split_clitic(word: &str) -> impl Iterator<Item = &str> {
    let stem = CLITICS.iter().find_map(|clitic| word.strip_suffix(clitic)).unwrap_or(word);
    [stem, &word[stem.len()..]].into_iter().filter(|piece| !piece.is_empty())
}

/// Makes `[ [ the + the ] + the ]` into the single repetition `[ the the + the ]`.
pub(super) fn flatten_repetitions(utterance: &mut Utterance) {
    let is_inside = |inner: &Disfluency, outer: &Disfluency| {
        [inner, outer].iter().all(|span| span.kind == Kind::Reparandum)
            && inner.bytes != outer.bytes
            && outer.bytes.start <= inner.bytes.start
            && inner.bytes.end <= outer.bytes.end
    };
    let mut flat = utterance.clone();
    flat.disfluencies.retain(|span| !utterance.disfluencies.iter().any(|o| is_inside(span, o)));
    bracket::settle(&mut flat);
    flat.disfluencies.retain(|span| span.repair_type == Some(RepairType::Repetition));
    utterance.disfluencies.retain(|span| !flat.disfluencies.iter().any(|o| is_inside(span, o)));
    bracket::settle(utterance);
}
