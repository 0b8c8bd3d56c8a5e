//! Sentences with their common beginnings merged.

use rustc_hash::FxHashMap;
use yodomi_ngram::{BEGIN, END};

/// Nodes are numbered by depth, and the root holds the start of the sentence.
pub(super) struct Trie {
    /// `[nodes]`: the word that each reads.
    pub words: Vec<u32>,
    /// `[nodes]`
    pub parents: Vec<usize>,
    /// What to predict from which node: the word of each node after the root, and then the end of
    /// each sentence.
    pub targets: Vec<(usize, u32)>,
}

impl Trie {
    pub fn new(sentences: &[Vec<u32>]) -> Self {
        let (mut words, mut parents) = (vec![BEGIN], vec![0]);
        let mut reached = vec![0; sentences.len()];
        let mut children = FxHashMap::default();
        for depth in 0..sentences.iter().map(Vec::len).max().unwrap_or(0) {
            children.clear();
            for (sentence, node) in sentences.iter().zip(&mut reached) {
                let Some(&word) = sentence.get(depth) else { continue };
                let parent = *node;
                *node = *children.entry((parent, word)).or_insert_with(|| {
                    words.push(word);
                    parents.push(parent);
                    words.len() - 1
                });
            }
        }
        let arcs = parents.iter().copied().zip(words.iter().copied()).skip(1);
        let targets = arcs.chain(reached.into_iter().map(|node| (node, END))).collect();
        Self { words, parents, targets }
    }

    /// Sums the log probabilities of the targets along each sentence.
    pub fn totals(&self, log_probs: &[f32]) -> Vec<f32> {
        let arcs = self.words.len() - 1;
        let mut so_far = vec![0.0];
        for (&(parent, _), log_prob) in self.targets.iter().zip(log_probs) {
            so_far.push(so_far[parent] + log_prob);
        }
        so_far.split_off(arcs + 1)
    }
}
