//! Connectionist temporal classification: its loss, and forced alignment.
//!
//! Scores are `[frames, units]`, and unit 0 is the blank. A target of n units has 2n + 1 states:
//! state 2k + 1 emits unit k, and the even states emit the blanks around them.

use std::ops::Range;

use crate::vector::softmax;
use crate::{Graph, Matrix, Sequences, Var, vectorise};

/// How many units an alignment may stray from an even pace: half a minute of letters.
const PACE_REACH: usize = 400;

fn unit(target: &[u32], state: usize) -> usize {
    if state % 2 == 1 { target[state / 2] as usize } else { 0 }
}

/// Whether a path may enter `state` from two states back, leaving out a blank.
fn may_skip_into(target: &[u32], state: usize) -> bool {
    state % 2 == 1 && state >= 3 && target[state / 2] != target[state / 2 - 1]
}

/// Turns each frame's scores into probabilities.
pub fn probabilities(scores: &Matrix) -> Matrix {
    let mut p = scores.clone();
    vectorise(
        #[inline(always)]
        || {
            for frame in 0..p.rows() {
                softmax(p.row_mut(frame));
            }
        },
    );
    p
}

/// The negative log-probability of `target`, or `None` if the frames are too few to emit it.
/// `p` goes in as probabilities, and on success comes out as the gradient of the scores.
fn loss(p: &mut [f32], units: usize, target: &[u32]) -> Option<f64> {
    let (frames, states) = (p.len() / units, 2 * target.len() + 1);
    let emitted: Vec<usize> = (0..states).map(|s| unit(target, s)).collect();
    let skips: Vec<f64> =
        (0..states + 2).map(|s| f64::from(s < states && may_skip_into(target, s))).collect();

    // α[t][s] = p[t][unit s] · (α[t-1][s] + α[t-1][s-1] + skip[s] · α[t-1][s-2]), scaled to sum to one.
    // Each row has two zeros in front, and row 0 is the moment before the first frame.
    let width = states + 2;
    let mut alpha = vec![0.0; (frames + 1) * width];
    alpha[2] = 1.0;
    let mut scales = Vec::with_capacity(frames);
    for (t, p) in p.chunks_exact(units).enumerate() {
        let (before, here) = alpha[t * width..].split_at_mut(width);
        let here = &mut here[2..width];
        for s in 0..states {
            here[s] =
                f64::from(p[emitted[s]]) * (before[s + 2] + before[s + 1] + skips[s] * before[s]);
        }
        let scale = 1.0 / here.iter().sum::<f64>();
        here.iter_mut().for_each(|mass| *mass *= scale);
        scales.push(scale);
    }
    let closing: f64 = alpha[alpha.len() - 2..].iter().sum();
    if frames == 0 || closing < 1e-200 {
        return None;
    }

    // β takes the same scales, so α·β is the probability of being in a state.
    let mut beta = vec![0.0; width];
    beta[states.saturating_sub(2)..states].fill(1.0 / closing);
    let mut ahead = vec![0.0; width];
    for (t, p) in p.chunks_exact_mut(units).enumerate().rev() {
        for s in 0..states {
            // Where α has underflowed, β would overflow.
            ahead[s] = (beta[s] * f64::from(p[emitted[s]]) * scales[t]).min(1e280);
        }
        for s in 0..states {
            p[emitted[s]] -= (alpha[(t + 1) * width + 2 + s] * beta[s]) as f32;
            beta[s] = ahead[s] + ahead[s + 1] + skips[s + 2] * ahead[s + 2];
        }
    }
    Some(scales.iter().map(|scale| scale.ln()).sum::<f64>() - closing.ln())
}

impl Graph<'_> {
    /// Adds `weight` times each sequence's CTC loss, and returns the unweighted sum.
    /// A sequence without a target, or with too few frames for it, adds nothing.
    pub fn ctc_loss(
        &mut self,
        scores: &Var,
        sequences: &Sequences,
        targets: &[Option<&[u32]>],
        weight: f32,
    ) -> f64 {
        if_on_gpu!(self, self.gpu_ctc_loss(scores, sequences, targets, weight));
        let mut gradient = probabilities(scores);
        let mut total = 0.0;
        for (frames, target) in sequences.iter().zip(targets) {
            let gradient = gradient.slice_mut(frames);
            let loss = target.and_then(|target| loss(gradient, scores.cols(), target));
            let weight = if loss.is_some() { weight } else { 0.0 };
            gradient.iter_mut().for_each(|gradient| *gradient *= weight);
            total += loss.unwrap_or(0.0);
        }
        self.loss(scores, gradient);
        total
    }

    /// The frames of each unit of each sequence's target, as [`align_at_pace`] finds them.
    pub fn ctc_alignments(
        &self,
        scores: &Var,
        sequences: &Sequences,
        targets: &[Option<&[u32]>],
    ) -> Vec<Option<Vec<Range<usize>>>> {
        if_on_gpu!(self, self.gpu_ctc_alignments(scores, sequences, targets));
        let align = |(frames, &target): (Range<usize>, &Option<&[u32]>)| {
            let target = target?;
            align_at_pace(&probabilities(&scores.select(frames, 0..scores.cols())), target)
        };
        sequences.iter().zip(targets).map(align).collect()
    }
}

/// Like [`align`], in a band that follows the units heard so far, so that silence and changes of
/// pace cost it nothing.
pub fn align_at_pace(p: &Matrix, target: &[u32]) -> Option<Vec<Range<usize>>> {
    let heard: Vec<f64> = (0..p.rows())
        .scan(0.0, |sum, frame| {
            *sum += f64::from((1.0 - p.row(frame)[0]).max(1e-4));
            Some(*sum)
        })
        .collect();
    let pace = target.len() as f64 / heard.last()?;
    align(p, target, PACE_REACH, |frame| (heard[frame] * pace) as usize)
}

/// The frames of each unit of `target` on its most probable path, or `None` if there is no path.
///
/// The search at frame t covers the states of the `reach` units on either side of unit
/// `expected(t)`, which must not decrease. Time and memory grow with frames × `reach`.
pub fn align(
    p: &Matrix,
    target: &[u32],
    reach: usize,
    expected: impl Fn(usize) -> usize,
) -> Option<Vec<Range<usize>>> {
    let states = 2 * target.len() + 1;
    let width = states.min(4 * reach + 1);
    let first_state = |t: usize| (2 * expected(t).saturating_sub(reach)).min(states - width);
    let emitted: Vec<usize> = (0..states).map(|s| unit(target, s)).collect();

    // best[2 + s] = log p[t][unit s] + the best of states s, s - 1 and perhaps s - 2 one frame before.
    let mut best = vec![f64::NEG_INFINITY; states + 2];
    best[2] = 0.0;
    // `[frame][state in the band]`, at two bits each: how many states back the path came from.
    let stride = width.div_ceil(4);
    let mut moves = vec![0_u8; p.rows() * stride];
    let mut log_p = vec![0.0; p.cols()];
    let mut dropped = 0;
    for (t, moves) in moves.chunks_exact_mut(stride).enumerate() {
        log_p.iter_mut().zip(p.row(t)).for_each(|(log_p, p)| *log_p = f64::from(p.ln()));
        let first = first_state(t);
        for s in (first..first + width).rev() {
            let skip = if may_skip_into(target, s) { best[s] } else { f64::NEG_INFINITY };
            let (score, back) =
                if best[s + 1] > best[s + 2] { (best[s + 1], 1) } else { (best[s + 2], 0) };
            let (score, back) = if skip > score { (skip, 2) } else { (score, back) };
            best[s + 2] = score + log_p[emitted[s]];
            moves[(s - first) / 4] |= back << (2 * ((s - first) % 4));
        }
        best[2 + dropped..2 + first].fill(f64::NEG_INFINITY);
        dropped = first;
    }

    let mut state = if best[states] > best[states + 1] { states - 2 } else { states - 1 };
    best[state + 2].is_finite().then(|| {
        let mut frames = vec![0..0; target.len()];
        for t in (0..p.rows()).rev() {
            if state % 2 == 1 {
                let span = &mut frames[state / 2];
                *span = t..span.end.max(t + 1);
            }
            let at = state - first_state(t);
            state -= usize::from(moves[t * stride + at / 4] >> (2 * (at % 4)) & 3);
        }
        frames
    })
}
