//! NIST's RTTM: `type recording channel start duration word subtype speaker`.

use std::ops::Range;

use yodomi_transcript::bracket::MAX_DEPTH;
use yodomi_transcript::{Disfluency, Interval, Kind, RepairType};

use super::rows;
use super::words::{Word, read_interleaved};
use crate::error::Fault;
use crate::layout::Reading;
use crate::limits::TOO_DEEP;
use crate::source::{fault_at, interval, seconds, whole_line};

/// Whether the first row has one of RTTM's types, and enough fields.
pub(crate) fn begins(text: &str) -> bool {
    const TYPES: [&str; 6] = ["SPKR-INFO", "SPEAKER", "LEXEME", "SEGMENT", "FILLER", "EDIT"];
    rows(text)
        .next()
        .is_some_and(|row| row.contains("<NA>") && TYPES.iter().any(|t| row.starts_with(t)))
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let (mut words, mut lines, mut marks) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows(source) {
        let fields: Vec<_> = row.split_whitespace().collect();
        let [class, recording, _, start, duration, raw, subtype, speaker, ..] = fields[..] else {
            return Err(fault_at(source, row, "an RTTM line needs at least eight fields"));
        };
        let (kind, repair_type) = match (class, subtype) {
            ("LEXEME", "fp") | ("FILLER", "filled_pause") => (Some(Kind::Filler), None),
            ("LEXEME", "frag") => (Some(Kind::Fragment), None),
            ("LEXEME", _) => (None, None),
            ("FILLER", "discourse_marker") => (Some(Kind::Marker), None),
            ("FILLER", "explicit_editing_term") => (Some(Kind::EditingTerm), None),
            ("SU", "backchannel") => (Some(Kind::Backchannel), None),
            ("EDIT", "repetition") => (Some(Kind::Reparandum), Some(RepairType::Repetition)),
            ("EDIT", "revision") => (Some(Kind::Reparandum), Some(RepairType::Correction)),
            ("EDIT", "restart") => (Some(Kind::Reparandum), Some(RepairType::Restart)),
            ("EDIT", _) => (Some(Kind::Reparandum), None),
            _ => continue,
        };
        let start = seconds(source, start)?;
        let mut time = interval(start, start + seconds(source, duration)?);
        let (recording, speaker) = (Some(recording), Some(speaker).filter(|&name| name != "<NA>"));
        if class == "LEXEME" {
            words.push(Word { raw, time: Some(time), speaker, recording, is_attached: false });
            lines.push(whole_line(source, row));
            // A subtype is about its own word, and none that overlaps it.
            time = interval(middle(time), middle(time));
        }
        // A confidence tells a system's finding from a person's mark.
        let p = fields.get(8).and_then(|p| p.parse().ok()).filter(|p| (0.0..=1.0).contains(p));
        marks.extend(kind.map(|kind| {
            (
                (recording, speaker),
                time,
                Disfluency { repair_type, p, ..Disfluency::new(kind, 0..0) },
            )
        }));
    }
    if words.is_empty() && rows(source).next().is_some() {
        return Err(Fault::new("this RTTM says who spoke when, but has no words (LEXEME lines)"));
    }
    let mut reading = read_interleaved(source, words);
    lines.into_iter().for_each(|line| reading.entry(line));
    place_marks(&mut reading, marks)?;
    Ok(reading)
}

fn middle(time: Interval) -> f64 {
    time.start.midpoint(time.end)
}

type Voice<'a> = (Option<&'a str>, Option<&'a str>);

/// A mark covers its speaker's words whose middle lies in its time.
fn place_marks(
    reading: &mut Reading,
    marks: Vec<(Voice, Interval, Disfluency)>,
) -> Result<(), Fault> {
    let mut words = Vec::new();
    for (index, (utterance, pieces)) in
        reading.utterances.iter().zip(&reading.layout.pieces).enumerate()
    {
        let voice = (utterance.recording.as_deref(), utterance.speaker.as_deref());
        words.extend(pieces.iter().map(|p| ((voice, p.time.map_or(0.0, middle)), index, &p.bytes)));
    }
    words.sort_by(|(a, ..), (b, ..)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (mut placed, mut allowance) = (Vec::new(), MAX_DEPTH * words.len());
    for (voice, time, mark) in marks {
        let from = words.partition_point(|(key, ..)| *key < (voice, time.start));
        let to = words.partition_point(|(key, ..)| *key <= (voice, time.end));
        allowance = allowance.checked_sub(to - from).ok_or_else(|| Fault::new(TOO_DEEP))?;
        for run in words[from..to].chunk_by(|a, b| a.1 == b.1) {
            // The middles of words that overlap need not be in the order of the text.
            let widen = |all: Range<usize>, (.., word): &(_, _, &Range<usize>)| {
                all.start.min(word.start)..all.end.max(word.end)
            };
            let bytes = run.iter().fold(run[0].2.clone(), widen);
            placed.push((run[0].1, Disfluency { bytes, ..mark.clone() }));
        }
    }
    for (index, mark) in placed {
        reading.utterances[index].disfluencies.push(mark);
    }
    for utterance in &mut reading.utterances {
        utterance.sort_disfluencies();
        // A FILLER line and the subtype of each of its words say the same.
        utterance.disfluencies.dedup_by(|later, earlier| {
            let is_part = later.kind == Kind::Filler && later.bytes.end <= earlier.bytes.end;
            later.kind == earlier.kind && (later.bytes == earlier.bytes || is_part)
        });
    }
    Ok(())
}
