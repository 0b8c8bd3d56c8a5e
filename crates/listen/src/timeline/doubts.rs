//! The stretches in which no sound may be taken for a filler, and telling the user of them.

use std::ops::Range;

use super::{Timeline, time_of};
use crate::edges::Gap;
use crate::heard::{FRAMES_PER_SECOND, Heard};

/// A gap with more letters than this, or more frames of voice, holds a passage that nobody wrote.
const MOST_STRAY_LETTERS: usize = 16;
const MOST_STRAY_VOICE: usize = 3 * FRAMES_PER_SECOND;
/// A word's time is a guess if, over this many words on each side,
const NEIGHBOURS: usize = 5;
/// wav2vec2 heard fewer letters of any kind than this share of theirs.
const LEAST_HEARD: f32 = 0.25;
/// A message names this many stretches.
const MOST_NAMED: usize = 5;

/// Whether a gap has speech that the transcript lacks. Without letters that may be music too.
pub(crate) fn is_passage(heard: &Heard, gap: &Gap) -> bool {
    let frames = gap.end.min(gap.start) / 2..gap.start / 2;
    heard.letters(frames.clone()).nth(MOST_STRAY_LETTERS).is_some()
        || heard.voiced(frames) > MOST_STRAY_VOICE
}

/// Whether the word before or after a gap is one of the `guesses`.
pub(super) fn is_beside(gap: usize, guesses: &[bool]) -> bool {
    guesses[gap.saturating_sub(1)..guesses.len().min(gap + 1)].contains(&true)
}

impl Timeline<'_> {
    /// For each place in the order, whether its word is too unclear to be timed, as in loud noise.
    pub(super) fn guesses(&self, heard: &Heard) -> Vec<bool> {
        let is_guess = |place: usize| {
            let near =
                place.saturating_sub(NEIGHBOURS)..self.order.len().min(place + NEIGHBOURS + 1);
            let frames = self.gaps[near.start].start / 2..self.gaps[near.end].end / 2;
            let written = self.order[near].iter().map(|&word| self.words[word].sounds.len());
            let least = (LEAST_HEARD * written.sum::<usize>() as f32) as usize;
            heard.letters(frames).take(least).count() < least
        };
        (0..self.order.len()).map(is_guess).collect()
    }

    /// Warns of the gaps that are `passages` and the words that are `guesses`.
    pub(super) fn report(&self, recording: &str, passages: &[bool], guesses: &[bool]) {
        // Beside a guess, the speech in a gap may well be that word's.
        let gaps = self.gaps.iter().enumerate();
        let unwritten = gaps.filter(|&(gap, _)| passages[gap] && !is_beside(gap, guesses));
        if let Some(times) = list(unwritten.map(|(_, gap)| gap.end..gap.start).collect()) {
            log::warn!(
                "{recording}: the transcript has no words for the speech or music at {times}, \
                 so no filler is sought there"
            );
        }
        let (mut unclear, mut place) = (Vec::new(), 0);
        for run in guesses.chunk_by(|a, b| a == b) {
            unclear
                .extend(run[0].then(|| self.gaps[place].start..self.gaps[place + run.len()].end));
            place += run.len();
        }
        if let Some(times) = list(unclear) {
            log::warn!(
                "{recording}: noise or music makes the words at {times} too unclear to time, \
                 so nothing there is taken for a filler or cut"
            );
        }
    }
}

/// Some runs of ticks, in words.
fn list(stretches: Vec<Range<usize>>) -> Option<String> {
    let named = stretches.iter().take(MOST_NAMED).map(time_of);
    let named: Vec<_> =
        named.map(|time| format!("{:.1} to {:.1} s", time.start, time.end)).collect();
    match stretches.len() - named.len() {
        0 => (!named.is_empty()).then(|| named.join(", ")),
        more => Some(format!("{} and {more} more places", named.join(", "))),
    }
}
