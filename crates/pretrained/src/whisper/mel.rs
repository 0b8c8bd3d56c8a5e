//! Whisper's log mel spectrogram, which differs from Kaldi's in window, scale and range.

use std::f32::consts::TAU;

use realfft::RealFftPlanner;
use yodomi_ops::{Matrix, vector};

const WINDOW: usize = 400;
pub(super) const SHIFT: usize = 160;
const HERTZ_PER_BIN: f32 = 16_000.0 / WINDOW as f32;
/// The spectrogram reaches this many decades below its peak.
const RANGE: f32 = 8.0;

/// `[1 + frames + 1, bands]`: the samples, then silence, between two rows of zeros for a convolution.
pub(super) fn spectrogram(samples: &[f32], frames: usize, bands: usize) -> Matrix {
    let fft = RealFftPlanner::new().plan_fft_forward(WINDOW);
    let (mut windowed, mut spectrum) = (fft.make_input_vec(), fft.make_output_vec());
    let (mut scratch, mut power) = (fft.make_scratch_vec(), vec![0.0; spectrum.len()]);
    let hann: Vec<f32> =
        (0..WINDOW).map(|i| 0.5 - 0.5 * (TAU * i as f32 / WINDOW as f32).cos()).collect();
    let filters = filters(bands);
    let mut mel = Matrix::zeros(frames + 2, bands);
    mel.slice_mut(1..frames + 1).fill(-10.0);
    for frame in 0..frames.min((samples.len() + WINDOW / 2).div_ceil(SHIFT)) {
        for (i, (out, weight)) in windowed.iter_mut().zip(&hann).enumerate() {
            // Windows are centred, and the signal is mirrored before its start.
            *out = weight * samples.get((frame * SHIFT + i).abs_diff(WINDOW / 2)).unwrap_or(&0.0);
        }
        fft.process_with_scratch(&mut windowed, &mut spectrum, &mut scratch)
            .expect("the plan made the buffers");
        power.iter_mut().zip(&spectrum).for_each(|(power, bin)| *power = bin.norm_sqr());
        for (out, (first, weights)) in mel.row_mut(frame + 1).iter_mut().zip(&filters) {
            let energy: f32 =
                weights.iter().zip(&power[*first..]).map(|(weight, power)| weight * power).sum();
            *out = energy.max(1e-10).log10();
        }
    }
    let values = mel.slice_mut(1..frames + 1);
    let floor = vector::max(values) - RANGE;
    vector::map(values, |value| (value.max(floor) + 4.0) / 4.0);
    mel
}

/// Each band's first bin and weights: triangles of equal area on Slaney's scale.
fn filters(bands: usize) -> Vec<(usize, Vec<f32>)> {
    // The scale is linear up to 1 kHz, which is 15 mels, and then logarithmic.
    let step = 6.4_f32.ln() / 27.0;
    let hertz = |mel: f32| {
        if mel < 15.0 { mel * 200.0 / 3.0 } else { 1000.0 * (step * (mel - 15.0)).exp() }
    };
    let edge = |index: usize| hertz((15.0 + 8_f32.ln() / step) * index as f32 / (bands + 1) as f32);
    let band = |band: usize| {
        let (low, centre, high) = (edge(band), edge(band + 1), edge(band + 2));
        let bins = (low / HERTZ_PER_BIN).ceil() as usize..=(high / HERTZ_PER_BIN) as usize;
        let weight = |bin: usize| {
            let at = bin as f32 * HERTZ_PER_BIN;
            ((at - low) / (centre - low)).min((high - at) / (high - centre)) * 2.0 / (high - low)
        };
        (*bins.start(), bins.map(weight).collect())
    };
    (0..bands).map(band).collect()
}
