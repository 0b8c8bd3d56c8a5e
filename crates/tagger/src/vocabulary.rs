//! Numbering what training has seen.

use rand::Rng;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_ngram::END;
use yodomi_ops::Random;

/// Strings numbered from 1, the most frequent first. Number 0 is every other string: a network has
/// no rows for the ends of a sentence. It is stored as one string, with a line for each entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Vocabulary(yodomi_ngram::Vocabulary);

impl Vocabulary {
    /// At most `limit` of the strings that were counted at least `min_count` times.
    pub fn of(counts: FxHashMap<String, usize>, min_count: usize, limit: usize) -> Self {
        Self::default().extended(counts, min_count, limit)
    }

    /// The same, after its own strings.
    pub fn extended(
        mut self,
        counts: FxHashMap<String, usize>,
        min_count: usize,
        limit: usize,
    ) -> Self {
        let counts = counts.iter().map(|(entry, &count)| (entry.as_str(), count));
        self.0.extend(counts.filter(|(entry, _)| !entry.contains('\n')), limit, min_count);
        self
    }

    /// One more than the highest number.
    pub fn size(&self) -> usize {
        self.0.size() - END as usize
    }

    /// The number of a string.
    pub fn number(&self, entry: &str) -> u32 {
        self.0.id(entry).saturating_sub(END)
    }

    /// Whether training takes a string for unknown this time. `rate` is for one of middling
    /// frequency; rarer ones are forgotten more often.
    pub fn forgets(&self, number: u32, rate: f32, random: &mut Random) -> bool {
        let rarity = number as f32 / self.size() as f32;
        random.random::<f32>() < rate * (0.2 + 8.0 * rarity)
    }

    /// The string that has a number.
    pub fn entry(&self, number: usize) -> Option<&str> {
        (1..self.size()).contains(&number).then(|| self.0.word(number as u32 + END))
    }
}

impl From<String> for Vocabulary {
    fn from(lines: String) -> Self {
        Self(lines.split_terminator('\n').map(String::from).collect::<Vec<_>>().into())
    }
}

impl From<Vocabulary> for String {
    fn from(vocabulary: Vocabulary) -> Self {
        Vec::<String>::from(vocabulary.0).iter().flat_map(|entry| [entry, "\n"]).collect()
    }
}
