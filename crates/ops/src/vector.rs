//! Loops over slices, written so that the compiler vectorises them under [`crate::vectorise`].
//!
//! Sums run over [`LANES`] partial sums whatever the vector width, so they round alike everywhere.

use std::ops::{AddAssign, Mul};

/// The number of partial sums, and the multiple at which slices need no scalar tail.
pub const LANES: usize = 16;

/// height · tanh(x / width), by a minimax fit. The two factors fold into its constants.
#[inline(always)]
fn stretched_tanh(x: f32, width: f32, height: f32) -> f32 {
    // The fit stays just below one up to this point.
    let x = x.clamp(-6.2 * width, 6.2 * width);
    let (s, w) = (x * x, width * width);
    let numerator = (s + 77.577_45 * w) * s + 680.079_16 * w * w;
    let denominator = ((s + 323.336_36 * w) * s + 8_342.193 * w * w) * s + 18_650.535 * w * w * w;
    27.423_092 * width * height * x * numerator / denominator
}

/// The hyperbolic tangent within 2e-5.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    stretched_tanh(x, 1.0, 1.0)
}

/// The logistic function within 1e-5.
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + stretched_tanh(x, 2.0, 0.5)
}

/// x Φ(x), where Φ is the normal distribution function, within 1e-5.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    // A minimax fit of Φ − ½, which reaches ½ at this point.
    let t = x.clamp(-4.75, 4.75);
    let s = t * t;
    let numerator = ((0.028_062_275 * s + 3.346_33) * s + 24.874_564) * s + 351.823_6;
    let denominator = ((s + 21.276_363) * s + 209.218_42) * s + 881.959_7;
    x * (0.5 + t * numerator / denominator)
}

/// Adding this rounds a small float to an integer, left in the low bits of the sum.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// e^x for x ≤ 0, held at e^-40 so that products of results stay normal numbers.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // e^x = 2^n e^r, with n the integer nearest x / ln 2.
    let x = if x > -40.0 { x } else { -40.0 };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0
        + r * (1.0
            + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r / 720.0)))));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// The first [`LANES`] values, with zeros for those that `x` lacks.
#[inline(always)]
pub(crate) fn padded(x: &[f32]) -> [f32; LANES] {
    x.first_chunk().copied().unwrap_or_else(|| {
        let mut lanes = [0.0; LANES];
        lanes[..x.len()].copy_from_slice(x);
        lanes
    })
}

/// Folds the lanes in halves, which vectorises where a running sum would not.
#[inline(always)]
pub(crate) fn total(lanes: [f32; LANES]) -> f32 {
    // Hiding the lanes stops the compiler from narrowing the caller's loop to suit this sum.
    let lanes = std::hint::black_box(lanes);
    let eight: [f32; 8] = std::array::from_fn(|i| lanes[i] + lanes[i + 8]);
    let four: [f32; 4] = std::array::from_fn(|i| eight[i] + eight[i + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

/// Σ x.
#[inline(always)]
pub fn sum(x: &[f32]) -> f32 {
    let (chunks, tail) = x.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for chunk in chunks {
        for i in 0..LANES {
            lanes[i] += chunk[i];
        }
    }
    tail.iter().fold(total(lanes), |sum, x| sum + x)
}

/// Σ x y over the length of `x`.
#[inline(always)]
pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    let (x_chunks, x_tail) = x.as_chunks::<LANES>();
    let (y_chunks, y_tail) = y[..x.len()].as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (x, y) in x_chunks.iter().zip(y_chunks) {
        for i in 0..LANES {
            lanes[i] += x[i] * y[i];
        }
    }
    x_tail.iter().zip(y_tail).fold(total(lanes), |sum, (x, y)| sum + x * y)
}

/// out[i] = f(out[i], x[i]).
#[inline(always)]
pub fn update(out: &mut [f32], x: &[f32], f: impl Fn(f32, f32) -> f32) {
    let (x_chunks, x_tail) = x[..out.len()].as_chunks::<LANES>();
    let (out_chunks, out_tail) = out.as_chunks_mut::<LANES>();
    for (out, x) in out_chunks.iter_mut().zip(x_chunks) {
        let (mut lanes, x) = (*out, *x);
        for i in 0..LANES {
            lanes[i] = f(lanes[i], x[i]);
        }
        *out = lanes;
        keep_rolled();
    }
    for (out, &x) in out_tail.iter_mut().zip(x_tail) {
        *out = f(*out, x);
    }
}

/// x[i] = f(x[i]).
#[inline(always)]
pub fn map(x: &mut [f32], f: impl Fn(f32) -> f32) {
    let (chunks, tail) = x.as_chunks_mut::<LANES>();
    for chunk in chunks {
        let mut lanes = *chunk;
        for lane in &mut lanes {
            *lane = f(*lane);
        }
        *chunk = lanes;
        keep_rolled();
    }
    for x in tail {
        *x = f(*x);
    }
}

/// The largest value, or −∞ of none.
#[inline(always)]
pub fn max(x: &[f32]) -> f32 {
    // Floats order as these integers do, and integer maxima vectorise.
    let flip = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    let key = |x: f32| flip(x.to_bits() as i32);
    f32::from_bits(flip(x.iter().fold(key(f32::NEG_INFINITY), |max, &x| key(x).max(max))) as u32)
}

/// Stops the compiler from vectorising across chunks, with gathers, a loop whose body is
/// already one vector wide. It emits no instruction.
#[inline(always)]
pub(crate) fn keep_rolled() {
    std::hint::black_box(());
}

/// out += scale · x.
#[inline(always)]
pub fn add_scaled(out: &mut [f32], scale: f32, x: &[f32]) {
    update(out, x, |out, x| out + scale * x);
}

/// out[j] += Σₖ weights[k] · rows[k · stride + j]. With stride 1 it is a convolution.
#[inline(always)]
pub fn add_weighted_rows<T>(out: &mut [T], weights: &[T], rows: &[T], stride: usize)
where
    T: Copy + AddAssign + Mul<Output = T>,
{
    /// Handles whole blocks of `N` columns from `start`, each in registers, and returns where it stopped.
    #[inline(always)]
    fn blocks<const N: usize, T: Copy + AddAssign + Mul<Output = T>>(
        out: &mut [T],
        mut start: usize,
        weights: &[T],
        rows: &[T],
        stride: usize,
    ) -> usize {
        for block in out[start..].as_chunks_mut::<N>().0 {
            let mut sums = *block;
            for (k, &weight) in weights.iter().enumerate() {
                let row = &rows[k * stride + start..][..N];
                for i in 0..N {
                    sums[i] += weight * row[i];
                }
            }
            *block = sums;
            start += N;
        }
        start
    }
    let done = blocks::<{ 8 * LANES }, T>(out, 0, weights, rows, stride);
    let done = blocks::<{ 4 * LANES }, T>(out, done, weights, rows, stride);
    let done = blocks::<{ 2 * LANES }, T>(out, done, weights, rows, stride);
    let done = blocks::<LANES, T>(out, done, weights, rows, stride);
    let done = blocks::<8, T>(out, done, weights, rows, stride);
    let done = blocks::<4, T>(out, done, weights, rows, stride);
    blocks::<1, T>(out, done, weights, rows, stride);
}

/// out += Σₖ rows[chosen[k]], for rows as long as `out`.
#[inline(always)]
pub(crate) fn add_chosen_rows(out: &mut [f32], chosen: &[u32], rows: &[f32]) {
    let stride = out.len();
    let (chunks, tail) = out.as_chunks_mut::<LANES>();
    for (at, chunk) in chunks.iter_mut().enumerate() {
        let mut sums = *chunk;
        for &k in chosen {
            let row = &rows[k as usize * stride + at * LANES..][..LANES];
            for i in 0..LANES {
                sums[i] += row[i];
            }
        }
        *chunk = sums;
    }
    for &k in chosen.iter().filter(|_| !stride.is_multiple_of(LANES)) {
        add_scaled(tail, 1.0, &rows[(k as usize + 1) * stride - tail.len()..]);
    }
}

/// out[k] += Σⱼ x[j] · rows[k · stride + j].
#[inline(always)]
pub(crate) fn add_row_dots(out: &mut [f32], x: &[f32], rows: &[f32], stride: usize) {
    // Five rows at a time share the loads of `x`, and their sums do not wait for each other.
    const ROWS: usize = 5;
    let (x_chunks, x_tail) = x.as_chunks::<LANES>();
    // The tail is one more chunk, which overlaps the one before and is zero there.
    let mut last = [0.0; LANES];
    last[LANES - x_tail.len()..].copy_from_slice(x_tail);
    let grouped = if x_chunks.is_empty() { 0 } else { out.len() - out.len() % ROWS };
    let (groups, rest) = out.split_at_mut(grouped);
    let groups = groups.as_chunks_mut::<ROWS>().0;
    for (group, out) in groups.iter_mut().enumerate() {
        let rows: [&[f32]; ROWS] =
            std::array::from_fn(|k| &rows[(group * ROWS + k) * stride..][..x.len()]);
        let mut lanes = [[0.0; LANES]; ROWS];
        for (at, x) in x_chunks.iter().enumerate() {
            for k in 0..ROWS {
                let y = &rows[k].as_chunks::<LANES>().0[at];
                for i in 0..LANES {
                    lanes[k][i] += x[i] * y[i];
                }
            }
        }
        for k in 0..ROWS {
            let y = &rows[k][x.len() - LANES..][..LANES];
            for i in 0..LANES {
                lanes[k][i] += last[i] * y[i];
            }
            out[k] += total(lanes[k]);
        }
    }
    for (k, out) in (groups.len() * ROWS..).zip(rest) {
        *out += dot(x, &rows[k * stride..]);
    }
}

/// Turns scores into probabilities, and returns the logarithm of their normaliser.
#[inline(always)]
pub fn softmax(x: &mut [f32]) -> f32 {
    let max = max(x);
    map(x, |x| exp(x - max));
    let total = sum(x);
    let scale = 1.0 / total;
    map(x, |x| x * scale);
    max + total.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximations_keep_their_stated_error() {
        for step in -20_000..=20_000 {
            let x = step as f32 / 1000.0;
            assert!((tanh(x) - x.tanh()).abs() < 2e-5 && tanh(x).abs() <= 1.0, "tanh({x})");
            assert!((sigmoid(x) - 1.0 / (1.0 + (-x).exp())).abs() < 1e-5, "sigmoid({x})");
            assert!((exp(-x.abs()) / (-x.abs()).exp() - 1.0).abs() < 1e-5, "exp(-{x})");
        }
        for (x, expected) in
            [(-9.0, 0.0), (-3.0, -0.004_05), (-0.5, -0.154_269), (1.0, 0.841_345), (9.0, 9.0)]
        {
            assert!((gelu(x) - expected).abs() < 1e-5, "gelu({x})");
        }
        assert_eq!((max(&[-3.0, -0.5, -2.0]), max(&[-3.0, 2.0, 1.0])), (-0.5, 2.0));
    }
}
