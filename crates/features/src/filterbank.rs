//! Log mel energies, as from Kaldi's `compute-fbank-feats --num-mel-bins=40 --dither=0`.

#[cfg(feature = "cuda")]
pub(crate) mod cuda;

use std::f64::consts::TAU;
use std::sync::{Arc, Mutex, PoisonError};

use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use crate::simd::{self, Banded, LANES};

pub(crate) const BINS: usize = 40;
pub(crate) type LogMel = [f32; BINS];

const FRAME_LENGTH_MS: f64 = 25.0;
const FRAME_SHIFT_MS: f64 = 10.0;
const PREEMPHASIS: f32 = 0.97;
const LOWEST_HZ: f32 = 20.0;

/// The samples in a frame, rounded down as Kaldi does.
pub(crate) fn frame_length(sample_rate: u32) -> usize {
    (f64::from(sample_rate) * 0.001 * FRAME_LENGTH_MS) as usize
}

/// The samples from one frame to the next, rounded down as Kaldi does.
pub(crate) fn frame_shift(sample_rate: u32) -> usize {
    (f64::from(sample_rate) * 0.001 * FRAME_SHIFT_MS) as usize
}

/// What depends only on the sample rate.
struct Tables {
    sample_rate: u32,
    window: Vec<f32>,
    fft: Arc<dyn RealToComplex<f32>>,
    mel_filters: Banded,
}

impl Tables {
    /// Making the tables costs as much as a second of audio, so the latest are kept.
    fn shared(sample_rate: u32) -> Arc<Self> {
        static LATEST: Mutex<Option<Arc<Tables>>> = Mutex::new(None);
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|tables| tables.sample_rate != sample_rate);
        latest.get_or_insert_with(|| Arc::new(Self::new(sample_rate))).clone()
    }

    fn new(sample_rate: u32) -> Self {
        let length = frame_length(sample_rate);
        let povey = |n| (0.5 - 0.5 * (TAU * n as f64 / (length - 1) as f64).cos()).powf(0.85);
        let fft_len = length.next_power_of_two();

        let mel = |hz: f32| 1127.0 * (1.0 + hz / 700.0).ln();
        let spacing = (mel(sample_rate as f32 / 2.0) - mel(LOWEST_HZ)) / (BINS + 1) as f32;
        let edge = |index: usize| mel(LOWEST_HZ) + index as f32 * spacing;
        let triangle = |bin: usize, fft_bin: usize| {
            let at = mel(sample_rate as f32 / fft_len as f32 * fft_bin as f32);
            let (left, centre, right) = (edge(bin), edge(bin + 1), edge(bin + 2));
            ((at - left) / (centre - left)).min((right - at) / (right - centre)).max(0.0)
        };
        Self {
            sample_rate,
            window: (0..length).map(|n| povey(n) as f32).collect(),
            fft: RealFftPlanner::new().plan_fft_forward(fft_len),
            mel_filters: Banded::new(BINS, fft_len / 2, triangle),
        }
    }
}

pub(crate) struct Filterbank {
    tables: Arc<Tables>,
    /// Samples from the start of the next frame.
    pending: Vec<f32>,
    frame: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    power: Vec<f32>,
}

impl Filterbank {
    pub fn new(sample_rate: u32) -> Self {
        let tables = Tables::shared(sample_rate);
        Self {
            pending: Vec::new(),
            frame: tables.fft.make_input_vec(),
            spectrum: tables.fft.make_output_vec(),
            scratch: tables.fft.make_scratch_vec(),
            power: vec![0.0; tables.fft.len() / 2],
            tables,
        }
    }

    /// Takes samples on the 16-bit scale, and emits each frame that they complete.
    pub fn push(&mut self, samples: &[f32], mut emit: impl FnMut(LogMel)) {
        self.pending.extend_from_slice(samples);
        let (shift, mut start) = (frame_shift(self.tables.sample_rate), 0);
        while start + self.tables.window.len() <= self.pending.len() {
            emit(simd::vectorised(
                #[inline(always)]
                || self.log_mel(start),
            ));
            start += shift;
        }
        self.pending.drain(..start);
    }

    #[inline(always)]
    fn log_mel(&mut self, start: usize) -> LogMel {
        let Tables { window, fft, mel_filters, .. } = &*self.tables;
        let samples = &self.pending[start..][..window.len()];
        let mean = simd::sum(samples) / samples.len() as f32;
        // The window is zero at the first sample, which has no predecessor to subtract.
        self.frame.fill(0.0);
        let pairs = samples.iter().zip(&samples[1..]);
        for ((out, weight), (previous, sample)) in
            self.frame[1..].iter_mut().zip(&window[1..]).zip(pairs)
        {
            *out = ((sample - mean) - PREEMPHASIS * (previous - mean)) * weight;
        }
        fft.process_with_scratch(&mut self.frame, &mut self.spectrum, &mut self.scratch)
            .expect("the buffers were made by this FFT");
        for (power, value) in self.power.iter_mut().zip(&self.spectrum) {
            *power = value.norm_sqr();
        }
        let mut log_mel = [0.0; BINS];
        for (block, bins) in log_mel.chunks_mut(LANES).enumerate() {
            for (bin, energy) in bins.iter_mut().zip(mel_filters.block_times(block, &self.power)) {
                *bin = energy.max(f32::EPSILON).ln();
            }
        }
        log_mel
    }
}
