//! NIST's RTTM, with the metadata objects of the Rich Transcription evaluations.

use yodomi_transcript::{Interval, Kind, RepairType, Utterance};

use super::timeline::{time_of, time_of_finding};
use crate::error::Fault;

/// The lines of an utterance's disfluencies, and if asked of its words, in the order of time.
pub(super) fn lines(utterance: &Utterance, file: &str, with_words: bool) -> Result<String, Fault> {
    let field = |text: &str| text.replace(char::is_whitespace, "_");
    let recording = field(utterance.recording.as_deref().unwrap_or(file));
    let speaker = field(utterance.speaker.as_deref().unwrap_or("<NA>"));
    let mut rows = Vec::new();
    let mut row = |class: &str, time: Interval, word: &str, subtype: &str, p: Option<f32>| {
        let duration =
            if class == "IP" { "<NA>".to_owned() } else { format!("{:.3}", time.end - time.start) };
        let p = p.map_or("<NA>".to_owned(), |p| format!("{p:.3}"));
        let start = time.start;
        rows.push((
            start,
            format!(
                "{class} {recording} 1 {start:.3} {duration} {word} {subtype} {speaker} {p} <NA>\n"
            ),
        ));
    };
    let mut subtypes = vec![("lex", None); utterance.tokens.len()];
    for found in utterance.disfluencies.iter().filter(|found| with_words || found.p.is_some()) {
        let (class, subtype) = match (found.kind, found.repair_type) {
            (Kind::Filler, _) => ("FILLER", "filled_pause"),
            (Kind::Marker, _) => ("FILLER", "discourse_marker"),
            (Kind::EditingTerm, _) => ("FILLER", "explicit_editing_term"),
            (Kind::Backchannel, _) => ("SU", "backchannel"),
            (Kind::Reparandum, Some(RepairType::Repetition)) => ("EDIT", "repetition"),
            (Kind::Reparandum, Some(RepairType::Correction)) => ("EDIT", "revision"),
            (Kind::Reparandum, Some(RepairType::Restart)) => ("EDIT", "restart"),
            (Kind::Reparandum, None) => ("EDIT", "other"),
            (Kind::Fragment, _) => ("", "frag"),
        };
        if matches!(found.kind, Kind::Filler | Kind::Fragment) && !found.bytes.is_empty() {
            let subtype = if found.kind == Kind::Filler { "fp" } else { subtype };
            subtypes[utterance.tokens_in(&found.bytes)].fill((subtype, found.p));
        }
        let time = time_of_finding(utterance, found)?;
        if !class.is_empty() {
            row(class, time, "<NA>", subtype, found.p);
        }
        if class == "EDIT" {
            row("IP", Interval { start: time.end, ..time }, "<NA>", "edit", found.p);
        }
    }
    for (token, (subtype, p)) in utterance.tokens.iter().zip(subtypes).filter(|_| with_words) {
        row(
            "LEXEME",
            time_of(utterance, &token.bytes)?,
            &field(&utterance.text[token.bytes.clone()]),
            subtype,
            p,
        );
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(rows.into_iter().map(|(_, line)| line).collect())
}
