//! CHAT's marks: `&-um`, `&+fr`, and `<retraced words> [/]`.

use std::collections::HashMap;
use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, Lang, RepairType, Utterance};

use super::lines::one_line;
use crate::coverage::Coverage;
use crate::document::File;
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::Piece;
use crate::read::chat::{BULLET, tiers};
use crate::source::{newline_of, range_in};
use crate::splice::Splices;
use crate::{Format, ReadOptions, read};

/// A CHAT file of the transcript, with its marks.
pub(super) fn create(utterances: &[Utterance]) -> String {
    let has = |lang| utterances.iter().any(|utterance| utterance.lang == Some(lang));
    let languages = match (has(Lang::En), has(Lang::Ja)) {
        (true, true) => "eng, jpn",
        (false, true) => "jpn",
        _ => "eng",
    };
    let (mut speakers, mut numbers) = (Vec::new(), HashMap::new());
    let mut body = String::new();
    for utterance in utterances.iter().filter(|utterance| !utterance.tokens.is_empty()) {
        let speaker = utterance.speaker.as_deref();
        let number = numbers.entry(speaker).or_insert_with(|| {
            speakers.push(speaker);
            speakers.len()
        });
        body += &format!("*SP{number}:\t{}\n", main_tier(utterance));
    }
    let (mut participants, mut ids) = (Vec::new(), String::new());
    for (number, speaker) in (1..).zip(speakers) {
        let name = speaker.map(|name| as_word(name) + " ").unwrap_or_default();
        participants.push(format!("SP{number} {name}Participant"));
        ids += &format!("@ID:\t{languages}|yodomi|SP{number}|||||Participant|||\n");
    }
    let participants = participants.join(", ");
    format!(
        "@UTF8\n@Begin\n@Languages:\t{languages}\n@Participants:\t{participants}\n{ids}{body}@End\n"
    )
}

/// `text` without the characters that mean something in CHAT.
fn as_word(text: &str) -> String {
    text.replace(['’', '‘'], "'")
        .replace(|c: char| c.is_whitespace() || c.is_ascii_punctuation() && !"'-".contains(c), "_")
}

fn main_tier(utterance: &Utterance) -> String {
    let mut is_boundary = vec![false; utterance.text.len() + 1];
    for found in &utterance.disfluencies {
        (is_boundary[found.bytes.start], is_boundary[found.bytes.end]) = (true, true);
    }
    // Japanese characters form one word as far as a space or a disfluency.
    let (mut line, mut words) = (String::new(), Vec::new());
    for run in utterance
        .tokens
        .chunk_by(|a, b| a.bytes.end == b.bytes.start && !is_boundary[b.bytes.start])
    {
        let (bytes, start) = (run[0].bytes.start..run[run.len() - 1].bytes.end, line.len());
        line += as_word(&utterance.text[bytes.clone()]).trim_end_matches('-');
        words.push((bytes, start..line.len()));
        line.push(' ');
    }
    let mut splices = Splices::default();
    let all: Vec<_> = utterance.disfluencies.iter().collect();
    insert_marks(&all, &words, &mut splices);
    let last_gap = utterance.tokens.last().map_or("", |token| &utterance.text[token.bytes.end..]);
    let terminator = [("?", ['?', '？']), ("!", ['!', '！'])]
        .into_iter()
        .find(|(_, marks)| last_gap.contains(marks));
    let bullet = utterance.time.filter(|time| time.end - time.start >= 0.001).map(|time| {
        let [start, end] =
            [time.start, time.end].map(|seconds| (seconds.max(0.0) * 1000.0).round());
        format!(" {BULLET}{start}_{end}{BULLET}")
    });
    splices.apply(&line) + terminator.map_or(".", |(mark, _)| mark) + &bullet.unwrap_or_default()
}

/// Each word's range in the utterance's text, and in the CHAT line.
type Placed = (Range<usize>, Range<usize>);

fn covered<'a>(found: &Disfluency, words: &'a [Placed]) -> &'a [Placed] {
    let words = &words[words.partition_point(|(bytes, _)| bytes.end <= found.bytes.start)..];
    &words[..words.partition_point(|(bytes, _)| bytes.start < found.bytes.end)]
}

fn insert_marks(findings: &[&Disfluency], words: &[Placed], splices: &mut Splices) {
    let mut closings = Vec::new();
    for found in findings {
        let covered = covered(found, words);
        let (Some((_, first)), Some((_, last))) = (covered.first(), covered.last()) else {
            continue;
        };
        match found.kind {
            Kind::Filler => covered.iter().for_each(|(_, word)| splices.insert(word.start, "&-")),
            Kind::Fragment => covered.iter().for_each(|(_, word)| splices.insert(word.start, "&+")),
            Kind::Reparandum => {
                let code = match found.repair_type {
                    Some(RepairType::Repetition) => "[/]",
                    Some(RepairType::Restart) => "[/-]",
                    _ => "[//]",
                };
                let (open, close) = if covered.len() > 1 { ("<", ">") } else { ("", "") };
                splices.insert(first.start, open);
                closings.push((last.end, format!("{close} {code}")));
            }
            _ => {}
        }
    }
    closings.into_iter().rev().for_each(|(at, closing)| splices.insert(at, closing));
}

/// The changes that add a model's findings to a CHAT file. A mark on the main tier would put `%mor`
/// out of step, or could cross a person's codes; such a finding goes on a `%xdis` tier.
pub(super) fn add(file: &File, utterances: &[Utterance]) -> Result<Splices, Fault> {
    let source = file.text.as_str();
    let original = read::read(Format::Chat, source, &ReadOptions::default())?;
    let starts: Vec<_> = tiers(source).filter(|tier| !tier.starts_with('%')).collect();
    let mut splices = Splices::default();
    for (place, utterance) in file.chosen_places().zip(utterances) {
        let is_word =
            |piece: &&Piece| piece.escape != Escape::Code && &source[piece.source.clone()] != ",";
        let pieces = original.layout.pieces[place].iter().filter(is_word);
        let words: Vec<_> =
            pieces.map(|piece| (piece.bytes.clone(), piece.source.clone())).collect();
        let marked = Coverage::of(&original.utterances[place].disfluencies);
        let is_new = |found: &&Disfluency| {
            matches!(found.kind, Kind::Filler | Kind::Fragment | Kind::Reparandum)
                && !marked.overlaps(&found.bytes)
        };
        let is_counted =
            original.layout.counted.binary_search_by_key(&place, |(index, _)| *index).is_ok();
        let fits = |found: &&Disfluency| {
            let covered = covered(found, &words);
            covered.first().zip(covered.last()).is_some_and(|(first, last)| {
                let written = &source[first.1.start..last.1.end];
                (first.0.start..last.0.end) == found.bytes
                    && !written.contains(['<', '>', '[', '&'])
                    && !source[..first.1.start].ends_with('↫')
                    && !source[last.1.end..].trim_start().starts_with('[')
            })
        };
        let new = utterance.disfluencies.iter().filter(is_new);
        let (inline, apart): (Vec<_>, Vec<_>) = new.partition(|found| !is_counted && fits(found));
        insert_marks(&inline, &words, &mut splices);
        if let Some((_, word)) = words.first().filter(|_| !apart.is_empty()) {
            let next = starts
                .get(starts.partition_point(|tier| range_in(source, tier).start < word.start));
            let end = source[..next.map_or(source.len(), |tier| range_in(source, tier).start)]
                .trim_end()
                .len();
            let described = |found: &&Disfluency| {
                format!("{}: {}", found.kind, one_line(&utterance.text[found.bytes.clone()]))
            };
            let list: Vec<_> = apart.iter().map(described).collect();
            splices.insert(end, format!("{}%xdis:\t{}", newline_of(source), list.join("; ")));
        }
    }
    Ok(splices)
}
