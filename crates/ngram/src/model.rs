//! A back-off model as a trie in flat arrays.
//!
//! An n-gram's path runs backwards, from its last word to its first. One walk
//! therefore finds the longest match for a word, and passes on the way the
//! back-off weights that the next word will need.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::stored::Stored;
use crate::{BEGIN, END, UNKNOWN};

/// The longest n-grams that a model can hold.
pub const MAX_ORDER: usize = 6;

/// The n-grams of one length, sorted by their reversed words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    /// `[n-grams]`: the first word of each. Unigram `i` is word `i`.
    pub words: Vec<u32>,
    /// `[n-grams]`: ln P(last word | the others).
    pub log_probs: Vec<f32>,
    /// `[n-grams]`: ln of its back-off weight as a context.
    pub backoffs: Vec<f32>,
    /// `[n-grams + 1]`: where its extensions to the left begin in the next level. Empty in the last.
    pub extensions: Vec<u32>,
}

impl Level {
    pub fn extensions_of(&self, node: usize) -> Range<usize> {
        self.extensions[node] as usize..self.extensions[node + 1] as usize
    }

    /// The place in `longer` of `word` followed by n-gram `node`.
    pub fn extend(&self, node: usize, word: u32, longer: &Level) -> Option<usize> {
        let range = self.extensions_of(node);
        longer.words[range.clone()].binary_search(&word).ok().map(|at| range.start + at)
    }

    /// Fills `extensions` from the sorted parent of each n-gram in the next level.
    pub fn link(&mut self, parents: impl IntoIterator<Item = usize>) {
        self.extensions = vec![0; self.words.len() + 1];
        for parent in parents {
            self.extensions[parent + 1] += 1;
        }
        for node in 0..self.words.len() {
            self.extensions[node + 1] += self.extensions[node];
        }
    }
}

/// What a model remembers of the words so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// The latest first.
    words: [u32; MAX_ORDER],
    /// Element `i` belongs to the context of the latest `i + 1` words.
    backoffs: [f32; MAX_ORDER],
    len: usize,
}

/// An n-gram language model. Its serialised form rounds logarithms to 1/128.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct NgramModel {
    pub(crate) levels: Vec<Level>,
}

impl NgramModel {
    /// The length of its longest n-grams.
    pub fn order(&self) -> usize {
        self.levels.len()
    }

    /// How many n-grams it has of each length, from 1.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.levels.iter().map(|level| level.words.len())
    }

    /// The history that consists of one word; of [`BEGIN`] at the start of a sentence.
    pub fn after(&self, word: u32) -> History {
        let mut history = History::default();
        self.advance(&mut history, word);
        history
    }

    /// Returns ln P(`word` | `history`), and appends the word to the history.
    pub fn advance(&self, history: &mut History, word: u32) -> f32 {
        let unigrams = &self.levels[0];
        let word = if (word as usize) < unigrams.words.len() { word } else { UNKNOWN };
        let mut node = word as usize;
        let mut log_prob = unigrams.log_probs[node];
        let mut backoffs = [0.0; MAX_ORDER];
        backoffs[0] = unigrams.backoffs[node];
        let known = history.len.min(self.order() - 1);
        let mut matched = 0;
        while matched < known {
            let longer = &self.levels[matched + 1];
            match self.levels[matched].extend(node, history.words[matched], longer) {
                Some(found) => node = found,
                None => break,
            }
            matched += 1;
            log_prob = longer.log_probs[node];
            backoffs[matched] = longer.backoffs[node];
        }
        log_prob += history.backoffs[matched..known].iter().sum::<f32>();

        history.words.copy_within(..MAX_ORDER - 1, 1);
        history.words[0] = word;
        history.backoffs = backoffs;
        history.len = known + 1;
        log_prob
    }

    /// ln P(`word` | `previous`).
    pub fn bigram(&self, previous: u32, word: u32) -> f32 {
        self.advance(&mut self.after(previous), word)
    }

    /// The log probability of a whole sentence, its end included.
    pub fn sentence(&self, words: impl IntoIterator<Item = u32>) -> f32 {
        let mut history = self.after(BEGIN);
        words.into_iter().chain([END]).map(|word| self.advance(&mut history, word)).sum()
    }
}
