//! The best path through the words, which may pass over speech that has no words and words that
//! have no speech.
//!
//! A word's states are a pause, other speech, and then its letters with a blank between each two.
//! Costs are in nats against wav2vec2's own likeliest reading, and are capped because it is far
//! too sure of itself on spontaneous speech.

use std::ops::Range;

use crate::heard::{FRAMES_PER_SECOND, Frame};
use crate::spelling::Sound;
use crate::voice::Texture;

/// The most that a letter costs where it was not heard,
const MISSING_LETTER: f32 = 6.0;
/// and that a letter costs that the transcript lacks.
const STRAY_LETTER: f32 = 3.5;
/// Untranscribed speech is dear to begin and cheap to go on with, so that words do not scatter
/// through it in search of their letters.
const PASSAGE_OPENING: f32 = 10.0;
const PASSAGE_LETTER: f32 = 1.5;
/// A pause may hold a filler, whose letters the words beside it should leave alone.
const FILLER_LETTER: f32 = 1.5;
/// Words that wav2vec2 did not hear belong where the voice changes, not in silence or on a held
/// vowel: this is for each letter there, and the next for each changing frame left to a pause.
const MISPLACED_LETTER: f32 = 2.0;
const UNEXPLAINED: f32 = 0.2;
/// For each letter in music. A word that is heard whole there still belongs there, but a few letters
/// that match by chance do not draw a word away from its neighbours.
const WORDLESS_LETTER: f32 = 4.5;
/// For each frame between the letters of a word, which keeps them together.
const STRETCH: f32 = 0.15;
/// For each letter of a word that is left out. It is left out only where there is no room for it.
const UNSPOKEN_LETTER: f32 = MISSING_LETTER + MISPLACED_LETTER + 0.5;
/// For each letter and each second outside the word's stated time, up to a second.
const DISTANCE: f32 = 2.0;
/// A letter that costs less than this was heard.
const HEARD: f32 = 1.0;

/// A word to be found.
pub(super) struct Sought<'a> {
    /// At least one.
    pub sounds: &'a [Sound],
    /// The frames that it can be in. Neither end goes back from one word to the next.
    pub bounds: Range<usize>,
    /// The frames that the transcript gives it.
    pub stated: Option<Range<usize>>,
}

/// Where a word was found.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Found {
    /// From its first letter to its last.
    pub frames: Range<usize>,
    /// How many of its letters wav2vec2 heard.
    pub heard: usize,
    /// Whether untranscribed speech comes before it.
    pub follows_passage: bool,
}

const PAUSE: usize = 0;
const PASSAGE: usize = 1;
const FIRST_LETTER: usize = 2;

/// Where each word is, if it was spoken. Time and memory go with the sum of the words' bounds.
pub(super) fn search(words: &[Sought<'_>], frames: &[Frame]) -> Vec<Option<Found>> {
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Vec::new() };
    // Each word's first state. A word without letters stands for the time after the last.
    let mut starts = vec![0];
    for word in words {
        starts.push(starts[starts.len() - 1] + FIRST_LETTER + 2 * word.sounds.len() - 1);
    }
    starts.push(starts[words.len()] + FIRST_LETTER);
    let unspoken = |word: usize| UNSPOKEN_LETTER * words[word].sounds.len() as f32;

    let times = first.bounds.start..last.bounds.end;
    let mut costs = vec![f32::INFINITY; starts[words.len() + 1]];
    costs[PAUSE] = 0.0;
    // For each frame, its live states' steps back, and where those begin among all and among the states.
    let (mut steps, mut rows) = (Vec::<u8>::new(), Vec::with_capacity(times.len()));
    let (mut live, mut before) = (0..0, Vec::new());
    for time in times.clone() {
        let frame = &frames[time];
        // The gap after the last live word is live too, and a word gets one more frame to be left.
        let dying = live.start;
        live.start += words[live.start..].partition_point(|word| word.bounds.end <= time);
        live.end += words[live.end..].partition_point(|word| word.bounds.start <= time);
        let states = starts[dying]..starts[live.end] + FIRST_LETTER;
        let least = costs[states.clone()].iter().copied().fold(f32::INFINITY, f32::min);
        before.clear();
        before.extend(costs[states.clone()].iter().map(|cost| cost - least));
        let was = |state: usize| {
            state.checked_sub(states.start).map_or(f32::INFINITY, |index| before[index])
        };
        rows.push((steps.len(), states.start));

        let unexplained = if frame.texture == Texture::Changing { UNEXPLAINED } else { 0.0 };
        let (stray, passing) =
            (frame.blank.min(STRAY_LETTER), frame.blank.min(PASSAGE_LETTER) + unexplained);
        let filler = frame.cost(Sound::OF_FILLERS);
        let (pausing, misplaced) = match frame.texture {
            Texture::Quiet => (stray.min(filler + FILLER_LETTER), MISPLACED_LETTER),
            Texture::Held => (stray.min(filler), MISPLACED_LETTER),
            Texture::Changing => (stray.min(filler + FILLER_LETTER) + UNEXPLAINED, 0.0),
            Texture::Wordless => (0.0, WORDLESS_LETTER),
        };
        for word in dying..=live.end {
            let start = starts[word];
            // A state can be reached from itself and from those 1 to 3 before it.
            let mut enter = |state: usize, ways: &[f32], cost: f32, costs: &mut [f32]| {
                let best = (1..ways.len())
                    .fold(0, |best, way| if ways[way] < ways[best] { way } else { best });
                costs[state] = ways[best] + cost;
                steps.push(best as u8);
            };
            let ended = if word > 0 { was(start - 1) } else { f32::INFINITY };
            // Leaving out the word before takes no time: the last way into a gap is from that word's.
            let skipping = |gap: usize, cost: f32, costs: &[f32]| match word > dying {
                true => costs[starts[word - 1] + gap] + unspoken(word - 1) - cost,
                false => f32::INFINITY,
            };
            let ways = [was(start), ended, skipping(PAUSE, pausing, &costs)];
            enter(start + PAUSE, &ways, pausing, &mut costs);
            let opening = was(start) + PASSAGE_OPENING;
            let ways = [was(start + PASSAGE), opening, skipping(PASSAGE, passing, &costs)];
            enter(start + PASSAGE, &ways, passing, &mut costs);
            if word == live.end {
                break;
            }
            let Sought { sounds, stated, .. } = &words[word];
            let outside = stated.as_ref().map_or(0, |stated| {
                stated.start.saturating_sub(time).max(time.saturating_sub(stated.end))
            });
            let distance = match word < live.start {
                true => f32::INFINITY,
                false => DISTANCE * (outside as f32 / FRAMES_PER_SECOND as f32).min(1.0),
            };
            for (index, &sound) in sounds.iter().enumerate() {
                let state = start + FIRST_LETTER + 2 * index;
                if index > 0 {
                    enter(
                        state - 1,
                        &[was(state - 1), was(state - 2)],
                        stray + STRETCH + (misplaced + distance) / 12.0,
                        &mut costs,
                    );
                }
                let ways = [was(state), was(state - 1), was(state - 2), ended];
                let cost = frame.cost(sound).min(MISSING_LETTER) + misplaced + distance;
                enter(state, &ways[..if index == 0 { 4 } else { 3 }], cost, &mut costs);
            }
        }
    }

    let mut found: Vec<Option<Found>> = vec![None; words.len()];
    let (mut word, last_gap) = (live.end, starts[live.end]);
    let ends = [last_gap + PAUSE, last_gap + PASSAGE, last_gap.saturating_sub(1)];
    let mut state = ends.into_iter().min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
    let mut counted = usize::MAX;
    for (time, &(row, first_state)) in times.zip(&rows).rev() {
        word -= usize::from(state < starts[word]);
        let step = |state: usize| usize::from(steps[row + state - first_state]);
        while state < starts[word] + FIRST_LETTER && step(state) == 2 {
            state -= starts[word] - starts[word - 1];
            word -= 1;
        }
        match (state - starts[word], found.get_mut(word)) {
            (PASSAGE, Some(Some(found))) => found.follows_passage = true,
            (place @ FIRST_LETTER.., Some(found)) if place % 2 == 0 => {
                let found = found.get_or_insert(Found {
                    frames: time..time + 1,
                    heard: 0,
                    follows_passage: false,
                });
                found.frames.start = time;
                if counted != state && frames[time].cost(words[word].sounds[place / 2 - 1]) < HEARD
                {
                    (found.heard, counted) = (found.heard + 1, state);
                }
            }
            _ => {}
        }
        state -= step(state);
    }
    found
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A frame for each character; any but a to z is a blank.
    pub fn frames(heard: &str) -> Vec<Frame> {
        let frame = |c: u8| Frame {
            letters: std::array::from_fn(
                |letter| if usize::from(c) == letter + 97 { 0.0 } else { 12.0 },
            ),
            blank: if c.is_ascii_lowercase() { 12.0 } else { 0.0 },
            is_space: c == b' ',
            texture: if c.is_ascii_lowercase() { Texture::Changing } else { Texture::Quiet },
        };
        heard.bytes().map(frame).collect()
    }

    fn places(words: &[(&str, Range<usize>)], heard: &str) -> Vec<Option<Range<usize>>> {
        let spell = |word: &str| (0..word.len()).map(|at| Sound::any_of(&word[at..=at])).collect();
        let sounds: Vec<Vec<Sound>> = words.iter().map(|(word, _)| spell(word)).collect();
        let sought = words.iter().zip(&sounds).map(|((_, bounds), sounds)| Sought {
            sounds,
            bounds: bounds.clone(),
            stated: None,
        });
        let found = search(&sought.collect::<Vec<_>>(), &frames(heard));
        found.into_iter().map(|found| Some(found?.frames)).collect()
    }

    #[test]
    fn words_are_found_around_untranscribed_speech() {
        let heard = "..we.t.ook..xxxxxxyyyyyzzzz..the.fery";
        let words = ["we", "took", "the", "ferry"].map(|word| (word, 0..heard.len()));
        assert_eq!(places(&words, heard), [2..4, 5..10, 29..32, 32..37].map(Some));
    }

    #[test]
    fn words_without_room_are_left_out() {
        let words =
            [("one", 0..8), ("unspoken", 0..8), ("lost", 8..8), ("two", 10..18), ("late", 18..18)];
        assert_eq!(
            places(&words, ".one.two....two..."),
            [Some(1..4), None, None, Some(12..15), None]
        );
    }
}
