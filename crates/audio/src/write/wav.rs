//! Writing WAV, and RF64 from 4 GB on.

use std::io::{self, Write};

use super::{Shape, Sink};
use crate::format::wav::EXTENSIBLE;
use crate::metadata::COMMON_TAGS;
use crate::{Coding, Metadata};

/// What follows the format's number in the GUID of an extensible header.
const GUID_TAIL: [u8; 14] = [0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];
/// The loudspeakers of 1 to 8 channels in FLAC's order, where a file does not name them.
const USUAL_MASKS: [u32; 8] = [0x4, 0x3, 0x7, 0x33, 0x607, 0x60f, 0x70f, 0x63f];

/// Writes a WAV file from start to end, so also to a pipe.
pub struct WavWriter<W> {
    out: W,
    coding: Coding,
    data_bytes: u64,
    written_bytes: u64,
    encoded: Vec<u8>,
}

impl<W: Write> WavWriter<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// If that fails.
    pub fn new(mut out: W, shape: Shape, metadata: &Metadata) -> io::Result<Self> {
        let data_bytes = shape.frames * frame_bytes(shape) as u64;
        out.write_all(&header(shape, data_bytes, metadata))?;
        Ok(Self { out, coding: shape.coding, data_bytes, written_bytes: 0, encoded: Vec::new() })
    }

    /// Completes the file.
    ///
    /// # Errors
    /// If that fails, or the number of samples is not the one that was announced.
    pub fn finish(mut self) -> io::Result<()> {
        if self.written_bytes != self.data_bytes {
            return Err(io::Error::other("the samples do not match the header's length"));
        }
        self.out.write_all(&[0][..self.data_bytes as usize % 2])?;
        self.out.flush()
    }
}

impl<W: Write> Sink for WavWriter<W> {
    fn write(&mut self, samples: &[f64]) -> io::Result<()> {
        self.coding.encode(samples, &mut self.encoded);
        self.written_bytes += self.encoded.len() as u64;
        self.out.write_all(&self.encoded)
    }
}

fn frame_bytes(shape: Shape) -> usize {
    shape.channels * shape.coding.bytes()
}

fn push_chunk(out: &mut Vec<u8>, name: &[u8; 4], body: &[u8]) {
    out.extend(
        [name, &(body.len() as u32).to_le_bytes()[..], body, &[0][..body.len() % 2]].concat(),
    );
}

/// Everything before the samples.
fn header(shape: Shape, data_bytes: u64, metadata: &Metadata) -> Vec<u8> {
    let short = |size: u64| u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes();
    let (formats, others): (Vec<_>, Vec<_>) =
        metadata.chunks.iter().partition(|(name, _)| name == b"fmt ");
    let fresh = format(shape, metadata.channel_mask);
    // The original's own format is kept where it fits: it can say more, such as "ambisonic".
    let fits = |own: &&Vec<u8>| shape.coding != Coding::Lossy && own.get(2..16) == fresh.get(2..16);
    let mut chunks = Vec::new();
    push_chunk(
        &mut chunks,
        b"fmt ",
        formats.first().map(|(_, own)| own).filter(fits).unwrap_or(&fresh),
    );
    if format_tag(shape.coding) != 1 {
        push_chunk(&mut chunks, b"fact", &short(shape.frames));
    }
    others.iter().for_each(|(name, body)| push_chunk(&mut chunks, name, body));
    if let Some(list) = info_list(metadata).filter(|_| others.is_empty()) {
        push_chunk(&mut chunks, b"LIST", &list);
    }

    let riff_bytes = 4 + chunks.len() as u64 + 8 + data_bytes.next_multiple_of(2);
    if riff_bytes < u32::MAX.into() {
        return [b"RIFF", &short(riff_bytes)[..], b"WAVE", &chunks, b"data", &short(data_bytes)]
            .concat();
    }
    let mut header = b"RF64\xff\xff\xff\xffWAVE".to_vec();
    let sizes = [riff_bytes + 36, data_bytes, shape.frames].map(u64::to_le_bytes);
    push_chunk(&mut header, b"ds64", &[sizes.as_flattened(), &[0; 4]].concat());
    [&header, &chunks, &b"data\xff\xff\xff\xff"[..]].concat()
}

fn format_tag(coding: Coding) -> u16 {
    match coding {
        Coding::Integer { .. } | Coding::Lossy => 1,
        Coding::Float32 | Coding::Float64 => 3,
        Coding::ALaw => 6,
        Coding::MuLaw => 7,
    }
}

/// The body of the `fmt ` chunk. It is extensible only if it must be, since more programs read
/// the plain one.
fn format(shape: Shape, channel_mask: Option<u32>) -> Vec<u8> {
    let Shape { sample_rate, channels, coding, .. } = shape;
    let (tag, frame_bytes) = (format_tag(coding), frame_bytes(shape));
    let is_extensible = channels > 2 || !coding.bits().is_multiple_of(8);
    let mut body = Vec::new();
    body.extend(if is_extensible { EXTENSIBLE as u16 } else { tag }.to_le_bytes());
    body.extend((channels as u16).to_le_bytes());
    body.extend(sample_rate.to_le_bytes());
    body.extend((sample_rate * frame_bytes as u32).to_le_bytes());
    body.extend([frame_bytes, 8 * coding.bytes()].map(|n| (n as u16).to_le_bytes()).as_flattened());
    if is_extensible {
        let mask = channel_mask.or(USUAL_MASKS.get(channels - 1).copied()).unwrap_or(0);
        body.extend([22, coding.bits() as u16].map(u16::to_le_bytes).as_flattened());
        body.extend([&mask.to_le_bytes()[..], &tag.to_le_bytes(), &GUID_TAIL].concat());
    } else if tag != 1 {
        body.extend([0, 0]);
    }
    body
}

fn info_list(metadata: &Metadata) -> Option<Vec<u8>> {
    let mut list = b"INFO".to_vec();
    for (known, id) in COMMON_TAGS {
        if let Some((_, value)) =
            metadata.tags.iter().find(|(name, _)| name.eq_ignore_ascii_case(known))
        {
            push_chunk(&mut list, id, &[value.as_bytes(), &[0]].concat());
        }
    }
    (list.len() > 4).then_some(list)
}
