//! Hearing two people talk at once when each has a channel, even if the transcript has only one.
//!
//! A voice reaches the other person's channel too, weaker by a steady amount. A channel has sound
//! of its own when it is louder than that leak explains.

use std::ops::Range;

use super::levels::{Levels, percentile};

/// The channels are compared in blocks of 50 ms, which hides the delay between microphones.
const BLOCK_STEPS: usize = 10;
/// In decibels: the least sum of the two channels' leads for them to be different people's;
/// how far above the leak a channel's own sound is; and where speech lies between noise and peaks.
const LEAST_SEPARATION: f64 = 30.0;
const ABOVE_LEAK: f64 = 10.0;
const ABOVE_NOISE: f64 = 12.0;
const BELOW_PEAKS: f64 = 30.0;
/// A channel that leads in fewer blocks than this is taken to leak as the other does.
const FEWEST_BLOCKS: usize = 40;

pub(super) struct Channels {
    /// `[channel][block]`.
    blocks: Vec<Vec<u8>>,
    /// The level from which each channel has speech.
    speech: Vec<f64>,
    /// The pairs that are different people's, with the lead of each when it alone is spoken in.
    separate: Vec<[(usize, f64); 2]>,
}

impl Channels {
    pub fn of(levels: &Levels) -> Self {
        let peak = |steps: &[u8]| steps.iter().copied().max().unwrap_or(0);
        let blocks =
            levels.channels.iter().map(|steps| steps.chunks(BLOCK_STEPS).map(peak).collect());
        let blocks: Vec<Vec<u8>> = blocks.collect();
        let peaks = percentile(levels.loudest.chunks(BLOCK_STEPS).map(peak), 0.95).0;
        let speech = |own: &Vec<u8>| {
            (percentile(own.iter().copied(), 0.1).0 + ABOVE_NOISE).max(peaks - BELOW_PEAKS)
        };
        let speech: Vec<f64> = blocks.iter().map(speech).collect();

        let lead = |own: usize, other: usize| {
            let pairs = blocks[own].iter().zip(&blocks[other]);
            let leading = pairs.filter(|&(&a, &b)| f64::from(a) > speech[own] && a >= b);
            let (lead, count) = percentile(leading.map(|(a, b)| a - b), 0.9);
            (count >= FEWEST_BLOCKS).then_some(lead)
        };
        let pairs = (0..blocks.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let separate = pairs.filter_map(|(a, b)| {
            let (ab, ba) = (lead(a, b), lead(b, a));
            let (ab, ba) = (ab.or(ba)?, ba.or(ab)?);
            (ab + ba >= LEAST_SEPARATION).then_some([(a, ab), (b, ba)])
        });
        let separate = separate.collect();
        Self { blocks, speech, separate }
    }

    /// Whether two channels both have sound of their own during some steps.
    pub fn overlap(&self, steps: Range<usize>) -> bool {
        let blocks = steps.start.div_ceil(BLOCK_STEPS)..steps.end / BLOCK_STEPS;
        let sounds = |own: usize, (other, lead): (usize, f64)| {
            blocks.clone().any(|block| {
                let [level, leaking] =
                    [own, other].map(|channel| f64::from(self.blocks[channel][block]));
                level > self.speech[own] && level > leaking - lead + ABOVE_LEAK
            })
        };
        self.separate.iter().any(|&[a, b]| sounds(a.0, b) && sounds(b.0, a))
    }
}
