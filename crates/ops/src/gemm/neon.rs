//! The dot products of NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use super::tile::{entry, kernel};

kernel!(F32: float32x4_t, rows 5,
    |word| vdupq_n_f32(f32::from_bits(word)),
    |sums, x, w| vfmaq_f32(sums, x, w));

kernel!(Int8: int32x4_t, rows 5,
    |word| vdupq_n_s32(word as i32),
    |sums, x, w| signed_dot(sums, x, w),
|sums, [row, column], onto| {
    let scale = vmulq_f32(vreinterpretq_f32_s32(row), vreinterpretq_f32_s32(column));
    vreinterpretq_s32_f32(vfmaq_f32(vreinterpretq_f32_s32(onto), vcvtq_f32_s32(sums), scale))
});
entry!(int8, "neon,dotprod", Int8, 4);

/// The `sdot` instruction, whose intrinsic is not yet stable.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn signed_dot(mut sums: int32x4_t, x: int32x4_t, w: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction touches only these registers, and its feature is enabled.
    unsafe {
        std::arch::asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums, in(vreg) x, in(vreg) w,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}
