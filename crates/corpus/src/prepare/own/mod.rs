//! One's own recordings, annotated in ELAN, Praat or CHAT. `docs/own-data.md` gives the rules.

mod inline;
mod names;
mod placing;
mod recording;
mod repairs;
mod split;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use names::Meaning;
use rayon::prelude::*;
pub use split::Split;
use yodomi_formats::ReadOptions;
use yodomi_formats::annotation::Annotation;
use yodomi_transcript::Utterance;

use self::names::Names;
use self::recording::{Folders, Sound};
use super::{Prepared, UNLABELLED};
use crate::{Audio, AudioSource, Error, Result};

/// Every set that this can make.
pub const SETS: [&str; 4] = ["train", "dev", "test", UNLABELLED];
const EXTENSIONS: [&str; 3] = ["eaf", "textgrid", "cha"];
/// Spontaneous speech has a disfluency in every twenty words or so, so nobody has been through
/// this many tokens without a mark.
const LONGEST_UNMARKED: usize = 500;

/// How the files are read and divided.
pub struct Options<'a> {
    /// The encoding, language, tiers and speakers.
    pub read: ReadOptions,
    /// The user's own labels, and what they mean.
    pub labels: &'a [(String, Meaning)],
    /// What stays together in one set.
    pub split: Split,
    /// Whether speech without any mark is known to be fluent.
    pub unmarked_is_fluent: bool,
    /// Another folder to look for recordings in.
    pub audio: Option<&'a Path>,
    /// Finds the seconds in a recording. Without it, recordings are left out.
    pub duration: Option<&'a Duration>,
}

/// The seconds in an audio file, or why it cannot be read.
pub type Duration = dyn Fn(&Path) -> std::result::Result<f64, String> + Sync;

/// One annotation file, read.
struct Transcript {
    /// Its recording's ID.
    name: String,
    /// The set that its folder is named for.
    set: Option<&'static str>,
    /// Its recording, or without one its own path without the extension.
    source: PathBuf,
    has_audio: bool,
    /// Speakers have the names that the file gives them.
    annotated: Vec<Utterance>,
    unmarked: Vec<Utterance>,
    warnings: Vec<String>,
}

/// Prepares `train`, `dev`, `test` and `unlabelled` from the annotation files under `source`.
///
/// # Errors
/// When a folder cannot be listed, or there is too little annotated speech for three sets.
pub fn prepare(source: &Path, options: &Options<'_>) -> Result<Prepared> {
    let folders = Folders::list(source, options.audio, &EXTENSIONS)?;
    if folders.transcripts.is_empty() {
        return Err(Error::content(source, "found no *.eaf, *.TextGrid or *.cha files in it"));
    }
    let names = Names::with(options.labels);
    let read = |path: &PathBuf| read(path, &folders, &names, options);
    let (mut prepared, mut transcripts) = (Prepared::default(), Vec::new());
    for result in folders.transcripts.par_iter().map(read).collect::<Vec<_>>() {
        match result {
            Ok(transcript) => {
                transcript.warnings.iter().for_each(|warning| log::warn!("{warning}"));
                transcripts.push(transcript);
            }
            Err(error) => prepared.failures.push(error),
        }
    }
    let sets = match split::assign(&transcripts, options.split) {
        Ok(sets) => sets,
        Err(cause) if prepared.failures.is_empty() => return Err(Error::content(source, cause)),
        // What went wrong with the files is the cause.
        Err(_) => return Ok(prepared),
    };
    for (transcript, sets) in transcripts.into_iter().zip(sets) {
        transcript.add_to(&mut prepared, sets);
    }
    Ok(prepared)
}

fn read(
    path: &Path,
    folders: &Folders,
    names: &Names,
    options: &Options<'_>,
) -> Result<Transcript> {
    let Annotation { mut utterances, is_running, labels, media } =
        Annotation::read(path, &options.read, |name| names.get(name).is_some())?;
    let mut warnings = Vec::new();
    let mut warn = |warning: String| warnings.push(format!("{}: {warning}", path.display()));

    inline::read_marks(&mut utterances).map_err(|cause| Error::content(path, cause))?;
    let placed = placing::place(&utterances, &labels, names)
        .map_err(|(line, cause)| Error::line(path, line, cause))?;
    if let [first, ..] = placed.over_no_word[..] {
        let count = placed.over_no_word.len();
        warn(format!(
            "labels left out because no word is under them: {count}, first in line {first}"
        ));
    }
    let mut utterances = repairs::assemble(utterances, placed.marks, is_running);
    utterances.retain(|utterance| options.read.chooses(utterance) && !utterance.tokens.is_empty());
    if utterances.is_empty() {
        warn("it has no speech to read".into());
    }

    let found = folders.recording_of(path, &media);
    let sound = options.duration.and_then(|duration| {
        let sound = found.clone().and_then(|sound| sound.fit(&mut utterances, duration));
        sound
            .map_err(|cause| cause.map(|cause| warn(format!("{cause}; only its text is used"))))
            .ok()
    });
    let (annotated, unmarked) = match options.unmarked_is_fluent {
        true => (utterances, Vec::new()),
        false => set_unmarked_apart(utterances, &mut warn),
    };
    Ok(Transcript {
        name: folders.name_of(path),
        set: folders.top_folder(path).and_then(|folder| split::set_named(&folder)),
        source: found.map_or_else(|_| path.with_extension(""), |Sound { path, .. }| path),
        has_audio: sound.is_some(),
        annotated,
        unmarked,
        warnings,
    })
}

/// Divides a file's utterances into those that somebody has annotated, and the rest: all of a
/// speaker who has no mark, and any long stretch without one.
fn set_unmarked_apart(
    utterances: Vec<Utterance>,
    warn: &mut impl FnMut(String),
) -> (Vec<Utterance>, Vec<Utterance>) {
    let mut speakers: BTreeMap<Option<String>, Vec<Utterance>> = BTreeMap::new();
    for utterance in utterances {
        speakers.entry(utterance.speaker.clone()).or_default().push(utterance);
    }
    let (mut annotated, mut unmarked) = (Vec::new(), Vec::new());
    let is_bare = |utterance: &Utterance| utterance.disfluencies.is_empty();
    for (speaker, own) in speakers {
        for run in own.chunk_by(|a, b| is_bare(a) == is_bare(b)) {
            let tokens: usize = run.iter().map(|utterance| utterance.tokens.len()).sum();
            let is_all = run.len() == own.len();
            if !is_bare(&run[0]) || !is_all && tokens <= LONGEST_UNMARKED {
                annotated.extend_from_slice(run);
                continue;
            }
            let whose = speaker.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
            let from =
                if is_all { String::new() } else { format!(" from \"{:.40}\" on", run[0].text) };
            warn(format!(
                "nothing is marked in the {tokens} tokens{whose}{from}, so they go to {UNLABELLED}"
            ));
            unmarked.extend_from_slice(run);
        }
    }
    (annotated, unmarked)
}

impl Transcript {
    /// `sets` has the set of each annotated utterance.
    fn add_to(self, prepared: &mut Prepared, sets: Vec<&'static str>) {
        let annotated = self.annotated.into_iter().zip(sets);
        let all =
            annotated.chain(self.unmarked.into_iter().map(|utterance| (utterance, UNLABELLED)));
        for (count, (mut utterance, set)) in (1..).zip(all) {
            // "A" or "CHI" is another voice in each recording.
            let speaker = match &utterance.speaker {
                Some(speaker) => as_id(&format!("{}-{speaker}", self.name)),
                None => self.name.clone(),
            };
            utterance.id = format!("{speaker}-{count:05}");
            utterance.speaker = Some(speaker);
            utterance.text = utterance.text.replace(['\n', '\r'], " ");
            // Without a time, an utterance would be taken for the whole recording.
            utterance.time.take_if(|time| time.end - time.start < recording::SHORTEST_S);
            if utterance.time.is_none() {
                utterance.tokens.iter_mut().for_each(|token| token.time = None);
            }
            utterance.recording = utterance.time.map(|_| self.name.clone());
            let data = prepared.set(set);
            if self.has_audio && utterance.recording.is_some() {
                let audio = Audio { source: AudioSource::File(self.source.clone()), channel: None };
                data.audio.insert(self.name.clone(), audio);
            }
            data.utterances.push(utterance);
        }
    }
}

fn as_id(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || std::path::is_separator(c), "_")
}
