//! The inner loop of every matrix product, generic over instruction set and number type.
#![allow(unsafe_code)]

use super::{Output, Packed, Precision, Rows};
use crate::Isa;
use crate::vector::LANES;

/// The most rows of any kernel.
const MOST_ROWS: usize = 6;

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
    /// For i32 `sums`, `onto + sums · (scales[0] · scales[1])` in f32 lanes.
    unsafe fn rescale(sums: Self::Vector, _: [Self::Vector; 2], _: Self::Vector) -> Self::Vector {
        sums
    }
}

/// What packing must know of the kernel that will read it.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub precision: Precision,
    /// The columns that the kernel computes at once; a multiple of 16.
    pub panel_width: usize,
    /// Added to int8 inputs, for instructions that want one operand unsigned.
    pub input_offset: u8,
    /// Whether each pair of int8 weights must also sum to within ±128, so that its products with
    /// unsigned bytes fit 16 bits. It makes the weights' steps about a third coarser.
    pub limits_pairs: bool,
    multiply: unsafe fn(&Rows<'_>, &Packed, Output<'_>),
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
            limits_pairs: false,
            multiply,
        };
        match (isa, wanted) {
            (Isa::Portable, _) => layout(F32, 16, 0, panels::<Portable, 4>),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx2, Int8) => {
                Self { limits_pairs: true, ..layout(Int8, 16, 128, x86::avx2_int8) }
            }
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
            (Isa::Neon | Isa::NeonDot, _) => layout(F32, 16, 0, panels::<neon::F32, 4>),
        }
    }
}

/// Adds x · w to `out` or its bias.
pub(super) fn multiply(x: &Rows<'_>, w: &Packed, out: Output<'_>) {
    let last_row = x.chosen.map_or(x.count - 1, |rows| rows.iter().copied().fold(0, usize::max));
    assert!(last_row * x.row_stride + (w.words() - 1) * x.word_stride < x.words.len());
    assert!(out.cols <= w.cols && (x.count - 1) * out.stride + out.cols <= out.values.len());
    assert!(out.bias.is_none_or(|bias| out.cols <= bias.len()));
    // SAFETY: a layout holds a kernel of an available instruction set, and the rest is asserted.
    unsafe { (w.layout.multiply)(x, w, out) }
}

/// The weights from some column to the end of its panel, which has `words` rows of `width`.
#[derive(Clone, Copy)]
struct Strip {
    panel: *const u32,
    width: usize,
    words: usize,
    starts: *const i32,
    scales: *const f32,
}

/// The corner of a tile of the result, and of what its sums are added to.
#[derive(Clone, Copy)]
struct Corner {
    out: *mut f32,
    out_stride: usize,
    onto: *const f32,
    onto_stride: usize,
}

/// Multiplies by panels of `VECTORS` registers, and by what is left one register at a time.
///
/// # Safety
/// `K`'s instruction set is enabled, and what [`multiply`] asserts holds.
#[inline(always)]
pub(super) unsafe fn panels<K: Kernel, const VECTORS: usize>(
    x: &Rows<'_>,
    w: &Packed,
    out: Output<'_>,
) {
    let Output { values, stride, cols, bias } = out;
    let (lanes, values) = (size_of::<K::Vector>() / size_of::<u32>(), values.as_mut_ptr());
    let (onto, onto_stride) = bias.map_or((values.cast_const(), stride), |b| (b.as_ptr(), 0));
    let mut col = 0;
    while col < cols {
        let width = if cols - col >= VECTORS * lanes { VECTORS * lanes } else { lanes };
        let strip = Strip {
            panel: w.panel(col / (VECTORS * lanes))[col % (VECTORS * lanes)..].as_ptr(),
            width: VECTORS * lanes,
            words: w.words(),
            starts: w.starts[col..].as_ptr(),
            scales: w.scales[col..].as_ptr(),
        };
        let mut row = 0;
        while row < x.count {
            let left = x.count - row;
            // Eight rows go faster as 4 + 4 than as 6 + 2, which would wait on its few sums.
            let height =
                if left > 2 * K::ROWS { K::ROWS } else { left.div_ceil(left.div_ceil(K::ROWS)) };
            // SAFETY: the caller's promises. The rows exist, and so do the columns, except past
            // the last whole register, where the tile goes through `edge`.
            unsafe {
                let (out, onto) =
                    (values.add(row * stride + col), onto.add(row * onto_stride + col));
                let corner = Corner { out, out_stride: stride, onto, onto_stride };
                if width > lanes {
                    any_tile::<K, VECTORS>(height, x, strip, row, corner);
                } else {
                    let (mut edge, real) = ([0.0; MOST_ROWS * LANES], lanes.min(cols - col));
                    let edge = edge.as_mut_ptr();
                    let copied = if real < lanes { 0..height } else { 0..0 };
                    for r in copied.clone() {
                        edge.add(r * LANES).copy_from(onto.add(r * onto_stride), real);
                    }
                    let corner = match copied.is_empty() {
                        true => corner,
                        false => {
                            Corner { out: edge, out_stride: LANES, onto: edge, onto_stride: LANES }
                        }
                    };
                    any_tile::<K, 1>(height, x, strip, row, corner);
                    for r in copied {
                        out.add(r * stride).copy_from(edge.add(r * LANES), real);
                    }
                }
            }
            row += height;
        }
        col += width;
    }
}

/// # Safety
/// As for [`tile`], with `height` for `ROWS`.
#[inline(always)]
unsafe fn any_tile<K: Kernel, const VECTORS: usize>(
    height: usize,
    x: &Rows<'_>,
    strip: Strip,
    row: usize,
    corner: Corner,
) {
    // SAFETY: the caller's promises.
    unsafe {
        match height {
            1 => tile::<K, 1, VECTORS>(x, strip, row, corner),
            2 => tile::<K, 2, VECTORS>(x, strip, row, corner),
            3 => tile::<K, 3, VECTORS>(x, strip, row, corner),
            4 => tile::<K, 4, VECTORS>(x, strip, row, corner),
            5 => tile::<K, 5, VECTORS>(x, strip, row, corner),
            _ => tile::<K, MOST_ROWS, VECTORS>(x, strip, row, corner),
        }
    }
}

/// out[r][c] = onto[r][c] + Σ_word x[row + r][word] · strip[word][c], with every sum in a register.
///
/// # Safety
/// As for [`panels`]; `x` has `ROWS` rows from `row`; the strip is at least `VECTORS` registers
/// wide; and the corner has room for as many of both.
#[inline(always)]
unsafe fn tile<K: Kernel, const ROWS: usize, const VECTORS: usize>(
    x: &Rows<'_>,
    strip: Strip,
    row: usize,
    Corner { out, out_stride, onto, onto_stride }: Corner,
) {
    // SAFETY: the caller vouches for the instructions and for every address. Registers are plain
    // bits, and scales and starts are padded like the panels.
    unsafe {
        let load = |values: *const u32| values.cast::<[K::Vector; VECTORS]>().read_unaligned();
        let mut rows = [0; ROWS];
        let mut sums = [load(strip.starts.cast()); ROWS];
        for r in 0..ROWS {
            rows[r] = x.chosen.map_or(row + r, |chosen| chosen[row + r]);
            if !K::INTEGER {
                sums[r] = load(onto.add(r * onto_stride).cast());
            }
        }
        let (mut panel, mut words) = (strip.panel, x.words.as_ptr());
        for _ in 0..strip.words {
            let weights = load(panel);
            for r in 0..ROWS {
                let input = K::splat(*words.add(rows[r] * x.row_stride));
                for v in 0..VECTORS {
                    sums[r][v] = K::add_dot(sums[r][v], input, weights[v]);
                }
            }
            (panel, words) = (panel.wrapping_add(strip.width), words.wrapping_add(x.word_stride));
        }
        let scales = load(strip.scales.cast());
        for r in 0..ROWS {
            if K::INTEGER {
                let scale = K::splat(x.scales[rows[r]].to_bits());
                let onto = load(onto.add(r * onto_stride).cast());
                for v in 0..VECTORS {
                    sums[r][v] = K::rescale(sums[r][v], [scale, scales[v]], onto[v]);
                }
            }
            out.add(r * out_stride).cast::<[K::Vector; VECTORS]>().write_unaligned(sums[r]);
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

/// Declares a [`Kernel`] from its instructions. One with integer sums has a third.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! kernel {
    ($name:ident: $vector:ty, rows $rows:literal,
     |$word:ident| $splat:expr, |$sums:ident, $x:ident, $w:ident| $add_dot:expr
     $(, |$total:ident, $scales:pat_param, $onto:ident| $rescale:expr)?) => {
        pub(super) struct $name;

        impl super::tile::Kernel for $name {
            type Vector = $vector;
            const ROWS: usize = $rows;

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

            $(const INTEGER: bool = true;

            #[inline(always)]
            unsafe fn rescale($total: $vector, $scales: [$vector; 2], $onto: $vector) -> $vector {
                // SAFETY: the trait's contract.
                unsafe { $rescale }
            })?
        }
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use kernel;

/// Declares a function that runs [`panels`] with a kernel's features enabled.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! entry {
    ($name:ident, $features:literal, $kernel:ty, $vectors:literal) => {
        /// # Safety
        /// As for `panels`.
        #[target_feature(enable = $features)]
        pub(super) unsafe fn $name(x: &super::Rows<'_>, w: &super::Packed, out: super::Output<'_>) {
            // SAFETY: the kernel's features are enabled here; the rest is the caller's promise.
            unsafe { super::tile::panels::<$kernel, $vectors>(x, w, out) }
        }
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use entry;
