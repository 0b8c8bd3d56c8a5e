//! Spreading outliers before rounding to int8.
//!
//! One huge value sets the scale of its row and leaves the others few levels. A Hadamard matrix
//! `H` of order `n` shares it among `n` places, and `(x H) · (w H) = n (x · w)`, so a product
//! survives when both operands go through it. No calibration data is needed.

use crate::vector::{LANES, keep_rolled};

/// The order of the Hadamard matrix for rows of this length: what spreading multiplies a product by.
pub(super) fn gain(length: usize) -> usize {
    [16, 8].into_iter().find(|order| length.is_multiple_of(order * LANES)).unwrap_or(1)
}

/// out = x H, mixing values that lie [`LANES`] apart so that no lane meets another.
#[inline(always)]
pub(super) fn spread(x: &[f32], out: &mut [f32]) {
    match gain(x.len()) {
        16 => blocks::<16>(x, out),
        8 => blocks::<8>(x, out),
        _ => out.copy_from_slice(x),
    }
}

#[inline(always)]
fn blocks<const ORDER: usize>(x: &[f32], out: &mut [f32]) {
    let x = x.as_chunks::<LANES>().0.as_chunks::<ORDER>().0;
    let out = out.as_chunks_mut::<LANES>().0.as_chunks_mut::<ORDER>().0;
    for (x, out) in x.iter().zip(out) {
        for lane in 0..LANES {
            let mut values = [0.0; ORDER];
            for i in 0..ORDER {
                values[i] = x[i][lane];
            }
            values = butterflies(butterflies(butterflies(values, 1), 2), 4);
            if ORDER == 16 {
                values = butterflies(values, 8);
            }
            for i in 0..ORDER {
                out[i][lane] = values[i];
            }
        }
        keep_rolled();
    }
}

/// (a, b) → (a + b, a − b) for the pairs that lie `distance` apart.
#[inline(always)]
fn butterflies<const ORDER: usize>(x: [f32; ORDER], distance: usize) -> [f32; ORDER] {
    let mut out = x;
    for i in 0..ORDER {
        out[i] = if i & distance == 0 { x[i] + x[i ^ distance] } else { x[i ^ distance] - x[i] };
    }
    out
}
