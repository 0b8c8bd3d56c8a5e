//! From samples to frames.

use std::collections::VecDeque;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use yodomi_audio::SAMPLE_RATES;

use crate::context::Context;
use crate::filterbank::{self, BINS, Filterbank, LogMel};
use crate::pitch::{self, PitchFeatures, PitchTracker};
use crate::{Error, Frames, LevelMeter, deltas, encoded};

/// Samples handled at a time: few enough for the intermediate results to stay in cache.
pub(crate) const CHUNK_SAMPLES: usize = 1 << 13;

/// A set of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// 40 log mel energies.
    Fbank,
    /// Voicing, normalised log pitch and its slope.
    Pitch,
    /// The filterbank, its deltas, its delta-deltas and the pitch features.
    Full,
    /// The last layer of a pretrained encoder, from [`FrameStream::encoded`](crate::FrameStream::encoded).
    Wav2vec2,
}

impl Kind {
    /// The length of a frame: 40, 3, 123 or 768.
    pub const fn columns(self) -> usize {
        match self {
            Self::Fbank => BINS,
            Self::Pitch => 3,
            Self::Full => 3 * BINS + 3,
            Self::Wav2vec2 => 768,
        }
    }

    /// The number of frames that `samples` samples give.
    pub fn frame_count(self, samples: u64, sample_rate: u32) -> usize {
        let shift = filterbank::frame_shift(sample_rate) as u64;
        let filterbank = samples
            .checked_sub(filterbank::frame_length(sample_rate) as u64)
            .map_or(0, |rest| rest / shift + 1);
        let pitch = pitch::frame_count(samples, self.pitch_rate(sample_rate));
        (match self {
            Self::Fbank => filterbank,
            Self::Pitch => pitch,
            Self::Full => filterbank.min(pitch),
            Self::Wav2vec2 => encoded::frame_count(samples),
        }) as usize
    }

    /// The rate that the pitch tracker is told. Where 10 ms is not a whole number of samples
    /// (22,050 Hz), the filterbank's frames come early and Kaldi's two tools drift apart. Calling
    /// the filterbank's shift 10 ms keeps them together, and normalised log pitch does not notice.
    pub(crate) fn pitch_rate(self, sample_rate: u32) -> u32 {
        match self {
            Self::Full => 100 * filterbank::frame_shift(sample_rate) as u32,
            _ => sample_rate,
        }
    }

    /// The meter for the level that [`Extractor::new`] needs; `None` if this kind needs none.
    pub fn level_meter(self, sample_rate: u32) -> Option<LevelMeter> {
        matches!(self, Self::Pitch | Self::Full)
            .then(|| LevelMeter::new(self.pitch_rate(sample_rate)))
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "fbank" => Ok(Self::Fbank),
            "pitch" => Ok(Self::Pitch),
            "full" => Ok(Self::Full),
            "wav2vec2" => Ok(Self::Wav2vec2),
            _ => Err(format!(
                "{name:?} is not a kind of features: choose fbank, pitch, full or wav2vec2"
            )),
        }
    }
}

/// Computes features in bounded memory. The division of the input into chunks changes no bit of
/// the output.
pub struct Extractor {
    kind: Kind,
    filterbank: Option<Filterbank>,
    pitch_tracker: Option<PitchTracker>,
    /// Each of these waits for the other when the kind needs both.
    log_mels: Context<LogMel>,
    pitches: VecDeque<PitchFeatures>,
    scaled: Vec<f32>,
}

impl Extractor {
    /// `level` comes from a pass of [`Kind::level_meter`] over the same signal.
    ///
    /// # Errors
    /// If the sample rate is out of range, or the kind is an encoder's.
    pub fn new(kind: Kind, sample_rate: u32, level: f64) -> Result<Self, Error> {
        check(kind, sample_rate)?;
        Ok(Self {
            kind,
            filterbank: (kind != Kind::Pitch).then(|| Filterbank::new(sample_rate)),
            pitch_tracker: (kind != Kind::Fbank)
                .then(|| PitchTracker::new(kind.pitch_rate(sample_rate), level)),
            log_mels: Context::new(deltas::REACH),
            pitches: VecDeque::new(),
            scaled: Vec::new(),
        })
    }

    /// Takes samples with full scale at ±1, and appends the frames that are now final.
    pub fn push(&mut self, samples: &[f32], frames: &mut Frames) {
        for chunk in samples.chunks(CHUNK_SAMPLES) {
            to_kaldi_scale(chunk, &mut self.scaled);
            if let Some(filterbank) = &mut self.filterbank {
                filterbank.push(&self.scaled, |log_mel| match self.kind {
                    Kind::Fbank => frames.extend(&log_mel),
                    _ => self.log_mels.push(log_mel),
                });
            }
            if let Some(tracker) = &mut self.pitch_tracker {
                tracker.push(&self.scaled, |pitch| self.pitches.push_back(pitch));
            }
            self.join(false, frames);
        }
    }

    /// Appends the remaining frames.
    pub fn finish(mut self, frames: &mut Frames) {
        if let Some(tracker) = &mut self.pitch_tracker {
            tracker.finish(|pitch| self.pitches.push_back(pitch));
        }
        self.join(true, frames);
    }

    fn join(&mut self, input_finished: bool, frames: &mut Frames) {
        if self.kind == Kind::Pitch {
            self.pitches.drain(..).for_each(|pitch| frames.extend(&pitch));
        }
        while self.log_mels.is_ready(input_finished)
            && let Some(pitch) = self.pitches.pop_front()
        {
            let mut row = [0.0; Kind::Full.columns()];
            row[..3 * BINS].copy_from_slice(deltas::with_deltas(&self.log_mels).as_flattened());
            row[3 * BINS..].copy_from_slice(&pitch);
            frames.extend(&row);
            self.log_mels.advance();
        }
    }
}

/// The features of a whole signal with full scale at ±1. Under 25 ms of it gives no frames.
///
/// # Errors
/// If the sample rate is out of range, or the kind is an encoder's.
pub fn from_samples(samples: &[f32], sample_rate: u32, kind: Kind) -> Result<Frames, Error> {
    check(kind, sample_rate)?;
    let level = kind.level_meter(sample_rate).map_or(0.0, |mut meter| {
        samples.chunks(CHUNK_SAMPLES).for_each(|chunk| meter.push(chunk));
        meter.finish()
    });
    let mut extractor = Extractor::new(kind, sample_rate, level)?;
    let values = kind.frame_count(samples.len() as u64, sample_rate) * kind.columns();
    let mut frames = Frames::from_vec(Vec::with_capacity(values), kind.columns());
    extractor.push(samples, &mut frames);
    extractor.finish(&mut frames);
    Ok(frames)
}

pub(crate) fn check(kind: Kind, sample_rate: u32) -> Result<(), Error> {
    if kind == Kind::Wav2vec2 {
        return Err(Error::NoEncoder);
    }
    if SAMPLE_RATES.contains(&sample_rate) { Ok(()) } else { Err(Error::SampleRate(sample_rate)) }
}

/// Replaces `scaled` with the samples as 16-bit values, which is how Kaldi sees them. The limit,
/// far above full scale, keeps any input from overflowing into a NaN.
pub(crate) fn to_kaldi_scale(samples: &[f32], scaled: &mut Vec<f32>) {
    const FULL_SCALE: f32 = 32_768.0;
    let limited = |x: f32| if x.is_nan() { 0.0 } else { x.clamp(-FULL_SCALE, FULL_SCALE) };
    scaled.clear();
    scaled.extend(samples.iter().map(|&sample| limited(sample) * FULL_SCALE));
}
