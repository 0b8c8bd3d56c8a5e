//! Making data directories from others, with the files that only other programs understand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use yodomi_transcript::Utterance;

use super::DataDir;
use super::table::Table;
use crate::files::read_text;
use crate::{Error, Result};

const FEATURE_SETTINGS: &str = "feats.toml";

/// What the first column of a table names.
#[derive(Clone, Copy)]
enum Key {
    Utterance,
    Speaker,
    Recording,
}

/// The tables that are carried along unread.
const CARRIED: [(&str, Key); 8] = [
    ("feats.scp", Key::Utterance),
    ("vad.scp", Key::Utterance),
    ("utt2dur", Key::Utterance),
    ("utt2num_frames", Key::Utterance),
    ("cmvn.scp", Key::Speaker),
    ("spk2gender", Key::Speaker),
    ("spk2voice", Key::Speaker),
    ("reco2dur", Key::Recording),
];

impl Key {
    fn of(self, utterance: &Utterance) -> &str {
        match self {
            Key::Utterance => &utterance.id,
            Key::Speaker => utterance.speaker_or_id(),
            Key::Recording => utterance.recording_or_id(),
        }
    }
}

/// A data directory together with its features and Kaldi's other tables.
#[derive(Debug)]
pub struct Bundle {
    /// What Yodomi reads of it.
    pub data: DataDir,
    origin: PathBuf,
    tables: [BTreeMap<String, String>; CARRIED.len()],
    feature_settings: Option<String>,
}

impl Bundle {
    /// Reads a directory.
    ///
    /// # Errors
    /// As for [`DataDir::read`].
    pub fn read(directory: &Path) -> Result<Self> {
        let data = DataDir::read(directory)?;
        let mut tables: [BTreeMap<_, _>; CARRIED.len()] = Default::default();
        for (rows, (name, _)) in tables.iter_mut().zip(CARRIED) {
            let table = Table::read(directory, name)?;
            rows.extend(table.index()?.values().map(|row| (row.key.into(), row.value.into())));
        }
        let settings = directory.join(FEATURE_SETTINGS);
        let feature_settings = settings.exists().then(|| read_text(&settings)).transpose()?;
        Ok(Self { data, origin: directory.into(), tables, feature_settings })
    }

    /// Writes some of the utterances, with whatever belongs to them, and returns that part.
    /// Feature archives stay where they are.
    ///
    /// # Errors
    /// As for [`DataDir::write`].
    pub fn write_part(&self, utterances: &[&Utterance], directory: &Path) -> Result<DataDir> {
        let mut part = DataDir { annotated: self.data.annotated, ..DataDir::default() };
        for &utterance in utterances {
            let id = &utterance.id;
            part.audio
                .extend(utterance.recording.clone().zip(self.data.audio_of(utterance).cloned()));
            part.pos.extend(self.data.pos.get(id).map(|tags| (id.clone(), tags.clone())));
            part.intended
                .extend(self.data.intended.get(id).map(|words| (id.clone(), words.clone())));
            part.conjunctions
                .extend(self.data.conjunctions.get(id).map(|at| (id.clone(), at.clone())));
            part.soft.extend(self.data.soft.get(id).map(|labels| (id.clone(), labels.clone())));
            part.utterances.push(utterance.clone());
        }
        let mut more = vec![(FEATURE_SETTINGS, self.feature_settings.clone().unwrap_or_default())];
        for (rows, (name, key)) in self.tables.iter().zip(CARRIED) {
            let keys: FxHashSet<_> = utterances.iter().map(|utterance| key.of(utterance)).collect();
            let kept = rows.iter().filter(|(key, _)| keys.contains(key.as_str()));
            more.push((name, kept.map(|(key, value)| format!("{key} {value}\n")).collect()));
        }
        part.write_with(directory, more)?;
        Ok(part)
    }

    /// Divides the utterances into `count` parts of about as many tokens, keeping each speaker's
    /// together.
    ///
    /// # Errors
    /// When there are fewer speakers than parts.
    pub fn split(&self, count: usize) -> Result<Vec<Vec<&Utterance>>> {
        let mut speakers: BTreeMap<&str, (usize, Vec<&Utterance>)> = BTreeMap::new();
        for utterance in &self.data.utterances {
            let (size, utterances) = speakers.entry(Key::Speaker.of(utterance)).or_default();
            *size += utterance.tokens.len().max(1);
            utterances.push(utterance);
        }
        if speakers.len() < count {
            let cause = format!("its {} speakers cannot fill {count} parts", speakers.len());
            return Err(Error::content(&self.origin, cause));
        }
        let mut speakers: Vec<_> = speakers.into_values().collect();
        speakers.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
        let mut parts = vec![(0, Vec::new()); count];
        for (size, utterances) in speakers {
            if let Some((total, part)) = parts.iter_mut().min_by_key(|(total, _)| *total) {
                *total += size;
                part.extend(utterances);
            }
        }
        Ok(parts.into_iter().map(|(_, part)| part).collect())
    }

    /// Puts `prefix` before the name of every utterance, speaker and recording.
    pub fn add_prefix(&mut self, prefix: &str) {
        fn rename<M, V>(map: &mut M, prefix: &str)
        where
            M: Default + IntoIterator<Item = (String, V)> + FromIterator<(String, V)>,
        {
            let entries = std::mem::take(map).into_iter();
            *map = entries.map(|(key, value)| (format!("{prefix}{key}"), value)).collect();
        }
        for Utterance { id, speaker, recording, .. } in &mut self.data.utterances {
            for name in [Some(id), speaker.as_mut(), recording.as_mut()].into_iter().flatten() {
                name.insert_str(0, prefix);
            }
        }
        rename(&mut self.data.audio, prefix);
        rename(&mut self.data.pos, prefix);
        rename(&mut self.data.intended, prefix);
        rename(&mut self.data.conjunctions, prefix);
        rename(&mut self.data.soft, prefix);
        self.tables.iter_mut().for_each(|table| rename(table, prefix));
    }

    /// Adds another directory.
    ///
    /// # Errors
    /// When a name means different things in the two, their features are of different kinds, or
    /// only one is annotated.
    pub fn combine(&mut self, other: Self) -> Result<()> {
        // An empty shard has no annotations file, and goes with anything.
        if self.data.utterances.is_empty() {
            self.data.annotated = other.data.annotated;
        }
        if let Some(cause) = self.conflict(&other) {
            return Err(Error::content(&other.origin, cause));
        }
        self.data.append(other.data);
        self.tables.iter_mut().zip(other.tables).for_each(|(ours, theirs)| ours.extend(theirs));
        self.feature_settings = self.feature_settings.take().or(other.feature_settings);
        Ok(())
    }

    fn conflict(&self, other: &Self) -> Option<String> {
        if self.data.annotated != other.data.annotated && !other.data.utterances.is_empty() {
            return Some("annotated and unannotated utterances cannot share a directory".into());
        }
        if let (Some(ours), Some(theirs)) = (&self.feature_settings, &other.feature_settings)
            && ours != theirs
        {
            return Some(format!("its {FEATURE_SETTINGS} differs from an earlier directory's"));
        }
        let clash = |what: &str, name: &str| {
            format!("{what} {name} clashes with an earlier directory's; --prefix renames them")
        };
        let ids: FxHashSet<_> = self.data.utterances.iter().map(|u| &u.id).collect();
        let recordings: FxHashSet<_> =
            self.data.utterances.iter().flat_map(|u| &u.recording).collect();
        for utterance in &other.data.utterances {
            if ids.contains(&utterance.id) {
                return Some(clash("utterance", &utterance.id));
            }
            if let Some(name) =
                utterance.recording.as_ref().filter(|name| recordings.contains(name))
                && self.data.audio.get(name) != other.data.audio.get(name)
            {
                return Some(clash("the audio of", name));
            }
        }
        self.tables.iter().zip(&other.tables).zip(CARRIED).find_map(
            |((ours, theirs), (name, _))| {
                let differs =
                    |&(key, value): &(&String, &String)| ours.get(key).is_some_and(|v| v != value);
                Some(clash(&format!("the line in {name} for"), theirs.iter().find(differs)?.0))
            },
        )
    }
}
