//! Writing WAV and FLAC files whose length is known beforehand.

mod flac;
mod wav;

pub use flac::FlacWriter;
pub use wav::WavWriter;

use crate::Coding;

/// What a file is to hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// Samples per second in each channel.
    pub sample_rate: u32,
    /// The number of channels.
    pub channels: usize,
    /// The type and depth of a sample.
    pub coding: Coding,
    /// The samples in each channel. Exactly so many must be written.
    pub frames: u64,
}

/// Where samples go.
pub trait Sink {
    /// Adds whole interleaved frames, with full scale at ±1.
    ///
    /// # Errors
    /// If they cannot be written.
    fn write(&mut self, samples: &[f64]) -> std::io::Result<()>;
}

impl Sink for Vec<f64> {
    fn write(&mut self, samples: &[f64]) -> std::io::Result<()> {
        self.extend_from_slice(samples);
        Ok(())
    }
}
