//! The training sentences, divided into folds.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use yodomi_dictionary::Dictionary;
use yodomi_model::hash::key;
use yodomi_transcript::Utterance;

use super::proposer::Proposer;
use super::{ChannelConfig, Search};
use crate::noisy::{AnnotatedSentence, Tag};
use crate::rerank::Example;
use crate::text::{Lexicon, annotate};
use crate::{Error, windows};

/// What a [`ChannelModel`](super::ChannelModel) learns from. Each fold can be scored by a job of its own.
pub struct Folds<'a> {
    pub(super) config: &'a ChannelConfig,
    pub(super) lexicon: Lexicon,
    folds: Vec<Vec<AnnotatedSentence>>,
}

impl<'a> Folds<'a> {
    /// Divides annotated utterances, each with its parts of speech or with none.
    ///
    /// # Errors
    /// When the settings are not valid, or `train` has nothing to learn from.
    pub fn new(
        config: &'a ChannelConfig,
        dictionary: Option<Dictionary>,
        train: &[(&Utterance, Vec<Tag>)],
    ) -> Result<Self, Error> {
        config.validate()?;
        let lexicon = Lexicon::learn(train, config.kind, config.vocabulary).with(dictionary);
        let sentences: Vec<_> =
            train.par_iter().map(|(u, tags)| (*u, annotate(&lexicon, u, tags))).collect();
        if sentences.iter().all(|(_, sentence)| sentence.repairs.is_empty()) {
            return Err(Error::NothingToLearn(config.kind));
        }
        Ok(Self { config, lexicon, folds: divide(sentences, config) })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.folds.len()
    }

    /// The candidates for one fold's sentences, from models of all the others.
    ///
    /// # Errors
    /// When an n-gram model cannot be estimated.
    pub fn examples(&self, fold: usize) -> Result<Vec<Example>, Error> {
        let (proposer, search) = (self.estimate(Some(fold))?, self.config.search);
        Ok(self.folds[fold]
            .par_iter()
            .flat_map_iter(|s| examples_of(s, &proposer, search))
            .collect())
    }

    pub(super) fn estimate(&self, without: Option<usize>) -> Result<Proposer, Error> {
        let rest = self.folds.iter().enumerate().filter(|&(index, _)| Some(index) != without);
        let rest: Vec<_> = rest.flat_map(|(_, fold)| fold).collect();
        Ok(Proposer::estimate(&rest, self.lexicon.vocabulary().size(), self.config)?)
    }
}

fn examples_of(sentence: &AnnotatedSentence, proposer: &Proposer, search: Search) -> Vec<Example> {
    let mut gold = vec![false; sentence.symbols.len()];
    sentence.edits().iter().for_each(|edit| gold[edit.start..edit.end].fill(true));
    let example = |window: Range<usize>| {
        let (candidates, list) = proposer.propose(&sentence.symbols[window.clone()], search, &[]);
        candidates.example(list, &gold[window])
    };
    windows::for_training(&gold).into_iter().map(example).collect()
}

fn source(utterance: &Utterance) -> Option<&str> {
    utterance.recording.as_deref().or(utterance.speaker.as_deref())
}

/// Deals out whole recordings (or speakers), so that neither a conversation's topic nor a second
/// copy of it reaches the models that score it. With too few of those, folds are equal stretches.
/// Runs together the share `config.join` of neighbours.
fn divide(
    sentences: Vec<(&Utterance, AnnotatedSentence)>,
    config: &ChannelConfig,
) -> Vec<Vec<AnnotatedSentence>> {
    let mut numbers = FxHashMap::default();
    for (utterance, _) in &sentences {
        let next = numbers.len();
        numbers.entry(source(utterance)).or_insert(next);
    }
    let (total, count) = (sentences.len(), config.folds.min(sentences.len()));
    let mut folds = vec![Vec::<AnnotatedSentence>::new(); count];
    let mut previous = None;
    for (index, (utterance, sentence)) in sentences.into_iter().enumerate() {
        let number = numbers[&source(utterance)];
        let fold = if numbers.len() >= count { number % count } else { index * count / total };
        let draw = f64::from(key(&[index as u32, 0, 0])) / f64::from(u32::MAX);
        let joins = previous.replace((number, fold)) == Some((number, fold)) && draw < config.join;
        match folds[fold].last_mut() {
            Some(last)
                if joins && last.symbols.len() + sentence.symbols.len() <= windows::WIDTH =>
            {
                last.append(sentence)
            }
            _ => folds[fold].push(sentence),
        }
    }
    folds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::noisy::{AnnotatedRepair, Symbol};

    /// Two-token sentences with a repair, whose ids are their recordings.
    fn divide_recordings(recordings: &[u32], join: f64) -> Vec<Vec<AnnotatedSentence>> {
        let utterance =
            |n: &u32| Utterance { recording: Some(n.to_string()), ..Utterance::default() };
        let utterances: Vec<_> = recordings.iter().map(utterance).collect();
        let sentence = |&id: &u32| AnnotatedSentence {
            symbols: vec![Symbol { id, ..Symbol::default() }; 2],
            tags: Vec::new(),
            repairs: vec![AnnotatedRepair { reparandum: 0..1, phrases: Vec::new(), repair_len: 1 }],
        };
        let sentences = utterances.iter().zip(recordings.iter().map(sentence)).collect();
        divide(sentences, &ChannelConfig { folds: 2, join, ..ChannelConfig::default() })
    }

    #[test]
    fn a_recording_stays_in_one_fold_unless_it_is_the_only_one() {
        let ids = |recordings| -> Vec<Vec<u32>> {
            let ids =
                |fold: &Vec<AnnotatedSentence>| fold.iter().map(|s| s.symbols[0].id).collect();
            divide_recordings(recordings, 0.0).iter().map(ids).collect()
        };
        assert_eq!(ids(&[7, 7, 8, 9, 7, 8]), [vec![7, 7, 9, 7], vec![8, 8]]);
        assert_eq!(ids(&[7, 7, 7, 7]), [[7, 7], [7, 7]]);
    }

    #[test]
    fn joined_sentences_keep_their_repairs() {
        let folds = divide_recordings(&[7, 7, 7, 8], 1.0);
        assert_eq!(
            folds[0][0].edits().iter().map(|edit| edit.start).collect::<Vec<_>>(),
            [0, 2, 4]
        );
        assert_eq!((folds[0].len(), folds[1].len()), (1, 1));
    }
}
