//! Random access to the frames of a decoder that may only be able to start again.

use crate::format::{Decoder, Layout};
use crate::{Cause, Coding};

/// Samples kept behind a decoder that cannot seek, so that overlapping segments do not send it
/// back to the start: 44 seconds of stereo at 48 kHz.
const HISTORY_SAMPLES: usize = 1 << 22;
/// Full scale is 1. Mixing or resampling louder samples than this could give infinity.
const LOUDEST: f32 = 1e30;

pub(crate) struct Timeline {
    pub name: String,
    pub layout: Layout,
    decoder: Box<dyn Decoder>,
    /// The latest output of the decoder, `[frame][channel]`.
    decoded: Vec<f32>,
    /// The frame at which `decoded` begins.
    first: u64,
    /// The number of frames, once the end has been seen.
    len: Option<u64>,
}

impl Timeline {
    pub fn new(name: String, decoder: Box<dyn Decoder>) -> Self {
        Self { name, layout: decoder.layout(), decoder, decoded: Vec::new(), first: 0, len: None }
    }

    /// Some interleaved frames from `frame` on; none if the recording ends before it.
    pub fn frames_from(&mut self, frame: u64) -> Result<&[f32], Cause> {
        if self.len.is_some_and(|len| frame >= len) {
            return Ok(&[]);
        }
        if frame < self.first || (frame > self.end() && self.layout.seekable) {
            self.decoded.clear();
            self.first = self.decoder.seek(frame)?;
        }
        while frame >= self.end() {
            self.forget_old_frames();
            let known = self.decoded.len();
            let outcome = self.decoder.decode(&mut self.decoded).and_then(|more| {
                let is_sane =
                    self.decoded[known..].iter().fold(true, |ok, x| ok & (x.abs() < LOUDEST));
                is_sane
                    .then_some(more)
                    .ok_or_else(|| Cause::damaged("a sample is not a number, or absurdly large"))
            });
            match outcome {
                Ok(true) => {}
                Ok(false) => {
                    self.note_end();
                    return Ok(&[]);
                }
                Err(cause) => {
                    self.forget_position();
                    return Err(cause);
                }
            }
        }
        Ok(&self.decoded[(frame - self.first) as usize * self.layout.channels..])
    }

    /// The number of frames that can be decoded.
    pub fn len(&mut self) -> Result<u64, Cause> {
        let mut frame = self.layout.declared_frames.unwrap_or(0).saturating_sub(1);
        loop {
            if let Some(len) = self.len {
                return Ok(len);
            }
            frame += (self.frames_from(frame)?.len() / self.layout.channels) as u64;
        }
    }

    pub fn coding(&self) -> Coding {
        self.decoder.coding()
    }

    /// Lends the decoder out, at the first frame.
    pub fn rewound(&mut self) -> Result<&mut dyn Decoder, Cause> {
        self.forget_position();
        self.decoder.seek(0)?;
        Ok(&mut *self.decoder)
    }

    /// Makes the next read seek, because the decoder's position is unknown.
    fn forget_position(&mut self) {
        self.decoded.clear();
        self.first = u64::MAX;
    }

    fn end(&self) -> u64 {
        self.first + (self.decoded.len() / self.layout.channels) as u64
    }

    fn forget_old_frames(&mut self) {
        let keep = if self.layout.seekable { 0 } else { HISTORY_SAMPLES };
        if self.decoded.len() > keep + keep / 2 {
            let frames = (self.decoded.len() - keep) / self.layout.channels;
            self.decoded.drain(..frames * self.layout.channels);
            self.first += frames as u64;
        }
    }

    fn note_end(&mut self) {
        let len = self.end();
        self.len = Some(len);
        let seconds = |frames: u64| frames as f64 / f64::from(self.layout.sample_rate);
        if let Some(declared) = self.layout.declared_frames.filter(|&declared| declared > len) {
            let (name, found, declared) = (&self.name, seconds(len), seconds(declared));
            log::warn!("{name} is cut off: it has {found:.3} s of the {declared:.3} s it declares");
        }
    }
}
