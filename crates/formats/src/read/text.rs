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
