//! Making subtitles of timed words.

use std::fmt::Write;
use std::ops::Range;

use yodomi_transcript::{Interval, Lang, Utterance};

use super::lines::one_line;
use super::timeline::time_of;
use crate::error::Fault;

/// The columns of a line, of which a cue has two. A Japanese character takes two columns.
const LINE_WIDTH: usize = 42;
const LONGEST_CUE_SECONDS: f64 = 7.0;
const LONGEST_PAUSE_SECONDS: f64 = 1.0;

/// A SubRip or WebVTT file of the utterances.
pub(crate) fn create(utterances: &[Utterance], is_vtt: bool) -> Result<String, Fault> {
    let mut cues = Vec::new();
    for utterance in utterances {
        for tokens in divide(utterance) {
            let time = time_of(utterance, &utterance.bytes_of(&tokens))?;
            cues.push((time, wrap(one_line(text_of(utterance, &tokens)))));
        }
    }
    cues.sort_by(|(a, _), (b, _)| a.start.total_cmp(&b.start));
    let (mut file, mark) =
        if is_vtt { ("WEBVTT\n\n".to_owned(), '.') } else { (String::new(), ',') };
    for (number, (Interval { start, end }, text)) in (1..).zip(cues) {
        let text = match is_vtt {
            true => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            false => text.replace("-->", "→"),
        };
        let [start, end] = [start, end.max(start + 0.001)].map(|time| clock_text(time, mark));
        let _ = writeln!(file, "{number}\n{start} --> {end}\n{text}\n");
    }
    Ok(file)
}

/// `00:01:02,500`, with `mark` before the milliseconds.
pub(crate) fn clock_text(seconds: f64, mark: char) -> String {
    let ms = (seconds * 1000.0).round() as u64;
    format!(
        "{:02}:{:02}:{:02}{mark}{:03}",
        ms / 3_600_000,
        ms / 60_000 % 60,
        ms / 1000 % 60,
        ms % 1000
    )
}

/// The tokens of each cue, which ends with a sentence, at a pause, or when it is full.
fn divide(utterance: &Utterance) -> Vec<Range<usize>> {
    let mut cues: Vec<Range<usize>> = Vec::new();
    for (index, token) in utterance.tokens.iter().enumerate() {
        let fits = |cue: &&mut Range<usize>| {
            let [first, last] = [cue.start, index - 1].map(|index| &utterance.tokens[index]);
            let is_late = token.time.is_some_and(|time| {
                first.time.is_some_and(|first| time.end - first.start > LONGEST_CUE_SECONDS)
                    || last.time.is_some_and(|last| time.start - last.end > LONGEST_PAUSE_SECONDS)
            });
            let ends_sentence = utterance.text[last.bytes.end..token.bytes.start]
                .contains(['.', '?', '!', '。', '？', '！']);
            // A full line less a word, since lines break only between words.
            let is_full = width(text_of(utterance, &(cue.start..index + 1))) > 2 * LINE_WIDTH - 8;
            !(is_late || ends_sentence || is_full)
        };
        match cues.last_mut().filter(fits) {
            Some(cue) => cue.end = index + 1,
            None => cues.push(index..index + 1),
        }
    }
    cues
}

/// The text of some tokens, with the punctuation that belongs to them.
fn text_of<'a>(utterance: &'a Utterance, tokens: &Range<usize>) -> &'a str {
    let boundary = |index: usize| match (index.checked_sub(1), utterance.tokens.get(index)) {
        (None, _) => 0,
        (_, None) => utterance.text.len(),
        (Some(before), Some(next)) => {
            let gap = utterance.tokens[before].bytes.end..next.bytes.start;
            utterance.text[gap.clone()]
                .rfind([' ', '「', '（'])
                .map_or(gap.end, |at| gap.start + at)
        }
    };
    utterance.text[boundary(tokens.start)..boundary(tokens.end)].trim()
}

fn width(text: &str) -> usize {
    text.chars().map(|c| 1 + usize::from(Lang::Ja.has_character(c))).sum()
}

/// Breaks a long cue near its middle: at a space, or before a character that can begin a line.
fn wrap(text: String) -> String {
    let whole = width(&text);
    let can_break =
        |c: char| c == ' ' || Lang::Ja.has_character(c) && !"ーっゃゅょッャュョ".contains(c);
    let breaks = text.match_indices(can_break).map(|(at, _)| at).filter(|_| whole > LINE_WIDTH);
    match breaks.min_by_key(|&at| width(&text[..at]).abs_diff(whole / 2)) {
        Some(at) if at > 0 => format!("{}\n{}", text[..at].trim_end(), text[at..].trim_start()),
        _ => text,
    }
}
