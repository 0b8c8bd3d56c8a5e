//! From a recording to frames.

use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;
use yodomi_audio::{Recording, Selection};

use crate::encoded::{self, Encoding};
use crate::extractor::CHUNK_SAMPLES;
use crate::{Error, Extractor, Frames, Kind, SpeechEncoder};

/// Four minutes at 16 kHz. A longer signal waits in a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 1 << 24;

/// The features of a selection, a few frames at a time and in bounded memory.
///
/// The pitch tracker needs the level of the whole signal, so the audio is decoded when the stream
/// is made. Any fault in it shows then, and the number of frames is known from the start.
pub struct FrameStream {
    samples: SpooledTempFile,
    samples_left: u64,
    chunk: Vec<f32>,
    extractor: Option<Extractor>,
    encoding: Option<Encoding>,
    frames: Frames,
    /// Whether `frames` has yet to be given out.
    is_fresh: bool,
    frame_count: usize,
    sample_rate: u32,
}

impl FrameStream {
    /// Decodes the selection.
    ///
    /// # Errors
    /// If the selection cannot be read from the recording.
    pub fn new(
        recording: &mut Recording,
        selection: &Selection,
        kind: Kind,
    ) -> Result<Self, Error> {
        let (stream, level) = Self::decode(recording, selection, kind)?;
        Ok(Self { extractor: Some(Extractor::new(kind, stream.sample_rate, level)?), ..stream })
    }

    /// Like [`FrameStream::new`], for [`Kind::Wav2vec2`]. The audio is always resampled to 16 kHz.
    ///
    /// # Errors
    /// If the selection cannot be read from the recording.
    pub fn encoded(
        recording: &mut Recording,
        selection: &Selection,
        encoder: SpeechEncoder,
    ) -> Result<Self, Error> {
        let selection = Selection { sample_rate: Some(encoded::SAMPLE_RATE), ..selection.clone() };
        let (stream, _) = Self::decode(recording, &selection, Kind::Wav2vec2)?;
        Ok(Self {
            encoding: Some(Encoding { encoder, samples: stream.samples_left, done: 0 }),
            ..stream
        })
    }

    /// A stream with nothing yet to compute its frames, and the signal's level.
    fn decode(
        recording: &mut Recording,
        selection: &Selection,
        kind: Kind,
    ) -> Result<(Self, f64), Error> {
        let mut audio = recording.stream(selection)?;
        let sample_rate = audio.sample_rate();
        let mut meter = kind.level_meter(sample_rate);
        let (mut samples, mut len) = (SpooledTempFile::new(MAX_BYTES_IN_MEMORY), 0);
        while let Some(chunk) = audio.next_chunk()? {
            samples.write_all(bytemuck::cast_slice(chunk)).map_err(temporary_file_error)?;
            len += chunk.len() as u64;
            if let Some(meter) = &mut meter {
                meter.push(chunk);
            }
        }
        samples.rewind().map_err(temporary_file_error)?;
        let level = meter.map_or(0.0, |meter| meter.finish());
        let stream = Self {
            samples,
            samples_left: len,
            chunk: Vec::new(),
            extractor: None,
            encoding: None,
            frames: Frames::new(kind.columns()),
            is_fresh: false,
            frame_count: kind.frame_count(len, sample_rate),
            sample_rate,
        };
        Ok((stream, level))
    }

    /// Frames that are already computed, as one chunk.
    #[cfg(feature = "cuda")]
    pub(crate) fn finished(frames: Frames, sample_rate: u32) -> Self {
        Self {
            samples: SpooledTempFile::new(0),
            samples_left: 0,
            chunk: Vec::new(),
            extractor: None,
            encoding: None,
            frame_count: frames.len(),
            frames,
            is_fresh: true,
            sample_rate,
        }
    }

    /// The number of frames in all the chunks together; none for under 25 ms of audio.
    pub fn frame_count(&self) -> usize {
        self.frame_count
    }

    /// The length of a frame.
    pub fn columns(&self) -> usize {
        self.frames.columns()
    }

    /// The rate at which the features are computed, in Hz.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// At least one more frame, or `None` after the last.
    ///
    /// # Errors
    /// If the temporary file cannot be read.
    pub fn next_chunk(&mut self) -> Result<Option<&Frames>, Error> {
        if !std::mem::take(&mut self.is_fresh) {
            self.frames.clear();
        }
        while self.frames.is_empty() {
            if let Some(encoding) = &mut self.encoding
                && let Some(wanted) = encoding.wanted()
            {
                self.chunk.resize((wanted.end - wanted.start) as usize, 0.0);
                (self.samples.seek(io::SeekFrom::Start(wanted.start * size_of::<f32>() as u64)))
                    .and_then(|_| {
                        self.samples.read_exact(bytemuck::cast_slice_mut(&mut self.chunk))
                    })
                    .map_err(temporary_file_error)?;
                encoding.push(&self.chunk, &mut self.frames);
                continue;
            }
            if let Some(extractor) = self.extractor.take_if(|_| self.samples_left == 0) {
                extractor.finish(&mut self.frames);
                continue;
            }
            let Some(extractor) = &mut self.extractor else { return Ok(None) };
            self.chunk.resize(self.samples_left.min(CHUNK_SAMPLES as u64) as usize, 0.0);
            let bytes = bytemuck::cast_slice_mut(&mut self.chunk);
            self.samples.read_exact(bytes).map_err(temporary_file_error)?;
            self.samples_left -= self.chunk.len() as u64;
            extractor.push(&self.chunk, &mut self.frames);
        }
        Ok(Some(&self.frames))
    }

    /// All the remaining frames.
    ///
    /// # Errors
    /// As for [`next_chunk`](Self::next_chunk).
    pub fn collect(mut self) -> Result<Frames, Error> {
        let mut values = Vec::with_capacity(self.frame_count * self.columns());
        while let Some(chunk) = self.next_chunk()? {
            values.extend_from_slice(chunk.as_slice());
        }
        Ok(Frames::from_vec(values, self.columns()))
    }
}

/// The features of one channel and segment of a recording, at the selected rate.
///
/// # Errors
/// If the selection cannot be read from the recording.
pub fn compute(
    recording: &mut Recording,
    selection: &Selection,
    kind: Kind,
) -> Result<Frames, Error> {
    FrameStream::new(recording, selection, kind)?.collect()
}

fn temporary_file_error(cause: io::Error) -> Error {
    Error::file(&tempfile::env::temp_dir())(cause)
}
