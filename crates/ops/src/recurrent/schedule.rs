//! The order in which a recurrence visits the rows of a batch.

use std::cmp::Reverse;

use super::Direction;
use crate::Sequences;

/// The rows of a batch regrouped by step. The sequences are *lanes*, the longest first, so those
/// still running at a step are the first lanes of the step before and every operand is contiguous.
pub(crate) struct Schedule {
    /// The sequence in each lane.
    pub lanes: Vec<usize>,
    /// The *slots* of each step, one for each running lane.
    pub steps: Sequences,
    /// The row of the batch in each slot.
    pub rows: Vec<usize>,
}

impl Schedule {
    pub fn new(sequences: &Sequences, direction: Direction) -> Self {
        let mut lanes: Vec<usize> = (0..sequences.count()).collect();
        lanes.sort_by_key(|&sequence| Reverse(sequences.rows(sequence).len()));
        let running =
            |step: usize| lanes.partition_point(|&sequence| sequences.rows(sequence).len() > step);
        let steps = Sequences::new((0..sequences.longest()).map(running));
        let mut rows = Vec::with_capacity(sequences.total());
        for (step, slots) in steps.iter().enumerate() {
            rows.extend(lanes[..slots.len()].iter().map(|&sequence| match direction {
                Direction::Forward => sequences.rows(sequence).start + step,
                Direction::Backward => sequences.rows(sequence).end - 1 - step,
            }));
        }
        Self { lanes, steps, rows }
    }

    /// The first slot of the step before `step`.
    pub fn slot_before(&self, step: usize) -> Option<usize> {
        step.checked_sub(1).map(|before| self.steps.rows(before).start)
    }
}
