//! Plain text.

use super::label::Labels;
use super::prefix::{self, Line};
use super::wrapping;
use crate::escape::Escape;
use crate::hyphen::is_broken_word;
use crate::layout::{Excerpt, Reading};
use crate::source::{lines, range_in};

pub(super) fn read(source: &str) -> Reading {
    let lines = spoken_lines(source);
    let mut reading = Reading::default();
    for paragraph in wrapping::paragraphs(&lines) {
        reading.layout.is_running |= paragraph.len() > 1;
        push_paragraph(&mut reading, source, paragraph);
    }
    reading
}

fn spoken_lines(source: &str) -> Vec<Line<'_>> {
    let labels = Labels::of(lines(source).filter(|line| !line.trim().is_empty()));
    // Markdown's code is not speech. A fence that is never closed opens nothing.
    let mut fences = count_fences(source) / 2 * 2;
    let mut follows_time = false;
    let split = |line| {
        let is_code = fences % 2 == 1 || is_fence(line);
        fences = fences.saturating_sub(usize::from(is_fence(line)));
        let line = prefix::split(if is_code { &line[..0] } else { line }, labels, follows_time);
        follows_time = line.has_time || follows_time && line.text.is_empty();
        line
    };
    lines(source).map(split).collect()
}

/// Adds an utterance for each line. A broken word belongs to the line on which it begins.
fn push_paragraph(reading: &mut Reading, source: &str, paragraph: &[Line]) {
    let mut excerpts: Vec<Excerpt> = Vec::with_capacity(paragraph.len());
    for (index, line) in paragraph.iter().enumerate() {
        let mut text = line.text;
        let goes_on = |next: &Line| is_broken_word(line.text.trim_end(), next.text.trim_start());
        if paragraph.get(index + 1).is_some_and(goes_on) {
            text = text.trim_end();
        }
        if let Some(earlier) = excerpts.last_mut()
            && is_broken_word(&earlier.text, text.trim_start())
        {
            let all = text.trim_start();
            let (tail, rest) = all.split_at(all.find(char::is_whitespace).unwrap_or(all.len()));
            earlier.push(source, tail, Escape::None, None);
            text = rest.trim_start();
            reading.entry(range_in(source, tail).start..range_in(source, text).start);
        }
        excerpts.push(Excerpt::of(source, text, Escape::None));
    }
    let first = reading.utterances.len();
    for excerpt in excerpts {
        let utterance = reading.push(excerpt);
        utterance.speaker = paragraph[0].speaker.map(str::to_owned);
        utterance.paragraph = Some(first);
    }
}

pub(crate) fn count_fences(source: &str) -> usize {
    if source.contains('`') { lines(source).filter(|line| is_fence(line)).count() } else { 0 }
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}
