//! Reading a recording in order to write it again.

use crate::format::Decoder;
use crate::{Cause, Coding, Error};

/// All channels of a recording from start to end, as `f64`, which holds a sample of any depth.
pub struct ExactReader<'a> {
    name: String,
    decoder: &'a mut dyn Decoder,
    channels: usize,
    /// `[frame][channel]`, of which `taken` samples have been handed out.
    decoded: Vec<f64>,
    taken: usize,
    position: u64,
}

impl<'a> ExactReader<'a> {
    pub(crate) fn new(name: String, decoder: &'a mut dyn Decoder) -> Self {
        let channels = decoder.layout().channels;
        Self { name, decoder, channels, decoded: Vec::new(), taken: 0, position: 0 }
    }

    /// The next interleaved frames that come before frame `end`; `None` once it is reached.
    ///
    /// # Errors
    /// If the file is damaged, or ends first.
    pub fn next_before(&mut self, end: u64) -> Result<Option<&[f64]>, Error> {
        if self.position >= end {
            return Ok(None);
        }
        self.refill().map_err(|cause| cause.in_recording(&self.name))?;
        let waiting = &self.decoded[self.taken..];
        let frames = (end - self.position).min((waiting.len() / self.channels) as u64);
        let samples = &waiting[..frames as usize * self.channels];
        self.position += frames;
        self.taken += samples.len();
        Ok(Some(samples))
    }

    /// Passes over the frames before frame `end`.
    ///
    /// # Errors
    /// As for [`next_before`](Self::next_before).
    pub fn skip_to(&mut self, end: u64) -> Result<(), Error> {
        while self.next_before(end)?.is_some() {}
        Ok(())
    }

    /// All the frames that come before frame `end` and have not been read.
    ///
    /// # Errors
    /// As for [`next_before`](Self::next_before).
    pub fn take_before(&mut self, end: u64) -> Result<Vec<f64>, Error> {
        let mut all = Vec::new();
        while let Some(samples) = self.next_before(end)? {
            all.extend_from_slice(samples);
        }
        Ok(all)
    }

    fn refill(&mut self) -> Result<(), Cause> {
        while self.taken == self.decoded.len() {
            self.decoded.clear();
            self.taken = 0;
            if !self.decoder.decode_exactly(&mut self.decoded)? {
                return Err(Cause::damaged("it ends sooner than it did before"));
            }
            let is_integer = matches!(self.decoder.coding(), Coding::Integer { .. });
            if !is_integer && !self.decoded.iter().fold(true, |ok, x| ok & x.is_finite()) {
                return Err(Cause::damaged("a sample is not a number"));
            }
        }
        Ok(())
    }
}
