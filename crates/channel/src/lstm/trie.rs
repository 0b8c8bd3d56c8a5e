//! Word sequences with their common beginnings merged.

use rustc_hash::FxHashMap;
use yodomi_ngram::BEGIN;

/// A node reads a word, and an arc predicts one. Only an arc that something follows has a node.
/// Both are numbered by depth, and the root reads the start of the sentence.
pub(super) struct Trie {
    /// `[nodes]`: the word that each reads.
    pub words: Vec<u32>,
    /// `[nodes]`
    pub parents: Vec<usize>,
    /// `[arcs]`: the node that each leaves, and its word.
    pub targets: Vec<(usize, u32)>,
    /// `[nodes]`: the arc that leads to each.
    entries: Vec<Option<usize>>,
    /// `[sequences]`: the last arc of each.
    last_arcs: Vec<Option<usize>>,
}

impl Trie {
    pub fn new(sequences: &[Vec<u32>]) -> Self {
        let (mut words, mut parents, mut entries) = (vec![BEGIN], vec![0], vec![None]);
        let mut targets: Vec<(usize, u32)> = Vec::new();
        let mut last_arcs: Vec<Option<usize>> = vec![None; sequences.len()];
        let (mut nodes, mut arcs) = (FxHashMap::default(), FxHashMap::default());
        for depth in 0..sequences.iter().map(Vec::len).max().unwrap_or(0) {
            nodes.clear();
            arcs.clear();
            for (sequence, last) in sequences.iter().zip(&mut last_arcs) {
                let Some(&word) = sequence.get(depth) else { continue };
                let node = last.map_or(0, |arc| {
                    *nodes.entry(arc).or_insert_with(|| {
                        parents.push(targets[arc].0);
                        words.push(targets[arc].1);
                        entries.push(Some(arc));
                        words.len() - 1
                    })
                });
                *last = Some(*arcs.entry((node, word)).or_insert_with(|| {
                    targets.push((node, word));
                    targets.len() - 1
                }));
            }
        }
        Self { words, parents, targets, entries, last_arcs }
    }

    /// Sums the log probabilities of the arcs along each sequence.
    pub fn totals(&self, log_probs: &[f32]) -> Vec<f32> {
        let mut so_far: Vec<f32> = Vec::with_capacity(log_probs.len());
        for (&(node, _), log_prob) in self.targets.iter().zip(log_probs) {
            so_far.push(self.entries[node].map_or(0.0, |arc| so_far[arc]) + log_prob);
        }
        self.last_arcs.iter().map(|last| last.map_or(0.0, |arc| so_far[arc])).collect()
    }
}
