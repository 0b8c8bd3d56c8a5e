//! The stretches that go, and what that does to time.

use std::ops::Range;

use yodomi_transcript::Interval;

/// A stretch of a recording that goes.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    /// Where it is in the original.
    pub time: Interval,
    /// What is said in it.
    pub label: String,
}

/// The cuts of one recording: in order, apart from each other, and on whole samples.
#[derive(Clone, Debug)]
pub struct Cuts {
    cuts: Vec<Cut>,
    /// The seconds that go before each cut, and last those of all.
    removed_before: Vec<f64>,
    sample_rate: f64,
    duration: f64,
}

impl Cuts {
    /// Sorts `cuts`, confines them to a recording of `frames` samples, and merges those that meet.
    pub fn new(mut cuts: Vec<Cut>, sample_rate: u32, frames: u64) -> Self {
        let sample_rate = f64::from(sample_rate);
        let snap =
            |seconds: f64| (seconds * sample_rate).round().clamp(0.0, frames as f64) / sample_rate;
        for Cut { time, .. } in &mut cuts {
            *time = Interval { start: snap(time.start), end: snap(time.end) };
        }
        cuts.retain(|cut| cut.time.start < cut.time.end);
        cuts.sort_by(|a, b| a.time.start.total_cmp(&b.time.start));
        cuts.dedup_by(|later, earlier| {
            let meets = later.time.start <= earlier.time.end;
            if meets {
                earlier.time = earlier.time.union(later.time);
                earlier
                    .label
                    .extend([if earlier.label.is_empty() { "" } else { " + " }, &later.label]);
            }
            meets
        });
        let mut removed_before = vec![0.0];
        for (index, Cut { time, .. }) in cuts.iter().enumerate() {
            removed_before.push(removed_before[index] + time.end - time.start);
        }
        Self { cuts, removed_before, sample_rate, duration: frames as f64 / sample_rate }
    }

    /// Each cut.
    pub fn as_slice(&self) -> &[Cut] {
        &self.cuts
    }

    /// The seconds in the original.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The seconds in all cuts.
    pub fn saved(&self) -> f64 {
        self.removed_before[self.cuts.len()]
    }

    /// When a moment of the original comes once the cuts are gone. One inside a cut comes at its join.
    pub fn new_time(&self, seconds: f64) -> f64 {
        let passed = self.cuts.partition_point(|cut| cut.time.end <= seconds);
        let seconds = self.cuts.get(passed).map_or(seconds, |next| seconds.min(next.time.start));
        seconds - self.removed_before[passed]
    }

    /// The seconds of `time` that go.
    pub fn removed_from(&self, time: Interval) -> f64 {
        (time.end - time.start) - (self.new_time(time.end) - self.new_time(time.start))
    }

    /// The stretches that stay.
    pub fn kept(&self) -> impl Iterator<Item = Interval> {
        let starts = [0.0].into_iter().chain(self.cuts.iter().map(|cut| cut.time.end));
        let ends = self.cuts.iter().map(|cut| cut.time.start).chain([self.duration]);
        starts.zip(ends).map(|(start, end)| Interval { start, end }).filter(|t| t.start < t.end)
    }

    /// The sample at a time.
    pub(crate) fn frame_at(&self, seconds: f64) -> u64 {
        (seconds * self.sample_rate).round() as u64
    }

    /// [`Cuts::new_time`], in samples.
    pub(crate) fn new_frame(&self, frame: u64) -> u64 {
        self.frame_at(self.new_time(frame as f64 / self.sample_rate))
    }

    /// The same cuts for another track, with its own rate and length.
    pub(crate) fn for_track(&self, sample_rate: u32, frames: u64) -> Self {
        Self::new(self.cuts.clone(), sample_rate, frames)
    }

    pub(crate) fn frame_ranges(&self) -> Vec<Range<u64>> {
        self.cuts
            .iter()
            .map(|cut| self.frame_at(cut.time.start)..self.frame_at(cut.time.end))
            .collect()
    }
}
