//! Plain text.

use super::label::split_label;
use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::source::lines;

pub(super) fn read(source: &str) -> Reading {
    let mut reading = Reading::default();
    for line in lines(source) {
        let (speaker, text) = split_label(line).map_or((None, line), |(l, text)| (Some(l), text));
        reading.push(Excerpt::of(source, text, Escape::None)).speaker = speaker.map(str::to_owned);
    }
    reading
}

/// Kaldi's `text`: an utterance's ID, then its words.
pub(super) fn read_kaldi(source: &str) -> Reading {
    let mut reading = Reading::default();
    for line in lines(source).map(str::trim).filter(|line| !line.is_empty()) {
        let (id, text) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        reading.push(Excerpt::of(source, text.trim_start(), Escape::None)).id = id.to_owned();
    }
    reading
}
