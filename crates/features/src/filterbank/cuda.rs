//! Log mel energies on a GPU, from the CPU's tables.

use std::f64::consts::PI;

use yodomi_kernels::{Array, Buffer, Grid, WARP};

use super::{BINS, PREEMPHASIS, Tables, frame_shift};
use crate::cuda::{Batch, FILTERBANK};

/// `[frames, BINS]` from samples on the 16-bit scale.
pub(crate) fn log_mels(
    samples: &Array,
    signals: &Batch,
    frames: &Batch,
    sample_rate: u32,
) -> Array {
    let Tables { window, fft, mel_filters, .. } = &*Tables::shared(sample_rate);
    let half = fft.len() / 2;
    let turn = |k: usize| {
        let (sin, cos) = (-PI * k as f64 / half as f64).sin_cos();
        [cos as f32, sin as f32]
    };
    let filters = mel_filters.to_dense(BINS, half);
    let span = |filter: &[f32]| {
        let first = filter.iter().position(|&weight| weight > 0.0).unwrap_or(0);
        [first, first + filter.iter().filter(|&&weight| weight > 0.0).count()]
    };
    let out = Array::unset(frames.total(), BINS);
    let shared_bytes = 3 * half * size_of::<f32>();
    FILTERBANK.launch(
        "log_mel",
        Grid { threads: WARP, shared_bytes, ..Grid::blocks(out.rows(), 1, 1) },
        &[
            &out,
            samples.buffer(),
            &signals.starts,
            &frames.starts,
            &signals.count(),
            &frame_shift(sample_rate),
            &PREEMPHASIS,
            &Array::of(1, window.len(), window),
            &Buffer::of(&(0..half).map(turn).collect::<Vec<_>>()),
            &Array::of(BINS, half, &filters),
            &Buffer::ints(filters.chunks(half).flat_map(span)),
        ],
    );
    out
}
