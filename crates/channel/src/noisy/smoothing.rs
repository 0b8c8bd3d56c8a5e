//! Counts that interpolate with a lower order, by Witten and Bell's rule:
//!
//! ```text
//! P(x | context) = (count(context, x) + room · P_lower(x)) / (count(context) + room)
//! ```
//!
//! where `room` grows with the number of different outcomes seen in the context.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use yodomi_model::hash::key;

/// The rule itself has 1, which trusts a context seen once too far.
const ROOM_PER_OUTCOME: f32 = 3.0;

fn interpolate(count: u32, total: u32, outcomes: u32, lower: f32) -> f32 {
    let room = ROOM_PER_OUTCOME * outcomes as f32 + f32::MIN_POSITIVE;
    (count as f32 + room * lower) / (total as f32 + room)
}

/// Distributions over `N` choices, by hashed context.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound = "[u32; N]: Serialize + serde::de::DeserializeOwned")]
pub(super) struct ChoiceCounts<const N: usize>(FxHashMap<u32, [u32; N]>);

impl<const N: usize> ChoiceCounts<N> {
    pub fn add(&mut self, context: &[u32], choice: usize) {
        self.0.entry(key(context)).or_insert([0; N])[choice] += 1;
    }

    /// `None` for a context that was never seen.
    #[inline]
    pub fn refine(&self, context: &[u32], lower: [f32; N]) -> Option<[f32; N]> {
        let counts = self.0.get(&key(context))?;
        let total = counts.iter().fold(0, |total: u32, &count| total.saturating_add(count));
        let outcomes = counts.iter().filter(|&&count| count > 0).count() as u32;
        Some(std::array::from_fn(|i| interpolate(counts[i], total, outcomes, lower[i])))
    }

    /// Interpolates from the uniform distribution through ever longer contexts.
    #[inline]
    pub fn chain(&self, contexts: &[&[u32]]) -> [f32; N] {
        let uniform = [1.0 / N as f32; N];
        contexts.iter().fold(uniform, |lower, context| self.refine(context, lower).unwrap_or(lower))
    }
}

/// Distributions over words, by hashed context.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct WordCounts {
    /// How often each context was seen, and with how many different words.
    contexts: FxHashMap<u32, (u32, u32)>,
    events: FxHashMap<u32, u32>,
}

impl WordCounts {
    pub fn add(&mut self, context: &[u32], word: u32) {
        let context = key(context);
        let count = self.events.entry(key(&[context, word])).or_default();
        let (total, outcomes) = self.contexts.entry(context).or_default();
        *outcomes += u32::from(*count == 0);
        *total += 1;
        *count += 1;
    }

    #[inline]
    pub fn refine(&self, context: &[u32], word: u32, lower: f32) -> f32 {
        let context = key(context);
        self.contexts.get(&context).map_or(lower, |&(total, outcomes)| {
            let count = self.events.get(&key(&[context, word])).copied().unwrap_or(0);
            interpolate(count, total, outcomes, lower)
        })
    }
}
