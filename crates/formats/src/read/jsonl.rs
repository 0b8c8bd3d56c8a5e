//! Yodomi's own JSON lines.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use yodomi_transcript::{
    Alternative, Disfluency, Interval, Keep, Kind, RepairType, Seam, Token, Utterance,
};

use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::source::{fault_at, interval, range_in};
use crate::splice::Splices;
use crate::write;
use crate::{json, limits};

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
    sentence_ends: Option<Vec<usize>>,
    nbest: Option<&'a RawValue>,
}

/// An entry of `nbest`.
#[derive(Deserialize)]
struct Ranked {
    #[serde(default)]
    log_p: f32,
    disfluencies: Vec<Span>,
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
    keep: Option<Keep>,
    seam: Option<Seam>,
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
    let disfluency = |span: Span| -> Result<Disfluency, String> {
        Ok(Disfluency {
            kind: span.kind.ok_or("a disfluency has no \"kind\"")?,
            bytes: bytes(span.chars)?,
            repair_type: span.repair_type,
            repair: span.repair.map(bytes).transpose()?,
            time: time(span.start, span.end),
            p: span.p.map(|p| p.clamp(0.0, 1.0)),
            keep: span.keep,
            seam: span.seam,
        })
    };
    let all = |spans: Vec<Span>| spans.into_iter().map(disfluency).collect::<Result<Vec<_>, _>>();
    utterance.disfluencies = all(line.disfluencies.unwrap_or_default())?;
    for Ranked { log_p, disfluencies } in line.nbest.and_then(ranked).unwrap_or_default() {
        utterance.alternatives.push(Alternative { disfluencies: all(disfluencies)?, log_p });
    }
    if let Some(mut ends) = line.sentence_ends {
        ends.sort_unstable();
        let ends = ends.into_iter().map(|end| Ok(bytes([end, end])?.end));
        utterance.sentence_ends = Some(ends.collect::<Result<_, String>>()?);
    }
    if limits::nests_too_deep(utterance) {
        return Err(limits::TOO_DEEP.into());
    }
    utterance.sort_disfluencies();
    Ok(())
}

/// A recogniser may have its own `nbest`, of transcripts, which is passed over like any other field.
fn ranked(nbest: &RawValue) -> Option<Vec<Ranked>> {
    serde_json::from_str(nbest.get()).ok()
}

fn time(start: Option<f64>, end: Option<f64>) -> Option<Interval> {
    Some(interval(start?, end?))
}

/// Rewrites the lists of each line that has changed, since their offsets have.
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
        sentence_ends: Option<&'a RawValue>,
        nbest: Option<&'a RawValue>,
    }
    for (value, utterance) in json::values(source).zip(changed) {
        let Some(utterance) = utterance else { continue };
        let (old, new): (Lists, _) =
            (json::parse(source, value?)?, write::jsonl::Line::new(&utterance));
        let lists = [
            serde_json::to_string(&new.tokens),
            serde_json::to_string(&new.disfluencies),
            serde_json::to_string(&new.sentence_ends),
            serde_json::to_string(&new.nbest),
        ];
        let nbest = old.nbest.filter(|nbest| ranked(nbest).is_some());
        for (old, new) in
            [old.tokens, old.disfluencies, old.sentence_ends, nbest].into_iter().zip(lists)
        {
            let new = new.map_err(|error| Fault::new(error.to_string()))?;
            old.inspect(|old| splices.replace(range_in(source, old.get()), new));
        }
    }
    Ok(())
}
