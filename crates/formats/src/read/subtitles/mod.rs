//! SubRip and WebVTT, which differ too little to need two readers.

mod cues;
mod repeats;
mod speakers;

pub(crate) use cues::{begins, is_timing, word_times};
use yodomi_transcript::Interval;

use super::label::Labels;
use crate::error::Fault;
use crate::escape::{Escape, begins_with_filler};
use crate::layout::{Entry, Excerpt, Reading};
use crate::limits;
use crate::source::{interval, range_in, whole_line};
use cues::cues;
use repeats::{highlights_anew, is_rolling, overlap};
use speakers::split_speaker;

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let cues = cues(source)?;
    let is_rolling = is_rolling(&cues);
    let labels = Labels::of(cues.iter().filter_map(|cue| cue.lines.first().copied()));
    let split_speaker = |line| split_speaker(line, labels);
    let mut reading = Reading::default();
    let (mut speaker, mut latest_label, mut relied_on) = (None, None, Vec::new());
    // The lines of the cue before, and the utterance that each one shows.
    let (mut shown, mut shown_utterances): (&[&str], Vec<usize>) = (&[], Vec::new());
    for cue in &cues {
        reading.entry(cue.source.clone());
        if !is_rolling && highlights_anew(shown, &cue.lines) {
            let turns = cue.lines.chunk_by(|_, line| split_speaker(line).0.is_none());
            for (turn, &utterance) in turns.zip(&shown_utterances) {
                let text = through(source, split_speaker(turn[0]).1, turn[turn.len() - 1]);
                reading.repeat(utterance, Excerpt::of(source, text, Escape::Cue));
                if let Some(time) = &mut reading.utterances[utterance].time {
                    *time = time.union(cue.time);
                }
                note_turn(&mut reading, source, turn, utterance, false);
            }
            shown = &cue.lines;
            continue;
        }
        let repeated = if is_rolling { overlap(shown, &cue.lines) } else { 0 };
        shown_utterances.drain(..shown_utterances.len().saturating_sub(repeated));
        for (line, &utterance) in cue.lines.iter().zip(&shown_utterances) {
            reading.repeat(utterance, Excerpt::of(source, split_speaker(line).1, Escape::Cue));
            note_turn(&mut reading, source, &[line], utterance, true);
        }
        let lines = &cue.lines[repeated..];
        for turn in lines.chunk_by(|_, line| !is_rolling && split_speaker(line).0.is_none()) {
            let (change, first) = split_speaker(turn[0]);
            // A label must stay while later cues go on under it.
            match change {
                None => relied_on.extend(latest_label.take()),
                Some(name) => {
                    latest_label = (!name.is_empty()).then(|| range_in(source, name).start)
                }
            }
            speaker = match change {
                // Unnamed speakers take turns.
                Some("") if speaker.as_deref() == Some("unnamed 1") => Some("unnamed 2".to_owned()),
                Some("") => Some("unnamed 1".to_owned()),
                Some(name) => Some(Escape::Cue.decode(limits::name(name))),
                None => speaker,
            };
            let (text, index) =
                (through(source, first, turn[turn.len() - 1]), reading.utterances.len());
            shown_utterances.push(index);
            let utterance = reading.push(timed_excerpt(source, text, cue.time));
            (utterance.time, utterance.speaker) = (Some(cue.time), speaker.clone());
            note_turn(&mut reading, source, turn, index, is_rolling);
        }
        shown = &cue.lines;
    }
    reading.layout.entries.retain(|Entry { source, .. }| {
        let next = relied_on.partition_point(|&label| label < source.start);
        relied_on.get(next).is_none_or(|label| !source.contains(label))
    });
    Ok(reading)
}

/// All from `first` to `last`, which are slices of `source`, without the spaces around it.
fn through<'a>(source: &'a str, first: &str, last: &str) -> &'a str {
    source[range_in(source, first).start..range_in(source, last).end].trim()
}

/// Notes what cleaning may do to the lines of `turn`, which show the utterance `index`.
fn note_turn(reading: &mut Reading, source: &str, turn: &[&str], index: usize, is_rolling: bool) {
    let (start, last) = (range_in(source, turn[0]).start, turn[turn.len() - 1]);
    // A voice that begins inside a line leaves the line's end to the voice before it.
    let begins_line = source[..start].ends_with(['\n', '\r']);
    let all =
        start..if begins_line { whole_line(source, last) } else { range_in(source, last) }.end;
    let text = &reading.utterances[index].text;
    if could_become_timing(&source[all.clone()], text) {
        let each = text.char_indices().map(|(at, _)| at..at + 1).collect();
        reading.layout.counted.push((index, each));
    }
    if is_rolling || has_paired_tags(&source[all.clone()]) {
        reading.entry(all);
    }
}

/// Whether the italics and other styles that begin in `text` also end in it.
fn has_paired_tags(text: &str) -> bool {
    let tags = text.match_indices('<').map(|(at, _)| &text[at..]);
    let styles = tags.filter(|tag| {
        !tag[1..].trim_start_matches('/').starts_with('v') && !begins_with_filler(tag)
    });
    styles.map(|tag| if tag.starts_with("</") { -1 } else { 1 }).sum::<isize>() == 0
}

fn timed_excerpt(source: &str, text: &str, time: Interval) -> Excerpt {
    let mut excerpt = Excerpt::default();
    let (mut from, mut start) = (0, time.start);
    for (at, end) in word_times(text) {
        excerpt.push(source, &text[from..at], Escape::Cue, Some(interval(start, end)));
        (from, start) = (at, end);
    }
    excerpt.push(source, &text[from..], Escape::Cue, (from > 0).then(|| interval(start, time.end)));
    excerpt
}

/// Whether a turn has the makings of a cue's times, which deleting words or line ends could bring
/// together. `said` is what is `written` without its label and tags.
fn could_become_timing(written: &str, said: &str) -> bool {
    let has_arrow =
        written.contains("-->") || said.contains('>') && written.matches('-').count() > 1;
    has_arrow && written.contains(':') && written.contains(|c: char| c.is_ascii_digit())
}
