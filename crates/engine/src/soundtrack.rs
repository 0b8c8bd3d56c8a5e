//! The features of recordings, kept in a temporary file once they outgrow a few minutes.

use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tempfile::SpooledTempFile;
use yodomi_features::{
    Channel, CmvnStats, FrameStream, Frames, Kind, Recording, Selection, SpeechEncoder,
};
use yodomi_ops::Matrix;
use yodomi_transcript::{Interval, Utterance};

use crate::sound::FRAMES_PER_SECOND;
use crate::{Error, Sound};

const MOST_BYTES_IN_MEMORY: usize = 1 << 25;
/// A speaker with fewer frames than this is normalised by the whole recording.
const FEWEST_SPEAKER_FRAMES: f64 = 1000.0;
const READ_FRAMES: usize = 4096;

/// The features of one recording, or of one speaker's segments.
pub struct Soundtrack {
    file: Mutex<SpooledTempFile>,
    /// By utterance ID; the whole recording's is under `None`.
    tracks: FxHashMap<Option<String>, Track>,
    frames: usize,
    /// What makes the frames, if they are not Kaldi's.
    encoder: Option<SpeechEncoder>,
    columns: usize,
    overall: CmvnStats,
    speakers: FxHashMap<String, CmvnStats>,
}

/// A run of consecutive frames.
#[derive(Clone, Copy)]
pub(crate) struct Track {
    /// Its first frame's place in the file.
    pub offset: usize,
    pub frames: usize,
    /// Its first frame's time in the recording.
    pub start: f64,
}

impl Track {
    pub fn extent(&self) -> Interval {
        Interval { start: self.start, end: self.start + self.frames as f64 / FRAMES_PER_SECOND }
    }

    /// The places in the file of the frames during `time`.
    pub fn rows(&self, time: Interval) -> Range<usize> {
        let row = |seconds: f64| {
            self.offset
                + self.frames.min(((seconds - self.start) * FRAMES_PER_SECOND).round() as usize)
        };
        row(time.start)..row(time.end.max(time.start))
    }
}

impl Soundtrack {
    pub(crate) fn empty(encoder: Option<SpeechEncoder>) -> Self {
        let columns = if encoder.is_some() { Kind::Wav2vec2 } else { Kind::Full }.columns();
        Self {
            file: Mutex::new(SpooledTempFile::new(MOST_BYTES_IN_MEMORY)),
            tracks: FxHashMap::default(),
            frames: 0,
            encoder,
            columns,
            overall: CmvnStats::new(columns),
            speakers: FxHashMap::default(),
        }
    }

    /// The features of the recording in which `utterances` are spoken, at the rate that
    /// [`Engine::sample_rate`](crate::Engine::sample_rate) gives.
    ///
    /// # Errors
    /// When the recording is unreadable or silent.
    pub fn of(
        recording: &mut Recording,
        channel: Channel,
        sample_rate: u32,
        utterances: &[Utterance],
    ) -> Result<Self, Error> {
        Self::through(None, recording, channel, sample_rate, utterances)
    }

    /// The same, perhaps through a pretrained encoder.
    pub(crate) fn through(
        encoder: Option<SpeechEncoder>,
        recording: &mut Recording,
        channel: Channel,
        sample_rate: u32,
        utterances: &[Utterance],
    ) -> Result<Self, Error> {
        let mut soundtrack = Self::empty(encoder);
        let selection = Selection { channel, seconds: None, sample_rate: Some(sample_rate) };
        if !soundtrack.add(None, recording, &selection)? {
            return Err(Error::Audio {
                name: recording.name().to_owned(),
                cause: "the recording is silent, or too short to hold a word".into(),
            });
        }
        let track = soundtrack.tracks[&None];
        let mut speakers: FxHashMap<String, CmvnStats> = FxHashMap::default();
        for utterance in utterances {
            let (Some(speaker), Some(time)) = (&utterance.speaker, utterance.time) else {
                continue;
            };
            let (stats, rows) = (
                speakers
                    .entry(speaker.clone())
                    .or_insert_with(|| CmvnStats::new(soundtrack.columns)),
                track.rows(time),
            );
            for first in rows.clone().step_by(READ_FRAMES) {
                stats.accumulate(&soundtrack.read(first..rows.end.min(first + READ_FRAMES))?);
            }
        }
        speakers.retain(|_, stats| stats.frame_count() >= FEWEST_SPEAKER_FRAMES);
        Ok(Self { speakers, ..soundtrack })
    }

    /// Adds a selection as the track of one utterance or of all, and tells whether its sound ever changes.
    pub(crate) fn add(
        &mut self,
        id: Option<String>,
        recording: &mut Recording,
        selection: &Selection,
    ) -> Result<bool, Error> {
        let mut stream = match self.encoder.clone() {
            Some(encoder) => FrameStream::encoded(recording, selection, encoder)?,
            None => FrameStream::new(recording, selection, Kind::Full)?,
        };
        let start = selection.seconds.as_ref().map_or(0.0, |seconds| seconds.start);
        self.tracks.insert(id, Track { offset: self.frames, frames: stream.frame_count(), start });
        self.frames += stream.frame_count();
        let (mut first, mut changes) = (None, false);
        while let Some(chunk) = stream.next_chunk()? {
            changes |= chunk.rows().any(|row| row[0] != *first.get_or_insert(row[0]));
            self.overall.accumulate(chunk);
            self.file
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .write_all(bytemuck::cast_slice(chunk.as_slice()))?;
        }
        Ok(changes)
    }

    fn read(&self, rows: Range<usize>) -> Result<Frames, Error> {
        let mut values = vec![0.0; rows.len() * self.columns];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(rows.start as u64 * (size_of::<f32>() * self.columns) as u64))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
        Ok(Frames::from_vec(values, self.columns))
    }

    fn track(&self, utterance: &Utterance) -> Option<&Track> {
        self.tracks.get(&None).or_else(|| self.tracks.get(&Some(utterance.id.clone())))
    }
}

impl Sound for Soundtrack {
    fn extent(&self, utterance: &Utterance) -> Result<Option<Interval>, Error> {
        Ok(self.track(utterance).map(Track::extent))
    }

    fn is_segmented(&self) -> bool {
        !self.tracks.contains_key(&None)
    }

    fn is_pretrained(&self) -> bool {
        self.encoder.is_some()
    }

    fn frames(&self, utterance: &Utterance, time: Interval) -> Result<Matrix, Error> {
        let mut frames = self.read(self.track(utterance).map_or(0..0, |track| track.rows(time)))?;
        let speaker = utterance.speaker.as_ref().and_then(|speaker| self.speakers.get(speaker));
        speaker.unwrap_or(&self.overall).normalise(&mut frames);
        Ok(Matrix::new(frames.len(), self.columns, frames.into_vec()))
    }
}
