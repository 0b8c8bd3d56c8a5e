//! WAV headers: RIFF, big-endian RIFX, and RF64 or BW64 for files over 4 GB.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use super::Layout;
use super::pcm::{Encoding, PcmData};
use crate::Cause;

pub(crate) const EXTENSIBLE: u64 = 0xfffe;
/// A writer that cannot seek declares a size near 2³¹ or 2³², or zero.
const PLACEHOLDER_SIZES: [std::ops::RangeInclusive<u64>; 2] =
    [0x7fff_0000..=0x8000_0000, 0xffff_0000..=0xffff_ffff];

/// The start of a chunk's body.
pub(crate) struct Fields {
    pub bytes: Vec<u8>,
    big_endian: bool,
}

impl Fields {
    pub fn number(&self, offset: usize, len: usize) -> Result<u64, Cause> {
        let bytes = self.bytes.get(offset..offset + len).ok_or(Cause::CutOff)?.iter();
        let append = |number, &byte| number << 8 | u64::from(byte);
        Ok(if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }
}

/// The chunks of a file, one after another.
pub(crate) struct Chunks<'a> {
    reader: BufReader<&'a File>,
    pub big_endian: bool,
    /// The size of the samples, from RF64's `ds64` chunk.
    long_size: Option<u64>,
    /// Where the next chunk begins.
    next: u64,
}

impl<'a> Chunks<'a> {
    pub fn new(mut file: &'a File) -> Result<Self, Cause> {
        file.rewind()?;
        let (mut reader, mut header) = (BufReader::new(file), [0; 12]);
        reader.read_exact(&mut header)?;
        Ok(Self { reader, big_endian: header.starts_with(b"RIFX"), long_size: None, next: 12 })
    }

    /// Moves to the body of the next chunk, and returns its name and size.
    pub fn advance(&mut self) -> Result<([u8; 4], u64), Cause> {
        let position = self.reader.stream_position()?;
        self.reader.seek_relative(self.next.saturating_sub(position).min(1 << 62) as i64)?;
        let header = self.read(8)?;
        let mut size = header.number(4, 4)?;
        let name = std::array::from_fn(|index| header.bytes[index]);
        match &name {
            b"data" => size = self.long_size.unwrap_or(size),
            b"ds64" => self.long_size = Some(self.read(size.min(16))?.number(8, 8)?),
            _ => {}
        }
        self.next = self.next.saturating_add(size).saturating_add(8 + size % 2);
        Ok((name, size))
    }

    /// The next `len` bytes, or as many as there are.
    pub fn read(&mut self, len: u64) -> Result<Fields, Cause> {
        let mut bytes = Vec::new();
        (&mut self.reader).take(len).read_to_end(&mut bytes)?;
        Ok(Fields { bytes, big_endian: self.big_endian })
    }
}

/// Locates the samples, or returns `None` if they need a codec.
pub(super) fn find_pcm(file: &File) -> Result<Option<PcmData>, Cause> {
    let (mut chunks, mut format) = (Chunks::new(file)?, None);
    let size = loop {
        match chunks.advance()? {
            (name, size) if &name == b"data" => break size,
            (name, size) if &name == b"fmt " => format = Some(chunks.read(size.min(40))?),
            _ => {}
        }
    };
    let format = format.ok_or_else(|| Cause::damaged("no fmt chunk precedes the data"))?;
    let (offset, big_endian) = (chunks.reader.stream_position()?, chunks.big_endian);

    let tag = match format.number(0, 2)? {
        EXTENSIBLE => format.number(24, 4)?,
        tag => tag,
    };
    let channels = format.number(2, 2)? as usize;
    let sample_bytes = (format.number(12, 2)? as usize / channels.max(1))
        .max(format.number(14, 2)?.div_ceil(8) as usize);
    let has_24_bits = [14, 18].iter().any(|&field| format.number(field, 2).is_ok_and(|n| n == 24));
    let encoding = match (tag, sample_bytes) {
        (1, 1) => Some(Encoding::U8),
        (1, 4) if has_24_bits && is_low_aligned(&chunks.read(size.min(1 << 18))?.bytes) => {
            Some(Encoding::I24Padded)
        }
        (1, bytes) => Encoding::signed(bytes),
        (3, 4) => Some(Encoding::F32),
        (3, 8) => Some(Encoding::F64),
        (6, 1) => Some(Encoding::ALaw),
        (7, 1) => Some(Encoding::MuLaw),
        _ => None,
    };
    let Some(encoding) = encoding else { return Ok(None) };

    let present = file.metadata()?.len().saturating_sub(offset);
    let is_placeholder = PLACEHOLDER_SIZES.iter().any(|sizes| sizes.contains(&size));
    let is_unset = size == 0 || (is_placeholder && size.abs_diff(present) > 1 << 16);
    let layout = Layout {
        sample_rate: format.number(4, 4)? as u32,
        channels,
        declared_frames: (!is_unset).then(|| size / (channels.max(1) * sample_bytes) as u64),
        seekable: true,
    };
    Ok(Some(PcmData { layout, encoding, big_endian, offset }))
}

/// 24-bit samples belong at the top of their four bytes, but some writers put them at the bottom.
fn is_low_aligned(data: &[u8]) -> bool {
    let samples = data.as_chunks::<4>().0;
    samples.iter().any(|sample| sample[0] != 0)
        && samples.iter().all(|sample| matches!(sample[3], 0 | 0xff))
}
