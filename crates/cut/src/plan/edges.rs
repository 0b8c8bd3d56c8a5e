//! Where one cut begins and ends.
//!
//! ```text
//!   kept word │   pause   │  um  │    pause    │ kept word
//!             ├─ room ─────────────────────────┤
//!                    ├─── the cut ──────┤
//! ```
//!
//! Word times are off by tens of milliseconds, so each edge of the sound is sought at a quiet point
//! near its given time. The cut then grows into the pauses, and only over what is quiet.

use std::ops::Range;

use yodomi_transcript::Interval;

use super::levels::{Levels, percentile};

/// How far an edge may move, in seconds: out of the given time, and into it.
const OUTWARD_REACH: f64 = 0.12;
const INWARD_REACH: f64 = 0.15;
/// What a second of moving must gain, in decibels. Outwards is where a word could be harmed.
const OUTWARD_COST: f64 = 100.0;
const INWARD_COST: f64 = 60.0;
/// Quiet is judged against the noise and the speech within this many seconds.
const CONTEXT: f64 = 5.0;
/// The steps on each side of an edge that its crossfade covers.
const EDGE_STEPS: usize = 2;
/// Two pauses that are together no longer than this stay whole, in seconds.
const SHORT_PAUSE: f64 = 0.25;

/// The surroundings of one cut. Places are boundaries between steps.
pub(super) struct Edges<'a> {
    levels: &'a Levels,
    room: Range<usize>,
    /// The level up to which nobody speaks.
    quiet: f64,
}

impl<'a> Edges<'a> {
    /// For a cut that must lie within `room`, near `time`.
    pub fn new(levels: &'a Levels, time: Interval, room: Interval) -> Self {
        let context =
            &levels.loudest[levels.index(time.start - CONTEXT)..levels.index(time.end + CONTEXT)];
        let [noise, speech] = [0.1, 0.9].map(|share| percentile(context.iter().copied(), share).0);
        let quiet = (noise + 6.0).max(speech - 30.0).min(speech - 15.0);
        let [start, end] = [(room.start / levels.step).ceil(), (room.end / levels.step).floor()];
        Self { levels, room: start as usize..(end as usize).min(levels.loudest.len()), quiet }
    }

    /// The steps of the sound that is said at about `time`, if there is room for any.
    pub fn sound(&self, time: Interval) -> Option<Range<usize>> {
        let inward = INWARD_REACH.min(0.35 * (time.end - time.start));
        let start = self.edge(time.start, time.start - OUTWARD_REACH, time.start + inward)?;
        let end = self.edge(time.end, time.end + OUTWARD_REACH, time.end - inward)?;
        // Times often include a pause.
        let first = (start..end).find(|&step| !self.is_quiet(step));
        let last = (start..end).rfind(|&step| !self.is_quiet(step));
        let loud = |(first, last): (usize, usize)| {
            first.saturating_sub(EDGE_STEPS).max(start)..(last + 1 + EDGE_STEPS).min(end)
        };
        (start < end).then(|| first.zip(last).map_or(start..end, loud))
    }

    /// Widens `sound` so that, of the pauses before and after it, as much stays as the longer one has.
    pub fn with_spare_pause(&self, sound: Range<usize>, max_pause: f64) -> Range<usize> {
        let quiet = |step: &usize| self.is_quiet(*step);
        let before = (self.room.start..sound.start).rev().take_while(quiet).count();
        let after = (sound.end..self.room.end).take_while(quiet).count();
        let steps = |seconds: f64| (seconds / self.levels.step) as usize;
        let stays = before.max(after).max(steps(SHORT_PAUSE)).min(steps(max_pause));
        let spare = (before + after).saturating_sub(stays);
        let spare_before = spare * before / (before + after).max(1);
        // The crossfade must not reach the sound that ends a pause.
        let at_most = |spare: usize, pause: usize| spare.min(pause.saturating_sub(EDGE_STEPS + 1));
        sound.start - at_most(spare_before, before)
            ..sound.end + at_most(spare - spare_before, after)
    }

    fn is_quiet(&self, step: usize) -> bool {
        f64::from(self.levels.loudest[step]) <= self.quiet
    }

    /// The best place for an edge between the times `outer` and `inner`.
    fn edge(&self, given: f64, outer: f64, inner: f64) -> Option<usize> {
        let Self { levels, room, .. } = self;
        let place = |seconds: f64| levels.index(seconds).max(room.start).min(room.end);
        let cost = |at: usize| {
            let near = &levels.loudest
                [at.saturating_sub(EDGE_STEPS)..levels.loudest.len().min(at + EDGE_STEPS)];
            let level = near.iter().map(|&level| f64::from(level)).sum::<f64>() / near.len() as f64;
            let moved = at as f64 * levels.step - given;
            let is_outward = moved * (outer - given) > 0.0;
            level.max(self.quiet - 3.0)
                + moved.abs() * if is_outward { OUTWARD_COST } else { INWARD_COST }
        };
        let places = place(outer.min(inner))..=place(outer.max(inner));
        places.filter(|_| !room.is_empty()).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
    }
}
