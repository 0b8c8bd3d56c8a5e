//! Rounding single values to the parts of a word.

use crate::vector::ROUNDER;

#[inline(always)]
pub fn to_bf16(x: f32) -> u32 {
    x.to_bits().wrapping_add(0x8000) >> 16
}

/// The byte `x + offset`, where `x` lies within ±127.
#[inline(always)]
pub fn to_int8(x: f32, offset: u8) -> u8 {
    (x + (ROUNDER + f32::from(offset))).to_bits() as u8
}

/// Magnitudes order as their bits do, and integer maxima vectorise.
#[inline(always)]
pub fn magnitude_bits(x: f32) -> u32 {
    x.abs().to_bits()
}

#[inline(always)]
pub fn int8_scale(largest_bits: u32) -> f32 {
    f32::from_bits(largest_bits).max(1e-20) / 127.0
}
