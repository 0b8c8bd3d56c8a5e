//! The counted models, which propose candidates and give them their features.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_ngram::{BEGIN, END, History, NgramModel};

use super::indicators::Surface;
use super::{ChannelConfig, Search};
use crate::noisy::{Analysis, AnnotatedSentence, Edit, NoisyChannel, Repair, Symbol};
use crate::rerank::{CandidateList, Example, Outcome};
use crate::text::Lexicon;

/// The names of a candidate's scores, and the weights under which they rank as the channel does.
/// The thesis's NCLogP and LogFom are sums of the first two.
pub(super) const SCORES: [(&str, f32); 8] = [
    ("channel", 1.0),
    ("bigrams", 1.0),
    ("word n-grams", 0.0),
    ("pattern n-grams", 0.0),
    ("unigrams", 0.0),
    ("edited tokens", 0.0),
    ("interregnum tokens", 0.0),
    ("edits", 0.0),
];

/// The candidate analyses of a sentence.
#[derive(Clone, Debug)]
pub struct Candidates {
    /// The channel's best, in its order, and then those that the caller added.
    pub analyses: Vec<Analysis>,
    /// The repairs of every edit among them.
    pub repairs: FxHashMap<Edit, Vec<Repair>>,
}

impl Candidates {
    /// How each compares with `gold`, which flags the edited tokens.
    pub fn outcomes(&self, gold: &[bool]) -> Vec<Outcome> {
        let outcome = |analysis: &Analysis| Outcome {
            proposed: analysis.marked().flatten().count() as u32,
            correct: analysis.marked().flatten().filter(|&at| gold[at]).count() as u32,
        };
        self.analyses.iter().map(outcome).collect()
    }

    /// A training example with the features in `list`.
    pub fn example(&self, mut list: CandidateList, gold: &[bool]) -> Example {
        list.shrink_to_fit();
        let gold_count = gold.iter().filter(|&&edited| edited).count() as u32;
        Example { list, outcomes: self.outcomes(gold), gold: gold_count }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Proposer {
    channel: NoisyChannel,
    pub words: NgramModel,
    /// Over common words and the classes of the rest, which sees further than `words`.
    patterns: NgramModel,
}

impl Proposer {
    pub fn estimate(
        sentences: &[&AnnotatedSentence],
        vocabulary_size: usize,
        config: &ChannelConfig,
    ) -> Result<Self, yodomi_ngram::Error> {
        let fluent: Vec<Vec<Symbol>> = sentences.iter().map(|sentence| sentence.fluent()).collect();
        let words = fluent.iter().map(|symbols| symbols.iter().map(|symbol| symbol.id));
        let patterns = fluent.iter().map(|symbols| symbols.iter().map(Lexicon::pattern));
        Ok(Self {
            channel: NoisyChannel::estimate(sentences, vocabulary_size),
            words: NgramModel::estimate(words, vocabulary_size, &config.words)?,
            patterns: NgramModel::estimate(patterns, Lexicon::PATTERNS, &config.patterns)?,
        })
    }

    /// The channel's best analyses and those that mark the `extra` runs, with their features.
    pub fn propose(
        &self,
        symbols: &[Symbol],
        search: Search,
        extra: &[Vec<Range<usize>>],
    ) -> (Candidates, CandidateList) {
        let lattice = self.channel.lattice(symbols);
        let mut analyses = lattice.best(search.candidates);
        let floor = analyses[0].score() - search.beam.unwrap_or(f32::INFINITY);
        analyses.truncate(analyses.partition_point(|analysis| analysis.score() >= floor).max(1));
        for marked in extra {
            if !analyses.iter().any(|analysis| analysis.marks(marked)) {
                analyses.push(lattice.analyse(marked));
            }
        }

        let words = Reading::new(&self.words, symbols.iter().map(|symbol| symbol.id));
        let patterns = Reading::new(&self.patterns, symbols.iter().map(Lexicon::pattern));
        let surface = Surface { symbols, cohesion: [words.cohesion(), patterns.cohesion()] };
        let mut list = CandidateList::default();
        let (mut parts, mut repairs) = (FxHashMap::default(), FxHashMap::default());
        for analysis in &analyses {
            for &edit in &analysis.edits {
                parts.entry(edit).or_insert_with(|| {
                    let repairs = repairs.entry(edit).or_insert(lattice.repairs(edit));
                    list.add_part(|indicators| surface.describe(edit, repairs, indicators))
                });
            }
            let total =
                |size: fn(&Edit) -> usize| analysis.edits.iter().map(size).sum::<usize>() as f32;
            let scores: [f32; SCORES.len()] = [
                analysis.channel,
                analysis.language,
                words.without(analysis),
                patterns.without(analysis),
                analysis.fluent(symbols.len()).map(|at| words.unigrams[at]).sum(),
                total(|edit| edit.end - edit.start),
                total(|edit| edit.resume - edit.end),
                total(|_| 1),
            ];
            list.add_candidate(&scores, analysis.edits.iter().map(|edit| parts[edit]));
        }
        (Candidates { analyses, repairs }, list)
    }
}

/// An n-gram model's pass over the observed tokens and the end; each array is `[tokens + 1]`.
struct Reading<'a> {
    model: &'a NgramModel,
    ids: Vec<u32>,
    /// The history after each.
    histories: Vec<History>,
    log_probs: Vec<f32>,
    unigrams: Vec<f32>,
}

impl<'a> Reading<'a> {
    fn new(model: &'a NgramModel, ids: impl Iterator<Item = u32>) -> Self {
        let ids: Vec<u32> = ids.chain([END]).collect();
        let mut history = model.after(BEGIN);
        let (log_probs, histories) =
            ids.iter().map(|&id| (model.advance(&mut history, id), history)).unzip();
        let unigrams = ids.iter().map(|&id| model.advance(&mut History::default(), id)).collect();
        Self { model, ids, histories, log_probs, unigrams }
    }

    fn cohesion(&self) -> Vec<f32> {
        self.log_probs.iter().zip(&self.unigrams).map(|(here, anywhere)| here - anywhere).collect()
    }

    /// The log probability of an analysis's fluent tokens. Only n-grams across an edit are new.
    fn without(&self, analysis: &Analysis) -> f32 {
        let end = self.ids.len() - 1;
        let mut history = self.model.after(BEGIN);
        let (mut expected, mut unchanged_from) = (0, 0);
        let log_prob = |at: usize| {
            if at != expected {
                unchanged_from = at + self.model.order() - 1;
            }
            expected = at + 1;
            if at < unchanged_from {
                return self.model.advance(&mut history, self.ids[at]);
            }
            history = self.histories[at];
            self.log_probs[at]
        };
        analysis.fluent(end).chain([end]).map(log_prob).sum()
    }
}

#[cfg(test)]
mod tests {
    use yodomi_ngram::NgramConfig;

    use super::*;

    #[test]
    fn reusing_the_observed_pass_changes_no_score() {
        let text = [[3, 4, 5, 6, 7, 3, 5], [4, 5, 3, 6, 7, 7, 4]];
        let model = NgramModel::estimate(text, 8, &NgramConfig::unpruned(3)).unwrap();
        let observed = [3, 3, 4, 5, 4, 5, 6, 7, 3, 5];
        let reading = Reading::new(&model, observed.into_iter());
        for edits in [&[][..], &[(0, 1, 1)], &[(0, 1, 1), (2, 3, 4)], &[(1, 2, 2), (8, 10, 10)]] {
            let edits =
                edits.iter().map(|&(start, end, resume)| Edit { start, end, resume }).collect();
            let analysis = Analysis { edits, language: 0.0, channel: 0.0 };
            let expected = model.sentence(analysis.fluent(observed.len()).map(|at| observed[at]));
            assert!((reading.without(&analysis) - expected).abs() < 1e-4, "{analysis:?}");
        }
    }
}
