//! How loud each channel is, a byte for every 5 ms.

use yodomi_audio::Recording;

use crate::Error;

const STEPS_PER_SECOND: u32 = 200;
/// A level is in decibels above -127 dB of full scale.
const FULL_SCALE: f64 = 127.0;
/// A consonant's hiss is weak beside a vowel or a room's rumble, so it counts for more:
/// the weight of the difference between samples, at about this rate.
const HISS_WEIGHT: f64 = 4.0;
const HISS_RATE: u32 = 16_000;

pub(super) struct Levels {
    /// `[channel][step]`.
    pub channels: Vec<Vec<u8>>,
    /// The loudest channel's, for each step.
    pub loudest: Vec<u8>,
    /// The seconds in a step.
    pub step: f64,
}

impl Levels {
    pub fn of(recording: &mut Recording) -> Result<Self, Error> {
        let (rate, count, frames) =
            (recording.sample_rate(), recording.channels(), recording.frames()?);
        let (step, lag) = (u64::from(rate / STEPS_PER_SECOND), (rate / HISS_RATE).max(1) as usize);
        let (mut reader, mut channels) = (recording.read_exactly()?, vec![Vec::new(); count]);
        for first in (0..frames).step_by(step as usize) {
            let samples = reader.take_before(frames.min(first + step))?;
            for (channel, levels) in channels.iter_mut().enumerate() {
                levels.push(level(samples[channel..].iter().step_by(count), lag));
            }
        }
        let loudest = |step: usize| channels.iter().map(|levels| levels[step]).max().unwrap_or(0);
        let loudest = (0..channels[0].len()).map(loudest).collect();
        Ok(Self { channels, loudest, step: step as f64 / f64::from(rate) })
    }

    /// The boundary between steps that is nearest to a time.
    pub fn index(&self, seconds: f64) -> usize {
        ((seconds / self.step).round() as usize).min(self.loudest.len())
    }
}

fn level<'a>(samples: impl ExactSizeIterator<Item = &'a f64> + Clone, lag: usize) -> u8 {
    let count = samples.len() as f64;
    let (sum, squares) =
        samples.clone().fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    let hiss: f64 = samples.clone().zip(samples.skip(lag)).map(|(x, y)| (y - x) * (y - x)).sum();
    let power = (squares - sum * sum / count + HISS_WEIGHT * hiss) / count;
    (FULL_SCALE + 10.0 * power.log10()).round() as u8
}

/// The level that a `share` of `levels` does not exceed, and how many there are.
pub(super) fn percentile(levels: impl IntoIterator<Item = u8>, share: f64) -> (f64, usize) {
    let mut counts = [0; 256];
    levels.into_iter().for_each(|level| counts[usize::from(level)] += 1);
    let (total, mut seen) = (counts.iter().sum::<usize>(), 0);
    let reached = counts.iter().position(|count| {
        seen += count;
        seen as f64 >= share * total as f64
    });
    (reached.unwrap_or(0) as f64, total)
}
