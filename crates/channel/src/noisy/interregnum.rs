//! The interregnum: a number of phrases, then each by its unigram probability.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use yodomi_ngram::UNKNOWN;

use super::{AnnotatedSentence, MAX_INTERREGNUM, Symbol};

const MAX_PHRASES: usize = 3;
const MIN_PHRASE_COUNT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Interregna {
    /// ln P(that many phrases).
    pub lengths: [f32; MAX_PHRASES + 1],
    /// The ids of each phrase, and its log probability.
    pub phrases: Vec<(Vec<u32>, f32)>,
}

impl Interregna {
    pub fn estimate(sentences: &[&AnnotatedSentence]) -> Self {
        let mut lengths = [1.0f32; MAX_PHRASES + 1];
        let mut counts = BTreeMap::<Vec<u32>, u32>::new();
        for sentence in sentences {
            for repair in &sentence.repairs {
                lengths[repair.phrases.len().min(MAX_PHRASES)] += 1.0;
                for phrase in &repair.phrases {
                    let ids = sentence.symbols[phrase.clone()].iter().map(|symbol| symbol.id);
                    *counts.entry(ids.collect()).or_default() += 1;
                }
            }
        }
        counts.retain(|ids, count| *count >= MIN_PHRASE_COUNT && !ids.contains(&UNKNOWN));
        let phrase_total = counts.values().sum::<u32>() as f32;
        let length_total: f32 = lengths.iter().sum();
        let with_log = |(ids, count): (_, u32)| (ids, (count as f32 / phrase_total).ln());
        Self {
            lengths: lengths.map(|count| (count / length_total).ln()),
            phrases: counts.into_iter().map(with_log).collect(),
        }
    }

    /// For each length, the log probability of the interregnum that is as much of `following`.
    pub fn scores(&self, following: &[Symbol]) -> [f32; MAX_INTERREGNUM + 1] {
        let mut scores = [f32::NEG_INFINITY; MAX_INTERREGNUM + 1];
        self.continue_from(
            &following[..following.len().min(MAX_INTERREGNUM)],
            0,
            0,
            0.0,
            &mut scores,
        );
        scores
    }

    fn continue_from(&self, text: &[Symbol], at: usize, count: usize, sum: f32, best: &mut [f32]) {
        best[at] = best[at].max(sum + self.lengths[count]);
        if count == MAX_PHRASES {
            return;
        }
        for (ids, log_prob) in &self.phrases {
            let here = text.get(at..at + ids.len());
            if here.is_some_and(|here| here.iter().map(|symbol| &symbol.id).eq(ids)) {
                self.continue_from(text, at + ids.len(), count + 1, sum + log_prob, best);
            }
        }
    }
}
