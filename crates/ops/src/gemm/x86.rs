//! The dot products of AVX2 and AVX-512.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::tile::{entry, kernel};

kernel!(Avx2F32: __m256, rows 6,
    |word| _mm256_set1_ps(f32::from_bits(word)),
    |sums, x, w| _mm256_fmadd_ps(x, w, sums));
entry!(avx2_f32, "avx2,fma", Avx2F32, 2);

// `maddubs` adds pairs of products in 16 bits. Packing keeps them from saturating: see `Layout`.
kernel!(Avx2Int8: __m256i, rows 4,
|word| _mm256_set1_epi32(word as i32),
|sums, x, w| {
    let pairs = _mm256_maddubs_epi16(x, w);
    _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
},
|sums, [row, column], onto| {
    let scale = _mm256_mul_ps(_mm256_castsi256_ps(row), _mm256_castsi256_ps(column));
    _mm256_castps_si256(_mm256_fmadd_ps(_mm256_cvtepi32_ps(sums), scale, _mm256_castsi256_ps(onto)))
});
entry!(avx2_int8, "avx2,fma", Avx2Int8, 2);

kernel!(Avx512F32: __m512, rows 6,
    |word| _mm512_set1_ps(f32::from_bits(word)),
    |sums, x, w| _mm512_fmadd_ps(x, w, sums));
entry!(avx512_f32, "avx512f,avx512bw,avx512vl", Avx512F32, 4);

kernel!(Avx512Bf16: __m512, rows 6,
    |word| _mm512_set1_ps(f32::from_bits(word)),
    |sums, x, w| _mm512_dpbf16_ps(sums, transmute::<__m512, __m512bh>(w), transmute::<__m512, __m512bh>(x)));
entry!(avx512_bf16, "avx512f,avx512bw,avx512vl,avx512bf16", Avx512Bf16, 4);

kernel!(Avx512Int8: __m512i, rows 6,
    |word| _mm512_set1_epi32(word as i32),
    |sums, x, w| _mm512_dpbusd_epi32(sums, x, w),
|sums, [row, column], onto| {
    let scale = _mm512_mul_ps(_mm512_castsi512_ps(row), _mm512_castsi512_ps(column));
    _mm512_castps_si512(_mm512_fmadd_ps(_mm512_cvtepi32_ps(sums), scale, _mm512_castsi512_ps(onto)))
});
entry!(avx512_int8, "avx512f,avx512bw,avx512vl,avx512vnni", Avx512Int8, 4);
