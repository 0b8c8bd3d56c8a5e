//! Plain text.

use super::label::split_label;
use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::source::lines;

pub(super) fn read(source: &str) -> Reading {
    let mut reading = Reading::default();
    // Markdown's code is not speech. A fence that is never closed opens nothing.
    let mut fences = count_fences(source) / 2 * 2;
    for line in lines(source) {
        let is_code = fences % 2 == 1 || is_fence(line);
        fences = fences.saturating_sub(usize::from(is_fence(line)));
        let line = if is_code { &line[..0] } else { line };
        let (speaker, text) = split_label(line).map_or((None, line), |(l, text)| (Some(l), text));
        reading.push(Excerpt::of(source, text, Escape::None)).speaker = speaker.map(str::to_owned);
    }
    reading
}

pub(crate) fn count_fences(source: &str) -> usize {
    if source.contains('`') { lines(source).filter(|line| is_fence(line)).count() } else { 0 }
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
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
