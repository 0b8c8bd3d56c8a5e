//! Writing a data directory.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use rayon::prelude::*;
use yodomi_transcript::{Interval, Lang, Utterance, bracket};

use super::table::SECONDS;
use super::{AudioSource, DataDir, soft};
use crate::files::{replace_or_remove, sweep, write_text};
use crate::{Error, Result};

const FEATURES: [&str; 3] = ["feats.scp", "cmvn.scp", "feats.toml"];
/// The files that features are computed from.
const BEHIND_FEATURES: [&str; 4] = ["segments", "utt2spk", "wav.scp", "reco2file_and_channel"];

impl DataDir {
    /// Writes a data directory, sorted by ID as Kaldi wants it. Of the files that this can write,
    /// those with nothing to hold are removed, and so are features that no longer fit.
    ///
    /// # Errors
    /// When a name is repeated or holds white space, a text has a line break, a time is
    /// impossible, or writing fails.
    pub fn write(&self, directory: &Path) -> Result<()> {
        self.write_with(directory, Vec::new())
    }

    /// Takes away the file that makes `directory` a data directory, so that nothing reads it
    /// while it is out of date or half written.
    ///
    /// # Errors
    /// When that file cannot be removed.
    pub fn withdraw(directory: &Path) -> Result<()> {
        replace_or_remove(&directory.join("text"), "")
    }

    /// Writes it together with `more` files, by their names and contents.
    pub(super) fn write_with(&self, directory: &Path, more: Vec<(&str, String)>) -> Result<()> {
        let mut sorted: Vec<_> = self.utterances.iter().collect();
        sorted.sort_by_key(|utterance| &utterance.id);
        check_storable(&sorted).map_err(|cause| Error::content(directory, cause))?;
        let table = |value: &(dyn Fn(&Utterance) -> Option<String> + Sync)| -> String {
            sorted.par_iter().filter_map(|u| Some(format!("{} {}\n", u.id, value(u)?))).collect()
        };
        let (sources, channels) = self.audio_tables().map_err(Error::io(directory))?;
        let files = [
            ("annotations", table(&|u| self.annotated.then(|| bracket::format(u)))),
            ("utt2spk", table(&|u| u.speaker.clone())),
            ("spk2utt", speaker_table(&sorted)),
            ("utt2lang", table(&|u| Some(u.lang.map_or("und", Lang::code).into()))),
            ("segments", table(&segment)),
            ("words.ctm", sorted.par_iter().map(|u| word_times(u)).collect()),
            ("pos", table(&|u| self.pos.get(&u.id).cloned())),
            ("intended", table(&|u| Some(intended_words(self.intended.get(&u.id)?)))),
            ("conjunctions", table(&|u| Some(indices(self.conjunctions.get(&u.id)?)))),
            ("soft", table(&|u| Some(soft::format(self.soft.get(&u.id)?)))),
            ("wav.scp", sources),
            ("reco2file_and_channel", channels),
        ];
        std::fs::create_dir_all(directory).map_err(Error::io(directory))?;
        Self::withdraw(directory)?;
        let names = files.iter().chain(&more).map(|(name, _)| *name);
        sweep(directory, &names.chain(["text"]).collect::<Vec<_>>());
        let is_changed = |(name, content): &(&str, String)| {
            BEHIND_FEATURES.contains(name)
                && std::fs::read(directory.join(name)).unwrap_or_default() != content.as_bytes()
        };
        if files.iter().any(is_changed) {
            FEATURES.iter().try_for_each(|name| replace_or_remove(&directory.join(name), ""))?;
        }
        for (name, content) in files.into_iter().chain(more) {
            replace_or_remove(&directory.join(name), &content)?;
        }
        // Last, since a directory is not taken for a data directory until it has this.
        write_text(&directory.join("text"), &table(&|u| Some(u.text.clone())))
    }

    fn audio_tables(&self) -> std::io::Result<(String, String)> {
        let (mut sources, mut channels) = (String::new(), String::new());
        for (recording, audio) in &self.audio {
            let (source, file) = match &audio.source {
                AudioSource::File(path) => {
                    (std::path::absolute(path)?.display().to_string(), path.file_stem())
                }
                AudioSource::Archived(path, offset) => {
                    (format!("{}:{offset}", std::path::absolute(path)?.display()), None)
                }
                AudioSource::Command(command) => (format!("{command} |"), None),
            };
            let _ = writeln!(sources, "{recording} {source}");
            if let Some(channel) = audio.channel {
                let file = file.and_then(|stem| stem.to_str()).filter(|stem| is_name(stem));
                let letter = ('A'..='Z').nth(channel);
                let channel = letter.map_or_else(|| (channel + 1).to_string(), String::from);
                let _ = writeln!(channels, "{recording} {} {channel}", file.unwrap_or(recording));
            }
        }
        Ok((sources, channels))
    }
}

/// A zero-width space at the start of a file would be read as its byte order mark.
fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn check_storable(sorted: &[&Utterance]) -> std::result::Result<(), String> {
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0].id == pair[1].id) {
        return Err(format!("two utterances are named {}", pair[0].id));
    }
    for utterance in sorted {
        let names = [Some(&utterance.id), utterance.speaker.as_ref(), utterance.recording.as_ref()];
        if let Some(name) = names.into_iter().flatten().find(|name| !is_name(name)) {
            return Err(format!("\"{name}\" cannot be an ID: it is empty or holds white space"));
        }
        if utterance.text.contains(['\n', '\r']) {
            return Err(format!("the text of {} has a line break", utterance.id));
        }
        if let Some(Interval { start, end }) = impossible_time(utterance) {
            return Err(format!("{} cannot be spoken from {start:?} to {end:?} s", utterance.id));
        }
    }
    Ok(())
}

/// One that could not be read back. Words that are early or run backwards are mended in writing.
fn impossible_time(utterance: &Utterance) -> Option<Interval> {
    let fits = |seconds: f64| SECONDS.contains(&rounded(seconds));
    let segment = utterance.time.filter(|t| !(fits(t.start) && fits(t.end) && t.start <= t.end));
    let mut words = utterance.tokens.iter().filter_map(|token| token.time);
    segment.or_else(|| words.find(|time| !fits(time.start.max(time.end).max(0.0))))
}

fn speaker_table(sorted: &[&Utterance]) -> String {
    let mut speakers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for utterance in sorted {
        if let Some(speaker) = &utterance.speaker {
            speakers.entry(speaker).or_default().push(&utterance.id);
        }
    }
    speakers.iter().map(|(speaker, ids)| format!("{speaker} {}\n", ids.join(" "))).collect()
}

fn segment(utterance: &Utterance) -> Option<String> {
    Some(match (&utterance.recording, utterance.time) {
        (_, Some(time)) => {
            let recording = utterance.recording_or_id();
            format!("{recording} {:.3} {:.3}", rounded(time.start), rounded(time.end))
        }
        (recording, None) => format!("{} 0 -1", recording.as_ref()?),
    })
}

/// Times are rounded before they are subtracted, so that neighbouring words still touch.
fn rounded(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}

fn word_times(utterance: &Utterance) -> String {
    let offset = utterance.time.map_or(0.0, |time| rounded(time.start));
    let mut lines = String::new();
    for (index, token) in utterance.tokens.iter().enumerate() {
        if let Some(time) = token.time {
            let start = rounded(time.start).max(offset);
            let (start, duration) = (start - offset, rounded(time.end).max(start) - start);
            let (id, word) = (&utterance.id, utterance.word(index));
            let _ = writeln!(lines, "{id} 1 {start:.3} {duration:.3} {word}");
        }
    }
    lines
}

fn indices(tokens: &[usize]) -> String {
    tokens.iter().map(usize::to_string).collect::<Vec<_>>().join(" ")
}

fn intended_words(words: &[(usize, String)]) -> String {
    words.iter().map(|(index, word)| format!("{index}={word}")).collect::<Vec<_>>().join(" ")
}
