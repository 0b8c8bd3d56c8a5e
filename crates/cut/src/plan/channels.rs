//! Hearing two people talk at once when each has a channel, even if the transcript has only one.
//!
//! A voice reaches the other person's channel too, weaker by a steady amount. A channel has sound
//! of its own when it is louder than that leak explains.

use std::ops::Range;

use super::levels::{Levels, percentile};

/// The channels are compared in blocks of 25 ms.
const BLOCK_STEPS: usize = 5;
/// A leak can linger by echo, which falls by at least this many decibels in a block.
const ECHO_DECAY: u8 = 3;
/// A sound of fewer blocks is a click, or the edge of a neighbour.
const SHORTEST_SOUND: usize = 2;
/// In decibels, speech lies above its channel's noise, and not far below its channel's peaks or
/// the loudest channel's.
const ABOVE_NOISE: f64 = 12.0;
const BELOW_OWN_PEAKS: f64 = 30.0;
const BELOW_ALL_PEAKS: f64 = 45.0;
/// How far above the leak a channel's own sound is: the less steady the leak, the further.
const ABOVE_LEAK: Range<f64> = 4.0..12.0;
/// A channel that leads in fewer blocks than this is taken to leak as the other does.
const FEWEST_BLOCKS: usize = 40;

pub(super) struct Channels {
    channels: Vec<Channel>,
    /// `[own][other]`: the decibels over `other` from which `own` has sound of its own.
    thresholds: Vec<Vec<f64>>,
}

struct Channel {
    blocks: Vec<u8>,
    /// The same with their echo: the most that can leak at each.
    lingering: Vec<u8>,
    /// The level from which it has speech, and that of its loud speech.
    speech: f64,
    peaks: f64,
}

impl Channel {
    fn new(steps: &[u8], loudest_peaks: f64) -> Self {
        let blocks: Vec<u8> = blocks(steps).collect();
        let noise = percentile(blocks.iter().copied(), 0.1).0;
        let audible = (noise + ABOVE_NOISE).max(loudest_peaks - BELOW_ALL_PEAKS);
        let sounds = blocks.iter().copied().filter(|&level| f64::from(level) > audible);
        let peaks = percentile(sounds, 0.9).0.max(audible);
        let linger = |echo: &mut u8, &level: &u8| {
            *echo = echo.saturating_sub(ECHO_DECAY).max(level);
            Some(*echo)
        };
        let lingering = blocks.iter().scan(0, linger).collect();
        Self { blocks, lingering, speech: audible.max(peaks - BELOW_OWN_PEAKS), peaks }
    }

    fn speaks(&self, block: usize) -> bool {
        f64::from(self.blocks[block]) > self.speech
    }

    /// Its decibels over the echo of `other`, each against its own peaks, as gains differ.
    fn excess(&self, other: &Self, block: usize) -> f64 {
        (f64::from(self.blocks[block]) - self.peaks)
            - (f64::from(other.lingering[block]) - other.peaks)
    }

    /// The least lead over `other` that it has when it alone is spoken in, if that ever happens.
    fn lead(&self, other: &Self) -> Option<f64> {
        let spoken = (0..self.blocks.len()).filter(|&block| self.speaks(block));
        let leads = spoken.map(|block| -other.excess(self, block));
        let leads = leads.filter(|&lead| lead >= 0.0).map(|lead| lead as u8);
        // The lower leads include all overlaps.
        let ((usual, count), (high, _)) = (percentile(leads.clone(), 0.75), percentile(leads, 0.9));
        let margin = ABOVE_LEAK.end.min(ABOVE_LEAK.start + 2.0 * (high - usual));
        (count >= FEWEST_BLOCKS).then_some(usual - margin)
    }
}

impl Channels {
    pub fn of(levels: &Levels) -> Self {
        let peaks = percentile(blocks(&levels.loudest), 0.95).0;
        let channels: Vec<_> = levels.channels.iter().map(|own| Channel::new(own, peaks)).collect();
        let leads_of = |own: &Channel| channels.iter().map(|other| own.lead(other)).collect();
        let leads: Vec<Vec<Option<f64>>> = channels.iter().map(leads_of).collect();
        let threshold = |own: usize, other: usize| {
            leads[other][own].or(leads[own][other]).map_or(0.0, |lead| -lead)
        };
        let all = 0..channels.len();
        let row = |own| all.clone().map(|other| threshold(own, other)).collect();
        Self { thresholds: all.clone().map(row).collect(), channels }
    }

    /// Whether someone else speaks during some `steps`. `beside` are the steps of the words before
    /// and after, by the speaker whose sound those are meant to be.
    pub fn overlap(&self, steps: Range<usize>, beside: &[Range<usize>]) -> bool {
        let all = 0..self.channels.len();
        let mut pairs = all.clone().flat_map(|a| all.clone().map(move |b| (a, b)));
        pairs.any(|(a, b)| {
            // A loud voice can hide a soft "um", but then the words beside that are not its own.
            let is_others =
                |word: &Range<usize>| !self.sounds(a, b, word) || self.sounds(b, a, word);
            a != b
                && self.sounds(a, b, &steps)
                && (self.sounds(b, a, &steps) || !beside.is_empty() && beside.iter().all(is_others))
        })
    }

    /// Whether channel `own` has sound during some steps that is no leak from `other`.
    fn sounds(&self, own: usize, other: usize, steps: &Range<usize>) -> bool {
        let (threshold, [own, other]) =
            (self.thresholds[own][other], [own, other].map(|index| &self.channels[index]));
        let is_own = |&block: &usize| own.speaks(block) && own.excess(other, block) > threshold;
        let blocks = steps.start / BLOCK_STEPS..steps.end.div_ceil(BLOCK_STEPS);
        blocks.filter(is_own).count() >= SHORTEST_SOUND
    }
}

fn blocks(steps: &[u8]) -> impl Iterator<Item = u8> {
    steps.chunks(BLOCK_STEPS).map(|steps| steps.iter().copied().max().unwrap_or(0))
}
