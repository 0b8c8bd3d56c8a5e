//! The inner loop of every matrix product, generic over instruction set and number type.
#![allow(unsafe_code)]

use super::pack::Rows;
use super::{Packed, Precision};
use crate::Isa;

/// One instruction set's dot product of words.
///
/// The methods may be called only where that instruction set is enabled.
pub(super) trait Kernel {
    /// A register of words, or of their f32 or i32 sums.
    type Vector: Copy;
    /// The most rows whose sums fit in the registers together.
    const ROWS: usize;
    /// Whether the sums are i32.
    const INTEGER: bool = false;

    /// `word` in every lane.
    unsafe fn splat(word: u32) -> Self::Vector;
    /// In each lane, `sums` plus the dot product of the values in the words of `x` and `w`.
    unsafe fn add_dot(sums: Self::Vector, x: Self::Vector, w: Self::Vector) -> Self::Vector;
}

/// What packing must know of the kernel that will read it.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub precision: Precision,
    /// The columns that the kernel computes at once; a multiple of 16.
    pub panel_width: usize,
    /// Added to int8 inputs, for instructions that want one operand unsigned.
    pub input_offset: u8,
    multiply: unsafe fn(&Rows<'_>, &Packed, &mut [f32], usize),
}

impl Layout {
    /// `isa` must be one of [`Isa::available`].
    pub fn of(isa: Isa, wanted: Precision) -> Self {
        #[cfg(target_arch = "aarch64")]
        use super::neon;
        #[cfg(target_arch = "x86_64")]
        use super::x86;
        use Precision::*;
        let layout = |precision, panel_width, input_offset, multiply| Self {
            precision,
            panel_width,
            input_offset,
            multiply,
        };
        match (isa, wanted) {
            (Isa::Portable, _) => layout(F32, 16, 0, panels::<Portable, 4, 16>),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx2, Int8) => layout(Int8, 16, 0, x86::avx2_int8),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx2, _) => layout(F32, 16, 0, x86::avx2_f32),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512Bf16, Bf16) => layout(Bf16, 64, 0, x86::avx512_bf16),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512 | Isa::Avx512Bf16, Int8) => layout(Int8, 64, 128, x86::avx512_int8),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512 | Isa::Avx512Bf16, _) => layout(F32, 64, 0, x86::avx512_f32),
            #[cfg(target_arch = "aarch64")]
            (Isa::NeonDot, Int8) => layout(Int8, 16, 0, neon::int8),
            #[cfg(target_arch = "aarch64")]
            (Isa::Neon | Isa::NeonDot, _) => layout(F32, 16, 0, panels::<neon::F32, 4, 16>),
        }
    }
}

/// out += x · w, with the rows of `out` lying `stride` apart.
pub(super) fn multiply(x: &Rows<'_>, w: &Packed, out: &mut [f32], stride: usize) {
    assert!((x.count - 1) * x.row_stride + (w.words() - 1) * x.word_stride < x.words.len());
    // SAFETY: a layout holds a kernel of an available instruction set, and the assertion
    // keeps the last word of the last row inside `x`.
    unsafe { (w.layout.multiply)(x, w, out, stride) }
}

/// Multiplies by panels of `VECTORS` registers, which make `WIDTH` columns.
///
/// # Safety
/// `K`'s instruction set is enabled, and `x` has as many words in each row as `w` has.
#[inline(always)]
pub(super) unsafe fn panels<K: Kernel, const VECTORS: usize, const WIDTH: usize>(
    x: &Rows<'_>,
    w: &Packed,
    out: &mut [f32],
    stride: usize,
) {
    for first_col in (0..w.cols).step_by(WIDTH) {
        let panel = w.panel(first_col / WIDTH).as_chunks::<WIDTH>().0;
        let cols = WIDTH.min(w.cols - first_col);
        let mut row = 0;
        while row < x.count {
            let left = x.count - row;
            // Eight rows go faster as 4 + 4 than as 6 + 2, which would wait on its few sums.
            let height =
                if left > 2 * K::ROWS { K::ROWS } else { left.div_ceil(left.div_ceil(K::ROWS)) };
            let sums = &mut [[0; WIDTH]; 6];
            // SAFETY: the caller's promises, and rows `row..row + height` exist.
            unsafe {
                match height {
                    1 => tile::<K, 1, VECTORS, WIDTH>(x, row, panel, sums),
                    2 => tile::<K, 2, VECTORS, WIDTH>(x, row, panel, sums),
                    3 => tile::<K, 3, VECTORS, WIDTH>(x, row, panel, sums),
                    4 => tile::<K, 4, VECTORS, WIDTH>(x, row, panel, sums),
                    5 => tile::<K, 5, VECTORS, WIDTH>(x, row, panel, sums),
                    _ => tile::<K, 6, VECTORS, WIDTH>(x, row, panel, sums),
                }
            }
            for sums in &sums[..height] {
                let out = &mut out[row * stride + first_col..];
                // The constant length of a whole panel unrolls the loop.
                if cols == WIDTH {
                    add_sums::<K>(&mut out[..WIDTH], sums, x, row, w, first_col);
                } else {
                    add_sums::<K>(&mut out[..cols], sums, x, row, w, first_col);
                }
                row += 1;
            }
        }
    }
}

#[inline(always)]
fn add_sums<K: Kernel>(
    out: &mut [f32],
    sums: &[u32],
    x: &Rows<'_>,
    row: usize,
    w: &Packed,
    first_col: usize,
) {
    let cols = out.len();
    let sums = &sums[..cols];
    if K::INTEGER {
        let (row_scale, scales, offsets) =
            (x.scales[row], &w.scales[first_col..][..cols], &w.offsets[first_col..][..cols]);
        for c in 0..cols {
            out[c] += (sums[c] as i32).wrapping_sub(offsets[c]) as f32 * (row_scale * scales[c]);
        }
    } else {
        for c in 0..cols {
            out[c] += f32::from_bits(sums[c]);
        }
    }
}

/// out[r][c] = Σ_word x[first_row + r][word] · panel[word][c], with every sum in a register.
///
/// # Safety
/// As for [`panels`], and `x` has `ROWS` rows from `first_row`.
#[inline(always)]
unsafe fn tile<K: Kernel, const ROWS: usize, const VECTORS: usize, const WIDTH: usize>(
    x: &Rows<'_>,
    first_row: usize,
    panel: &[[u32; WIDTH]],
    out: &mut [[u32; WIDTH]; 6],
) {
    const { assert!(size_of::<[K::Vector; VECTORS]>() == size_of::<[u32; WIDTH]>()) };
    // SAFETY: the caller vouches for the instructions and the indices into `x`; a panel row and
    // `VECTORS` registers are plain bits of the same size.
    unsafe {
        let mut sums = [[K::splat(0); VECTORS]; ROWS];
        let mut at = first_row * x.row_stride;
        for weights in panel {
            let weights: [K::Vector; VECTORS] = std::mem::transmute_copy(weights);
            for (r, sums) in sums.iter_mut().enumerate() {
                let input = K::splat(*x.words.get_unchecked(at + r * x.row_stride));
                for v in 0..VECTORS {
                    sums[v] = K::add_dot(sums[v], input, weights[v]);
                }
            }
            at += x.word_stride;
        }
        for r in 0..ROWS {
            out[r] = std::mem::transmute_copy(&sums[r]);
        }
    }
}

/// Four f32 lanes, which compilers map to whatever vectors the target has.
struct Portable;

impl Kernel for Portable {
    type Vector = [f32; 4];
    const ROWS: usize = 2;

    #[inline(always)]
    unsafe fn splat(word: u32) -> [f32; 4] {
        [f32::from_bits(word); 4]
    }

    #[inline(always)]
    unsafe fn add_dot(sums: [f32; 4], x: [f32; 4], w: [f32; 4]) -> [f32; 4] {
        std::array::from_fn(|i| sums[i] + x[i] * w[i])
    }
}

/// Declares a [`Kernel`] from its two instructions.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! kernel {
    ($name:ident: $vector:ty, rows $rows:literal, integer $integer:literal,
     |$word:ident| $splat:expr, |$sums:ident, $x:ident, $w:ident| $add_dot:expr) => {
        pub(super) struct $name;

        impl super::tile::Kernel for $name {
            type Vector = $vector;
            const ROWS: usize = $rows;
            const INTEGER: bool = $integer;

            #[inline(always)]
            unsafe fn splat($word: u32) -> $vector {
                // SAFETY: the trait's contract.
                unsafe { $splat }
            }

            #[inline(always)]
            unsafe fn add_dot($sums: $vector, $x: $vector, $w: $vector) -> $vector {
                // SAFETY: the trait's contract.
                unsafe { $add_dot }
            }
        }
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use kernel;

/// Declares a function that runs [`panels`] with a kernel's features enabled.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! entry {
    ($name:ident, $features:literal, $kernel:ty, $vectors:literal, $width:literal) => {
        /// # Safety
        /// As for `panels`.
        #[target_feature(enable = $features)]
        pub(super) unsafe fn $name(
            x: &super::Rows<'_>,
            w: &super::Packed,
            out: &mut [f32],
            stride: usize,
        ) {
            // SAFETY: the kernel's features are enabled here; the rest is the caller's promise.
            unsafe { super::tile::panels::<$kernel, $vectors, $width>(x, w, out, stride) }
        }
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use entry;
