//! The hidden-event language model: an interruption point is a word that the transcript lacks.
//!
//! An n-gram's history depends on the events after the last n − 1 words, so a state is those events
//! as bits, the latest lowest. A second model sees only the pattern of repeats, fillers and
//! fragments, and so knows the repetitions of words that were never repeated in training.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yodomi_model::tables::is_moderate;
use yodomi_ngram::{BEGIN, END, History, NgramConfig, NgramModel, Vocabulary};
use yodomi_ops::crf::Chain;

use super::Evidence;
use super::cues::{Cue, Cues, LONGEST_REPEAT, RESPONSES};
use crate::Error;
use crate::corpus::{Stretch, count};
use crate::error::check;
use crate::speech::Word;

// The ids of the repetition model.
const PLAIN: u32 = END + 1;
const FILLER: u32 = PLAIN + 1;
const FRAGMENT: u32 = FILLER + 1;
const RESPONSE: u32 = FRAGMENT + 1;
/// A word of the second copy of one word; the next ids are for longer repeats.
const COPY: u32 = RESPONSE + 1;
const PATTERNS: usize = COPY as usize + LONGEST_REPEAT;

/// The weights and biases that are tried on the dev set.
const WEIGHTS: [f32; 4] = [0.0, 0.4, 0.7, 1.0];
const BIASES: [f32; 6] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0];

/// The settings of the HMM.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HmmConfig {
    /// Its two n-gram models.
    pub ngrams: NgramConfig,
}

impl Default for HmmConfig {
    fn default() -> Self {
        Self { ngrams: NgramConfig { order: 4, prune: vec![0, 0, 0, 1] } }
    }
}

/// How the log scores of an event are combined.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mixture {
    words: f32,
    patterns: f32,
    prosody: f32,
    /// Added for each interruption, since both language models hold its prior.
    bias: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct HiddenEvents {
    words: NgramModel,
    patterns: NgramModel,
    mixture: Mixture,
}

fn pattern_ids(words: &[Word], cues: &Cues) -> Vec<u32> {
    let plain = |(word, &cue): (&Word, &Cue)| match cue {
        _ if word.is_fragment() => FRAGMENT,
        _ if RESPONSES.contains(&word.form) => RESPONSE,
        Cue::None => PLAIN,
        _ => FILLER,
    };
    let mut ids: Vec<u32> = words.iter().zip(&cues.kinds).map(plain).collect();
    for (last, &length) in cues.repeats.iter().enumerate().filter(|&(_, &length)| length > 0) {
        let is_adjacent = words[last + 1].form == words[last + 1 - length].form;
        let copy = ids
            .iter_mut()
            .skip(if is_adjacent { last + 1 } else { cues.resumes[last] })
            .take(length);
        copy.filter(|id| ![RESPONSE, FRAGMENT].contains(id))
            .for_each(|id| *id = COPY + length as u32 - 1);
    }
    ids
}

fn word_ids(words: &[Word], vocabulary: &Vocabulary) -> Vec<u32> {
    // All fragments share the id after the vocabulary's.
    let id = |word: &Word| {
        if word.is_fragment() { vocabulary.size() as u32 } else { vocabulary.id(&word.form) }
    };
    words.iter().map(id).collect()
}

impl HiddenEvents {
    pub fn estimate(
        config: &HmmConfig,
        train: &[Stretch<'_>],
        vocabulary: &Vocabulary,
    ) -> Result<Self, Error> {
        check("order", config.ngrams.order, [2, yodomi_ngram::MAX_ORDER])?;
        // The event takes the last id of each model.
        let estimate = |size: usize, ids: &dyn Fn(&[Word]) -> Vec<u32>| {
            let text = train.iter().map(|stretch| {
                let words = ids(&stretch.words).into_iter().zip(stretch.truths);
                words.flat_map(move |(id, truth)| {
                    [id].into_iter().chain(truth.is_interrupted.then_some(size as u32))
                })
            });
            NgramModel::estimate(text, size + 1, &config.ngrams)
        };
        Ok(Self {
            words: estimate(vocabulary.size() + 1, &|words| word_ids(words, vocabulary))?,
            patterns: estimate(PATTERNS, &|words| pattern_ids(words, &Cues::of(words)))?,
            mixture: Mixture { words: 1.0, patterns: 1.0, prosody: 1.0, bias: 0.0 },
        })
    }

    /// Chooses the mixture with the fewest errors in interruption points, one setting at a time.
    pub fn tune(
        &mut self,
        evidence: &[Evidence<'_>],
        dev: &[Stretch<'_>],
        vocabulary: &Vocabulary,
    ) {
        let scores: Vec<_> =
            evidence.par_iter().map(|evidence| self.scores(evidence, vocabulary)).collect();
        let chain = self.chain();
        let errors = |mixture: &Mixture| -> usize {
            let of_stretch = |(scores, stretch): (&Vec<[f32; 3]>, &Stretch<'_>)| {
                let found = mixture.posteriors(&chain, scores).into_iter().map(|p| p > 0.5);
                count(stretch.truths.iter().map(|truth| truth.is_interrupted).zip(found)).errors()
            };
            scores.par_iter().zip(dev).map(of_stretch).sum()
        };
        let changes: [fn(Mixture, f32) -> Mixture; 3] = [
            |old, patterns| Mixture { patterns, ..old },
            |old, prosody| Mixture { prosody, ..old },
            |old, words| Mixture { words, ..old },
        ];
        for change in changes {
            let tried = WEIGHTS.into_iter().rev().flat_map(|weight| {
                BIASES.map(|bias| change(Mixture { bias, ..self.mixture }, weight))
            });
            self.mixture = tried.min_by_key(errors).unwrap_or(self.mixture);
        }
        log::info!("{:?}", self.mixture);
    }

    /// `[words]`: the probability of an interruption after each, where that is the likelier event.
    pub fn interruptions(
        &self,
        evidence: &Evidence<'_>,
        vocabulary: &Vocabulary,
    ) -> Vec<Option<f32>> {
        let posteriors = self.mixture.posteriors(&self.chain(), &self.scores(evidence, vocabulary));
        posteriors.into_iter().map(|p| (p > 0.5).then_some(p)).collect()
    }

    pub fn is_sound(&self) -> bool {
        let Mixture { words, patterns, prosody, bias } = self.mixture;
        self.words.order() > 1
            && self.words.order() == self.patterns.order()
            && [words, patterns, prosody, bias].into_iter().all(is_moderate)
    }

    fn states(&self) -> usize {
        1 << (self.words.order() - 1)
    }

    /// Each step shifts one more event in, after none at the start.
    fn chain(&self) -> (Chain, usize) {
        let n = self.states();
        (Chain::new(n, None, |from, to| to == n || (from % n) << 1 & (n - 1) == to & !1), n)
    }

    /// `[words, states]`: the log scores of the words, the patterns and the prosody.
    fn scores(&self, evidence: &Evidence<'_>, vocabulary: &Vocabulary) -> Vec<[f32; 3]> {
        let words = steps(&self.words, &word_ids(evidence.words, vocabulary));
        let patterns = steps(&self.patterns, &pattern_ids(evidence.words, &evidence.cues));
        // The tree learnt from balanced classes, so its posterior is in proportion to a likelihood.
        let prosody = evidence.prosody.iter().flat_map(|p| {
            (0..self.states())
                .map(move |state| p.map_or(0.0, |p| if state & 1 == 1 { p } else { 1.0 - p }.ln()))
        });
        words.into_iter().zip(patterns).zip(prosody).map(|((a, b), c)| [a, b, c]).collect()
    }
}

impl Mixture {
    /// `[words]`: the probability of an interruption after each, by forward-backward.
    fn posteriors(&self, (chain, states): &(Chain, usize), scores: &[[f32; 3]]) -> Vec<f32> {
        let emissions = scores.iter().enumerate().map(|(at, [words, patterns, prosody])| {
            self.words * words
                + self.patterns * patterns
                + self.prosody * prosody
                + self.bias * (at % states % 2) as f32
        });
        let marginals = chain.posterior(&emissions.collect::<Vec<_>>()).marginals;
        (0..marginals.rows())
            .map(|at| marginals.row(at).iter().skip(1).step_by(2).sum::<f32>().min(1.0))
            .collect()
    }
}

/// `[words, states]`: ln P(the state's latest event, the next word | the words and earlier events).
fn steps(model: &NgramModel, ids: &[u32]) -> Vec<f32> {
    let (states, event) = (1 << (model.order() - 1), model.counts().next().unwrap_or(1) as u32 - 1);
    let mut start = model.after(BEGIN);
    ids.first().map(|&first| model.advance(&mut start, first));
    // Each ends with the current word. Those of two states that differ only in the oldest event
    // are the same to the model.
    let mut histories: Vec<History> = vec![start; states];
    let mut scores = Vec::with_capacity(ids.len() * states);
    for next in ids.iter().copied().chain([END]).skip(1) {
        let earlier = histories.clone();
        for (state, history) in histories.iter_mut().enumerate() {
            *history = earlier[state >> 1];
            let interruption = if state & 1 == 1 { model.advance(history, event) } else { 0.0 };
            scores.push(interruption + model.advance(history, next));
        }
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn posteriors_equal_a_sum_over_every_placing_of_events() {
        let (event, ids) = (6, [3, 3, 4, 5, 4]);
        let text = [vec![3, event, 3, 4, 5], vec![3, 4, event, 5, 4], vec![4, 3, 4, 5, event, 4]];
        let words = NgramModel::estimate(text, 7, &NgramConfig::unpruned(4)).unwrap();
        let (mut with_event, mut total) = ([0.0; 5], 0.0);
        for events in 0..32 {
            let has = |at: usize| events >> at & 1 == 1;
            let p = words
                .sentence(
                    (0..5).flat_map(|at| [ids[at]].into_iter().chain(has(at).then_some(event))),
                )
                .exp();
            total += p;
            (0..5).filter(|&at| has(at)).for_each(|at| with_event[at] += p);
        }
        let scores: Vec<_> =
            steps(&words, &ids).into_iter().map(|score| [score, 0.0, 0.0]).collect();
        let mixture = Mixture { words: 1.0, patterns: 0.0, prosody: 0.0, bias: 0.0 };
        let chain = HiddenEvents { patterns: words.clone(), words, mixture }.chain();
        for (found, sum) in mixture.posteriors(&chain, &scores).into_iter().zip(with_event) {
            assert!((found - sum / total).abs() < 1e-4, "{found} {}", sum / total);
        }
    }
}
