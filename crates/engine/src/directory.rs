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
        let Some(sample_rate) = self.sample_rate(&data.utterances)? else {
            return self.label(&mut data.utterances, None, options);
        };
        let refuse = |cause: String| Error::Audio { name: path.display().to_string(), cause };
        match FeatureStore::exists(path).then(|| FeatureStore::open(path)).transpose()? {
            Some(store) if store.settings() == (Settings { kind: Kind::Full, sample_rate }) => {
                return self.label(&mut data.utterances, Some(&Stored(store)), options);
            }
            Some(_) if data.audio.is_empty() => {
                return Err(refuse(format!(
                    "the model needs features made with --kind full --sample-rate {sample_rate}"
                )));
            }
            _ if data.audio.is_empty() => return self.label(&mut data.utterances, None, options),
            _ => {}
        }
        let open = |audio: &Audio| match &audio.source {
            AudioSource::File(file) => {
                Ok(Recording::open(file).map_err(yodomi_features::Error::from)?)
            }
            AudioSource::Command(command) if allow_commands => {
                Ok(Recording::from_command(command).map_err(yodomi_features::Error::from)?)
            }
            AudioSource::Command(command) => Err(refuse(format!(
                "wav.scp would run `{command}`; allow that with --allow-commands"
            ))),
        };

        // Normalisation needs all of a speaker's frames first, so the speaker is the unit of work.
        let mut speakers: BTreeMap<String, (Vec<usize>, Vec<Utterance>)> = BTreeMap::new();
        for (index, utterance) in data.utterances.iter().enumerate() {
            let (indices, utterances) = speakers.entry(speaker(utterance).to_owned()).or_default();
            indices.push(index);
            utterances.push(utterance.clone());
        }
        let label_speaker = |utterances: &mut Vec<Utterance>| {
            let mut soundtrack = Soundtrack::empty();
            for run in utterances.chunk_by(|a, b| a.recording == b.recording) {
                let Some(audio) = data.audio_of(&run[0]) else { continue };
                let mut recording = open(audio)?;
                let channel = audio
                    .channel
                    .filter(|_| recording.channels() > 1)
                    .map_or(Channel::Mix, Channel::Index);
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
        let results: Vec<Result<(), Error>> =
            speakers.par_iter_mut().map(|(_, (_, utterances))| label_speaker(utterances)).collect();
        results.into_iter().collect::<Result<(), Error>>()?;
        for (index, utterance) in speakers
            .into_values()
            .flat_map(|(indices, utterances)| indices.into_iter().zip(utterances))
        {
            data.utterances[index] = utterance;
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

    fn frames(&self, utterance: &Utterance, time: Interval) -> Result<Matrix, Error> {
        let all = self.0.normalised(&utterance.id, speaker(utterance))?;
        let frames = all.slice(track(utterance, all.len()).rows(time), 0..all.columns());
        Ok(Matrix::new(frames.len(), frames.columns(), frames.into_vec()))
    }
}
