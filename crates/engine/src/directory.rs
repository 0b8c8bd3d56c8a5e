//! Labelling a data directory, from its stored features or from its audio.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use yodomi_corpus::{Audio, AudioSource, DataDir};
use yodomi_features::{Channel, FeatureStore, Kind, Recording, Selection, Settings};
use yodomi_ops::Matrix;
use yodomi_transcript::{Interval, Utterance};

use crate::soundtrack::Track;
use crate::{Engine, Error, Options, Sound, Soundtrack};

fn speaker(utterance: &Utterance) -> &str {
    utterance.speaker.as_deref().unwrap_or(&utterance.id)
}

/// Where a data directory's audio is.
struct Directory<'a> {
    path: &'a Path,
    /// That of each utterance.
    audio: Vec<Option<Audio>>,
    allow_commands: bool,
}

impl Directory<'_> {
    fn refuse(&self, cause: String) -> Error {
        Error::Audio { name: self.path.display().to_string(), cause }
    }

    fn open(&self, audio: &Audio) -> Result<(Recording, Channel), Error> {
        let recording = match &audio.source {
            AudioSource::File(file) => Recording::open(file),
            AudioSource::Command(command) if self.allow_commands => {
                Recording::from_command(command)
            }
            AudioSource::Command(command) => {
                return Err(self.refuse(format!(
                    "wav.scp would run `{command}`; allow that with --allow-commands"
                )));
            }
        };
        let recording = recording.map_err(yodomi_features::Error::from)?;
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
    /// As for [`Engine::label`].
    pub fn label_directory(
        &self,
        path: &Path,
        data: &mut DataDir,
        allow_commands: bool,
        options: &Options,
    ) -> Result<(), Error> {
        let audio: Vec<_> = data.utterances.iter().map(|u| data.audio_of(u).cloned()).collect();
        let directory = Directory { path, audio, allow_commands };
        #[cfg(feature = "listen")]
        if let Some(listener) = &self.listener {
            let open = |audio: &Audio| directory.open(audio);
            Self::align_directory(listener, &mut data.utterances, &directory.audio, open)?;
            let label = |utterances: &mut _| self.label_segments(&directory, utterances, options);
            return crate::real_speech::keeping_fillers(&mut data.utterances, label);
        }
        self.label_segments(&directory, &mut data.utterances, options)
    }

    fn label_segments(
        &self,
        directory: &Directory<'_>,
        all: &mut [Utterance],
        options: &Options,
    ) -> Result<(), Error> {
        let Some(sample_rate) = self.sample_rate(all)? else {
            return self.label(all, None, options);
        };
        let (path, has_audio) = (directory.path, directory.audio.iter().any(Option::is_some));
        let (kind, name) = if self.hears_pretrained(all) {
            (Kind::Wav2vec2, "wav2vec2")
        } else {
            (Kind::Full, "full")
        };
        match FeatureStore::exists(path).then(|| FeatureStore::open(path)).transpose()? {
            Some(store) if store.settings() == (Settings { kind, sample_rate }) => {
                return self.label(all, Some(&Stored(store)), options);
            }
            Some(_) if !has_audio => {
                return Err(directory.refuse(format!(
                    "the model needs features made with --kind {name} --sample-rate {sample_rate}"
                )));
            }
            _ if !has_audio => return self.label(all, None, options),
            _ => {}
        }
        let encoder = self.encoder_for(all)?;

        // Normalisation needs all of a speaker's frames first, so the speaker is the unit of work.
        let mut speakers: BTreeMap<String, (Vec<usize>, Vec<Utterance>)> = BTreeMap::new();
        for (index, utterance) in all.iter().enumerate() {
            let (indices, utterances) = speakers.entry(speaker(utterance).to_owned()).or_default();
            indices.push(index);
            utterances.push(utterance.clone());
        }
        let label_speaker = |indices: &[usize], utterances: &mut Vec<Utterance>| {
            let mut soundtrack = Soundtrack::empty(encoder.clone());
            let mut done = 0;
            for run in utterances.chunk_by(|a, b| a.recording == b.recording) {
                done += run.len();
                let Some(audio) = &directory.audio[indices[done - 1]] else { continue };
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
        let all = self.0.normalised(&utterance.id, speaker(utterance))?;
        let frames = all.slice(track(utterance, all.len()).rows(time), 0..all.columns());
        Ok(Matrix::new(frames.len(), frames.columns(), frames.into_vec()))
    }
}
