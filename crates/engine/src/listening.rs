//! Labelling a transcript with its recording, and showing what the model heard.

use yodomi_features::{Channel, Recording, SpeechEncoder};
use yodomi_formats::{Document, PageAudio, TokenAttention};
use yodomi_model::Input;
use yodomi_transcript::{Interval, Utterance};

use crate::passage::Passage;
use crate::sound::{FRAMES_PER_SECOND, within};
use crate::{Engine, Error, Options, Sound, Soundtrack, window};

const MEL_BINS: usize = 40;
/// The columns of the warped correlation, which falls with voicing, and of the normalised log pitch.
const VOICING: usize = 120;
const PITCH: usize = 121;
const PICTURE_PIECE_SECONDS: f64 = 60.0;

impl Engine {
    /// Labels a whole document with the recording in which it is spoken, and returns that
    /// recording's features. `None` means that no model listened, and the text alone was used.
    /// An engine that is `listening` first aligns the two with the pretrained recognisers.
    ///
    /// # Errors
    /// As for [`Engine::label`], and when the document covers several recordings.
    pub fn label_with_audio(
        &self,
        document: &mut Document,
        recording: &mut Recording,
        channel: Channel,
        options: &Options,
    ) -> Result<Option<Soundtrack>, Error> {
        let options = Options { running: document.is_running(), ..*options };
        let utterances = document.utterances_mut();
        let mut names = utterances.iter().filter_map(|utterance| utterance.recording.as_ref());
        if let Some((first, other)) =
            names.next().and_then(|first| Some((first, names.find(|&other| other != first)?)))
        {
            let cause = format!(
                "the transcript covers several recordings ({first}, {other}); use a data directory"
            );
            return Err(Error::Audio { name: recording.name().to_owned(), cause });
        }
        let channel = recording.audible(channel).map_err(yodomi_features::Error::from)?;
        #[cfg(feature = "listen")]
        if let Some(listener) = &self.listener {
            listener.align(utterances, recording, channel)?;
            let label =
                |utterances: &mut _| self.label_in(utterances, recording, channel, &options);
            return crate::real_speech::keeping_fillers(utterances, label);
        }
        self.label_in(utterances, recording, channel, &options)
    }

    pub(crate) fn label_in(
        &self,
        utterances: &mut [Utterance],
        recording: &mut Recording,
        channel: Channel,
        options: &Options,
    ) -> Result<Option<Soundtrack>, Error> {
        let encoder = self.encoder_for(utterances)?;
        let soundtrack = self
            .sample_rate(utterances)?
            .map(|rate| Soundtrack::through(encoder, recording, channel, rate, utterances))
            .transpose()?;
        self.label(
            utterances,
            soundtrack.as_ref().map(|soundtrack| soundtrack as &dyn Sound),
            options,
        )?;
        Ok(soundtrack)
    }

    /// The pretrained encoder, if the utterances' models hear through it.
    pub(crate) fn encoder_for(
        &self,
        utterances: &[Utterance],
    ) -> Result<Option<SpeechEncoder>, Error> {
        if !self.hears_pretrained(utterances) {
            return Ok(None);
        }
        #[cfg(feature = "listen")]
        if let Some(listener) = &self.listener {
            return Ok(Some(listener.encoder()));
        }
        Err(Error::NotListening)
    }

    /// Adds the spectrogram, the pitch and the attention to a page's audio, once `utterances` are labelled.
    ///
    /// # Errors
    /// When the features cannot be read.
    pub fn illustrate(
        &self,
        utterances: &[Utterance],
        soundtrack: &Soundtrack,
        page: &mut PageAudio,
    ) -> Result<(), Error> {
        let anyone = Utterance::default();
        let Some(extent) = soundtrack.extent(&anyone)? else { return Ok(()) };
        let pieces =
            if soundtrack.is_pretrained() { 0.0 } else { extent.end / PICTURE_PIECE_SECONDS };
        for piece in 0..pieces.ceil() as usize {
            let start = piece as f64 * PICTURE_PIECE_SECONDS;
            let frames = soundtrack
                .frames(&anyone, Interval { start, end: start + PICTURE_PIECE_SECONDS })?;
            page.picture.extend((0..frames.rows()).map(|frame| picture_column(frames.row(frame))));
        }

        for (index, utterance) in
            utterances.iter().enumerate().filter(|(_, utterance)| !utterance.tokens.is_empty())
        {
            let detector =
                self.model_for(utterance.lang).map(|model| model.detector()).transpose()?;
            let times: Option<Vec<Interval>> =
                utterance.tokens.iter().map(|token| token.time).collect();
            let Some((ear, times)) = detector.and_then(|detector| detector.hearing()).zip(times)
            else {
                continue;
            };
            let passage = Passage::all(utterances, &[index], false).remove(0);
            for window in window::of_speech(&times) {
                let Some(time) = window.time.map(|time| within(time, extent)) else { continue };
                let (excerpt, frames) = (
                    passage.excerpt(utterances, window.tokens.clone()),
                    soundtrack.frames(utterance, time)?,
                );
                let attention = ear.attention(Input { utterance: &excerpt, frames: Some(&frames) });
                for token in window.core.filter(|_| attention.cols() > 0) {
                    let (skipped, weights) = trimmed(attention.row(token - window.tokens.start));
                    let start = time.start + skipped as f64 / FRAMES_PER_SECOND;
                    page.attention.push(TokenAttention {
                        utterance: utterance.id.clone(),
                        text: utterance.word(token).to_owned(),
                        start,
                        weights,
                    });
                }
            }
        }
        Ok(())
    }
}

/// The features are normalised, so a fixed scale suits any recording.
fn picture_column(frame: &[f32]) -> [u8; MEL_BINS + 1] {
    std::array::from_fn(|bin| match bin {
        MEL_BINS if frame[VOICING] > -0.3 => 0,
        MEL_BINS => (128.0 + 50.0 * frame[PITCH]).max(1.0) as u8,
        _ => (80.0 + 65.0 * frame[bin]) as u8,
    })
}

/// Weights as bytes without their leading and trailing zeros, and how many led.
fn trimmed(weights: &[f32]) -> (usize, Vec<u8>) {
    let peak = weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let mut bytes: Vec<u8> = weights.iter().map(|weight| (255.0 * weight / peak) as u8).collect();
    bytes.truncate(bytes.iter().rposition(|&byte| byte > 0).map_or(0, |last| last + 1));
    let skipped = bytes.iter().take_while(|&&byte| byte == 0).count();
    (skipped, bytes.split_off(skipped))
}
