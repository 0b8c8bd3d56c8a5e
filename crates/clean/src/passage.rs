//! Cues or segments of running speech, read as one.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, Lang, Token, Utterance};

pub(crate) struct Passage {
    pub joined: Utterance,
    /// Where each part's text begins in the joined text.
    pub starts: Vec<usize>,
    /// For the parts' disfluencies in order, the index of each among the joined ones.
    pub findings: Vec<usize>,
}

impl Passage {
    pub fn of(parts: &[&Utterance]) -> Self {
        let mut joined = Utterance { lang: parts[0].lang, ..Utterance::default() };
        let (mut starts, mut findings) = (Vec::with_capacity(parts.len()), Vec::new());
        // The reparandum that reaches the end of the parts so far.
        let mut open: Option<usize> = None;
        for part in parts {
            if !joined.text.is_empty() && joined.lang != Some(Lang::Ja) {
                joined.text.push(' ');
            }
            let start = *starts.push_mut(joined.text.len());
            let shifted = |bytes: &Range<usize>| start + bytes.start..start + bytes.end;
            joined.text.push_str(&part.text);
            let moved = |token: &Token| Token { bytes: shifted(&token.bytes), time: None };
            joined.tokens.extend(part.tokens.iter().map(moved));

            let earlier = open.take();
            for found in &part.disfluencies {
                let (bytes, repair) = (shifted(&found.bytes), found.repair.as_ref().map(shifted));
                let tokens = part.tokens_in(&found.bytes);
                let is_reparandum = found.kind == Kind::Reparandum;
                // The halves of a reparandum that a boundary divides have one probability.
                let first_half = earlier.filter(|&index| {
                    is_reparandum && tokens.start == 0 && joined.disfluencies[index].p == found.p
                });
                let index = *findings.push_mut(first_half.unwrap_or(joined.disfluencies.len()));
                match joined.disfluencies.get_mut(index) {
                    Some(whole) => (whole.bytes.end, whole.repair) = (bytes.end, repair),
                    None => joined.disfluencies.push(Disfluency { bytes, repair, ..*found }),
                }
                if is_reparandum && tokens.end == part.tokens.len() {
                    open = Some(index);
                }
            }
        }
        Self { joined, starts, findings }
    }
}
