//! Coloured text.

use std::io::{self, Write};

use yodomi_transcript::{Kind, Utterance};

/// Writes the text with each disfluency in the colour of its kind.
pub(super) fn write(out: &mut Vec<u8>, utterance: &Utterance) -> io::Result<()> {
    let mut styles = vec![""; utterance.text.len()];
    for found in &utterance.disfluencies {
        styles[found.bytes.clone()].fill(match found.kind {
            Kind::Filler => "33",
            Kind::Fragment => "35",
            Kind::Reparandum => "31",
            Kind::EditingTerm => "36",
            Kind::Marker => "34",
            Kind::Backchannel => "32",
        });
    }
    if let Some(speaker) = &utterance.speaker {
        write_styled(out, &format!("{speaker}: "), "1")?;
    }
    let mut at = 0;
    for run in styles.chunk_by(|a, b| a == b) {
        write_styled(out, &utterance.text[at..at + run.len()], run[0])?;
        at += run.len();
    }
    writeln!(out)
}

/// Writes `text` in an ANSI style. Its own control characters must not reach the terminal.
pub(crate) fn write_styled(out: &mut dyn Write, text: &str, style: &str) -> io::Result<()> {
    let text = text.replace(|c: char| c.is_control() && c != '\t', " ");
    match style {
        "" => write!(out, "{text}"),
        _ => write!(out, "\x1b[{style}m{text}\x1b[0m"),
    }
}
