//! Filler phrases, and words that are said again after them.

use std::ops::Range;

use yodomi_transcript::{Kind, Words};

use crate::speech::{Span, Word};

/// The most words in a repeated sequence.
pub(super) const LONGEST_REPEAT: usize = 3;
static FILLED_PAUSES: Words = Words::new("uh um er erm uhm");
/// Repeated, these are sentences of their own.
pub(super) static RESPONSES: Words =
    Words::new("uh-huh um-hum mm-hmm yeah yes yep right okay no huh");

/// What a word is in the list of filler phrases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cue {
    None,
    FilledPause,
    Marker,
    EditingTerm,
}

/// Each is `[words]`.
pub(super) struct Cues {
    pub kinds: Vec<Cue>,
    /// The first later word that is in no filler phrase; past the end if there is none.
    pub resumes: Vec<usize>,
    /// How many words that end here are said again from there. A fragment at their end counts,
    /// whatever follows in its place.
    pub repeats: Vec<usize>,
}

impl Cues {
    pub fn of(words: &[Word]) -> Self {
        let mut kinds = vec![Cue::None; words.len()];
        for (at, word) in words.iter().enumerate() {
            match (word.form.as_str(), words.get(at + 1).map(|next| next.form.as_str())) {
                ("you", Some("know")) => kinds[at..at + 2].fill(Cue::Marker),
                ("i", Some("mean")) => kinds[at..at + 2].fill(Cue::EditingTerm),
                (form, _) if FILLED_PAUSES.contains(form) => kinds[at] = Cue::FilledPause,
                _ => {}
            }
        }
        let mut resumes = vec![words.len(); words.len()];
        for at in (1..words.len()).rev() {
            resumes[at - 1] = if kinds[at] == Cue::None { at } else { resumes[at] };
        }
        let repeat = |last: usize| {
            let is_said_again = |length: usize, from: usize| {
                let (before, after) =
                    (&words[last + 1 - length..=last], words.get(from..from + length));
                let is_broken_off =
                    |at: usize| at > 0 && at + 1 == length && before[at].is_fragment();
                after.is_some_and(|after| {
                    (0..length).all(|at| before[at].form == after[at].form || is_broken_off(at))
                })
            };
            let mut lengths = 1..=LONGEST_REPEAT.min(last + 1);
            let found = lengths.find(|&length| {
                is_said_again(length, resumes[last]) || is_said_again(length, last + 1)
            });
            found.filter(|_| kinds[last] != Cue::FilledPause).unwrap_or(0)
        };
        let repeats = (0..words.len()).map(repeat).collect();
        Self { kinds, resumes, repeats }
    }

    /// What the word after this one is.
    pub fn following(&self, at: usize) -> Cue {
        self.kinds.get(at + 1).copied().unwrap_or(Cue::None)
    }

    pub fn fillers(&self) -> impl Iterator<Item = Span> {
        let filled = (0..self.kinds.len()).filter(|&at| self.kinds[at] == Cue::FilledPause);
        filled.map(|at| Span::new(Kind::Filler, at..at + 1, 1.0))
    }

    /// An editing term that follows this word, perhaps after filled pauses.
    pub fn editing_term_after(&self, at: usize) -> Option<Range<usize>> {
        let first =
            (at + 1..self.resumes[at]).find(|&next| self.kinds[next] != Cue::FilledPause)?;
        (self.kinds[first] == Cue::EditingTerm && self.kinds[first - 1] != Cue::EditingTerm)
            .then_some(first..first + 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::words_of;

    #[test]
    fn repeats_are_found_across_fillers_and_fragments() {
        let cues = Cues::of(&words_of("in the uh you know in the old b- old barn barn"));
        assert_eq!(cues.repeats, [0, 2, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0]);
        assert_eq!(Cues::of(&words_of("red uh i mean blue")).editing_term_after(0), Some(2..4));
    }
}
