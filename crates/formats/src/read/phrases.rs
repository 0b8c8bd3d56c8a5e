//! Phrases whose words are listed apart, with their times and speakers.

use std::ops::Range;

use yodomi_transcript::{Interval, Token, Utterance};

use super::words::{self, Word};
use crate::align;
use crate::escape::Escape;
use crate::layout::{Entry, Excerpt, Reading, time_tokens};
use crate::source::range_in;

/// A word of a phrase, and what the word list knows of it.
struct Unit<'a> {
    bytes: Range<usize>,
    time: Option<Interval>,
    speaker: Option<&'a str>,
}

/// Adds `phrases`, which are the insides of JSON strings, as utterances. A phrase is divided where
/// the speaker of its `words` changes. One without a time of its own is also divided where a group
/// of words ends, unless the phrases `are_segments`.
pub(super) fn push_phrases(
    reading: &mut Reading,
    source: &str,
    phrases: &[Word],
    words: &[Word],
    are_segments: bool,
) {
    let texts: Vec<_> =
        phrases.iter().map(|phrase| Escape::Json.decode(phrase.raw.trim())).collect();
    let units: Vec<_> = texts.iter().map(|text| align::units(text)).collect();
    let said = texts.iter().zip(&units).flat_map(|(text, units)| align::words(text, units));
    let mut found = look_up(source, &said.collect::<Vec<_>>(), words).into_iter();
    for ((phrase, text), units) in phrases.iter().zip(&texts).zip(units) {
        let mut speaker = phrase.speaker;
        let unit = |(bytes, (time, own)): (_, (_, Option<_>))| {
            speaker = own.or(speaker);
            Unit { bytes, time, speaker }
        };
        let mut units: Vec<_> = units.into_iter().zip(&mut found).map(unit).collect();
        if let [only] = &mut units[..] {
            only.time = only.time.or(phrase.time);
        }
        let starts = part_starts(text, &units, !are_segments && phrase.time.is_none());
        push_phrase(reading, source, phrase, &units, &starts);
    }
}

/// The time and speaker that `words` give to each word that is `said`.
fn look_up<'a>(
    source: &str,
    said: &[&str],
    words: &[Word<'a>],
) -> Vec<(Option<Interval>, Option<&'a str>)> {
    let Excerpt { text, pieces } = words::join(source, words, Escape::Json);
    let units = align::units(&text);
    let partners = align::partners(said, &align::words(&text, &units));
    let tokens = units.into_iter().map(|bytes| Token { bytes, time: None }).collect();
    let mut listed = Utterance { tokens, ..Utterance::default() };
    time_tokens(&mut listed, pieces.iter().filter_map(|piece| Some((&piece.bytes, piece.time?))));
    let speaker = |token: &Token| {
        words[pieces.partition_point(|piece| piece.bytes.end <= token.bytes.start)].speaker
    };

    let (mut found, mut next) = (Vec::with_capacity(said.len()), 0);
    for run in partners.chunk_by(|a, b| a.is_none() && b.is_none()) {
        if let Some(partner) = run[0] {
            found.push((listed.tokens[partner].time, speaker(&listed.tokens[partner])));
            next = partner + 1;
            continue;
        }
        // Words that are spelt otherwise there, as 25 is, share the time of those in their place.
        let end = partners.get(found.len() + run.len()).copied().flatten();
        let others = next..end.unwrap_or(listed.tokens.len());
        let whole = listed.time_of(&others).filter(|time| time.start <= time.end);
        let speaker = listed.tokens[others].first().and_then(speaker);
        found.extend(
            (0..run.len()).map(|at| (whole.map(|time| share(time, at, run.len())), speaker)),
        );
    }
    found
}

fn share(time: Interval, index: usize, count: usize) -> Interval {
    let at = |index: usize| time.start + (time.end - time.start) * index as f64 / count as f64;
    Interval { start: at(index), end: at(index + 1) }
}

/// Adds an utterance for each of `starts`, which are places in the decoded text.
fn push_phrase(
    reading: &mut Reading,
    source: &str,
    phrase: &Word,
    units: &[Unit],
    starts: &[usize],
) {
    let raw = phrase.raw.trim();
    let mut characters = Escape::Json.characters(raw).peekable();
    // How far the parts so far reach in `text`, and in `raw`.
    let (mut reached, mut raw_reached) = (0, 0);
    for (&start, end) in starts.iter().zip(starts[1..].iter().copied().chain([usize::MAX])) {
        let (raw_start, mut raw_end) = (raw_reached, raw_reached);
        while let Some((bytes, character)) = characters.next_if(|_| reached < end) {
            (reached, raw_reached) = (reached + character.len_utf8(), bytes.end);
            if !character.is_whitespace() {
                raw_end = bytes.end;
            }
        }
        let first_from = |at: usize| units.partition_point(|unit| unit.bytes.start < at);
        let own = &units[first_from(start)..first_from(end)];
        let timed =
            |unit: &Unit| Some((unit.bytes.start - start..unit.bytes.end - start, unit.time?));
        let times: Vec<_> = own.iter().filter_map(timed).collect();
        if !times.is_empty() {
            reading.word_times.insert(reading.utterances.len(), times);
        }
        let utterance = reading.push(Excerpt::of(source, &raw[raw_start..raw_end], Escape::Json));
        let speaker = own.first().map_or(phrase.speaker, |unit| unit.speaker);
        utterance.speaker = speaker.map(|name| Escape::Json.decode(name));
        utterance.recording = phrase.recording.map(|name| Escape::Json.decode(name));
        utterance.time = phrase.time.filter(|_| starts.len() == 1);
        // An emptied part takes the space after it along, or the last one that before it.
        let words = range_in(source, &raw[raw_start..raw_reached]);
        let before =
            if raw_reached == raw.len() { raw[..raw_start].trim_end().len() } else { raw_start };
        let source = range_in(source, &raw[before..raw_reached]);
        reading.layout.entries.push(Entry { source, words, remainder: "" });
    }
    reading.entry(range_in(source, phrase.raw));
}

/// Where in `text` each of its utterances begins.
fn part_starts(text: &str, units: &[Unit], is_grouped: bool) -> Vec<usize> {
    let is_grouped = is_grouped && units.iter().any(|unit| unit.time.is_some());
    if !is_grouped && units.iter().all(|unit| unit.speaker == units[0].speaker) {
        return vec![0];
    }
    let mut words =
        vec![Word { raw: text, time: units[0].time, speaker: units[0].speaker, ..Word::default() }];
    for [before, unit] in units.array_windows() {
        let gap = &text[before.bytes.end..unit.bytes.start];
        let opening = gap.rsplit(char::is_whitespace).next().filter(|it| it.len() < gap.len());
        let is_japanese = !text[unit.bytes.clone()].starts_with(|c: char| c < '\u{3000}');
        let Some(opening) = opening.or(is_japanese.then_some("")) else { continue };
        let raw = &text[unit.bytes.start - opening.len()..];
        if let Some(last) = words.last_mut() {
            last.raw = &last.raw[..last.raw.len() - raw.len()];
        }
        words.push(Word { raw, time: unit.time, speaker: unit.speaker, ..Word::default() });
    }
    let start = |group: &[Word]| range_in(text, group[0].raw).start;
    match is_grouped {
        true => words::groups(&words).map(start).collect(),
        false => words.chunk_by(|a, b| a.speaker == b.speaker).map(start).collect(),
    }
}
