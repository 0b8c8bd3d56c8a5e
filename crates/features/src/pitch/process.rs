//! From a pitch track to features, as in Kaldi's `process-kaldi-pitch-feats` without its noise.

use super::viterbi::PitchPoint;
use crate::context::Context;
use crate::deltas::DELTA;

/// Voicing, normalised log pitch, and the slope of log pitch.
pub(crate) type PitchFeatures = [f32; 3];

/// Frames on each side over which the mean log pitch is taken.
pub(super) const REACH: isize = 75;
pub(super) const VOICING_SCALE: f32 = 2.0;
pub(super) const PITCH_SCALE: f32 = 2.0;
pub(super) const DELTA_SCALE: f32 = 10.0;

/// Running sums, weighted by the probability of voicing.
#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f64,
    log_pitch: f64,
}

struct Point {
    nccf: f32,
    log_pitch: f32,
    before: Sums,
    after: Sums,
}

pub(super) struct Processor {
    context: Context<Point>,
    sums: Sums,
}

impl Processor {
    pub fn new() -> Self {
        Self { context: Context::new(REACH as usize), sums: Sums::default() }
    }

    pub fn push(&mut self, point: PitchPoint) {
        let (nccf, log_pitch) = (point.nccf.clamp(-1.0, 1.0), point.pitch_hz.ln());
        let (before, weight) = (self.sums, f64::from(probability_of_voicing(nccf)));
        self.sums.weight += weight;
        self.sums.log_pitch += weight * f64::from(log_pitch);
        self.context.push(Point { nccf, log_pitch, before, after: self.sums });
    }

    pub fn drain(&mut self, input_finished: bool, mut emit: impl FnMut(PitchFeatures)) {
        while self.context.is_ready(input_finished) {
            let at = |offset| self.context.get(offset);
            let (first, last) = (at(-REACH).before, at(REACH).after);
            let mean = (last.log_pitch - first.log_pitch) / (last.weight - first.weight);
            let slope: f32 = (-2..).zip(DELTA).map(|(t, weight)| weight * at(t).log_pitch).sum();
            emit([
                VOICING_SCALE * ((1.0001 - f64::from(at(0).nccf)).powf(0.15) - 1.0) as f32,
                PITCH_SCALE * (at(0).log_pitch - mean as f32),
                DELTA_SCALE * slope,
            ]);
            self.context.advance();
        }
    }
}

/// The curve that Ghahremani et al. fitted to the log odds of voicing.
fn probability_of_voicing(nccf: f32) -> f32 {
    let n = nccf.abs();
    let log_odds = -5.2 + 5.4 * (7.5 * (n - 1.0)).exp() + 4.8 * n - 2.0 * (-10.0 * n).exp()
        + 4.2 * (20.0 * (n - 1.0)).exp();
    1.0 / (1.0 + (-log_odds).exp())
}
