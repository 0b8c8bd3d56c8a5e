//! The normalised cross-correlation of a frame with its own continuation.

use super::FRAME_LENGTH;
use crate::simd::{self, LANES, add_scaled, array_at};

/// Whole lags, in samples: those of 400 and 50 Hz, widened for interpolation.
pub(super) const FIRST_LAG: usize = 8;
pub(super) const LAGS: usize = 75;
const PADDED_LAGS: usize = LAGS.next_multiple_of(LANES);
/// The samples that one frame and all its lags cover.
pub(super) const SPAN: usize = FRAME_LENGTH + FIRST_LAG + LAGS - 1;

/// One value per lag, from `FIRST_LAG`.
pub(super) type ByLag = [f32; PADDED_LAGS];

pub(super) struct Nccf {
    /// Pulled towards zero in quiet frames, so that the path glides through them.
    pub ballasted: ByLag,
    pub plain: ByLag,
}

/// With x the span less its first frame's mean, and sums over n in the frame:
/// nccf(lag) = Σ x[n] x[n+lag] / √(Σ x[n]² · Σ x[n+lag]² + ballast).
#[inline(always)]
pub(super) fn measure(span: &[f32; SPAN], ballast: f32) -> Nccf {
    let mean = simd::sum(&span[..FRAME_LENGTH]) / FRAME_LENGTH as f32;
    let mut centred = [0.0; SPAN + PADDED_LAGS - LAGS];
    let mut squares = centred;
    for n in 0..SPAN {
        centred[n] = span[n] - mean;
        squares[n] = centred[n] * centred[n];
    }
    let (mut products, mut energies) = ([0.0; PADDED_LAGS], [0.0; PADDED_LAGS]);
    for n in 0..FRAME_LENGTH {
        add_scaled(&mut products, centred[n], array_at(&centred, n + FIRST_LAG));
        add_scaled(&mut energies, 1.0, array_at(&squares, n + FIRST_LAG));
    }
    let frame_energy = simd::sum(&squares[..FRAME_LENGTH]);
    let mut nccf = Nccf { ballasted: products, plain: products };
    for (lag, energy) in energies.into_iter().enumerate() {
        let norm = frame_energy * energy;
        nccf.ballasted[lag] = ratio(products[lag], (norm + ballast).sqrt());
        nccf.plain[lag] = ratio(products[lag], norm.sqrt());
    }
    nccf
}

#[inline(always)]
fn ratio(numerator: f32, denominator: f32) -> f32 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}
