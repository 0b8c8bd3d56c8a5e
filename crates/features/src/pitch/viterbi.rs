//! The cheapest path through the candidate lags, decided as early as it can be.

use std::sync::LazyLock;

use yodomi_audio::LowPass;

use super::SAMPLE_RATE;
use super::nccf::{ByLag, FIRST_LAG, LAGS, Nccf};
use crate::simd::{Banded, LANES, Lanes, array_at};

const MAX_PITCH_HZ: f32 = 400.0;
/// Each candidate lag is longer than the last by this factor; the last is just above 50 Hz.
const LAG_STEP: f64 = 1.005;
pub(super) const STATES: usize = 417;
const BLOCKS: usize = STATES.div_ceil(LANES);
const PADDED_STATES: usize = BLOCKS * LANES;
/// The first state of each block and of the one after the last, rounded up to two vectors.
const PIVOTS: usize = 2 * LANES;
/// Favours short lags, against halving the pitch.
pub(super) const SOFT_MIN_PITCH_HZ: f32 = 10.0;
const JUMP_PENALTY: f32 = 0.1;

const SETTLE_EVERY_FRAMES: usize = 128;
/// In digital silence the paths never merge; after a minute, the best so far is taken.
const MAX_UNDECIDED_FRAMES: usize = 6_000;

pub(super) struct Tables {
    pub lag_seconds: [f32; PADDED_STATES],
    /// From the NCCF at whole lags to the NCCF at each state.
    pub interpolation: Banded,
    /// `[STATES + to - from]`
    pub jump_costs: Vec<f32>,
    /// `[from][pivot]`
    pivot_jump_costs: Vec<[f32; PIVOTS]>,
}

pub(super) static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut lag_seconds = [1.0 / MAX_PITCH_HZ; PADDED_STATES];
    for state in 1..PADDED_STATES {
        lag_seconds[state] = (f64::from(lag_seconds[state - 1]) * LAG_STEP) as f32;
    }
    let filter = LowPass { cutoff_hz: f64::from(SAMPLE_RATE) / 2.0, zeros: 5 };
    let interpolation = Banded::new(STATES, LAGS, |state, lag| {
        let measured = (FIRST_LAG + lag) as f64 / f64::from(SAMPLE_RATE);
        filter.weight(f64::from(lag_seconds[state]) - measured, SAMPLE_RATE)
    });
    let unit_cost = LAG_STEP.ln().powi(2) as f32 * JUMP_PENALTY;
    let jump_cost = |from: usize, to: usize| from.abs_diff(to).pow(2) as f32 * unit_cost;
    Tables {
        lag_seconds,
        interpolation,
        jump_costs: (0..STATES + PADDED_STATES).map(|to| jump_cost(STATES, to)).collect(),
        pivot_jump_costs: (0..STATES)
            .map(|from| std::array::from_fn(|pivot| jump_cost(from, pivot * LANES)))
            .collect(),
    }
});

/// One frame of the chosen path.
#[derive(Clone, Copy)]
pub(super) struct PitchPoint {
    pub pitch_hz: f32,
    pub nccf: f32,
}

struct Undecided {
    predecessors: [u16; PADDED_STATES],
    plain_nccf: ByLag,
}

pub(super) struct Viterbi {
    tables: &'static Tables,
    /// The cost of the best path to each state, less the lowest.
    costs: [f32; PADDED_STATES],
    undecided: Vec<Undecided>,
    frames: usize,
}

/// The cheapest way found so far into each of `LANES` states.
#[derive(Clone, Copy)]
struct Cheapest {
    costs: Lanes,
    from: [u32; LANES],
}

impl Cheapest {
    const NONE: Self = Self { costs: [f32::INFINITY; LANES], from: [0; LANES] };

    /// Works by value, which keeps the lanes in registers.
    #[inline(always)]
    fn or(mut self, from: usize, cost: f32, jump_costs: &Lanes) -> Self {
        for (lane, jump_cost) in jump_costs.iter().enumerate() {
            let is_better = cost + jump_cost < self.costs[lane];
            self.costs[lane] = if is_better { cost + jump_cost } else { self.costs[lane] };
            self.from[lane] = if is_better { from as u32 } else { self.from[lane] };
        }
        self
    }
}

impl Viterbi {
    pub fn new() -> Self {
        Self { tables: &TABLES, costs: [0.0; PADDED_STATES], undecided: Vec::new(), frames: 0 }
    }

    /// costs'[to] = min over from of (costs[from] + jump(to - from)) + local(to).
    ///
    /// The jump cost is convex, so the best `from` never falls as `to` rises. A full search for
    /// one pivot state per block therefore bounds the search for the rest, and the bounds of all
    /// blocks together cover each `from` about once.
    #[inline(always)]
    pub fn step(&mut self, nccf: &Nccf) {
        let tables = self.tables;
        let (mut lower, mut upper) = (Cheapest::NONE, Cheapest::NONE);
        for (from, (&cost, jumps)) in self.costs.iter().zip(&tables.pivot_jump_costs).enumerate() {
            lower = lower.or(from, cost, array_at(jumps, 0));
            upper = upper.or(from, cost, array_at(jumps, LANES));
        }
        let bounds = [lower.from, upper.from];
        let bounds = bounds.as_flattened();
        let mut costs = [0.0; PADDED_STATES];
        let mut predecessors = [0; PADDED_STATES];
        for block in 0..BLOCKS {
            let first = block * LANES;
            let (low, high) = (bounds[block] as usize, bounds[block + 1] as usize);
            let mut best = Cheapest::NONE;
            for from in low.min(high)..low.max(high) + 1 {
                let jumps = array_at(&tables.jump_costs, STATES + first - from);
                best = best.or(from, self.costs[from], jumps);
            }
            let correlations = tables.interpolation.block_times(block, &nccf.ballasted);
            for (lane, correlation) in correlations.into_iter().enumerate() {
                let lag_cost = SOFT_MIN_PITCH_HZ * tables.lag_seconds[first + lane] * correlation;
                costs[first + lane] = best.costs[lane] + (1.0 - correlation + lag_cost);
                predecessors[first + lane] = best.from[lane] as u16;
            }
        }
        costs[STATES..].fill(f32::INFINITY);
        let lowest = minimum(&costs);
        for (kept, cost) in self.costs.iter_mut().zip(costs) {
            *kept = cost - lowest;
        }
        self.undecided.push(Undecided { predecessors, plain_nccf: nccf.plain });
        self.frames += 1;
    }

    /// Now and then, emits the frames that no later input can change. Paths never cross, so all
    /// have merged where those from the lowest and the highest state meet.
    pub fn settle(&mut self, emit: impl FnMut(PitchPoint)) {
        if !self.frames.is_multiple_of(SETTLE_EVERY_FRAMES) {
            return;
        }
        let merged = self.trace(0).zip(self.trace(STATES - 1)).find(|(low, high)| low == high);
        let forced = || {
            let oldest_kept = self.undecided.len().checked_sub(MAX_UNDECIDED_FRAMES)?;
            self.trace(self.best_state()).find(|&(frame, _)| frame == oldest_kept)
        };
        if let Some((frame, state)) = merged.map(|(point, _)| point).or_else(forced) {
            self.decide(frame, state, emit);
        }
    }

    pub fn finish(&mut self, emit: impl FnMut(PitchPoint)) {
        if let Some(last) = self.undecided.len().checked_sub(1) {
            self.decide(last, self.best_state(), emit);
        }
    }

    fn best_state(&self) -> usize {
        self.costs.iter().position(|&cost| cost == 0.0).unwrap_or(0)
    }

    /// The (undecided frame, state) pairs of the best path to `state` in the latest frame,
    /// backwards.
    fn trace(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        trace_back(&self.undecided, state)
    }

    /// Emits the best path to `state` in undecided frame `last`.
    fn decide(&mut self, last: usize, state: usize, mut emit: impl FnMut(PitchPoint)) {
        let path: Vec<_> = trace_back(&self.undecided[..=last], state).collect();
        for &(frame, state) in path.iter().rev() {
            let plain = &self.undecided[frame].plain_nccf;
            emit(PitchPoint {
                pitch_hz: 1.0 / self.tables.lag_seconds[state],
                nccf: self.tables.interpolation.block_times(state / LANES, plain)[state % LANES],
            });
        }
        self.undecided.drain(..=last);
    }
}

fn trace_back(frames: &[Undecided], mut state: usize) -> impl Iterator<Item = (usize, usize)> {
    frames.iter().enumerate().rev().map(move |(index, frame)| {
        let predecessor = frame.predecessors[state].into();
        (index, std::mem::replace(&mut state, predecessor))
    })
}

#[inline(always)]
fn minimum(costs: &[f32; PADDED_STATES]) -> f32 {
    let lower = |a: f32, b: f32| if a < b { a } else { b };
    let mut lowest = [f32::INFINITY; LANES];
    for block in costs.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            lowest[lane] = lower(lowest[lane], block[lane]);
        }
    }
    lowest.into_iter().fold(f32::INFINITY, lower)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounded_search_finds_what_a_full_search_finds() {
        let mut viterbi = Viterbi::new();
        for frame in 0..12 {
            let ballasted = std::array::from_fn(|lag| {
                (lag as f32 * (0.2 + 0.07 * frame as f32)).cos() * 0.5f32.powi(frame % 6)
            });
            let before = viterbi.costs;
            viterbi.step(&Nccf { ballasted, plain: ballasted });
            let chosen = &viterbi.undecided.last().unwrap().predecessors;
            for (to, &from) in chosen[..STATES].iter().enumerate() {
                let cost = |from: usize| before[from] + TABLES.jump_costs[STATES + to - from];
                let cheapest = (0..STATES).map(cost).fold(f32::INFINITY, f32::min);
                assert!(cost(from.into()) - cheapest < 1e-6, "frame {frame}, state {to}");
            }
        }
    }

    #[test]
    fn endless_silence_does_not_pile_up() {
        let mut viterbi = Viterbi::new();
        let stay = std::array::from_fn(|state| state as u16);
        let silent_frame = || Undecided { predecessors: stay, plain_nccf: [0.0; _] };
        viterbi.undecided.resize_with(MAX_UNDECIDED_FRAMES + 99, silent_frame);
        let mut emitted = 0;
        viterbi.settle(|_| emitted += 1);
        assert_eq!((emitted, viterbi.undecided.len()), (100, MAX_UNDECIDED_FRAMES - 1));
    }
}
