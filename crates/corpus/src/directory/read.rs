//! Reading a data directory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use yodomi_transcript::{Interval, Lang, Utterance, bracket, normal_form, tokenise};

use super::table::{Row, Table};
use super::{Audio, AudioSource, DataDir, soft};
use crate::{Error, Result};

impl DataDir {
    /// Reads a data directory, without opening its audio.
    ///
    /// # Errors
    /// When `text` is missing, a line is malformed, or the files contradict each other.
    pub fn read(directory: &Path) -> Result<Self> {
        if !directory.join("text").is_file() {
            return Err(Error::content(directory, "not a data directory: it has no file \"text\""));
        }
        let table = |name| Table::read(directory, name);
        let (utterances, word_times) =
            rayon::join(|| read_utterances(directory), || table("words.ctm"));
        let mut data = DataDir {
            utterances: utterances?,
            annotated: directory.join("annotations").exists(),
            audio: read_audio(directory)?,
            ..Self::default()
        };
        for utterance in &mut data.utterances {
            if utterance.recording.is_none() && data.audio.contains_key(&utterance.id) {
                utterance.recording = Some(utterance.id.clone());
            }
        }
        add_word_times(&mut data.utterances, &word_times?)?;
        data.add_token_notes(&table("pos")?, &table("intended")?, &table("conjunctions")?)?;
        data.soft = soft::read(&table("soft")?, &data.utterances)?;
        put_in_spoken_order(&mut data.utterances);
        Ok(data)
    }

    fn add_token_notes(
        &mut self,
        pos: &Table,
        intended: &Table,
        conjunctions: &Table,
    ) -> Result<()> {
        let (pos, intended, conjunctions) =
            (pos.index()?, intended.index()?, conjunctions.index()?);
        for utterance in &self.utterances {
            let tokens = utterance.tokens.len();
            if let Some(row) = pos.get(utterance.id.as_str()) {
                let tags = row.value.split_whitespace().count();
                if tags != tokens {
                    return Err(row.error(format!("{tags} tags for {tokens} tokens")));
                }
                self.pos.insert(utterance.id.clone(), row.value.into());
            }
            if let Some(row) = conjunctions.get(utterance.id.as_str()) {
                let fields = row.value.split_whitespace();
                let indices =
                    fields.map(|field| field.parse().ok().filter(|&index| index < tokens));
                let indices = indices
                    .collect::<Option<_>>()
                    .ok_or_else(|| row.error(format!("expected indices below {tokens}")))?;
                self.conjunctions.insert(utterance.id.clone(), indices);
            }
            if let Some(row) = intended.get(utterance.id.as_str()) {
                let words = row.value.split_whitespace().map(|field| {
                    let (index, word) = field.split_once('=')?;
                    Some((index.parse().ok().filter(|&index| index < tokens)?, word.into()))
                });
                let words = words.collect::<Option<_>>().ok_or_else(|| {
                    row.error(format!("expected INDEX=WORD, with an index below {tokens}"))
                })?;
                self.intended.insert(utterance.id.clone(), words);
            }
        }
        Ok(())
    }
}

fn read_utterances(directory: &Path) -> Result<Vec<Utterance>> {
    let names = ["text", "annotations", "utt2lang", "utt2spk", "segments"];
    let tables = names.iter().map(|name| Table::read(directory, name));
    let tables = tables.collect::<Result<Vec<_>>>()?;
    let indices: Vec<_> = tables.par_iter().map(Table::index).collect();
    let indices = indices.into_iter().collect::<Result<Vec<_>>>()?;
    // A mistyped ID would otherwise leave its utterance looking fluent.
    if let Some(stray) = tables[1].rows().find(|row| !indices[0].contains_key(row.key)) {
        return Err(stray.error("no such utterance in \"text\""));
    }
    let rows: Vec<_> = tables[0].rows().collect();
    let utterances: Vec<_> = rows
        .par_iter()
        .map(|text| {
            let [annotation, lang, speaker, segment] =
                [1, 2, 3, 4].map(|i| indices[i].get(text.key));
            let lang = lang.map_or_else(|| Ok(Lang::detect(text.value)), language)?;
            let mut utterance = match annotation {
                Some(annotation) => annotate(text.value, annotation, lang)?,
                None => Utterance::new(text.key, text.value, lang),
            };
            if let Some(speaker) = speaker {
                utterance.speaker = Some(speaker.fields::<1>("a speaker")?[0].into());
            }
            if let Some(segment) = segment {
                let [recording, start, end] = segment.fields("a recording, a start and an end")?;
                utterance.recording = Some(recording.into());
                utterance.time = segment_time(segment, start, end)?;
            }
            Ok(utterance)
        })
        .collect();
    utterances.into_iter().collect()
}

fn language(row: &Row) -> Result<Option<Lang>> {
    let [code] = row.fields("a language")?;
    Ok(match code.split(['-', '_']).next().unwrap_or(code).to_ascii_lowercase().as_str() {
        "en" | "eng" | "english" => Some(Lang::En),
        "ja" | "jpn" | "japanese" => Some(Lang::Ja),
        _ => None,
    })
}

/// The utterance that `text` spells, with the spans of an annotation that has the same words.
fn annotate(text: &str, annotation: &Row, lang: Option<Lang>) -> Result<Utterance> {
    let marked = bracket::parse(annotation.key, annotation.value, lang)
        .map_err(|cause| annotation.error(cause))?;
    if marked.text == text {
        return Ok(marked);
    }
    let mut plain = Utterance::new(annotation.key, text, lang);
    for index in 0..plain.tokens.len().max(marked.tokens.len()) {
        let [ours, theirs] =
            [&marked, &plain].map(|u| if index < u.tokens.len() { u.word(index) } else { "" });
        if !same_word(ours, theirs) {
            let cause = format!("word {} is \"{ours}\", but \"{theirs}\" in \"text\"", index + 1);
            return Err(annotation.error(cause));
        }
    }
    let relocate = |bytes: &Range<usize>| plain.bytes_of(&marked.tokens_in(bytes));
    let mut spans = marked.disfluencies.clone();
    for span in &mut spans {
        span.bytes = relocate(&span.bytes);
        span.repair = span.repair.as_ref().map(relocate);
    }
    plain.disfluencies = spans;
    Ok(plain)
}

fn same_word(a: &str, b: &str) -> bool {
    normal_form(a) == normal_form(b)
}

/// `0 -1` is Kaldi's way to say the whole recording.
fn segment_time(row: &Row, start: &str, end: &str) -> Result<Option<Interval>> {
    let start = row.seconds(start)?;
    if start == 0.0 && end.parse() == Ok(-1.0) {
        return Ok(None);
    }
    let end = row.seconds(end)?;
    if end < start {
        return Err(row.error(format!("it ends at {end}, before its start at {start}")));
    }
    Ok(Some(Interval { start, end }))
}

fn read_audio(directory: &Path) -> Result<BTreeMap<String, Audio>> {
    let sources = Table::read(directory, "wav.scp")?;
    let channels = Table::read(directory, "reco2file_and_channel")?;
    let channels = channels.index()?;
    sources.index()?;
    let recordings = sources.rows().map(|row| {
        row.fields::<1>("an audio file")?;
        let source = match row.value.strip_suffix('|') {
            Some(command) => AudioSource::Command(command.trim_end().into()),
            // Kaldi's paths start from the working directory; a directory that holds its own
            // audio can be moved if they start from it.
            None if directory.join(row.value).exists() => {
                AudioSource::File(directory.join(row.value))
            }
            None => AudioSource::File(row.value.into()),
        };
        let channel = channels.get(row.key).map(channel).transpose()?;
        Ok((row.key.into(), Audio { source, channel }))
    });
    recordings.collect()
}

fn channel(row: &Row) -> Result<usize> {
    let [_, name] = row.fields("a file and a channel")?;
    match name.to_ascii_uppercase().as_bytes() {
        [letter @ b'A'..=b'Z'] => Some(usize::from(letter - b'A')),
        _ => name.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
    }
    .ok_or_else(|| row.error(format!("channel \"{name}\" is not a letter or a number from 1")))
}

fn add_word_times(utterances: &mut [Utterance], ctm: &Table) -> Result<()> {
    let rows: Vec<_> = ctm.rows().filter(|row| !row.key.starts_with(";;")).collect();
    let mut runs: FxHashMap<&str, Vec<&[Row]>> = FxHashMap::default();
    for run in rows.chunk_by(|a, b| a.key == b.key) {
        runs.entry(run[0].key).or_default().push(run);
    }
    if let Some(first) = rows.first()
        && !utterances.iter().any(|utterance| runs.contains_key(utterance.id.as_str()))
    {
        return Err(first.error("the first column must hold the utterance IDs of \"text\""));
    }
    let failure = utterances.par_iter_mut().find_map_first(|utterance| {
        let rows = runs.get(utterance.id.as_str())?.iter().copied().flatten();
        time_tokens(utterance, rows).err()
    });
    failure.map_or(Ok(()), Err)
}

/// Gives each word's time to the next tokens that spell it, in equal shares.
fn time_tokens<'a>(
    utterance: &mut Utterance,
    rows: impl Iterator<Item = &'a Row<'a>>,
) -> Result<()> {
    let offset = utterance.time.map_or(0.0, |time| time.start);
    let mut next = 0;
    for row in rows {
        let [_, start, duration, word] = row.fields("a channel, a start, a duration and a word")?;
        let (start, duration) = (offset + row.seconds(start)?, row.seconds(duration)?);
        let total = utterance.tokens.len();
        let count = if next < total && utterance.word(next) == word {
            1
        } else {
            let parts = tokenise(word, utterance.lang);
            let spells = |&first: &usize| {
                (first..).zip(&parts).all(|(index, part)| {
                    index < total && same_word(utterance.word(index), &word[part.clone()])
                })
            };
            match (next..total).find(spells) {
                Some(first) => next = first,
                None if parts.is_empty() || word.starts_with(['<', '[']) => continue,
                None => return Err(row.error(format!("\"{word}\" does not come next in \"text\""))),
            }
            parts.len()
        };
        // Rounding keeps sums such as 0.1 + 0.2 printable.
        let at =
            |part: usize| ((start + duration * part as f64 / count as f64) * 1e6).round() / 1e6;
        for (part, token) in utterance.tokens[next..next + count].iter_mut().enumerate() {
            token.time = Some(Interval { start: at(part), end: at(part + 1) });
        }
        next += count;
    }
    for index in 0..utterance.disfluencies.len() {
        let tokens = utterance.tokens_in(&utterance.disfluencies[index].bytes);
        utterance.disfluencies[index].time = utterance.time_of(&tokens);
    }
    Ok(())
}

/// Sorts each speaker's timed utterances of a recording among the places that they hold.
fn put_in_spoken_order(utterances: &mut [Utterance]) {
    let mut groups: FxHashMap<_, Vec<(usize, f64)>> = FxHashMap::default();
    for (place, utterance) in utterances.iter().enumerate() {
        if let Some(time) = utterance.time {
            let group = groups.entry((&utterance.recording, &utterance.speaker)).or_default();
            group.push((place, time.start));
        }
    }
    let unsorted =
        groups.into_values().filter(|group| !group.is_sorted_by_key(|&(_, start)| start));
    for group in unsorted.collect::<Vec<_>>() {
        let take = |&(place, start): &(usize, f64)| (start, std::mem::take(&mut utterances[place]));
        let mut taken: Vec<_> = group.iter().map(take).collect();
        taken.sort_by(|a, b| a.0.total_cmp(&b.0));
        for ((place, _), (_, utterance)) in group.into_iter().zip(taken) {
            utterances[place] = utterance;
        }
    }
}
