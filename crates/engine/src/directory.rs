//! Labelling a data directory, from its stored features or from its audio.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use yodomi_corpus::{Audio, AudioSource, DataDir};
use yodomi_features::{Channel, FeatureStore, Kind, Recording, Selection, Settings};
use yodomi_ops::Matrix;
use yodomi_transcript::{Interval, Lang, Utterance};

use crate::soundtrack::Track;
use crate::{Engine, Error, Options, Sound, Soundtrack};

/// The sound of a data directory, for labelling it a part at a time.
pub struct Directory {
    path: PathBuf,
    has_audio: bool,
    allow_commands: bool,
    /// Read when a model first listens.
    features: OnceLock<Option<Stored>>,
    /// Why recordings could not be aligned, by their IDs.
    failures: Mutex<BTreeMap<String, Error>>,
}

/// What an utterance's labels depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// Only itself.
    Utterance,
    /// All its speaker's utterances, whose audio is normalised together.
    Speaker,
    /// Those, and all that are aligned with its recording.
    SpeakerAndRecording,
}

impl Directory {
    /// The directory at `path`. A piped command in its `wav.scp` runs only with `allow_commands`.
    pub fn new(path: &Path, has_audio: bool, allow_commands: bool) -> Self {
        let (features, failures) = (OnceLock::new(), Mutex::default());
        Self { path: path.to_owned(), has_audio, allow_commands, features, failures }
    }

    /// An error for each recording that could not be aligned. Its utterances were labelled without it.
    pub fn into_failures(self) -> Vec<Error> {
        let failures = self.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        let name = |id| format!("{}: recording {id}", self.path.display());
        let named =
            |(id, cause): (_, Error)| Error::Audio { name: name(id), cause: cause.to_string() };
        failures.into_iter().map(named).collect()
    }

    #[cfg(feature = "listen")]
    pub(crate) fn note_failure(&self, recording: String, cause: Error) {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner).insert(recording, cause);
    }

    fn features(&self) -> Result<Option<&Stored>, Error> {
        if let Some(features) = self.features.get() {
            return Ok(features.as_ref());
        }
        let store = FeatureStore::exists(&self.path).then(|| FeatureStore::open(&self.path));
        let stored = store.transpose()?.map(Stored);
        Ok(self.features.get_or_init(|| stored).as_ref())
    }

    fn refuse(&self, cause: String) -> Error {
        Error::Audio { name: self.path.display().to_string(), cause }
    }

    pub(crate) fn open(&self, audio: &Audio) -> Result<(Recording, Channel), Error> {
        if let AudioSource::Command(command) = &audio.source
            && !self.allow_commands
        {
            let cause = format!("wav.scp would run `{command}`; allow that with --allow-commands");
            return Err(self.refuse(cause));
        }
        let recording = audio.source.open().map_err(yodomi_features::Error::from)?;
        let channel = audio.channel.filter(|_| recording.channels() > 1);
        Ok((recording, channel.map_or(Channel::Mix, Channel::Index)))
    }
}

impl Engine {
    /// Labels the utterances of `data`, which was read from `path`. It uses the directory's features
    /// if they suit the model, and otherwise its audio. A piped command in `wav.scp` runs only
    /// with `allow_commands`.
    ///
    /// # Errors
    /// As for [`Engine::label`]. If a recording cannot be aligned, the others are labelled first.
    pub fn label_directory(
        &self,
        path: &Path,
        data: &mut DataDir,
        allow_commands: bool,
        options: &Options,
    ) -> Result<(), Error> {
        let directory = Directory::new(path, !data.audio.is_empty(), allow_commands);
        self.label_part(&directory, data, options)?;
        directory.into_failures().into_iter().next().map_or(Ok(()), Err)
    }

    /// What a part of `directory` must hold whole, to be labelled as if all were.
    ///
    /// # Errors
    /// When a model or the directory's features cannot be read.
    pub fn context_in(&self, directory: &Directory) -> Result<Context, Error> {
        if !directory.has_audio {
            return Ok(Context::Utterance);
        }
        #[cfg(feature = "listen")]
        if self.listener.is_some() {
            return Ok(Context::SpeakerAndRecording);
        }
        for model in [Lang::En, Lang::Ja].into_iter().filter_map(|lang| self.model_for(Some(lang)))
        {
            if let Some(ear) = model.detector()?.hearing() {
                let needed = settings(ear.is_pretrained(), ear.sample_rate());
                if directory.features()?.is_none_or(|stored| stored.0.settings() != needed) {
                    return Ok(Context::Speaker);
                }
            }
        }
        Ok(Context::Utterance)
    }

    /// Like [`Engine::label_directory`], for some of its utterances with their [`Context`].
    /// The recordings that cannot be aligned are left to [`Directory::into_failures`].
    ///
    /// # Errors
    /// As for [`Engine::label`].
    pub fn label_part(
        &self,
        directory: &Directory,
        data: &mut DataDir,
        options: &Options,
    ) -> Result<(), Error> {
        let audio: Vec<_> = data.utterances.iter().map(|u| data.audio_of(u).cloned()).collect();
        #[cfg(feature = "listen")]
        if let Some(listener) = &self.listener {
            let mut audio = audio;
            Self::align_directory(listener, directory, &mut data.utterances, &mut audio);
            return crate::real_speech::keeping_fillers(&mut data.utterances, |utterances| {
                self.label_segments(directory, &audio, utterances, options)
            });
        }
        self.label_segments(directory, &audio, &mut data.utterances, options)
    }

    /// `audio` is that of each utterance.
    fn label_segments(
        &self,
        directory: &Directory,
        audio: &[Option<Audio>],
        all: &mut [Utterance],
        options: &Options,
    ) -> Result<(), Error> {
        let Some(sample_rate) = self.sample_rate(all)? else {
            return self.label(all, None, options);
        };
        let is_pretrained = self.hears_pretrained(all);
        match directory.features()? {
            Some(stored) if stored.0.settings() == settings(is_pretrained, sample_rate) => {
                return self.label(all, Some(stored), options);
            }
            Some(_) if !directory.has_audio => {
                let kind = if is_pretrained { "wav2vec2" } else { "full" };
                return Err(directory.refuse(format!(
                    "the model needs features made with --kind {kind} --sample-rate {sample_rate}"
                )));
            }
            _ if !directory.has_audio => return self.label(all, None, options),
            _ => {}
        }
        let encoder = self.encoder_for(all)?;

        // Normalisation needs all of a speaker's frames first, so the speaker is the unit of work.
        let mut speakers: BTreeMap<String, (Vec<usize>, Vec<Utterance>)> = BTreeMap::new();
        for (index, utterance) in all.iter().enumerate() {
            let (indices, utterances) =
                speakers.entry(utterance.speaker_or_id().to_owned()).or_default();
            indices.push(index);
            utterances.push(utterance.clone());
        }
        let label_speaker = |indices: &[usize], utterances: &mut Vec<Utterance>| {
            let mut soundtrack = Soundtrack::empty(encoder.clone());
            let mut done = 0;
            for run in utterances.chunk_by(|a, b| a.recording == b.recording) {
                done += run.len();
                let Some(audio) = &audio[indices[done - 1]] else { continue };
                let (mut recording, channel) = directory.open(audio)?;
                for utterance in run {
                    let selection = Selection {
                        channel,
                        seconds: utterance.time.map(|time| time.start..time.end),
                        sample_rate: Some(sample_rate),
                    };
                    (soundtrack.add(Some(utterance.id.clone()), &mut recording, &selection))
                        .map_err(|cause| Error::Utterance {
                            id: utterance.id.clone(),
                            cause: cause.to_string(),
                        })?;
                }
            }
            self.label(utterances, Some(&soundtrack), options)
        };
        let results: Vec<Result<(), Error>> = speakers
            .par_iter_mut()
            .map(|(_, (indices, utterances))| label_speaker(indices, utterances))
            .collect();
        results.into_iter().collect::<Result<(), Error>>()?;
        for (index, utterance) in speakers
            .into_values()
            .flat_map(|(indices, utterances)| indices.into_iter().zip(utterances))
        {
            all[index] = utterance;
        }
        Ok(())
    }
}

fn settings(is_pretrained: bool, sample_rate: u32) -> Settings {
    Settings { kind: if is_pretrained { Kind::Wav2vec2 } else { Kind::Full }, sample_rate }
}

struct Stored(FeatureStore);

fn track(utterance: &Utterance, frames: usize) -> Track {
    Track { offset: 0, frames, start: utterance.time.map_or(0.0, |time| time.start) }
}

impl Sound for Stored {
    fn extent(&self, utterance: &Utterance) -> Result<Option<Interval>, Error> {
        let frames = self
            .0
            .contains(&utterance.id)
            .then(|| self.0.frame_count(&utterance.id))
            .transpose()?;
        Ok(frames.map(|frames| track(utterance, frames).extent()))
    }

    fn is_segmented(&self) -> bool {
        true
    }

    fn is_pretrained(&self) -> bool {
        self.0.settings().kind == Kind::Wav2vec2
    }

    fn frames(&self, utterance: &Utterance, time: Interval) -> Result<Matrix, Error> {
        let all = self.0.normalised(&utterance.id, utterance.speaker_or_id())?;
        let frames = all.slice(track(utterance, all.len()).rows(time), 0..all.columns());
        Ok(Matrix::new(frames.len(), frames.columns(), frames.into_vec()))
    }
}
