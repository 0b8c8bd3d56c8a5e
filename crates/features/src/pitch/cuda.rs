//! The pitch tracker on a GPU, from the CPU's tables. Each signal's path is decided at its end.

use yodomi_kernels::{Array, Buffer, Grid, Module, View, WARP};

use super::nccf::{FIRST_LAG, LAGS, SPAN};
use super::process::{DELTA_SCALE, PITCH_SCALE, REACH, VOICING_SCALE};
use super::viterbi::{SOFT_MIN_PITCH_HZ, STATES, TABLES};
use super::{BALLAST, FRAME_LENGTH, FRAME_SHIFT, downsampler, frame_count};
use crate::cuda::Batch;
use crate::deltas::DELTA;

static KERNELS: Module = Module::new("pitch.cu");

/// Fills `out`, which has `rows` of each signal, from samples on the 16-bit scale.
pub(crate) fn write_features(
    out: View<'_>,
    rows: &Batch,
    samples: &Array,
    signals: &Batch,
    sample_rate: u32,
) {
    let frames = signals.map(|length| frame_count(length, sample_rate) as usize);
    let (samples, signals) = downsample(samples, signals, sample_rate);
    let [ballasted, plain] = nccf(&samples, &signals, &frames);

    let interpolation = Array::of(STATES, LAGS, &TABLES.interpolation.to_dense(STATES, LAGS));
    let (path, origins) = (Array::unset(frames.total(), 1), Array::unset(frames.total(), STATES));
    let lag_costs = Buffer::of(&TABLES.lag_seconds.map(|seconds| SOFT_MIN_PITCH_HZ * seconds)[..]);
    KERNELS.launch(
        "pitch_path",
        Grid { threads: STATES.next_multiple_of(WARP), ..Grid::blocks(frames.count(), 1, 1) },
        &[
            path.buffer(),
            &origins,
            &ballasted,
            &interpolation,
            &frames,
            &lag_costs,
            &TABLES.jump_costs[STATES + 1],
        ],
    );

    let (points, lag_seconds) = (Array::unset(frames.total(), 3), Buffer::of(&TABLES.lag_seconds));
    let grid = Grid::each((frames.total(), 1));
    KERNELS.launch(
        "pitch_points",
        grid,
        &[points.buffer(), path.buffer(), &plain, &interpolation, &lag_seconds],
    );
    let (delta, reach) = (Array::of(1, DELTA.len(), &DELTA), REACH as usize);
    KERNELS.launch(
        "pitch_features",
        Grid::each((rows.total(), 1)),
        &[
            &out,
            rows,
            points.buffer(),
            &frames,
            &delta,
            &reach,
            &VOICING_SCALE,
            &PITCH_SCALE,
            &DELTA_SCALE,
        ],
    );
}

fn downsample(samples: &Array, signals: &Batch, sample_rate: u32) -> (Array, Batch) {
    let resampler = downsampler(sample_rate);
    let outputs = signals.map(|length| resampler.output_len(length) as usize);
    let (period, firsts, weights) = resampler.filters();
    let weights = Array::of(firsts.len(), weights.len() / firsts.len(), weights);
    let firsts = Buffer::of(&firsts.iter().map(|&first| first as i32).collect::<Vec<_>>());
    let out = Array::unset(1, outputs.total());
    let grid = Grid::each(out.view().shape());
    KERNELS.launch(
        "resample",
        grid,
        &[&out, &outputs, samples.buffer(), signals, &weights, &firsts, &period],
    );
    (out, outputs)
}

/// With ballast and without, `[frames, LAGS]`.
fn nccf(samples: &Array, signals: &Batch, frames: &Batch) -> [Array; 2] {
    let (samples, ballasts) = (samples.buffer(), Array::unset(signals.count(), 1));
    let grid = Grid::blocks(signals.count(), 1, 1);
    KERNELS.launch(
        "ballast",
        grid,
        &[&ballasts, samples, signals, &FRAME_LENGTH, &(BALLAST as f32)],
    );
    let [ballasted, plain] = [(); 2].map(|()| Array::unset(frames.total(), LAGS));
    let shared_bytes = SPAN * size_of::<f32>();
    KERNELS.launch(
        "nccf",
        Grid { threads: WARP, shared_bytes, ..Grid::blocks(frames.total(), 1, 1) },
        &[
            &ballasted,
            &plain,
            frames,
            samples,
            signals,
            &ballasts,
            &FRAME_LENGTH,
            &FRAME_SHIFT,
            &FIRST_LAG,
        ],
    );
    [ballasted, plain]
}
