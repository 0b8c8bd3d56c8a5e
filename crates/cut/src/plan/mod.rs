//! From timed words to cuts that harm no word that stays.

mod channels;
mod edges;
mod levels;

use std::collections::HashMap;

use yodomi_transcript::Interval;

use crate::{Cut, Cuts, Error, Joins, Source};
use channels::Channels;
use edges::Edges;
use levels::Levels;

/// How near a crossfade comes to a kept word's end and to its start, in seconds. Where words run
/// together, the boundary that is heard is more often late than early.
const AFTER_WORD: f64 = 0.02;
const BEFORE_WORD: f64 = 0.03;
/// Unwanted words closer than this go in one cut, in seconds.
const RUN_GAP: f64 = 0.15;
/// Speakers whose words share less than this take turns, in seconds.
const LEAST_OVERLAP: f64 = 0.02;
const SHORTEST_CUT: f64 = 0.04;
/// One word with more seconds of sound than this probably hides others.
const LONGEST_WORD: f64 = 2.5;
/// How far past the recording a word may seem to begin, in seconds.
const OVERSHOOT: f64 = 0.5;

/// Something that is said in a recording.
#[derive(Clone, Debug)]
pub struct Word<'a> {
    /// When.
    pub time: Interval,
    /// By whom.
    pub speaker: Option<&'a str>,
    /// `None` if it stays; else what a cut list calls it.
    pub unwanted: Option<String>,
}

/// The cuts of a recording, and the unwanted words that they spare.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What goes.
    pub cuts: Cuts,
    /// What cannot, in order of time.
    pub left_in: Vec<LeftIn>,
}

/// Unwanted words that stay.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftIn {
    /// Their time and names.
    pub words: Cut,
    /// Why.
    pub reason: Reason,
}

/// Why unwanted words stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Another speaker overlaps them.
    Overlap,
    /// A cut would touch a kept word.
    NoRoom,
    /// Their time is so long that it may hold other words.
    TooLong,
    /// Their time has no length, as when they could not be found in the audio.
    Unheard,
    /// They fill no whole frame, and an EDL cuts nothing less.
    WithinFrame,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Overlap => "another speaker overlaps",
            Self::NoRoom => "a cut would touch the words beside it",
            Self::TooLong => "it is long enough to hide other words",
            Self::Unheard => "it was not found in the audio",
            Self::WithinFrame => "it fills no whole frame of the EDL",
        })
    }
}

/// Finds the cuts that remove the unwanted ones of `words`, which can be in any order.
///
/// # Errors
/// If the recording is damaged, or ends before the words do.
pub fn plan(source: &mut Source, mut words: Vec<Word<'_>>, joins: &Joins) -> Result<Plan, Error> {
    let recording = source.all_tracks()?;
    let duration = recording.duration()?;
    words.sort_by(|a, b| a.time.start.total_cmp(&b.time.start));
    if let Some(last) = words.last().filter(|last| last.time.start > duration + OVERSHOOT) {
        let cause = format!(
            "it ends at {duration:.1} s and the transcript has a word at {:.1} s, \
             so the transcript belongs to another recording",
            last.time.start
        );
        return Err(Error::File { name: recording.name().to_owned(), cause });
    }
    let levels = Levels::of(recording)?;
    let channels = Channels::of(&levels);
    let mut left_in = spare_unsafe(&mut words, &levels, &channels);
    let kept = Kept::new(&words, duration, joins.crossfade / 2.0);

    let (mut cuts, mut reached) = (Vec::new(), 0.0_f64);
    for run in runs(&words, &kept) {
        let room = kept.room_around(middle(run.time));
        let edges =
            Edges::new(&levels, run.time, Interval { start: room.start.max(reached), ..room });
        let seconds = |steps: usize| steps as f64 * levels.step;
        let Some(mut steps) =
            edges.sound(run.time).filter(|steps| seconds(steps.len()) >= SHORTEST_CUT)
        else {
            left_in.push(LeftIn { words: run, reason: Reason::NoRoom });
            continue;
        };
        // The edges have moved, perhaps into someone else's words.
        if channels.overlap(steps.clone(), &[]) {
            left_in.push(LeftIn { words: run, reason: Reason::Overlap });
            continue;
        }
        if !joins.mute {
            // The margins around the kept words are part of the pause too.
            let margins = AFTER_WORD + BEFORE_WORD + joins.crossfade;
            let wider = edges.with_spare_pause(steps.clone(), joins.max_pause - margins);
            // A faint voice in another channel can pass for a pause.
            if !channels.overlap(wider.clone(), &[]) {
                steps = wider;
            }
        }
        // Too little between two cuts would leave their crossfades no room.
        let start = seconds(steps.start);
        let is_next =
            !cuts.is_empty() && room.start <= reached && start < reached + joins.crossfade;
        let time =
            Interval { start: if is_next { reached } else { start }, end: seconds(steps.end) };
        reached = time.end;
        cuts.push(Cut { time, ..run });
    }
    left_in.sort_by(|a, b| a.words.time.start.total_cmp(&b.words.time.start));
    Ok(Plan { cuts: source.cuts(cuts)?, left_in })
}

/// Turns the unwanted words that could take other speech with them into kept ones.
fn spare_unsafe(words: &mut [Word<'_>], levels: &Levels, channels: &Channels) -> Vec<LeftIn> {
    let mut is_overlapped = vec![false; words.len()];
    // The word of each speaker that ends last, of those that are still being said.
    let mut speaking: Vec<usize> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        speaking.retain(|&earlier| words[earlier].time.end > word.time.start + LEAST_OVERLAP);
        for &earlier in speaking.iter().filter(|&&earlier| words[earlier].speaker != word.speaker) {
            (is_overlapped[earlier], is_overlapped[index]) = (true, true);
        }
        match speaking.iter_mut().find(|earlier| words[**earlier].speaker == word.speaker) {
            Some(own) if words[*own].time.end < word.time.end => *own = index,
            Some(_) => {}
            None => speaking.push(index),
        }
    }
    let steps = |time: Interval| levels.index(time.start)..levels.index(time.end);
    for (index, beside) in kept_beside(words) {
        let beside: Vec<_> = beside.into_iter().flatten().map(steps).collect();
        is_overlapped[index] |= channels.overlap(steps(words[index].time), &beside);
    }
    let unwanted = words.iter_mut().zip(is_overlapped).filter(|(word, _)| word.unwanted.is_some());
    let spared = unwanted.filter_map(|(Word { time, unwanted, .. }, is_overlapped)| {
        let reason = if is_overlapped {
            Reason::Overlap
        } else if time.end <= time.start {
            Reason::Unheard
        } else {
            let sound = Edges::new(levels, *time, *time).sound(*time)?;
            (sound.len() as f64 * levels.step > LONGEST_WORD).then_some(Reason::TooLong)?
        };
        Some(LeftIn { words: Cut { time: *time, label: unwanted.take()? }, reason })
    });
    spared.collect()
}

/// For each unwanted word, its index, and the times of its speaker's kept words before and after.
fn kept_beside(words: &[Word<'_>]) -> Vec<(usize, [Option<Interval>; 2])> {
    let mut found: Vec<(usize, [Option<Interval>; 2])> = Vec::new();
    // Each speaker's last kept word, and the places in `found` that wait for the next.
    let mut speakers: HashMap<_, (Option<Interval>, Vec<usize>)> = HashMap::new();
    for (index, word) in words.iter().enumerate() {
        let (last, waiting) = speakers.entry(word.speaker).or_default();
        if word.unwanted.is_some() {
            waiting.push(found.len());
            found.push((index, [*last, None]));
        } else if word.time.start < word.time.end {
            *last = Some(word.time);
            waiting.drain(..).for_each(|place| found[place].1[1] = *last);
        }
    }
    found
}

/// The unwanted words, with neighbours joined.
fn runs(words: &[Word<'_>], kept: &Kept) -> Vec<Cut> {
    let unwanted = |word: &Word| Some(Cut { time: word.time, label: word.unwanted.clone()? });
    let mut runs: Vec<Cut> = words.iter().filter_map(unwanted).collect();
    runs.dedup_by(|later, run| {
        let joins = later.time.start < run.time.end + RUN_GAP
            && kept.count_before(middle(run.time)) == kept.count_before(middle(later.time));
        if joins {
            run.time = run.time.union(later.time);
            run.label.extend([if later.label.is_empty() { "" } else { " + " }, &later.label]);
        }
        joins
    });
    runs
}

fn middle(time: Interval) -> f64 {
    time.start.midpoint(time.end)
}

/// The words that stay, in the order of their middles.
struct Kept {
    middles: Vec<f64>,
    /// For each place between them, the time that none of them, before or after, comes near.
    rooms: Vec<Interval>,
}

impl Kept {
    fn new(words: &[Word<'_>], duration: f64, fade_reach: f64) -> Self {
        let mut times: Vec<_> =
            words.iter().filter(|word| word.unwanted.is_none()).map(|word| word.time).collect();
        times.sort_by(|a, b| middle(*a).total_cmp(&middle(*b)));
        let mut rooms = vec![Interval { start: 0.0, end: duration }; times.len() + 1];
        for (index, time) in times.iter().enumerate() {
            rooms[index + 1].start = rooms[index].start.max(time.end + AFTER_WORD + fade_reach);
        }
        for (index, time) in times.iter().enumerate().rev() {
            rooms[index].end = rooms[index + 1].end.min(time.start - BEFORE_WORD - fade_reach);
        }
        Self { middles: times.into_iter().map(middle).collect(), rooms }
    }

    fn count_before(&self, seconds: f64) -> usize {
        self.middles.partition_point(|&middle| middle < seconds)
    }

    fn room_around(&self, seconds: f64) -> Interval {
        self.rooms[self.count_before(seconds)]
    }
}
