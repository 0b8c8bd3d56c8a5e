//! Words and their ids.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The id of every word outside the vocabulary.
pub const UNKNOWN: u32 = 0;
/// The id that stands before a sentence.
pub const BEGIN: u32 = 1;
/// The id that follows a sentence.
pub const END: u32 = 2;

pub(crate) const RESERVED: [&str; 3] = ["<unk>", "<s>", "</s>"];

/// Numbers words consecutively, after the three reserved ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary {
    words: Vec<String>,
    ids: FxHashMap<String, u32>,
}

impl Vocabulary {
    /// The at most `limit` commonest words of `text` that occur `min_count` times, commonest first.
    pub fn most_frequent<'a>(
        text: impl IntoIterator<Item = &'a str>,
        limit: usize,
        min_count: usize,
    ) -> Self {
        let mut counts = FxHashMap::<&str, usize>::default();
        for word in text {
            *counts.entry(word).or_default() += 1;
        }
        let mut vocabulary = Self::default();
        vocabulary.extend(counts, limit, min_count);
        vocabulary
    }

    /// Adds the at most `limit` commonest new words that were counted `min_count` times.
    pub fn extend<'a>(
        &mut self,
        counts: impl IntoIterator<Item = (&'a str, usize)>,
        limit: usize,
        min_count: usize,
    ) {
        let is_new = |word: &str| !RESERVED.contains(&word) && !self.ids.contains_key(word);
        let mut ranked: Vec<_> = counts
            .into_iter()
            .filter(|&(word, count)| count >= min_count && is_new(word))
            .collect();
        ranked.sort_unstable_by_key(|&(word, count)| (std::cmp::Reverse(count), word));
        ranked.into_iter().take(limit).for_each(|(word, _)| _ = self.insert(word));
    }

    /// The number of ids, the reserved ones included.
    pub fn size(&self) -> usize {
        RESERVED.len() + self.words.len()
    }

    /// The id of a word of running text, where `<s>` is just an unknown word.
    pub fn id(&self, word: &str) -> u32 {
        self.ids.get(word).copied().unwrap_or(UNKNOWN)
    }

    /// The word of an id below [`size`](Self::size).
    pub fn word(&self, id: u32) -> &str {
        let id = id as usize;
        RESERVED.get(id).copied().unwrap_or_else(|| &self.words[id - RESERVED.len()])
    }

    pub(crate) fn insert(&mut self, word: &str) -> u32 {
        let next = self.size() as u32;
        *self.ids.entry(word.to_owned()).or_insert_with(|| {
            self.words.push(word.to_owned());
            next
        })
    }
}

impl From<Vec<String>> for Vocabulary {
    fn from(words: Vec<String>) -> Self {
        let ids = words.iter().cloned().zip(RESERVED.len() as u32..).collect();
        Self { words, ids }
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.words
    }
}
