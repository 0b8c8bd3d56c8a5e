//! Copying the samples that stay, and smoothing where they meet.

use std::f64::consts::PI;
use std::ops::Range;

use yodomi_audio::{ExactReader, Recording, Shape, Sink};

use crate::{Cuts, Error};

const SILENCE_BLOCK_FRAMES: u64 = 1 << 12;

/// What is heard in a cut's place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joins {
    /// Whether silence takes each cut's place, so that all times stay as they are.
    pub mute: bool,
    /// The seconds of a crossfade, half on each side of the join; or of each fade inside a muted cut.
    pub crossfade: f64,
    /// The most seconds of pause that [`plan`](crate::plan) leaves at a join.
    pub max_pause: f64,
}

impl Joins {
    /// The default crossfade, in seconds: two pitch periods of a low voice.
    pub const DEFAULT_CROSSFADE: f64 = 0.02;
    /// The longest crossfade, in seconds.
    pub const LONGEST_CROSSFADE: f64 = 1.0;
}

impl Default for Joins {
    fn default() -> Self {
        Self { mute: false, crossfade: Self::DEFAULT_CROSSFADE, max_pause: f64::INFINITY }
    }
}

/// One audio track, ready to be copied with cuts.
pub(crate) struct Splice<'a> {
    recording: &'a mut Recording,
    cuts: Vec<Range<u64>>,
    frames: u64,
    fade_frames: u64,
    mute: bool,
}

impl<'a> Splice<'a> {
    pub fn new(recording: &'a mut Recording, cuts: &Cuts, joins: &Joins) -> Result<Self, Error> {
        let frames = recording.frames()?;
        let cuts = cuts.for_track(recording.sample_rate(), frames);
        let fade_frames = cuts.frame_at(joins.crossfade.min(Joins::LONGEST_CROSSFADE));
        Ok(Self { recording, cuts: cuts.frame_ranges(), frames, fade_frames, mute: joins.mute })
    }

    /// What [`Splice::run`] will write.
    pub fn shape(&self) -> Shape {
        let removed: u64 = self.cuts.iter().map(|cut| cut.end - cut.start).sum();
        Shape {
            sample_rate: self.recording.sample_rate(),
            channels: self.recording.channels(),
            coding: self.recording.coding(),
            frames: self.frames - if self.mute { 0 } else { removed },
        }
    }

    pub fn run(self, sink: &mut dyn Sink) -> Result<(), Error> {
        let channels = self.recording.channels();
        let mut tape = Tape { reader: self.recording.read_exactly()?, sink, channels };
        for (index, cut) in self.cuts.iter().enumerate() {
            // The audio between two cuts is shared between their fades.
            let earlier = index.checked_sub(1).map_or(0, |index| self.cuts[index].end);
            let later = self.cuts.get(index + 1).map_or(self.frames, |next| next.start);
            let (before, after) = ((cut.start - earlier) / 2, (later - cut.end) / 2);
            let (inside, half_fade) = ((cut.end - cut.start) / 2, self.fade_frames / 2);
            if self.mute {
                tape.mute(cut, self.fade_frames.min(inside))?;
            } else if cut.start == 0 {
                tape.reader.skip_to(cut.end)?;
                tape.fade(cut.end + half_fade.min(after), rising)?;
            } else if cut.end == self.frames {
                tape.copy(cut.start - half_fade.min(before))?;
                return tape.fade(cut.start, falling);
            } else {
                tape.join(cut, half_fade.min(before).min(inside).min(after))?;
            }
        }
        tape.copy(self.frames)
    }
}

/// Each method goes on from where the last one stopped reading.
struct Tape<'a> {
    reader: ExactReader<'a>,
    sink: &'a mut dyn Sink,
    channels: usize,
}

impl Tape<'_> {
    fn copy(&mut self, end: u64) -> Result<(), Error> {
        while let Some(samples) = self.reader.next_before(end)? {
            self.sink.write(samples)?;
        }
        Ok(())
    }

    fn fade(&mut self, end: u64, gain: fn(usize, usize) -> f64) -> Result<(), Error> {
        let mut samples = self.reader.take_before(end)?;
        let frames = samples.len() / self.channels;
        for (index, sample) in samples.iter_mut().enumerate() {
            *sample *= gain(index / self.channels, frames);
        }
        Ok(self.sink.write(&samples)?)
    }

    fn mute(&mut self, cut: &Range<u64>, fade: u64) -> Result<(), Error> {
        self.copy(cut.start)?;
        self.fade(cut.start + fade, falling)?;
        let silent = cut.start + fade..cut.end - fade;
        for first in silent.clone().step_by(SILENCE_BLOCK_FRAMES as usize) {
            let frames = SILENCE_BLOCK_FRAMES.min(silent.end - first) as usize;
            self.sink.write(&vec![0.0; frames * self.channels])?;
        }
        self.reader.skip_to(silent.end)?;
        self.fade(cut.end, rising)
    }

    /// Fades from the audio around the cut's start to that around its end, `reach` frames each way.
    fn join(&mut self, cut: &Range<u64>, reach: u64) -> Result<(), Error> {
        self.copy(cut.start - reach)?;
        let mut mixed = self.reader.take_before(cut.start + reach)?;
        self.reader.skip_to(cut.end - reach)?;
        let incoming = self.reader.take_before(cut.end + reach)?;
        for channel in 0..self.channels {
            let places = (channel..mixed.len()).step_by(self.channels);
            // The power of out·a + in·b is that of either times a² + b² + 2ab·r. Dividing by its root
            // holds the level for room noise (r = 0) as for hum or an offset (r = 1).
            let r = correlation(places.clone().map(|at| (mixed[at], incoming[at]))).max(0.0);
            for (frame, at) in places.enumerate() {
                let b = rising(frame, 2 * reach as usize);
                let a = 1.0 - b;
                let level = (a * a + b * b + 2.0 * a * b * r).sqrt();
                // Holding the level must not overload a recording that peaks at full scale.
                let peak = mixed[at].abs().max(incoming[at].abs()).max(1.0);
                mixed[at] = ((mixed[at] * a + incoming[at] * b) / level).clamp(-peak, peak);
            }
        }
        Ok(self.sink.write(&mixed)?)
    }
}

/// A raised cosine from 0 to 1, which has no corner at either end.
fn rising(frame: usize, frames: usize) -> f64 {
    0.5 - 0.5 * (PI * (frame as f64 + 0.5) / frames as f64).cos()
}

fn falling(frame: usize, frames: usize) -> f64 {
    1.0 - rising(frame, frames)
}

fn correlation(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let [xy, xx, yy] =
        pairs.fold([0.0; 3], |[xy, xx, yy], (x, y)| [xy + x * y, xx + x * x, yy + y * y]);
    if xx * yy > 0.0 { xy / (xx * yy).sqrt() } else { 0.0 }
}
