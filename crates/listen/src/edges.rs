//! Where words begin and end. wav2vec2 marks a letter at one instant somewhere inside its sound,
//! so the edges come from the voice between one word's last letter and the next one's first.

use std::ops::Range;

use crate::heard::Heard;
use crate::voice::{AUDIBLE, Voice, peak};

/// Ticks by which a word in fluent speech begins before its first letter.
const LEAD: usize = 4;
/// The most ticks that a word goes on past its last letter, or begins before its first.
const LONGEST_TAIL: usize = 80;
const LONGEST_ONSET: usize = 40;
/// The same for a hiss, which the background can imitate.
const LONGEST_HISS: usize = 20;
/// A sound is within this many decibels of the words around.
const BELOW_WORDS: f32 = 30.0;
/// A dip this deep, in decibels, parts two sounds. Losing the voice counts as much.
const VALLEY: f32 = 10.0;
/// The longest closure of a stop, and the longest release, in ticks.
pub(crate) const CLOSURE: usize = 12;

/// The ticks between two words' letters, and whom they belong to.
#[derive(Debug)]
pub(crate) struct Gap {
    /// Where the word before ends, and the word after begins.
    pub end: usize,
    pub start: usize,
    /// The sounds that may be neither's, in order. One that joins a word is within it so far.
    pub sounds: Vec<Burst>,
}

/// A stretch of sound without a dip.
#[derive(Clone, Debug)]
pub(crate) struct Burst {
    pub ticks: Range<usize>,
    /// Whether it runs on from a word or into one.
    pub is_joined: bool,
    /// Its peak over that of the words around, in decibels.
    pub loudness: f32,
}

impl Gap {
    /// `before` and `after` are the ticks from a word's first letter to its last.
    pub fn between(
        heard: &Heard,
        before: Option<&Range<usize>>,
        after: Option<&Range<usize>>,
    ) -> Self {
        let voice = &heard.voice[..];
        let (from, to) =
            (before.map_or(0, |word| word.end), after.map_or(voice.len(), |word| word.start));
        if to <= from + LEAD + 2 {
            let start = to.saturating_sub(LEAD).max(
                before.map_or(0, |word| from.min(to).saturating_sub(2).max(word.start + 1).min(to)),
            );
            return Self { end: if to < from { from } else { start }, start, sounds: Vec::new() };
        }
        let peaks = [before, after].map(|word| word.map(|word| peak(&voice[word.clone()])));
        let speech = peaks.into_iter().flatten().reduce(f32::min).unwrap_or_else(|| peak(voice));
        let mut bursts = bursts(voice, from..to, speech);
        let letters = |ticks: Range<usize>| {
            heard.letters(ticks.start.div_ceil(2)..ticks.end / 2).map(|(frame, _)| 2 * frame)
        };
        let is_voiced = |tick: &usize| voice[*tick].is_voiced();

        // What joins a word is its own, but may hide a filler beyond the word's edge.
        let mut joined = Vec::new();
        let mut start = to - LEAD;
        let is_unbroken =
            before.is_some() && after.is_some() && bursts.first() == Some(&(from..to));
        if is_unbroken {
            bursts.clear();
            joined.push(own_end(heard, from..start)..start);
        } else if let Some(onset) = bursts.pop_if(|onset| after.is_some() && onset.end + 2 >= to) {
            let hiss =
                onset.clone().rev().filter(|tick| !is_voiced(tick)).nth(LONGEST_HISS).unwrap_or(0);
            let earliest = onset.start.max(hiss);
            let is_own =
                to - earliest <= LONGEST_ONSET && letters(earliest..start).next().is_none();
            joined.push(earliest..start);
            if is_own {
                start = earliest.min(to - 1);
            }
        }
        let mut end = if is_unbroken { start } else { from };
        if before.is_some() && bursts.first().is_some_and(|tail| tail.start <= from + 2) {
            let tail = bursts.remove(0);
            end =
                tail.clone().filter(|tick| !is_voiced(tick)).nth(LONGEST_HISS).unwrap_or(tail.end);
            joined.push(own_end(heard, from..end)..end);
        }
        let is_release = |next: &Range<usize>| {
            next.start <= end + CLOSURE
                && next.len() <= CLOSURE
                && 2 * next.clone().filter(is_voiced).count() <= next.len()
        };
        if before.is_some() && bursts.first().is_some_and(is_release) {
            end = bursts.remove(0).end;
        }
        // A word cannot go on through another that the transcript lacks.
        if letters(from..end.max(from)).nth(2).is_some() {
            end = own_end(heard, from..end);
        }
        let end = end.min(from + LONGEST_TAIL).min(start);

        let parted = bursts.into_iter().map(|ticks| (ticks.start..ticks.end.min(start), false));
        let sounds = parted
            .chain(joined.into_iter().map(|ticks| (ticks, true)))
            .filter(|(ticks, _)| !ticks.is_empty());
        let burst = |(ticks, is_joined): (Range<usize>, _)| Burst {
            loudness: peak(&voice[ticks.clone()]) - speech,
            ticks,
            is_joined,
        };
        let mut sounds: Vec<Burst> = sounds.map(burst).collect();
        sounds.sort_by_key(|sound| sound.ticks.start);
        Self { end, start, sounds }
    }
}

/// Where a word whose last letter comes just before `ticks` ends, if another sound follows without
/// a break: at wav2vec2's spaces, or just before the next letter.
fn own_end(heard: &Heard, ticks: Range<usize>) -> usize {
    const SHORTEST_TAIL: usize = 4;
    let frames = ticks.start / 2..ticks.end / 2;
    let next = heard.letters(frames.clone()).next().map(|(frame, _)| frame);
    let space =
        next.and_then(|next| (frames.start..next).rfind(|&frame| heard.frames[frame].is_space));
    let end = match (space, next) {
        (Some(space), _) => 2 * space + 2,
        (None, Some(next)) => (2 * next).saturating_sub(LEAD),
        (None, None) => ticks.start + 2 * SHORTEST_TAIL,
    };
    end.max(ticks.start + SHORTEST_TAIL).min(ticks.end)
}

/// The runs of ticks that stand out from the background, parted at their valleys.
fn bursts(voice: &[Voice], ticks: Range<usize>, speech: f32) -> Vec<Range<usize>> {
    let strength = |tick: usize| {
        let near = &voice[tick.saturating_sub(1)..voice.len().min(tick + 2)];
        near.iter().map(|tick| tick.level + VALLEY * tick.periodicity.max(0.0)).sum::<f32>()
            / near.len() as f32
    };
    let mut bursts = Vec::new();
    // The open burst's first tick, its highest strength, and the weakest tick since then.
    let mut open: Option<(usize, f32, usize)> = None;
    for tick in ticks.clone() {
        // Single ticks of a creak are as quiet as the background.
        let level = peak(&voice[tick.saturating_sub(1)..=tick]);
        let (is_loud, now) =
            (level > AUDIBLE.min(speech / 2.0).max(speech - BELOW_WORDS), strength(tick));
        open = match open {
            _ if !is_loud => {
                bursts.extend(open.map(|(first, ..)| first..tick));
                None
            }
            // A word's tail may already be falling from its last letter.
            None if tick == ticks.start => {
                Some((tick, now.max(strength(tick.saturating_sub(3))), tick))
            }
            None => Some((tick, now, tick)),
            Some((first, top, low)) => {
                // The next word's first sound may still be rising.
                let ahead = if tick + 1 == ticks.end {
                    now.max(strength((tick + 3).min(voice.len() - 1)))
                } else {
                    now
                };
                if top.min(ahead) - strength(low) >= VALLEY && low > first {
                    bursts.push(first..low);
                    Some((low, now, tick))
                } else if now > top {
                    Some((first, now, tick))
                } else {
                    Some((first, top, if now < strength(low) { tick } else { low }))
                }
            }
        };
    }
    bursts.extend(open.map(|(first, ..)| first..ticks.end));
    bursts
}
