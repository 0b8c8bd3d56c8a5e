//! Finding the sounds of the filled pauses that the transcript has.

use std::ops::Range;

use super::{Timeline, ticks_of};
use crate::align::Alignment;
use crate::fillers::{self, Candidate};
use crate::voice::TICKS_PER_SECOND;

/// How far a written filler may be from its stated time, or else from the words beside it, in ticks.
const FILLER_REACH: usize = 3 * TICKS_PER_SECOND;

impl Timeline<'_> {
    /// Gives each run of written filled pauses the likeliest sounds between the words beside it.
    pub(super) fn place_written_fillers(
        &mut self,
        alignment: &Alignment,
        candidates: &mut Vec<Candidate>,
    ) {
        let mut is_taken = vec![false; candidates.len()];
        for voice in &alignment.voices {
            let placed: Vec<bool> = voice.iter().map(|&word| self.ticks[word].is_some()).collect();
            let mut at = 0;
            for run in placed.chunk_by(|a, b| a == b) {
                let (first, end) = (at, at + run.len());
                at = end;
                let written: Vec<usize> = voice[first..end]
                    .iter()
                    .copied()
                    .filter(|&word| self.words[word].is_filled_pause())
                    .collect();
                let beside = |place: Option<usize>| self.ticks[*voice.get(place?)?].clone();
                let (before, after) = (beside(first.checked_sub(1)), beside(Some(end)));
                let (from, to) = (
                    before.as_ref().map_or(0, |word| word.start),
                    after.as_ref().map_or(usize::MAX, |word| word.end),
                );
                let room = before.as_ref().map_or(0, |word| word.end)
                    ..after.as_ref().map_or(usize::MAX, |word| word.start);
                let stated = |word: usize| self.stated(word, alignment).map(ticks_of);
                let mut near: Vec<Range<usize>> =
                    written.iter().filter_map(|&word| stated(word)).collect();
                let is_stated = !near.is_empty();
                if !is_stated {
                    near.extend(before.into_iter().chain(after));
                }
                let distance = |ticks: &Range<usize>| {
                    let apart = |near: &Range<usize>| {
                        near.start
                            .saturating_sub(ticks.end)
                            .max(ticks.start.saturating_sub(near.end))
                    };
                    near.iter().map(apart).min().unwrap_or(0)
                };
                // A second from the stated time costs four nats, and from a neighbour one.
                let weight = if is_stated { 4.0 } else { 1.0 } / TICKS_PER_SECOND as f32;
                let merit = |index: usize| {
                    candidates[index].evidence - weight * distance(&candidates[index].ticks) as f32
                };
                let [low, high] = [from, to].map(|tick| {
                    candidates.partition_point(|candidate| candidate.ticks.start < tick)
                });
                let is_free = |&index: &usize| {
                    !is_taken[index]
                        && distance(&candidates[index].ticks) <= FILLER_REACH * written.len()
                };
                let mut chosen: Vec<usize> = (low..high.max(low))
                    .filter(is_free)
                    .filter(|&index| candidates[index].evidence > fillers::HOPELESS)
                    .collect();
                chosen.sort_by(|&a, &b| merit(b).total_cmp(&merit(a)));
                chosen.truncate(written.len());
                chosen.sort_unstable();
                // One that another speaker drowns keeps a tight time.
                let drowned = written[chosen.len()..].iter().filter(|_| self.is_tight);
                let drowned: Vec<_> =
                    drowned.filter_map(|&word| Some((word, stated(word)?))).collect();
                for (word, ticks) in drowned {
                    let ticks = ticks.start.max(room.start)..ticks.end.min(room.end);
                    self.ticks[word] = Some(ticks).filter(|ticks| !ticks.is_empty());
                }
                for (&word, index) in written.iter().zip(chosen) {
                    is_taken[index] = true;
                    self.make_room(&candidates[index]);
                    self.ticks[word] = Some(candidates[index].ticks.clone());
                }
            }
        }
        // Whisper would credit a written filler to any other sound in its gap.
        let mut is_settled = vec![false; self.gaps.len()];
        for (candidate, is_taken) in candidates.iter().zip(is_taken) {
            is_settled[candidate.gap] |= is_taken;
        }
        candidates.retain(|candidate| !is_settled[candidate.gap]);
    }
}
