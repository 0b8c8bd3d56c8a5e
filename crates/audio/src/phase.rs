//! Channels in opposite phase, which a wrongly wired cable gives, and which cancel in their mix.

use crate::{Channel, Error, Recording};

const BLOCKS_PER_SECOND: usize = 10;
/// A block cancels when its mix has less than this share of the energy that unrelated channels give.
const CANCELLED: f64 = 0.25;
/// The mix is unfit when such blocks hold this share of all energy.
const MOST_CANCELLED: f64 = 0.1;

impl Recording {
    /// The signal in which to listen for speech: `channel`, unless that is a mix in which the
    /// channels cancel. They then hold the same sound, and the loudest serves.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn audible(&mut self, channel: Channel) -> Result<Channel, Error> {
        if channel != Channel::Mix || self.channels() == 1 {
            return Ok(channel);
        }
        let mut energies = Energies::new(self.channels(), self.sample_rate() as usize);
        let (name, mut frame) = (self.name().to_owned(), 0);
        while let samples @ [_, ..] =
            self.timeline.frames_from(frame).map_err(|cause| cause.in_recording(&name))?
        {
            let frames = samples.chunks_exact(energies.channels.len());
            frame += frames.len() as u64;
            frames.for_each(|frame| energies.add(frame));
        }
        let Some(loudest) = energies.loudest_if_cancelled() else { return Ok(channel) };
        log::warn!(
            "{name}: its channels are in opposite phase, so only channel {loudest} is heard"
        );
        Ok(Channel::Index(loudest))
    }
}

/// Sums of squared differences between samples, in which an offset or a hum counts for little.
#[derive(Default)]
struct Energies {
    /// Each channel's last sample, and its energy so far.
    channels: Vec<(f32, f64)>,
    block_frames: usize,
    /// Of the open block: its frames, its channels' energies added up, and the energy of their sum.
    frames: usize,
    apart: f64,
    mixed: f64,
    cancelled: f64,
}

impl Energies {
    fn new(channels: usize, sample_rate: usize) -> Self {
        let block_frames = sample_rate / BLOCKS_PER_SECOND;
        Self { channels: vec![(0.0, 0.0); channels], block_frames, ..Self::default() }
    }

    fn add(&mut self, frame: &[f32]) {
        let mut sum = 0.0;
        for (&sample, (last, energy)) in frame.iter().zip(&mut self.channels) {
            let change = f64::from(sample - std::mem::replace(last, sample));
            *energy += change * change;
            self.apart += change * change;
            sum += change;
        }
        self.mixed += sum * sum;
        self.frames += 1;
        if self.frames == self.block_frames {
            if self.mixed < CANCELLED * self.apart {
                self.cancelled += self.apart;
            }
            (self.frames, self.apart, self.mixed) = (0, 0.0, 0.0);
        }
    }

    fn loudest_if_cancelled(&self) -> Option<usize> {
        let energies = self.channels.iter().map(|&(_, energy)| energy);
        let is_cancelled = self.cancelled > MOST_CANCELLED * energies.clone().sum::<f64>();
        let (loudest, _) = energies.enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        is_cancelled.then_some(loudest)
    }
}

#[test]
fn only_channels_that_cancel_lose_their_mix() {
    let choice = |right: fn(f32) -> f32| {
        let mut energies = Energies::new(2, 8_000);
        (0..8_000).map(|at| at as f32 / 5.0).for_each(|at| energies.add(&[at.sin(), right(at)]));
        energies.loudest_if_cancelled()
    };
    assert_eq!(choice(|at| -at.sin()), Some(0));
    assert_eq!(choice(|at| -1.5 * at.sin()), Some(1));
    assert_eq!(choice(|at| at.sin()), None);
    assert_eq!(choice(|at| (1.3 * at).sin()), None);
    assert_eq!(choice(|_| 0.0), None);
}
