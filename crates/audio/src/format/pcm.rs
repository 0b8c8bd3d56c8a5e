//! Uncompressed samples at a known place in a file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use super::{Decoder, Layout, Sample};
use crate::{Cause, Coding};

const BLOCK_BYTES: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    U8,
    I8,
    I16,
    I24,
    /// 24 bits at the low end of four bytes.
    I24Padded,
    I32,
    F32,
    F64,
    MuLaw,
    ALaw,
}

impl Encoding {
    pub fn signed(bytes: usize) -> Option<Self> {
        [Self::I8, Self::I16, Self::I24, Self::I32].into_iter().find(|it| it.bytes() == bytes)
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::MuLaw | Self::ALaw => 1,
            Self::I16 => 2,
            Self::I24 => 3,
            Self::I24Padded | Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    fn coding(self) -> Coding {
        match self {
            Self::I24Padded => Coding::Integer { bits: 24 },
            Self::F32 => Coding::Float32,
            Self::F64 => Coding::Float64,
            Self::MuLaw => Coding::MuLaw,
            Self::ALaw => Coding::ALaw,
            _ => Coding::Integer { bits: 8 * self.bytes() as u32 },
        }
    }

    fn decode_little_endian<T: Sample>(self, bytes: &[u8], out: &mut Vec<T>) {
        fn each<T, const N: usize>(bytes: &[u8], out: &mut Vec<T>, f: impl Fn([u8; N]) -> T) {
            out.extend(bytes.as_chunks().0.iter().map(|&sample| f(sample)));
        }
        let scaled = |bytes| T::from(i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0);
        match self {
            Self::U8 => each(bytes, out, |[a]| scaled([0, 0, 0, a ^ 0x80])),
            Self::I8 => each(bytes, out, |[a]| scaled([0, 0, 0, a])),
            Self::I16 => {
                each(bytes, out, |pair| T::from(f32::from(i16::from_le_bytes(pair)) / 32_768.0))
            }
            Self::I24 => each(bytes, out, |[a, b, c]| scaled([0, a, b, c])),
            Self::I24Padded => each(bytes, out, |[a, b, c, _]| scaled([0, a, b, c])),
            Self::I32 => each(bytes, out, |sample| {
                T::nearest(f64::from(i32::from_le_bytes(sample)) / 2_147_483_648.0)
            }),
            Self::F32 => each(bytes, out, |sample| f32::from_le_bytes(sample).into()),
            Self::F64 => each(bytes, out, |sample| T::nearest(f64::from_le_bytes(sample))),
            Self::MuLaw => each(bytes, out, |[code]| mu_law(code).into()),
            Self::ALaw => each(bytes, out, |[code]| a_law(code).into()),
        }
    }
}

/// G.711: inverted bits hold a sign, a 3-bit exponent and a 4-bit mantissa.
pub(crate) fn mu_law(code: u8) -> f32 {
    let bits = i32::from(!code);
    let magnitude = (((((bits & 15) << 3) + 132) << ((bits >> 4) & 7)) - 132) as f32;
    (if bits & 0x80 == 0 { magnitude } else { -magnitude }) / 32_768.0
}

/// G.711: as µ-law, but alternate bits are inverted and the lowest two segments are linear.
pub(crate) fn a_law(code: u8) -> f32 {
    let bits = i32::from(code ^ 0x55);
    let (exponent, mantissa) = ((bits >> 4) & 7, ((bits & 15) << 4) + 8);
    let magnitude = if exponent == 0 { mantissa } else { (mantissa + 256) << (exponent - 1) };
    (if bits & 0x80 == 0 { -magnitude } else { magnitude }) as f32 / 32_768.0
}

/// Where the samples are and how they are written.
pub(super) struct PcmData {
    pub layout: Layout,
    pub encoding: Encoding,
    pub big_endian: bool,
    pub offset: u64,
}

pub(super) struct Pcm {
    file: File,
    data: PcmData,
    frame_bytes: usize,
    /// The frames that are both declared and present.
    frames: u64,
    position: u64,
    block: Vec<u8>,
}

impl Pcm {
    pub fn new(file: File, data: PcmData) -> Result<Self, Cause> {
        let frame_bytes = data.layout.checked()?.channels * data.encoding.bytes();
        let present = file.metadata()?.len().saturating_sub(data.offset) / frame_bytes as u64;
        let frames = present.min(data.layout.declared_frames.unwrap_or(present));
        let mut pcm = Self { file, data, frame_bytes, frames, position: 0, block: Vec::new() };
        pcm.seek(0)?;
        Ok(pcm)
    }

    fn read<T: Sample>(&mut self, samples: &mut Vec<T>) -> Result<bool, Cause> {
        let frames = (self.frames - self.position).min((BLOCK_BYTES / self.frame_bytes) as u64);
        self.block.resize(frames as usize * self.frame_bytes, 0);
        self.file.read_exact(&mut self.block)?;
        self.position += frames;
        if self.data.big_endian {
            self.block.chunks_exact_mut(self.data.encoding.bytes()).for_each(<[u8]>::reverse);
        }
        self.data.encoding.decode_little_endian(&self.block, samples);
        Ok(frames > 0)
    }
}

impl Decoder for Pcm {
    fn layout(&self) -> Layout {
        let declared_frames = self.data.layout.declared_frames.or(Some(self.frames));
        Layout { declared_frames, ..self.data.layout }
    }

    fn seek(&mut self, frame: u64) -> Result<u64, Cause> {
        self.position = frame.min(self.frames);
        let offset = self.data.offset + self.position * self.frame_bytes as u64;
        self.file.seek(SeekFrom::Start(offset))?;
        Ok(self.position)
    }

    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<bool, Cause> {
        self.read(samples)
    }

    fn coding(&self) -> Coding {
        self.data.encoding.coding()
    }

    fn decode_exactly(&mut self, samples: &mut Vec<f64>) -> Result<bool, Cause> {
        self.read(samples)
    }
}
