//! Yodomi's own JSON lines.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;
use yodomi_transcript::{Disfluency, Interval, Keep, Kind, Lang, RepairType, Seam, Utterance};

/// An utterance as it is serialised.
#[derive(Serialize)]
pub(crate) struct Line<'a> {
    id: &'a str,
    speaker: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<&'a str>,
    lang: Option<Lang>,
    text: &'a str,
    #[serde(flatten)]
    time: Option<Times>,
    pub tokens: Vec<Span<'a>>,
    pub disfluencies: Vec<Finding<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentence_ends: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nbest: Vec<Ranked<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Ranked<'a> {
    log_p: f32,
    disfluencies: Vec<Finding<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Span<'a> {
    text: &'a str,
    chars: [usize; 2],
    #[serde(flatten)]
    time: Option<Times>,
}

#[derive(Serialize)]
pub(crate) struct Finding<'a> {
    kind: Kind,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    repair_type: Option<RepairType>,
    #[serde(flatten)]
    span: Span<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repair: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    p: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep: Option<Keep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seam: Option<Seam>,
}

#[derive(Serialize)]
struct Times {
    start: f64,
    end: f64,
}

impl From<Interval> for Times {
    /// Rounds to microseconds, so that a start plus a duration prints as it would be typed.
    fn from(time: Interval) -> Self {
        let [start, end] = [time.start, time.end].map(|seconds| (seconds * 1e6).round() / 1e6);
        Self { start, end }
    }
}

impl<'a> Line<'a> {
    pub fn new(utterance: &'a Utterance) -> Self {
        let text = utterance.text.as_str();
        // In ASCII, bytes are characters.
        let starts: Option<Vec<_>> =
            (!text.is_ascii()).then(|| text.char_indices().map(|(at, _)| at).collect());
        let chars = |bytes: &Range<usize>| {
            [bytes.start, bytes.end].map(|byte| {
                starts.as_ref().map_or(byte, |starts| starts.partition_point(|&at| at < byte))
            })
        };
        let span = |bytes: &Range<usize>, time: Option<Interval>| Span {
            text: &text[bytes.clone()],
            chars: chars(bytes),
            time: time.map(Times::from),
        };
        let finding = |found: &Disfluency| Finding {
            kind: found.kind,
            repair_type: found.repair_type,
            span: span(&found.bytes, utterance.time_of_disfluency(found)),
            repair: found.repair.as_ref().map(chars),
            p: found.p,
            keep: found.keep,
            seam: found.seam,
        };
        let nbest = utterance.alternatives.iter().map(|alternative| Ranked {
            log_p: alternative.log_p,
            disfluencies: alternative.disfluencies.iter().map(finding).collect(),
        });
        let in_chars = |ends: &Vec<usize>| ends.iter().map(|&end| chars(&(end..end))[0]).collect();
        Self {
            id: &utterance.id,
            speaker: utterance.speaker.as_deref(),
            recording: utterance.recording.as_deref(),
            lang: utterance.lang,
            text,
            time: utterance.time.map(Times::from),
            tokens: utterance.tokens.iter().map(|token| span(&token.bytes, token.time)).collect(),
            disfluencies: utterance.disfluencies.iter().map(finding).collect(),
            sentence_ends: utterance.sentence_ends.as_ref().map(in_chars),
            nbest: nbest.collect(),
        }
    }
}

pub(super) fn write(out: &mut Vec<u8>, utterance: &Utterance) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Line::new(utterance))?;
    writeln!(out)
}
