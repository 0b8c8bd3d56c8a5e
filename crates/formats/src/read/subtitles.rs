//! SubRip and WebVTT, which differ too little to need two readers.

use std::ops::Range;

use yodomi_transcript::Interval;

use super::label::Labels;
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Entry, Excerpt, Reading};
use crate::limits;
use crate::source::{fault_at, interval, lines, number, range_in, whole_line};

const OTHER_BLOCKS: [&str; 3] = ["NOTE", "STYLE", "REGION"];

struct Cue<'a> {
    time: Interval,
    lines: Vec<&'a str>,
    /// All of it, from its number to the blank lines after it.
    source: Range<usize>,
}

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

/// Whether a cue says what the one before did, in other styles, as when each word lights up in turn.
fn highlights_anew(earlier: &[&str], later: &[&str]) -> bool {
    let has_highlight =
        |line: &&str| ["<u>", "<font", "<b>", "<c."].iter().any(|t| line.contains(t));
    earlier != later
        && earlier.iter().chain(later).any(has_highlight)
        && earlier.iter().map(|line| visible(line)).eq(later.iter().map(|line| visible(line)))
        && earlier
            .iter()
            .map(|line| split_voice(line).0)
            .eq(later.iter().map(|line| split_voice(line).0))
}

/// The parts of a line, each of which has at most one voice.
fn voices(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices("<v").map(|(at, _)| at);
    let starts = starts.filter(|&at| line[at + 2..].starts_with([' ', '.']));
    let mut from = 0;
    starts.skip(1).chain([line.len()]).map(move |end| &line[std::mem::replace(&mut from, end)..end])
}

/// Whether `text` begins as a SubRip file does, perhaps after a title.
pub(crate) fn begins(text: &str) -> bool {
    super::rows(text).take(4).any(|line| timing(line).is_some())
}

fn cues(source: &str) -> Result<Vec<Cue<'_>>, Fault> {
    let is_vtt = source.trim_start().starts_with("WEBVTT");
    let all: Vec<_> = lines(source).collect();
    let is_blank = |index: usize| all.get(index).is_none_or(|line| line.trim().is_empty());
    let mut cues: Vec<Cue> = Vec::new();
    // Where the next cue's number or name begins, and whether a line belongs to the last cue.
    let (mut name_start, mut is_open) = (None, false);
    for (index, &line) in all.iter().enumerate() {
        let bytes = whole_line(source, line);
        let begins_block = index.checked_sub(1).is_none_or(|before| all[before].is_empty());
        let is_name = || {
            let next = (index + 1..all.len()).find(|&next| !is_blank(next));
            let is_number = line.trim().bytes().all(|byte| byte.is_ascii_digit());
            let fits = |next| if is_vtt { begins_block && next == index + 1 } else { is_number };
            next.is_some_and(|next| is_timing(all[next]) && fits(next))
        };
        if is_timing(line) {
            let cause = || format!("\"{:.60}\" is not a pair of times", line.trim());
            let time = timing(line).ok_or_else(|| fault_at(source, line, cause()))?;
            let start = name_start.take().unwrap_or(bytes.start);
            cues.push(Cue { time, lines: Vec::new(), source: start..bytes.end });
            is_open = true;
        } else if !is_blank(index) && is_name() {
            (name_start, is_open) = (Some(bytes.start), false);
        } else if is_vtt && begins_block && OTHER_BLOCKS.iter().any(|name| line.starts_with(name)) {
            is_open = false;
        } else if let Some(cue) = cues.last_mut().filter(|_| is_open) {
            cue.lines.extend(voices(line).filter(|part| !visible(part).is_empty()));
            cue.source.end = bytes.end;
        }
    }
    if cues.is_empty() && !is_vtt && !source.trim().is_empty() {
        return Err(Fault::new(
            "no line has the times of a subtitle; for plain text, give --from text",
        ));
    }
    Ok(cues)
}

pub(crate) fn is_timing(line: &str) -> bool {
    line.split_once("-->").is_some_and(|(start, _)| {
        start.trim_start().starts_with(|c: char| c.is_ascii_digit()) && start.contains(':')
    })
}

fn timing(line: &str) -> Option<Interval> {
    let (start, rest) = line.split_once("-->")?;
    Some(interval(clock(start.trim())?, clock(rest.split_whitespace().next()?)?))
}

/// The seconds in `01:02:03,456` or `02:03.456`.
pub(crate) fn clock(text: &str) -> Option<f64> {
    let is_clock = (1..=2).contains(&text.matches(':').count()) && !text.contains('-');
    text.split(':')
        .try_fold(0.0, |total, part| Some(total * 60.0 + number(part)?))
        .filter(|_| is_clock)
}

fn visible(line: &str) -> String {
    Escape::Cue.decode(line).trim().to_owned()
}

/// How many lines at the top of a cue were at the bottom of the one before.
fn overlap(earlier: &[&str], later: &[&str]) -> usize {
    const MOST_LINES: usize = 4;
    let is_carried = |&count: &usize| {
        earlier[earlier.len() - count..].iter().zip(later).all(|(a, b)| visible(a) == visible(b))
    };
    // A line with word times is new, even if it says the same as the one before.
    let old = later.iter().take(MOST_LINES).take_while(|line| word_times(line).next().is_none());
    (1..=earlier.len().min(old.count())).rev().find(is_carried).unwrap_or(0)
}

/// Whether captions scroll, so that each line is shown in more than one cue.
fn is_rolling(cues: &[Cue]) -> bool {
    let scrolls = |pair: &&[Cue]| {
        let (earlier, later) = (&pair[0].lines, &pair[1].lines);
        let has_more = earlier.len().max(later.len()) > 1
            || earlier.iter().any(|l| word_times(l).next().is_some());
        has_more && overlap(earlier, later) > 0
    };
    let count = cues.windows(2).filter(scrolls).count();
    count > 0 && count * 4 >= cues.len()
}

/// The speaker who takes over in this line, which is empty for an unnamed one, and the rest.
fn split_speaker(line: &str, labels: Labels) -> (Option<&str>, &str) {
    let (voice, rest) = split_voice(line);
    if voice.is_some() {
        return (voice, rest);
    }
    let turn = [">>", "&gt;&gt;", "-", "–"].iter().find_map(|mark| rest.strip_prefix(mark));
    let turn = turn.filter(|rest| !rest.starts_with(|c: char| c == '-' || c.is_numeric()));
    match (labels.split(turn.unwrap_or(rest)), turn) {
        (Some((name, text)), _) => (Some(name), text),
        (None, Some(text)) => (Some(""), text),
        (None, None) => (None, line),
    }
}

/// The name in a `<v>` among the tags that a line begins with, and what follows it or them.
fn split_voice(line: &str) -> (Option<&str>, &str) {
    let mut rest = line.trim_start();
    while let Some((tag, after)) = rest.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
        if let Some((_, name)) =
            tag.split_once(' ').filter(|(v, _)| *v == "v" || v.starts_with("v."))
        {
            return (Some(name.trim()), after);
        }
        rest = after;
    }
    (None, rest)
}

/// Whether the italics and other styles that begin in `text` also end in it.
fn has_paired_tags(text: &str) -> bool {
    let tags = text.split('<').skip(1).filter(|tag| !tag.trim_start_matches('/').starts_with('v'));
    tags.map(|tag| if tag.starts_with('/') { -1 } else { 1 }).sum::<isize>() == 0
}

/// The places and times of the tags such as `<00:01:02.500>`.
pub(crate) fn word_times(text: &str) -> impl Iterator<Item = (usize, f64)> {
    text.match_indices('<').filter_map(|(at, _)| {
        let tag = &text[at + 1..text.floor_char_boundary(at + 16)];
        Some((at, clock(tag.split_once('>')?.0)?))
    })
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
