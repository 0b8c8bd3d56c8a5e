//! CHAT, the format of CHILDES and TalkBank.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Interval, Kind, RepairType};

use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Entry, Excerpt, Likeness, Piece, Reading};
use crate::limits;
use crate::source::{fault_at, interval, lines, number, range_in};

/// Time marks stand between two of these.
pub(crate) const BULLET: char = '\u{15}';
/// Repeated sounds stand between two of these.
const REPEATED: char = '↫';
/// `[x N]` is spelt out for words of up to this many bytes, and up to this many times.
const LONGEST_REPEATED: usize = 256;
const MOST_REPETITIONS: usize = 20;
/// Dependent tiers with an item for each word that is not marked as disfluent.
const GRAMMAR_TIERS: [&str; 6] = ["%mor", "%gra", "%trn", "%grt", "%xmor", "%umor"];
/// Dependent tiers with an item for each word.
const SOUND_TIERS: [&str; 4] = ["%pho", "%mod", "%xpho", "%sin"];

pub(crate) fn read(source: &str) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    // The latest utterance's tiers that follow its words. CHAT allows one of each.
    let mut followers = Vec::new();
    for tier in tiers(source) {
        if tier.starts_with('@') {
            continue;
        }
        let Some((name, body)) = tier.split_once(':').filter(|_| tier.starts_with(['*', '%']))
        else {
            return Err(fault_at(source, tier, "a CHAT line begins with @, *SPEAKER: or %tier:"));
        };
        if let Some(speaker) = name.strip_prefix('*') {
            MainTier::default().read(&mut reading, source, speaker, body.trim())?;
            followers.clear();
        } else if let Some(index) = reading.utterances.len().checked_sub(1)
            && (name == "%wor" || GRAMMAR_TIERS.contains(&name) || SOUND_TIERS.contains(&name))
            && !followers.contains(&name)
        {
            followers.push(name);
            if name == "%wor" {
                read_word_times(&mut reading, source, body);
            } else {
                let marks = &reading.utterances[index].disfluencies;
                let mut is_marked = vec![false; reading.utterances[index].text.len() + 1];
                for mark in marks.iter().filter(|_| GRAMMAR_TIERS.contains(&name)) {
                    is_marked[mark.bytes.clone()].fill(true);
                }
                let words =
                    reading.layout.pieces[index].iter().filter(|it| it.escape != Escape::Code);
                let starts = words.map(|piece| piece.bytes.start);
                reading.layout.counted.push((
                    index,
                    starts.filter(|&at| !is_marked[at]).map(|at| at..at + 1).collect(),
                ));
            }
        }
    }
    Ok(reading)
}

/// The headers and tiers, each with the indented lines that continue it.
pub(crate) fn tiers(source: &str) -> impl Iterator<Item = &str> {
    let mut lines = lines(source).filter(|line| !line.trim().is_empty()).peekable();
    std::iter::from_fn(move || {
        let mut bytes = range_in(source, lines.next()?.trim_start());
        while let Some(more) = lines.next_if(|line| line.starts_with(['\t', ' '])) {
            bytes.end = range_in(source, more).end;
        }
        Some(&source[bytes])
    })
}

/// The words, codes in square brackets, angle brackets, commas, terminators and bullets of a tier.
fn items(body: &str) -> impl Iterator<Item = &str> {
    let mut rest = body;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let through = |close: char| rest[1..].find(close).map_or(rest.len(), |at| at + 2);
        let until =
            |ends: &str| rest.find(|c: char| c.is_whitespace() || c == BULLET || ends.contains(c));
        let length = match rest.chars().next()? {
            '[' => through(']'),
            BULLET => through(BULLET),
            '<' | '>' | ',' | '.' | '?' | '!' => 1,
            '+' => until(">").unwrap_or(rest.len()),
            '(' if !rest[1..].starts_with(char::is_alphabetic) => until(">").unwrap_or(rest.len()),
            _ => until("[<>,.?!").unwrap_or(rest.len()),
        };
        let item;
        (item, rest) = rest.split_at(length);
        Some(item)
    })
}

fn is_word(item: &str) -> bool {
    let is_other = item.starts_with(['[', '+', '0', BULLET])
        || item.starts_with("&=")
        || item.starts_with("&*");
    let is_pause = item.starts_with('(') && !item.contains(char::is_alphabetic);
    // A time mark that has lost the invisible characters around it.
    let is_time =
        item.split_once('_').is_some_and(|(start, end)| number(start).and(number(end)).is_some());
    !is_other
        && !is_time
        && !is_pause
        && !["xxx", "yyy", "www"].contains(&item)
        && item.contains(char::is_alphanumeric)
}

fn bullet_time(item: &str) -> Option<Interval> {
    let mut fields = item.strip_prefix(BULLET)?.trim_end_matches(BULLET).rsplit('_').map(number);
    let (end, start) = (fields.next()??, fields.next()??);
    Some(interval(start / 1000.0, end / 1000.0))
}

/// Where `item` ends in `source`, with one space after it.
fn end_with_space(source: &str, item: &str) -> usize {
    let end = range_in(source, item).end;
    end + usize::from(source[end..].starts_with(' '))
}

/// A word or a group in angle brackets, which the codes after it apply to.
#[derive(Clone)]
struct Scope {
    /// Where it begins in the file, and in the utterance's text.
    source: usize,
    text: usize,
}

#[derive(Default)]
struct MainTier {
    excerpt: Excerpt,
    marks: Vec<Disfluency>,
    time: Option<Interval>,
    groups: Vec<Scope>,
    latest: Option<Scope>,
    entries: Vec<Range<usize>>,
    /// Each code that repeats something, which cannot stay without that.
    repeats: Vec<Entry>,
}

impl MainTier {
    fn read(
        mut self,
        reading: &mut Reading,
        source: &str,
        speaker: &str,
        body: &str,
    ) -> Result<(), Fault> {
        let mut words_end = range_in(source, body).start;
        let mut is_only_words = true;
        for item in items(body) {
            let here =
                Scope { source: range_in(source, item).start, text: self.excerpt.text.len() };
            match item {
                "<" => self.groups.push(here),
                ">" => {
                    let unopened = || fault_at(source, item, "this > has no < before it");
                    self.latest = Some(self.groups.pop().ok_or_else(unopened)?);
                }
                "." | "?" | "!" => {
                    self.latest = None;
                    self.excerpt.text.push_str(item);
                }
                _ if item == "," || is_word(item) => {
                    self.latest = Some(here);
                    self.push_word(source, item);
                }
                _ if item.starts_with('[') && !item.starts_with("[+") => {
                    self.apply_code(source, item)
                }
                _ => {
                    self.time =
                        self.time.into_iter().chain(bullet_time(item)).reduce(Interval::union);
                    is_only_words &= item.starts_with(['+', '[', BULLET]);
                    // A retracing code can follow what is no word: "xxx [/]".
                    self.latest = Some(here).filter(|_| !item.starts_with(['+', '[', BULLET]));
                }
            }
            if let Some(scope) = self.latest.as_ref().filter(|_| item != "<") {
                words_end = end_with_space(source, item);
                self.entries.push(scope.source..words_end);
            }
        }
        if let Some(group) = self.groups.first() {
            return Err(Fault::at(group.source, "this < is never closed"));
        }
        // An utterance cannot be empty: 0 says that nothing was spoken.
        if let Some(start) =
            self.entries.iter().map(|entry| entry.start).min().filter(|_| is_only_words)
        {
            let words = start..words_end;
            reading.layout.entries.push(Entry { source: words.clone(), words, remainder: "0 " });
        }
        reading.layout.entries.append(&mut self.repeats);
        self.entries.into_iter().for_each(|entry| reading.entry(entry));
        let utterance = reading.push(self.excerpt);
        (utterance.speaker, utterance.time) = (Some(speaker.to_owned()), self.time);
        utterance.disfluencies = self.marks;
        if limits::nests_too_deep(utterance) {
            return Err(fault_at(source, body, limits::TOO_DEEP));
        }
        utterance.sort_disfluencies();
        Ok(())
    }

    fn push_word(&mut self, source: &str, word: &str) {
        let word = self.push_repeated_sound(source, word);
        self.excerpt.push_word(source, word, Escape::Chat, None);
        let kind = match word.as_bytes() {
            [b'&', b'-', ..] | [.., b'@', b'f', b'p'] => Kind::Filler,
            [b'&', b'+', ..] => Kind::Fragment,
            // Older files mark both with a bare ampersand.
            [b'&', b'u' | b'e', b'h' | b'm' | b'r'] => Kind::Filler,
            [b'&', next, ..] if *next != b'~' => Kind::Fragment,
            _ => return,
        };
        let bytes = self.excerpt.pieces.last().map(|piece| piece.bytes.clone());
        self.marks.extend(
            bytes.filter(|bytes| !bytes.is_empty()).map(|bytes| Disfluency::new(kind, bytes)),
        );
    }

    /// Reads the `↫b-b↫` that `word` may begin with as a fragment, and returns the rest of it.
    fn push_repeated_sound<'a>(&mut self, source: &str, word: &'a str) -> &'a str {
        let parts = word.strip_prefix(REPEATED).and_then(|rest| rest.split_once(REPEATED));
        let has_letters = |text: &str| Escape::Chat.decode(text).starts_with(char::is_alphanumeric);
        let Some((sounds, rest)) =
            parts.filter(|(sounds, rest)| has_letters(sounds) && has_letters(rest))
        else {
            return word;
        };
        let whole = range_in(source, word).start..end_with_space(source, word);
        self.repeats.push(Entry { source: whole, words: range_in(source, rest), remainder: "" });
        let text = &mut self.excerpt.text;
        text.extend((!text.is_empty()).then_some(' '));
        let start = text.len();
        text.extend([Escape::Chat.decode(sounds).trim_end_matches('-'), "-"]);
        let (source, bytes) =
            (range_in(source, &word[..word.len() - rest.len()]), start..text.len());
        self.marks.push(Disfluency::new(Kind::Fragment, bytes.clone()));
        self.excerpt.pieces.push(Piece { source, escape: Escape::Code, bytes, time: None });
        rest
    }

    /// Spells out `[x 3]`: the latest words are said twice before the time that is written.
    fn push_repetitions(&mut self, source: &str, code: &str, count: usize) {
        let Some(scope) = &self.latest else { return };
        let words = self.excerpt.text[scope.text..].trim_start();
        let start = self.excerpt.text.len() - words.len();
        if !words.starts_with(char::is_alphanumeric) || words.len() > LONGEST_REPEATED {
            return;
        }
        let (length, copies) =
            (words.len(), format!("{words} ").repeat(count.min(MOST_REPETITIONS) - 1));
        self.excerpt.text.insert_str(start, &copies);
        let pieces = &mut self.excerpt.pieces;
        let first = pieces.partition_point(|piece| piece.bytes.start < start);
        let later_marks = self.marks.iter_mut().rev().take_while(|mark| mark.bytes.start >= start);
        for bytes in pieces[first..]
            .iter_mut()
            .map(|it| &mut it.bytes)
            .chain(later_marks.map(|it| &mut it.bytes))
        {
            *bytes = bytes.start + copies.len()..bytes.end + copies.len();
        }
        let bytes = start..start + copies.len() - 1;
        pieces.insert(
            first,
            Piece {
                source: range_in(source, code),
                escape: Escape::Code,
                bytes: bytes.clone(),
                time: None,
            },
        );
        for copy in bytes.step_by(length + 1) {
            let found = Disfluency::new(Kind::Reparandum, copy..copy + length);
            self.marks.push(Disfluency { repair_type: Some(RepairType::Repetition), ..found });
        }
        let code = range_in(source, code).start..end_with_space(source, code);
        let words = scope.source..code.start;
        self.repeats.push(Entry { source: code.clone(), words, remainder: "" });
        self.entries.push(code);
    }

    fn apply_code(&mut self, source: &str, code: &str) {
        let count =
            code.strip_prefix("[x").and_then(|rest| rest.strip_suffix(']')?.trim().parse().ok());
        if let Some(count @ 2..) = count {
            return self.push_repetitions(source, code, count);
        }
        let repair_type = Some(match code {
            "[/]" => RepairType::Repetition,
            "[//]" | "[///]" | "[/?]" => RepairType::Correction,
            "[/-]" => RepairType::Restart,
            _ => return,
        });
        let text = &self.excerpt.text;
        let words =
            self.latest.as_ref().map_or("", |scope| text[scope.text..].trim_matches([' ', ',']));
        if !words.is_empty() {
            let found = Disfluency::new(Kind::Reparandum, range_in(text, words));
            self.marks.push(Disfluency { repair_type, ..found });
        }
    }
}

/// `%wor` says the words again, each with its time.
fn read_word_times(reading: &mut Reading, source: &str, body: &str) {
    let mut excerpt = Excerpt::default();
    let mut items = items(body).peekable();
    while let Some(word) = items.find(|item| is_word(item)) {
        let bullet = items.next_if(|item| item.starts_with(BULLET));
        excerpt.push_word(source, word, Escape::Chat, bullet.and_then(bullet_time));
        reading.entry(range_in(source, word).start..end_with_space(source, bullet.unwrap_or(word)));
    }
    let index = reading.utterances.len() - 1;
    let text = &reading.utterances[index].text;
    // From the end, because the tier may leave out what was retraced.
    let mut timed = excerpt.pieces.iter().rev().peekable();
    for piece in reading.layout.pieces[index].iter_mut().rev() {
        let same =
            timed.next_if(|copy| excerpt.text[copy.bytes.clone()] == text[piece.bytes.clone()]);
        piece.time = same.and_then(|copy| copy.time);
    }
    reading.mirror(index, excerpt, Likeness::Uncased);
}
