//! Writing FLAC.

use std::io::{self, Seek, Write};

use flac_codec::encode::{FlacSampleWriter, Options};
use flac_codec::metadata::fields;

use super::{Shape, Sink};
use crate::coding::quantise;
use crate::{Coding, Metadata};

const MOST_CHANNELS: usize = 8;

/// Writes a FLAC file, with a seek table and a checksum.
pub struct FlacWriter<W: Write + Seek> {
    encoder: FlacSampleWriter<W>,
    bits: u32,
    integers: Vec<i32>,
}

impl Shape {
    /// The depth at which FLAC holds this without loss.
    ///
    /// # Errors
    /// If it cannot.
    pub fn flac_bits(&self) -> io::Result<u32> {
        let refuse = |what| Err(io::Error::other(format!("FLAC cannot hold {what}; write a .wav")));
        match self.coding {
            _ if self.channels > MOST_CHANNELS => refuse("more than 8 channels"),
            Coding::Float32 | Coding::Float64 => refuse("floating-point samples"),
            Coding::Integer { bits } => Ok(bits),
            Coding::MuLaw | Coding::ALaw | Coding::Lossy => Ok(16),
        }
    }
}

impl<W: Write + Seek> FlacWriter<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// If that fails, or as for [`Shape::flac_bits`].
    pub fn new(out: W, shape: Shape, metadata: &Metadata) -> io::Result<Self> {
        let mut options = Options::default().fast_channel_correlation(true);
        for (name, value) in &metadata.tags {
            options = options.tag(name, value);
        }
        if let Some(mask) = metadata.channel_mask.filter(|&mask| mask != 0 && shape.channels > 2) {
            options = options.tag(fields::CHANNEL_MASK, format!("0x{mask:04X}"));
        }
        options.add_blocks(metadata.pictures.iter().cloned());
        let (bits, samples) = (shape.flac_bits()?, shape.frames * shape.channels as u64);
        let channels = shape.channels as u8;
        let encoder =
            FlacSampleWriter::new(out, options, shape.sample_rate, bits, channels, Some(samples))?;
        Ok(Self { encoder, bits, integers: Vec::new() })
    }

    /// Completes the file.
    ///
    /// # Errors
    /// If that fails, or samples are missing.
    pub fn finish(self) -> io::Result<()> {
        Ok(self.encoder.finalize()?)
    }
}

impl<W: Write + Seek> Sink for FlacWriter<W> {
    fn write(&mut self, samples: &[f64]) -> io::Result<()> {
        let bits = self.bits;
        self.integers.clear();
        self.integers.extend(samples.iter().map(|&sample| quantise(sample, bits)));
        Ok(self.encoder.write(&self.integers)?)
    }
}
