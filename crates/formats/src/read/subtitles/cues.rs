//! Dividing a file into its cues.

use std::ops::Range;

use yodomi_transcript::Interval;

use super::speakers::voices;
use crate::error::Fault;
use crate::escape::Escape;
use crate::read::rows;
use crate::source::{clock, fault_at, interval, lines, whole_line};

const OTHER_BLOCKS: [&str; 3] = ["NOTE", "STYLE", "REGION"];

pub(super) struct Cue<'a> {
    pub time: Interval,
    pub lines: Vec<&'a str>,
    /// All of it, from its number to the blank lines after it.
    pub source: Range<usize>,
}

/// Whether `text` begins as a SubRip file does, perhaps after a title.
pub(crate) fn begins(text: &str) -> bool {
    rows(text).take(4).any(|line| timing(line).is_some())
}

pub(super) fn cues(source: &str) -> Result<Vec<Cue<'_>>, Fault> {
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

pub(super) fn visible(line: &str) -> String {
    Escape::Cue.decode(line).trim().to_owned()
}

/// The places and times of the tags such as `<00:01:02.500>`.
pub(crate) fn word_times(text: &str) -> impl Iterator<Item = (usize, f64)> {
    text.match_indices('<').filter_map(|(at, _)| {
        let tag = &text[at + 1..text.floor_char_boundary(at + 16)];
        Some((at, clock(tag.split_once('>')?.0)?))
    })
}
