//! Yodomi's own JSON lines.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use yodomi_transcript::{Disfluency, Interval, Kind, RepairType, Token, Utterance};

use crate::error::Fault;
use crate::escape::Escape;
use crate::json;
use crate::layout::{Excerpt, Reading};
use crate::source::{fault_at, interval, range_in};
use crate::splice::Splices;
use crate::write;

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    speaker: Option<&'a RawValue>,
    recording: Option<String>,
    lang: Option<String>,
    text: &'a RawValue,
    start: Option<f64>,
    end: Option<f64>,
    tokens: Option<Vec<Span>>,
    disfluencies: Option<Vec<Span>>,
}

/// A token or a disfluency.
#[derive(Deserialize)]
struct Span {
    chars: [usize; 2],
    start: Option<f64>,
    end: Option<f64>,
    kind: Option<Kind>,
    #[serde(rename = "type")]
    repair_type: Option<RepairType>,
    repair: Option<[usize; 2]>,
    p: Option<f32>,
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    for value in json::values(source) {
        let value = value?;
        let line: Line = json::parse(source, value)?;
        if !line.text.get().starts_with('"') {
            return Err(fault_at(source, value, "\"text\" is not a string"));
        }
        let utterance = reading.push(Excerpt::of(source, json::unquoted(line.text), Escape::Json));
        fill(utterance, line).map_err(|cause| fault_at(source, value, cause))?;
    }
    Ok(reading)
}

fn fill(utterance: &mut Utterance, line: Line) -> Result<(), String> {
    let name = |value| Escape::Json.decode(json::unquoted(value));
    utterance.id = line.id.map(name).unwrap_or_default();
    utterance.speaker = line.speaker.map(name);
    utterance.recording = line.recording;
    utterance.lang = line.lang.and_then(|code| code.parse().ok());
    utterance.time = time(line.start, line.end);

    let text = &utterance.text;
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let bytes = |[start, end]: [usize; 2]| -> Result<Range<usize>, String> {
        if start > end || end >= offsets.len() {
            let length = offsets.len() - 1;
            return Err(format!(
                "[{start}, {end}] is not a range of the text's {length} characters"
            ));
        }
        Ok(offsets[start]..offsets[end])
    };
    for span in line.tokens.unwrap_or_default() {
        let token = Token { bytes: bytes(span.chars)?, time: time(span.start, span.end) };
        let overlaps =
            utterance.tokens.last().is_some_and(|last| last.bytes.end > token.bytes.start);
        if overlaps || token.bytes.is_empty() {
            return Err(format!("the token at {:?} is empty or out of order", span.chars));
        }
        utterance.tokens.push(token);
    }
    for span in line.disfluencies.unwrap_or_default() {
        utterance.disfluencies.push(Disfluency {
            kind: span.kind.ok_or("a disfluency has no \"kind\"")?,
            bytes: bytes(span.chars)?,
            repair_type: span.repair_type,
            repair: span.repair.map(bytes).transpose()?,
            time: time(span.start, span.end),
            p: span.p.map(|p| p.clamp(0.0, 1.0)),
        });
    }
    utterance.sort_disfluencies();
    Ok(())
}

fn time(start: Option<f64>, end: Option<f64>) -> Option<Interval> {
    Some(interval(start?, end?))
}

/// Rewrites the tokens and disfluencies of each line that has changed, since their offsets have.
pub(crate) fn update_spans(
    source: &str,
    changed: impl Iterator<Item = Option<Utterance>>,
    splices: &mut Splices,
) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Lists<'a> {
        #[serde(borrow)]
        tokens: Option<&'a RawValue>,
        disfluencies: Option<&'a RawValue>,
    }
    for (value, utterance) in json::values(source).zip(changed) {
        let Some(utterance) = utterance else { continue };
        let (old, new): (Lists, _) =
            (json::parse(source, value?)?, write::jsonl::Line::new(&utterance));
        let lists = [serde_json::to_string(&new.tokens), serde_json::to_string(&new.disfluencies)];
        for (old, new) in [old.tokens, old.disfluencies].into_iter().zip(lists) {
            let new = new.map_err(|error| Fault::new(error.to_string()))?;
            old.inspect(|old| splices.replace(range_in(source, old.get()), new));
        }
    }
    Ok(())
}
