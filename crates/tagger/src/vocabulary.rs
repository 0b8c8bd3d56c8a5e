//! Numbering what training has seen.

use rand::Rng;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_ops::Random;

/// Strings numbered from 1, the most frequent first. Number 0 is every other string.
/// It is stored as one string, with a line for each entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Vocabulary {
    entries: Vec<Box<str>>,
    numbers: FxHashMap<Box<str>, u32>,
}

impl Vocabulary {
    /// At most `limit` of the strings that were counted at least `min_count` times.
    pub fn of(counts: FxHashMap<String, usize>, min_count: usize, limit: usize) -> Self {
        let mut counts: Vec<_> = counts
            .into_iter()
            .filter(|(entry, count)| *count >= min_count && !entry.contains('\n'))
            .collect();
        counts.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        Self::new(counts.into_iter().take(limit).map(|(entry, _)| entry.into()).collect())
    }

    fn new(entries: Vec<Box<str>>) -> Self {
        Self { numbers: entries.iter().cloned().zip(1..).collect(), entries }
    }

    /// One more than the highest number.
    pub fn size(&self) -> usize {
        self.entries.len() + 1
    }

    /// The number of a string.
    pub fn number(&self, entry: &str) -> u32 {
        self.numbers.get(entry).copied().unwrap_or(0)
    }

    /// Whether training takes a string for unknown this time. `rate` is for one of middling
    /// frequency; rarer ones are forgotten more often.
    pub fn forgets(&self, number: u32, rate: f32, random: &mut Random) -> bool {
        let rarity = number as f32 / self.size() as f32;
        random.random::<f32>() < rate * (0.2 + 8.0 * rarity)
    }

    /// The string that has a number.
    pub fn entry(&self, number: usize) -> Option<&str> {
        self.entries.get(number.checked_sub(1)?).map(|entry| &**entry)
    }
}

impl From<String> for Vocabulary {
    fn from(lines: String) -> Self {
        Self::new(lines.split_terminator('\n').map(Box::from).collect())
    }
}

impl From<Vocabulary> for String {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.entries.iter().flat_map(|entry| [entry, "\n"]).collect()
    }
}
