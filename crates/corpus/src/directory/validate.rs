//! Finding what reading a data directory lets pass.

use std::path::Path;

use rustc_hash::FxHashMap;
use yodomi_transcript::Utterance;

use super::table::{Row, Table};
use super::{AudioSource, DataDir};
use crate::{Error, Result};

/// Times may disagree by this much, since tools round them to frames.
const SLACK_SECONDS: f64 = 0.05;

impl DataDir {
    /// The faults of the directory that this was read from. `duration` is asked, with the channel,
    /// for the seconds in each audio file; it may decline.
    ///
    /// # Errors
    /// When a file cannot be read.
    pub fn faults(
        &self,
        directory: &Path,
        duration: impl Fn(&AudioSource, Option<usize>) -> std::result::Result<Option<f64>, String>,
    ) -> Result<Vec<Error>> {
        let mut faults = Vec::new();
        let by_id: FxHashMap<_, _> = self.utterances.iter().map(|u| (u.id.as_str(), u)).collect();
        if by_id.is_empty() {
            faults.push(Error::content(&directory.join("text"), "it has no utterances"));
        }
        if self.annotated && Table::read(directory, "annotations")?.rows().next().is_none() {
            let cause = "it is empty; if all is fluent, make it a copy of \"text\"";
            faults.push(Error::content(&directory.join("annotations"), cause));
        }
        for name in ["utt2spk", "utt2lang", "segments", "words.ctm", "pos", "intended", "feats.scp"]
        {
            let table = Table::read(directory, name)?;
            let strays = table.rows().filter(|row| !by_id.contains_key(row.key));
            faults.extend(strays.map(|row| row.error("no such utterance in \"text\"")));
        }
        for row in Table::read(directory, "spk2utt")?.rows() {
            let speaker = |id| by_id.get(id).and_then(|utterance| utterance.speaker.as_deref());
            let strays = row.value.split_whitespace().filter(|&id| speaker(id) != Some(row.key));
            faults.extend(strays.map(|id| row.error(format!("utt2spk does not give it {id}"))));
        }
        let segments = Table::read(directory, "segments")?;
        let mut highest_channels = FxHashMap::default();
        for row in segments.rows() {
            let audio = by_id.get(row.key).and_then(|utterance| self.audio_of(utterance));
            if let Some(channel) = audio.and_then(|audio| audio.channel) {
                let highest = highest_channels.entry(recording_in(&row)).or_insert(channel);
                *highest = channel.max(*highest);
            }
        }
        let mut durations = FxHashMap::default();
        let sources = Table::read(directory, "wav.scp")?;
        for row in sources.rows() {
            let Some(audio) = self.audio.get(row.key) else { continue };
            let Some(path) = audio.source.path() else { continue };
            if !path.is_file() {
                faults.push(row.error(format!("there is no file {}", path.display())));
                continue;
            }
            match duration(&audio.source, highest_channels.get(row.key).copied().max(audio.channel))
            {
                Ok(seconds) => durations.extend(seconds.map(|seconds| (row.key, seconds))),
                Err(cause) => faults.push(row.error(cause)),
            }
        }
        for row in segments.rows() {
            let Some(utterance) = by_id.get(row.key) else { continue };
            let length = durations.get(recording_in(&row));
            if let Some((time, length)) = utterance.time.zip(length)
                && time.end > length + SLACK_SECONDS
            {
                let cause = format!("it ends at {} s, but its audio at {length:.3} s", time.end);
                faults.push(row.error(cause));
            }
        }
        let ctm = directory.join("words.ctm");
        faults.extend(self.utterances.iter().filter_map(mistimed).map(|c| Error::content(&ctm, c)));
        Ok(faults)
    }
}

/// The entry of `wav.scp` that a line of `segments` names.
fn recording_in<'a>(segment: &Row<'a>) -> &'a str {
    segment.value.split_ascii_whitespace().next().unwrap_or_default()
}

fn mistimed(utterance: &Utterance) -> Option<String> {
    let latest = utterance.time.map_or(f64::INFINITY, |time| time.end + SLACK_SECONDS);
    let mut earliest = 0.0;
    for (index, token) in utterance.tokens.iter().enumerate() {
        let Some(time) = token.time else { continue };
        let (id, word) = (&utterance.id, utterance.word(index));
        if time.start < earliest {
            return Some(format!("{id}: \"{word}\" starts before the word before it"));
        }
        if time.end > latest {
            return Some(format!("{id}: \"{word}\" ends after its segment, whose start is time 0"));
        }
        earliest = time.start;
    }
    None
}
