//! Time derivatives by linear regression, as in Kaldi's `add-deltas`.

use crate::context::Context;
use crate::filterbank::{BINS, LogMel};
use crate::simd::add_scaled;

/// The slope of a line fitted to five frames.
pub(crate) const DELTA: [f32; 5] = [-0.2, -0.1, 0.0, 0.1, 0.2];
/// `DELTA` convolved with itself.
pub(crate) const DELTA_DELTA: [f32; 9] = [0.04, 0.04, 0.01, -0.04, -0.1, -0.04, 0.01, 0.04, 0.04];
pub(crate) const REACH: usize = DELTA_DELTA.len() / 2;

/// The centre frame, its deltas and its delta-deltas.
pub(crate) fn with_deltas(context: &Context<LogMel>) -> [LogMel; 3] {
    [*context.get(0), convolve(context, &DELTA), convolve(context, &DELTA_DELTA)]
}

fn convolve(context: &Context<LogMel>, kernel: &[f32]) -> LogMel {
    let mut sums = [0.0; BINS];
    for (offset, &weight) in (-(kernel.len() as isize / 2)..).zip(kernel) {
        add_scaled(&mut sums, weight, context.get(offset));
    }
    sums
}
