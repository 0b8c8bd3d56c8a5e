//! What one core can do at most, with the instructions that the kernels use.
#![allow(unsafe_code)]

use std::hint::black_box;

use yodomi_ops::{Isa, Precision, vectorise};

use crate::fastest;

const ROUNDS: usize = 100_000;

/// Operations a second, a multiply-add being two. A type without instructions has f32's figure.
pub fn peak(precision: Precision) -> Option<f64> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;

        /// The rate of `step`, which does `terms` multiply-adds, on registers alone.
        macro_rules! rate {
            ($features:literal, [$zero:expr; $sums:literal], $terms:literal, |$sum:ident, $x:ident| $step:expr) => {{
                // Independent sums hide the latency. They fill three quarters of the registers.
                const SUMS: usize = $sums;
                #[target_feature(enable = $features)]
                fn run() {
                    let (mut sums, $x) = black_box(([$zero; SUMS], $zero));
                    for _ in 0..ROUNDS {
                        for i in 0..SUMS {
                            let $sum = sums[i];
                            sums[i] = $step;
                        }
                    }
                    black_box(sums);
                }
                // SAFETY: the current instruction set, matched below, has the features.
                Some((2 * $terms * SUMS * ROUNDS) as f64 / fastest(|| unsafe { run() }))
            }};
        }
        match (Isa::current(), precision) {
            (Isa::Portable, _) => None,
            // The shortest way without VNNI, although its 16-bit sums can saturate.
            (Isa::Avx2, Precision::Int8) => {
                rate!("avx2", [_mm256_setzero_si256(); 12], 32, |sum, x| {
                    _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(sum, x), x))
                })
            }
            (Isa::Avx2, _) => {
                rate!("avx2,fma", [_mm256_setzero_ps(); 12], 8, |sum, x| _mm256_fmadd_ps(x, x, sum))
            }
            (_, Precision::Int8) => {
                rate!("avx512vnni", [_mm512_setzero_si512(); 24], 64, |sum, x| {
                    _mm512_dpbusd_epi32(sum, x, x)
                })
            }
            (Isa::Avx512Bf16, Precision::Bf16) => {
                rate!("avx512bf16", [_mm512_setzero_ps(); 24], 32, |sum, x| {
                    // SAFETY: both types are 512 plain bits.
                    let x = unsafe { std::mem::transmute::<__m512, __m512bh>(x) };
                    _mm512_dpbf16_ps(sum, x, x)
                })
            }
            _ => {
                rate!("avx512f", [_mm512_setzero_ps(); 24], 16, |sum, x| _mm512_fmadd_ps(x, x, sum))
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// Bytes a second in reading so many of them over and over.
pub fn bandwidth(bytes: usize) -> f64 {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Lines([u32; 64]);

    let data = vec![Lines([1; 64]); bytes.div_ceil(size_of::<Lines>())];
    let passes = (16usize << 20).div_ceil(bytes);
    let read = || {
        vectorise(
            #[inline(always)]
            || {
                let mut sums = [0u32; 64];
                for _ in 0..passes {
                    for Lines(words) in black_box(&data) {
                        for i in 0..64 {
                            sums[i] = sums[i].wrapping_add(words[i]);
                        }
                    }
                }
                sums
            },
        )
    };
    (passes * size_of_val(&data[..])) as f64 / fastest(read)
}
