//! What a data directory holds, short of its words and their labels.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use yodomi_transcript::Utterance;

use super::segments::{self, Segment};
use super::table::{Row, Table};
use super::{Audio, AudioSource};
use crate::{Error, Result};

/// A directory's utterances, with their speakers and their places in the audio.
#[derive(Debug)]
pub struct Listing {
    /// As in [`DataDir`](super::DataDir), but with no language, tokens or disfluencies.
    pub utterances: Vec<Utterance>,
    /// The recordings that have audio.
    pub audio: BTreeMap<String, Audio>,
}

impl Listing {
    /// Reads the utterances of `text`, or without one those of `segments` or `wav.scp`.
    ///
    /// # Errors
    /// When there is neither `text` nor `wav.scp`, or a line is malformed.
    pub fn read(directory: &Path) -> Result<Self> {
        let has = |name: &str| directory.join(name).is_file();
        let listed_in = match (has("text"), has("wav.scp")) {
            (true, _) => "text",
            (_, true) if has("segments") => "segments",
            (_, true) => "wav.scp",
            _ => return Err(no_text(directory)),
        };
        let [list, speakers, segments] =
            [listed_in, "utt2spk", "segments"].map(|name| Table::read(directory, name));
        let (list, speakers, segments) = (list?, speakers?, segments?);
        list.index()?;
        let (speakers, mut audio) = (speakers.index()?, read_audio(directory)?);
        let mut segments = segments::read(directory, &segments, &mut audio)?;
        let utterance = |row: Row| {
            let text = if listed_in == "text" { row.value } else { "" };
            let mut utterance =
                Utterance { id: row.key.into(), text: text.into(), ..Utterance::default() };
            if let Some(speaker) = speakers.get(row.key) {
                utterance.speaker = Some(speaker.fields::<1>("a speaker")?[0].into());
            }
            if let Some(Segment { recording, time }) = segments.remove(row.key) {
                (utterance.recording, utterance.time) = (Some(recording), time);
            } else if audio.contains_key(row.key) {
                utterance.recording = Some(row.key.into());
            }
            Ok(utterance)
        };
        let mut utterances = list.rows().map(utterance).collect::<Result<Vec<_>>>()?;
        put_in_spoken_order(&mut utterances);
        Ok(Self { utterances, audio })
    }
}

pub(super) fn no_text(directory: &Path) -> Error {
    Error::content(directory, "not a data directory: it has no file \"text\"")
}

fn read_audio(directory: &Path) -> Result<BTreeMap<String, Audio>> {
    let sources = Table::read(directory, "wav.scp")?;
    let channels = Table::read(directory, "reco2file_and_channel")?;
    let channels = channels.index()?;
    sources.index()?;
    let recordings = sources.rows().map(|row| {
        row.fields::<1>("an audio file")?;
        let source = AudioSource::parse(row.value, directory);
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
