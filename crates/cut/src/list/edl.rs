//! CMX 3600 edit decision lists. An event is a stretch that stays:
//! `number reel tracks transition source-in source-out record-in record-out`.

use std::fmt::Write;

use yodomi_transcript::Interval;

use super::{Fault, one_line};
use crate::timecode::{self, Timecode};
use crate::{Cut, Cuts, FrameRate, Source};

/// The format has no place for its rate, so a comment gives it.
const RATE_COMMENT: &str = "* FRAME RATE:";

/// What an editor knows of the source.
pub(super) struct Clip {
    name: String,
    has_video: bool,
    timecode: Timecode,
    /// The number of its first frame, which a camera sets.
    origin: u64,
}

impl Clip {
    pub fn of(source: &Source, rate: Option<FrameRate>) -> Self {
        let media = source.media();
        let video = media.and_then(|media| media.video());
        let first = media.and_then(|media| media.timecode()).unwrap_or_default();
        let rate = rate.or(video.map(|video| video.frame_rate())).unwrap_or_default();
        let timecode = Timecode { rate, drops: first.contains(';') };
        let name = one_line(&source.path().file_name().unwrap_or_default().to_string_lossy());
        Self {
            name,
            has_video: video.is_some(),
            timecode,
            origin: timecode.frame(first).unwrap_or(0),
        }
    }

    /// What stays is rounded outwards, so that no cut grows into a word.
    fn frames_around(&self, time: Interval) -> [u64; 2] {
        let frames = |seconds: f64| seconds * self.timecode.rate.per_second();
        [(frames(time.start) + 0.01) as u64, (frames(time.end) - 0.01).ceil() as u64]
    }

    /// The first frame of each stretch that stays, and the one after its last.
    fn kept(&self, cuts: &Cuts) -> Vec<[u64; 2]> {
        let mut kept: Vec<_> = cuts.kept().map(|time| self.frames_around(time)).collect();
        kept.dedup_by(|later, earlier| {
            let meets = later[0] <= earlier[1];
            earlier[1] = if meets { later[1] } else { earlier[1] };
            meets
        });
        kept
    }

    /// The whole frames of a cut in a recording of `duration` seconds, if it has any.
    pub fn frames_within(&self, time: Interval, duration: f64) -> Option<Interval> {
        let [end, start] = self.frames_around(Interval { start: time.end, end: time.start });
        let [start, end] = [start, end].map(|frame| frame as f64 / self.timecode.rate.per_second());
        let end = if time.end < duration { end } else { duration };
        (start < end).then_some(Interval { start, end })
    }
}

pub(super) fn write(cuts: &Cuts, clip: &Clip, mute: bool) -> String {
    let Clip { name, timecode, origin, .. } = clip;
    let mode = if timecode.drops { "DROP" } else { "NON-DROP" };
    let (mut text, mut events) = (format!("TITLE: {name}\nFCM: {mode} FRAME\n"), 0);
    let mut add = |tracks: &str, [start, end]: [u64; 2], record: u64| {
        events += 1;
        let times = [origin + start, origin + end, record, record + end - start];
        let times = times.map(|frame| timecode.name(frame)).join(" ");
        let _ = writeln!(text, "\n{events:03}  AX       {tracks:5} C        {times}");
        let _ = writeln!(text, "* FROM CLIP NAME: {name}");
        if events == 1 {
            let _ = writeln!(text, "{RATE_COMMENT} {}", timecode.rate);
        }
    };

    if mute && clip.has_video {
        add("V", clip.frames_around(Interval { start: 0.0, end: cuts.duration() }), 0);
    }
    let mut record = 0;
    for [start, end] in clip.kept(cuts) {
        add(
            if clip.has_video && !mute { "AA/V" } else { "AA" },
            [start, end],
            if mute { start } else { record },
        );
        record += end - start;
    }
    text
}

/// The tracks, source-in and source-out of an event.
fn event(line: &str) -> Option<[&str; 3]> {
    let fields: Vec<_> = line.split_whitespace().collect();
    let [number, _, tracks, .., start, end, _, _] = fields[..] else { return None };
    let is_event = number.parse::<u32>().is_ok() && timecode::fields(start).is_some();
    is_event.then_some([tracks, start, end])
}

pub(super) fn is_edl(text: &str) -> bool {
    text.lines().any(|line| event(line).is_some())
}

pub(super) fn stated_rate(text: &str) -> Option<FrameRate> {
    text.lines().find_map(|line| line.trim().strip_prefix(RATE_COMMENT)?.trim().parse().ok())
}

/// The stretches that no event plays, each with the line of the event after it.
pub(super) fn read(text: &str, clip: &Clip, duration: f64) -> Result<Vec<(usize, Cut)>, Fault> {
    let mut events = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        match event(line) {
            Some(event) => events.push((number, event)),
            None if line.trim_start().starts_with(|c: char| c.is_ascii_digit()) => {
                return Err((
                    number,
                    "an EDL's event needs a reel, tracks and four timecodes".into(),
                ));
            }
            None => {}
        }
    }
    let is_picture = |(_, [tracks, ..]): &(usize, [&str; 3])| tracks.eq_ignore_ascii_case("V");
    if !events.iter().all(is_picture) {
        events.retain(|event| !is_picture(event));
    }
    // Editors repeat an event for each audio track.
    events.dedup_by_key(|(_, [_, start, end])| (*start, *end));

    let rate = clip.timecode.rate;
    let says_drop = text.lines().any(|line| line.trim().eq_ignore_ascii_case("FCM: DROP FRAME"));
    let gap = |start, end| Cut { time: Interval { start, end }, label: String::new() };
    let (mut cuts, mut reached) = (Vec::new(), 0.0);
    for (line, [_, start, end]) in events {
        let seconds = |name: &str| {
            let frame = Timecode { rate, drops: says_drop || name.contains(';') }.frame(name);
            let time = frame.and_then(|frame| frame.checked_sub(clip.origin));
            let time = time.map(|frame| frame as f64 / rate.per_second());
            time.filter(|&time| time <= duration + super::OVERSHOOT).ok_or_else(|| {
                let rate = rate.per_second();
                (
                    line,
                    format!(
                        "{name} is not in the recording at {rate:.2} frames a second; see --fps"
                    ),
                )
            })
        };
        let (start, end) = (seconds(start)?, seconds(end)?);
        if start < reached || end < start {
            return Err((
                line,
                "this event goes back in the recording, which no cut can do".into(),
            ));
        }
        cuts.extend((reached < start).then(|| (line, gap(reached, start))));
        reached = end;
    }
    let ends_early = reached + 1.0 / rate.per_second() < duration;
    cuts.extend(ends_early.then(|| (text.lines().count(), gap(reached, duration))));
    Ok(cuts)
}
