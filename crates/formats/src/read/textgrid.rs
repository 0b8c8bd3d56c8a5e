//! Praat's TextGrid. Its long and short forms are the same values, with and without labels.

use yodomi_transcript::{Interval, Lang};

use super::words::{Word, push_grouped};
use super::{is_among, none_named};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Likeness, Reading};
use crate::source::{fault_at, interval, number, range_in};

/// The interval tiers of a TextGrid. Text is slices of the file.
pub(crate) struct Grid<'a> {
    pub time: Interval,
    /// The number of tiers of any class, as written.
    pub size: &'a str,
    pub tiers: Vec<Tier<'a>>,
}

pub(crate) struct Tier<'a> {
    pub name: String,
    intervals: Vec<(Interval, &'a str)>,
}

pub(super) fn read(source: &str, chosen: &[String]) -> Result<Reading, Fault> {
    let tiers = parse(source)?.tiers;
    let names = || tiers.iter().map(|tier| tier.name.as_str());
    let is_missing = |name: &&String| !names().any(|n| is_among(n, std::slice::from_ref(name)));
    if let Some(missing) = chosen.iter().find(is_missing) {
        return Err(none_named("interval tier", missing, names()));
    }
    let has_words = names().any(|name| Role::of(name).0 == Role::Words);
    let (spoken, others): (Vec<_>, Vec<_>) = tiers.iter().partition(|tier| match chosen {
        [] => Role::of(&tier.name).0 == if has_words { Role::Words } else { Role::Speech },
        _ => is_among(&tier.name, chosen),
    });
    if spoken.is_empty() && !tiers.is_empty() {
        let names = names().collect::<Vec<_>>().join(", ");
        return Err(Fault::new(format!(
            "no tier seems to hold words; choose with --tier from: {names}"
        )));
    }
    let mut reading = Reading::default();
    for tier in &spoken {
        let first = reading.utterances.len();
        tier.push_utterances(&mut reading, source);
        let speaker = Role::of(&tier.name).1;
        for utterance in &mut reading.utterances[first..] {
            utterance.speaker =
                speaker.or((spoken.len() > 1).then_some(&tier.name)).map(Into::into);
        }
        for other in others.iter().filter(|other| Role::of(&other.name).0 != Role::Other) {
            let mut excerpt = Excerpt::default();
            other.words().for_each(|word| excerpt.push_word(source, word.raw, Escape::Praat, None));
            reading.mirror(first, excerpt, Likeness::Unknown);
        }
    }
    Ok(reading)
}

impl<'a> Tier<'a> {
    fn words(&self) -> impl Iterator<Item = Word<'a>> {
        let word = |&(time, raw)| Word { raw, time: Some(time), ..Word::default() };
        self.intervals.iter().map(word).filter(|word| !word.is_silence())
    }

    fn push_utterances(&self, reading: &mut Reading, source: &str) {
        let words: Vec<_> = self.words().collect();
        let is_phrase = |word: &&Word| {
            let japanese = word.raw.chars().filter(|&c| Lang::Ja.has_character(c)).count();
            word.raw.trim().contains(char::is_whitespace) || japanese > 6
        };
        let phrases = words.iter().filter(is_phrase).count();
        if Role::of(&self.name).0 == Role::Words || phrases * 10 < words.len() {
            return push_grouped(reading, source, &words, Escape::Praat);
        }
        for phrase in words {
            reading.push(Excerpt::of(source, phrase.raw, Escape::Praat)).time = phrase.time;
        }
    }
}

/// What a tier holds, going by its name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Words,
    Speech,
    Other,
}

impl Role {
    /// The role, and the speaker: the Montreal Forced Aligner writes `Ana - words`.
    pub fn of(name: &str) -> (Role, Option<&str>) {
        const WORDS: &str = "word words ort 単語";
        const SPEECH: &str = "utterance utterances phrase phrases sentence sentences text default \
                              transcript transcription speech";
        const OTHER: &str = "phone phones phoneme phonemes phon mau kan syllable syllables tone \
                             tones pos gloss translation note notes comment comments gesture \
                             gestures marker disfluencies";
        let lower = name.to_lowercase();
        let has = |list: &str| {
            let mut parts = lower.split(|c: char| !c.is_alphabetic());
            parts.any(|part| list.split(' ').any(|listed| listed == part))
        };
        let speaker = name.rsplit_once(" - ").map(|(speaker, _)| speaker);
        if has(OTHER) {
            (Role::Other, speaker)
        } else if has(WORDS) {
            (Role::Words, speaker)
        } else {
            (Role::Speech, speaker.or((!SPEECH.split(' ').any(|s| s == lower)).then_some(name)))
        }
    }
}

pub(crate) fn parse(source: &str) -> Result<Grid<'_>, Fault> {
    let mut values = Values { source, rest: source };
    if !values.text()?.starts_with("ooTextFile") || values.text()? != "TextGrid" {
        return Err(Fault::at(0, "not a TextGrid; in Praat, use \"Save as text file\""));
    }
    let time = values.interval()?;
    let (size, count) = values.count()?;
    let mut tiers = Vec::new();
    for _ in 0..count {
        let has_intervals = values.text()? == "IntervalTier";
        let mut tier = Tier { name: Escape::Praat.decode(values.text()?), intervals: Vec::new() };
        values.interval()?;
        for _ in 0..values.count()?.1 {
            let start = values.number()?.1;
            let end = if has_intervals { values.number()?.1 } else { start };
            tier.intervals.push((interval(start, end), values.text()?));
        }
        tiers.extend(has_intervals.then_some(tier));
    }
    match values.next() {
        Ok(extra) => Err(fault_at(source, extra, "more intervals or tiers than the sizes declare")),
        Err(_) => Ok(Grid { time, size, tiers }),
    }
}

/// The strings and free-standing numbers of a Praat text file. All else is comment.
struct Values<'a> {
    source: &'a str,
    rest: &'a str,
}

impl<'a> Values<'a> {
    fn next(&mut self) -> Result<&'a str, Fault> {
        loop {
            let rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '=');
            let length = match rest.chars().next() {
                None => None,
                Some('"') => string_length(rest),
                Some('!') => rest.find(['\n', '\r']),
                Some('[') => rest.find(']').map(|at| at + 1),
                _ => rest.find(|c: char| c.is_whitespace() || c == '=').or(Some(rest.len())),
            };
            let end = range_in(self.source, rest).start;
            let length = length.ok_or_else(|| Fault::at(end, "the TextGrid is cut off"))?;
            let value;
            (value, self.rest) = rest.split_at(length);
            if value.starts_with(|c: char| c.is_ascii_digit() || "\"-.".contains(c)) {
                return Ok(value);
            }
        }
    }

    fn text(&mut self) -> Result<&'a str, Fault> {
        let value = self.next()?;
        let inside = value.strip_prefix('"').and_then(|value| value.strip_suffix('"'));
        inside.ok_or_else(|| self.unexpected(value, "text in quotes"))
    }

    fn number(&mut self) -> Result<(&'a str, f64), Fault> {
        let value = self.next()?;
        Ok((value, number(value).ok_or_else(|| self.unexpected(value, "a number"))?))
    }

    fn count(&mut self) -> Result<(&'a str, usize), Fault> {
        let value = self.next()?;
        Ok((value, value.parse().map_err(|_| self.unexpected(value, "a size"))?))
    }

    fn interval(&mut self) -> Result<Interval, Fault> {
        Ok(interval(self.number()?.1, self.number()?.1))
    }

    fn unexpected(&self, value: &str, expected: &str) -> Fault {
        fault_at(self.source, value, format!("expected {expected}, found {value:.40}"))
    }
}

/// The length of the string that `text` starts with, in which a quote is written twice.
fn string_length(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('"') {
        end += text[end + 1..].find('"')? + 2;
    }
    Some(end)
}
