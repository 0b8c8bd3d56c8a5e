//! Labelling with the pretrained recognisers, which time the words and hear unwritten fillers.

use std::collections::BTreeMap;
use std::sync::Arc;

use yodomi_corpus::Audio;
use yodomi_dictionary::Dictionary;
use yodomi_features::{Channel, Recording};
use yodomi_formats::Document;
use yodomi_listen::{ListenOptions, Listener};
use yodomi_model::ModelFile;
use yodomi_transcript::{Lang, Utterance};

use crate::{BUILT_IN, Directory, Engine, Error, Options, plain_text};

impl Engine {
    /// Adds the pretrained recognisers, and first downloads any that are missing. From then on,
    /// labelling with audio takes the times of words from the recording, adds the fillers that the
    /// transcript lacks, and refuses a transcript of another recording.
    ///
    /// # Errors
    /// When a recogniser is damaged, or is missing and cannot be downloaded.
    pub fn listening(mut self, options: &ListenOptions) -> Result<Self, Error> {
        let japanese = BUILT_IN.iter().find(|(_, lang, _)| *lang == Lang::Ja);
        let dictionary =
            japanese.and_then(|(.., bytes)| Dictionary::load(&ModelFile::parse(bytes).ok()?).ok());
        self.listener = Some(Arc::new(Listener::load(options, dictionary)?));
        Ok(self)
    }

    /// Makes a plain transcript of a recording, a sentence to a line, with times and labels.
    ///
    /// # Errors
    /// When the engine is not [listening](Engine::listening), or the recording is unreadable or in
    /// another language.
    pub fn transcribe(
        &self,
        recording: &mut Recording,
        channel: Channel,
        lang: Option<Lang>,
        options: &Options,
    ) -> Result<Document, Error> {
        let listener = self.listener.as_ref().ok_or(Error::NotListening)?;
        let channel = recording.audible(channel).map_err(yodomi_features::Error::from)?;
        let mut utterances = listener.transcribe(recording, channel, lang)?;
        if !utterances.is_empty() {
            let options = Options { running: true, ..*options };
            keeping_fillers(&mut utterances, |utterances| {
                self.label_in(utterances, recording, channel, &options)
            })?;
        }
        let text: String =
            utterances.iter().flat_map(|utterance| [&utterance.text, "\n"]).collect();
        let mut document = Document::from_bytes(text.as_bytes(), recording.name(), &plain_text())?;
        document
            .utterances_mut()
            .iter_mut()
            .zip(utterances)
            .for_each(|(line, utterance)| *line = utterance);
        Ok(document)
    }

    /// Aligns each recording and channel of a data directory with its utterances. One that fails
    /// is noted in `directory`, and is taken out of `audio`.
    pub(crate) fn align_directory(
        listener: &Listener,
        directory: &Directory,
        utterances: &mut [Utterance],
        audio: &mut [Option<Audio>],
    ) {
        let mut recordings: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, utterance) in utterances.iter_mut().enumerate() {
            utterance.disfluencies.clear();
            recordings.entry(utterance.recording_or_id().to_owned()).or_default().push(index);
        }
        for (name, indices) in recordings {
            let Some(source) = &audio[indices[0]] else { continue };
            let mut own: Vec<Utterance> =
                indices.iter().map(|&index| utterances[index].clone()).collect();
            let aligned = directory.open(source).and_then(|(mut recording, channel)| {
                let channel = recording.audible(channel).map_err(yodomi_features::Error::from)?;
                Ok(listener.align(&mut own, &mut recording, channel)?)
            });
            if let Err(cause) = aligned {
                directory.note_failure(name, cause);
                indices.iter().for_each(|&index| audio[index] = None);
                continue;
            }
            for (index, utterance) in indices.into_iter().zip(own) {
                // Stored features are cut to the segments.
                let time = utterances[index].time;
                utterances[index] = Utterance { time, ..utterance };
            }
        }
    }
}

/// Runs `label`, which replaces the disfluencies, and then puts back the fillers that were heard.
pub(crate) fn keeping_fillers<T>(
    utterances: &mut [Utterance],
    label: impl FnOnce(&mut [Utterance]) -> Result<T, Error>,
) -> Result<T, Error> {
    let heard: Vec<_> =
        utterances.iter_mut().map(|u| std::mem::take(&mut u.disfluencies)).collect();
    let result = label(utterances)?;
    for (utterance, heard) in utterances.iter_mut().zip(heard) {
        utterance.disfluencies.extend(heard);
        utterance.sort_disfluencies();
    }
    Ok(result)
}
