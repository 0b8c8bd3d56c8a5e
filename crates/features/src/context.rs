//! A sliding view of a sequence, for features that look at neighbouring frames.

use std::collections::VecDeque;

/// Holds each item until it has had its turn as the centre and is nobody's neighbour.
pub(crate) struct Context<T> {
    items: VecDeque<T>,
    reach: usize,
    centre: usize,
}

impl<T> Context<T> {
    /// `reach` is the number of neighbours needed on each side.
    pub fn new(reach: usize) -> Self {
        Self { items: VecDeque::new(), reach, centre: 0 }
    }

    pub fn push(&mut self, item: T) {
        self.items.push_back(item);
    }

    /// Whether there is a centre, and it has all the neighbours that it will ever have.
    pub fn is_ready(&self, input_finished: bool) -> bool {
        self.centre + if input_finished { 0 } else { self.reach } < self.items.len()
    }

    /// The item `offset` from the centre. The first and last items repeat beyond the ends.
    #[inline(always)]
    pub fn get(&self, offset: isize) -> &T {
        &self.items[self.centre.saturating_add_signed(offset).min(self.items.len() - 1)]
    }

    pub fn advance(&mut self) {
        if self.centre == self.reach {
            self.items.pop_front();
        } else {
            self.centre += 1;
        }
    }
}
