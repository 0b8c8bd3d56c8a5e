//! The Kaldi pitch tracker (Ghahremani et al., 2014), with its default options.
//!
//! The signal is resampled to 4 kHz; each frame's normalised cross-correlation (NCCF) is measured
//! at whole lags and interpolated at 417 lags from 400 down to 50 Hz; Viterbi finds a smooth path
//! through them; and the path becomes three features.

#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod nccf;
mod process;
mod viterbi;

use yodomi_audio::{LowPass, Resampler};

pub(crate) use self::process::PitchFeatures;
use self::process::Processor;
use self::viterbi::Viterbi;
use crate::extractor::to_kaldi_scale;
use crate::simd;

const SAMPLE_RATE: u32 = 4_000;
const FRAME_LENGTH: usize = 100;
const FRAME_SHIFT: usize = 40;
const BALLAST: f64 = 7_000.0;

fn downsampler(sample_rate: u32) -> Resampler {
    Resampler::new(sample_rate, SAMPLE_RATE, LowPass { cutoff_hz: 1_000.0, zeros: 1 })
}

/// The number of frames in `samples` samples.
pub(crate) fn frame_count(samples: u64, sample_rate: u32) -> u64 {
    let downsampled = (samples * u64::from(SAMPLE_RATE)).div_ceil(sample_rate.into());
    downsampled.checked_sub(FRAME_LENGTH as u64).map_or(0, |rest| rest / FRAME_SHIFT as u64 + 1)
}

/// Measures the power of a whole signal below 1 kHz. The pitch tracker needs it in advance, to
/// tell which frames are too quiet to trust.
pub struct LevelMeter {
    downsampler: Resampler,
    scaled: Vec<f32>,
    downsampled: Vec<f32>,
    count: u64,
    sum: f64,
    sum_of_squares: f64,
}

impl LevelMeter {
    /// Prepares for a signal at `sample_rate` Hz.
    ///
    /// # Panics
    /// If the rate is zero.
    pub fn new(sample_rate: u32) -> Self {
        let (downsampler, scaled, downsampled) = (downsampler(sample_rate), Vec::new(), Vec::new());
        Self { downsampler, scaled, downsampled, count: 0, sum: 0.0, sum_of_squares: 0.0 }
    }

    /// Takes the next samples, with full scale at ±1.
    pub fn push(&mut self, samples: &[f32]) {
        to_kaldi_scale(samples, &mut self.scaled);
        self.downsampled.clear();
        self.downsampler.push(&self.scaled, &mut self.downsampled);
        self.count_downsampled();
    }

    /// The signal's variance, for [`Extractor::new`](crate::Extractor::new).
    pub fn finish(mut self) -> f64 {
        self.downsampled.clear();
        self.downsampler.finish(&mut self.downsampled);
        // Kaldi measures before it flushes the two samples whose filter passes the end, and even
        // that difference tips near ties between paths.
        self.downsampled.truncate(self.downsampled.len().saturating_sub(2));
        self.count_downsampled();
        let count = self.count.max(1) as f64;
        self.sum_of_squares / count - (self.sum / count).powi(2)
    }

    fn count_downsampled(&mut self) {
        self.count += self.downsampled.len() as u64;
        for sample in self.downsampled.iter().map(|&sample| f64::from(sample)) {
            self.sum += sample;
            self.sum_of_squares += sample * sample;
        }
    }
}

pub(crate) struct PitchTracker {
    downsampler: Resampler,
    /// The 4 kHz signal from the start of the next frame.
    pending: Vec<f32>,
    ballast: f32,
    viterbi: Viterbi,
    processor: Processor,
}

impl PitchTracker {
    pub fn new(sample_rate: u32, level: f64) -> Self {
        Self {
            downsampler: downsampler(sample_rate),
            pending: Vec::new(),
            ballast: ((level * FRAME_LENGTH as f64).powi(2) * BALLAST) as f32,
            viterbi: Viterbi::new(),
            processor: Processor::new(),
        }
    }

    /// Takes samples on the 16-bit scale, and emits each frame that is now decided.
    pub fn push(&mut self, samples: &[f32], emit: impl FnMut(PitchFeatures)) {
        self.downsampler.push(samples, &mut self.pending);
        self.track();
        self.processor.drain(false, emit);
    }

    pub fn finish(&mut self, emit: impl FnMut(PitchFeatures)) {
        self.downsampler.finish(&mut self.pending);
        // The last frames' lags reach past the end, into silence.
        self.pending.resize(self.pending.len() + nccf::SPAN - FRAME_LENGTH, 0.0);
        self.track();
        self.viterbi.finish(|point| self.processor.push(point));
        self.processor.drain(true, emit);
    }

    fn track(&mut self) {
        let mut start = 0;
        while let Some(span) = self.pending[start..].first_chunk() {
            simd::vectorised(
                #[inline(always)]
                || self.viterbi.step(&nccf::measure(span, self.ballast)),
            );
            self.viterbi.settle(|point| self.processor.push(point));
            start += FRAME_SHIFT;
        }
        self.pending.drain(..start);
    }
}
