//! File formats, behind one trait.

mod container;
mod mp4;
mod opus;
pub(crate) mod pcm;
mod shorten;
mod sphere;
pub(crate) mod wav;

use std::fs::File;
use std::io::{Read, Seek};

pub(crate) use container::open_reader;

use crate::{Cause, Coding, SAMPLE_RATES};

const MAX_CHANNELS: usize = 256;

/// What a header says about the audio. A frame is one sample of every channel.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub sample_rate: u32,
    pub channels: usize,
    /// The length, where the format states it exactly.
    pub declared_frames: Option<u64>,
    /// Whether [`Decoder::seek`] does better than to start again.
    pub seekable: bool,
}

impl Layout {
    fn checked(self) -> Result<Self, Cause> {
        if !(1..=MAX_CHANNELS).contains(&self.channels) {
            return Err(Cause::damaged(format!("it declares {} channels", self.channels)));
        }
        if !SAMPLE_RATES.contains(&self.sample_rate) {
            return Err(Cause::SampleRate(self.sample_rate));
        }
        Ok(self)
    }
}

pub(crate) trait Decoder: Send {
    fn layout(&self) -> Layout;

    /// Moves to `frame` or before it, and returns the frame that will be decoded next.
    fn seek(&mut self, frame: u64) -> Result<u64, Cause>;

    /// Appends some whole interleaved frames, or returns false at the end.
    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<bool, Cause>;

    fn coding(&self) -> Coding;

    /// Like [`Decoder::decode`], without rounding the samples that `f32` cannot hold.
    fn decode_exactly(&mut self, samples: &mut Vec<f64>) -> Result<bool, Cause> {
        let mut narrow = Vec::new();
        let more = self.decode(&mut narrow)?;
        samples.extend(narrow.into_iter().map(f64::from));
        Ok(more)
    }
}

/// What a decoder can produce.
pub(crate) trait Sample: Copy + From<f32> {
    fn nearest(exact: f64) -> Self;
}

impl Sample for f32 {
    fn nearest(exact: f64) -> Self {
        exact as f32
    }
}

impl Sample for f64 {
    fn nearest(exact: f64) -> Self {
        exact
    }
}

/// Chooses a decoder by the file's first bytes. `name` is for warnings.
pub(crate) fn open(mut file: File, name: &str) -> Result<Box<dyn Decoder>, Cause> {
    let mut magic = Vec::new();
    file.rewind()?;
    (&file).take(12).read_to_end(&mut magic)?;
    file.rewind()?;
    if magic.is_empty() {
        return Err(Cause::Empty);
    }
    if magic.starts_with(b"NIST_1A") {
        return sphere::open(file);
    }
    // Symphonia has no RF64 or RIFX and trusts the sizes that a streaming writer leaves unset, so
    // it gets only the WAV files that need a codec.
    if magic.ends_with(b"WAVE")
        && let Some(data) = wav::find_pcm(&file)?
    {
        return Ok(Box::new(pcm::Pcm::new(file, data)?));
    }
    Ok(Box::new(container::Container::open(file, name)?))
}
