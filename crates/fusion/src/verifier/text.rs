//! The words around a finding, as the language model reads them.

use std::ops::Range;

use yodomi_channel::lstm::{LanguageModel, Mark};
use yodomi_transcript::{Disfluency, Kind, Utterance};

/// How many words the model reads before a site, and how many after it are scored.
const WORDS_BEFORE: usize = 5;
const WORDS_AFTER: usize = 4;

/// An utterance without the findings that are taken for granted.
pub(super) struct Text<'a> {
    pub utterance: &'a Utterance,
    pub model: &'a LanguageModel,
    pub is_punctuated: bool,
    /// `[tokens]`: the kind of the outermost noise that holds each.
    pub kinds: Vec<Option<Kind>>,
}

impl<'a> Text<'a> {
    pub fn new<'f>(
        utterance: &'a Utterance,
        findings: impl IntoIterator<Item = &'f Disfluency>,
        model: &'a LanguageModel,
    ) -> Self {
        let mut kinds = vec![None; utterance.tokens.len()];
        for found in findings.into_iter().filter(|found| found.kind.is_noise()) {
            for kind in &mut kinds[utterance.tokens_in(&found.bytes)] {
                kind.get_or_insert(found.kind);
            }
        }
        Self { utterance, model, is_punctuated: Mark::is_in(utterance), kinds }
    }

    pub fn id(&self, token: usize) -> u32 {
        self.model.speller().word(self.utterance.word(token))
    }

    /// The mark after a token. A comma before a filler is as often the filler's, and is left out.
    pub fn mark(&self, token: usize) -> Option<Mark> {
        let precedes_filler = self.kinds.get(token + 1) == Some(&Some(Kind::Filler));
        Mark::after(self.utterance, token).filter(|&mark| !(precedes_filler && mark == Mark::Comma))
    }

    /// Appends the ids of `tokens` and of their marks.
    pub fn spell(&self, tokens: impl IntoIterator<Item = usize>, ids: &mut Vec<u32>) {
        for token in tokens {
            ids.push(self.id(token));
            ids.extend(self.mark(token).map(|mark| self.model.speller().mark(mark)));
        }
    }

    /// The tokens of a range that stay.
    pub fn fluent(&self, tokens: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        tokens.filter(|&token| self.kinds[token].is_none())
    }

    /// The ids of the last few words that stay before `token`.
    pub fn before(&self, token: usize) -> Vec<u32> {
        let first = self.fluent(0..token).rev().take(WORDS_BEFORE).last().unwrap_or(token);
        let mut ids = Vec::from_iter(self.model.speller().opening(self.is_punctuated));
        self.spell(self.fluent(first..token), &mut ids);
        ids
    }

    /// The ids of the first few words that stay from `token` on.
    pub fn from(&self, token: usize) -> Vec<u32> {
        let mut ids = Vec::new();
        self.spell(self.fluent(token..self.kinds.len()).take(WORDS_AFTER), &mut ids);
        ids
    }
}

/// One way in which the text at a site could read.
#[derive(Default)]
pub(super) struct Reading {
    pub left: Vec<u32>,
    pub right: Vec<u32>,
    /// ln P(left), once it is [scored](score).
    pub left_log_p: f32,
    /// ln P(right | left)
    pub right_log_p: f32,
}

impl Reading {
    pub fn new(left: Vec<u32>, right: &[u32]) -> Self {
        Self { left, right: right.to_vec(), ..Self::default() }
    }
}

/// Scores the readings of many sites in one batch, in which what they share is computed once.
pub(super) fn score<'a>(model: &LanguageModel, sites: impl Iterator<Item = &'a mut Vec<Reading>>) {
    let readings: Vec<&mut Reading> = sites.flatten().collect();
    let both =
        |reading: &&mut Reading| [reading.left.clone(), [&*reading.left, &reading.right].concat()];
    let log_ps = model.score_beginnings(&readings.iter().flat_map(both).collect::<Vec<_>>());
    for (reading, &[left, whole]) in readings.into_iter().zip(log_ps.as_chunks().0) {
        (reading.left_log_p, reading.right_log_p) = (left, whole - left);
    }
}
