//! The outputs that are a line or a few for each utterance.

use std::io::{self, Write};

use yodomi_transcript::{Utterance, bracket};

/// `text` with a space for each line break, tab or other control character.
pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub(super) fn write_text(out: &mut Vec<u8>, utterance: &Utterance, text: &str) -> io::Result<()> {
    if let Some(speaker) = &utterance.speaker {
        write!(out, "{}: ", one_line(speaker))?;
    }
    writeln!(out, "{}", text.replace(['\n', '\r'], " "))
}

pub(super) fn write_bracket(out: &mut Vec<u8>, utterance: &Utterance) -> io::Result<()> {
    write_text(out, utterance, &bracket::format(utterance))
}

/// A token and its BIO label on each line. Nested spans give several labels, joined by `|`.
pub(super) fn write_conll(out: &mut Vec<u8>, utterance: &Utterance) -> io::Result<()> {
    let mut labels = vec![Vec::new(); utterance.tokens.len()];
    for found in utterance.disfluencies.iter().filter(|found| !found.bytes.is_empty()) {
        for (place, labels) in labels[utterance.tokens_in(&found.bytes)].iter_mut().enumerate() {
            labels.push(format!("{}-{}", if place == 0 { 'B' } else { 'I' }, found.kind));
        }
    }
    writeln!(out, "# id = {}", one_line(&utterance.id))?;
    for (index, labels) in labels.iter().enumerate() {
        let label = if labels.is_empty() { "O".to_owned() } else { labels.join("|") };
        writeln!(out, "{}\t{label}", one_line(utterance.word(index)))?;
    }
    writeln!(out)
}
