//! Reading one selection in chunks.

use std::ops::Range;

use crate::timeline::Timeline;
use crate::{Cause, Channel, Error, LowPass, Resampler, SAMPLE_RATES, Selection};

/// How far a segment may overrun its recording, as in Kaldi: annotated times are approximate.
const MAX_OVERSHOOT_SECONDS: f64 = 0.5;
const MAX_CHUNK_FRAMES: u64 = 1 << 14;

/// The samples of a [`Selection`], from [`Recording::stream`](crate::Recording::stream).
pub struct Stream<'a> {
    timeline: &'a mut Timeline,
    channel: Channel,
    seconds: Option<Range<f64>>,
    /// The selected frames, at the recording's own rate.
    frames: Range<u64>,
    next_frame: u64,
    sample_rate: u32,
    resampler: Option<Resampler>,
    mono: Vec<f32>,
    resampled: Vec<f32>,
    finished: bool,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(timeline: &'a mut Timeline, selection: &Selection) -> Result<Self, Error> {
        let (own_rate, channels) = (timeline.layout.sample_rate, timeline.layout.channels);
        let refuse = |cause: Cause| Err(cause.in_recording(&timeline.name));
        if let Channel::Index(index) = selection.channel
            && index >= channels
        {
            return refuse(Cause::NoSuchChannel { index, channels });
        }
        let sample_rate = selection.sample_rate.unwrap_or(own_rate);
        if !SAMPLE_RATES.contains(&sample_rate) {
            return refuse(Cause::SampleRate(sample_rate));
        }
        let Range { start, end } = selection.seconds.clone().unwrap_or(0.0..f64::INFINITY);
        if !(start >= 0.0 && start.is_finite() && end >= start) {
            return refuse(Cause::BadSegment { start, end });
        }
        let frame_at = |seconds: f64| (seconds * f64::from(own_rate)).round() as u64;
        Ok(Self {
            timeline,
            channel: selection.channel,
            seconds: selection.seconds.clone(),
            frames: frame_at(start)..frame_at(end),
            next_frame: frame_at(start),
            sample_rate,
            resampler: (sample_rate != own_rate).then(|| {
                Resampler::new(own_rate, sample_rate, LowPass::between(own_rate, sample_rate))
            }),
            mono: Vec::new(),
            resampled: Vec::new(),
            finished: false,
        })
    }

    /// The rate of the chunks, in Hz.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// The next samples, or `None` after the last.
    ///
    /// # Errors
    /// If the file is damaged or has no samples, or if the segment begins after the audio's end
    /// or runs more than half a second past it.
    pub fn next_chunk(&mut self) -> Result<Option<&[f32]>, Error> {
        if self.finished {
            return Ok(None);
        }
        self.read_mono().map_err(|cause| cause.in_recording(&self.timeline.name))?;
        self.finished = self.mono.is_empty();
        let Some(resampler) = &mut self.resampler else {
            return Ok((!self.finished).then_some(&self.mono));
        };
        self.resampled.clear();
        if self.finished {
            resampler.finish(&mut self.resampled);
        } else {
            resampler.push(&self.mono, &mut self.resampled);
        }
        Ok(Some(&self.resampled))
    }

    fn read_mono(&mut self) -> Result<(), Cause> {
        self.mono.clear();
        let wanted = (self.frames.end - self.next_frame).min(MAX_CHUNK_FRAMES) as usize;
        let channels = self.timeline.layout.channels;
        if wanted == 0 && self.next_frame < u64::MAX {
            return Ok(());
        }
        let available = self.timeline.frames_from(self.next_frame)?;
        if available.is_empty() {
            return self.check_early_end();
        }
        let taken = &available[..available.len().min(wanted * channels)];
        self.channel.extract(taken, channels, &mut self.mono);
        self.next_frame += self.mono.len() as u64;
        Ok(())
    }

    fn check_early_end(&mut self) -> Result<(), Cause> {
        let duration = self.timeline.len()? as f64 / f64::from(self.timeline.layout.sample_rate);
        match self.seconds {
            _ if duration == 0.0 => Err(Cause::Empty),
            Some(Range { start, end })
                if self.next_frame == self.frames.start
                    || (end.is_finite() && end > duration + MAX_OVERSHOOT_SECONDS) =>
            {
                Err(Cause::PastEnd { start, end, duration })
            }
            _ => Ok(()),
        }
    }
}
