//! How a file stores a sample.

use std::sync::LazyLock;

use crate::format::pcm::{a_law, mu_law};

/// The type and depth of a recording's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// Linear PCM.
    Integer {
        /// From 4 to 32.
        bits: u32,
    },
    /// Single precision.
    Float32,
    /// Double precision.
    Float64,
    /// G.711 µ-law.
    MuLaw,
    /// G.711 A-law.
    ALaw,
    /// MP3, AAC and the like, which have no depth. They are written in 16 bits.
    Lossy,
}

impl Coding {
    /// The bits of a written sample.
    pub fn bits(self) -> u32 {
        match self {
            Self::Integer { bits } => bits,
            Self::Float32 => 32,
            Self::Float64 => 64,
            Self::MuLaw | Self::ALaw => 8,
            Self::Lossy => 16,
        }
    }

    pub(crate) fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Replaces `out` with the samples as a WAV file has them. Decoding is undone exactly.
    pub(crate) fn encode(self, samples: &[f64], out: &mut Vec<u8>) {
        fn each<const N: usize>(samples: &[f64], out: &mut [u8], f: impl Fn(f64) -> [u8; N]) {
            out.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(out, &x)| *out = f(x));
        }
        static MU_LAW: LazyLock<Compander> = LazyLock::new(|| Compander::new(mu_law));
        static A_LAW: LazyLock<Compander> = LazyLock::new(|| Compander::new(a_law));
        out.resize(samples.len() * self.bytes(), 0);
        // A depth that does not fill its bytes stands at the top of them.
        let (bits, shift) = (self.bits().min(32), 8 * self.bytes() as u32 - self.bits());
        let integer = move |sample| quantise(sample, bits) << shift;
        match (self, self.bytes()) {
            (Self::Float32, _) => each(samples, out, |x| (x as f32).to_le_bytes()),
            (Self::Float64, _) => each(samples, out, f64::to_le_bytes),
            (Self::MuLaw, _) => each(samples, out, |x| [MU_LAW.code(x)]),
            (Self::ALaw, _) => each(samples, out, |x| [A_LAW.code(x)]),
            (_, 1) => each(samples, out, |x| [integer(x) as u8 ^ 0x80]),
            (_, 2) => each(samples, out, |x| (integer(x) as i16).to_le_bytes()),
            (_, 3) => each(samples, out, |x| {
                let [low, middle, high, _] = integer(x).to_le_bytes();
                [low, middle, high]
            }),
            _ => each(samples, out, |x| integer(x).to_le_bytes()),
        }
    }
}

/// The nearest integer of so many bits.
#[inline]
pub(crate) fn quantise(sample: f64, bits: u32) -> i32 {
    // Adding this leaves the rounded integer in the low bits, and unlike `round` it vectorises.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let scale = f64::from(1_u32 << (bits - 1));
    ((sample * scale).clamp(-scale, scale - 1.0) + ROUNDER).to_bits() as i32
}

/// The inverse of a G.711 decoder: its 256 values in order, with their codes.
struct Compander([(f64, u8); 256]);

impl Compander {
    fn new(decode: fn(u8) -> f32) -> Self {
        let mut table = std::array::from_fn(|code| (decode(code as u8).into(), code as u8));
        table.sort_by(|(a, _): &(f64, u8), (b, _)| a.total_cmp(b));
        Self(table)
    }

    fn code(&self, sample: f64) -> u8 {
        // The total order tells µ-law's two zeros apart.
        let above = self.0.partition_point(|(value, _)| value.total_cmp(&sample).is_lt());
        let (low, high) = (self.0[above.saturating_sub(1)], self.0[above.min(255)]);
        if sample - low.0 < high.0 - sample { low.1 } else { high.1 }
    }
}
