//! The tagger with its data, as the training loop sees it.

use std::collections::BTreeMap;
use std::ops::Range;

use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use yodomi_model::{Calibration, Detector};
use yodomi_ops::{Gradients, Params, Random};
use yodomi_tagger::{Example, Sentence, Tagger};
use yodomi_transcript::{Kind, Utterance};

use super::{Settings, sentence};
use crate::data::Set;
use crate::fit::{Evaluation, Learner};
use crate::{Error, batches};

/// Joined utterances stop growing at this many tokens.
const LONGEST_JOIN: usize = 80;

/// Consecutive utterances of one training set, which make one example.
struct Run {
    set: usize,
    utterances: Range<usize>,
    tokens: usize,
}

pub(super) struct Batch<'a> {
    runs: Vec<Run>,
    /// One for each run, once it is loaded.
    examples: Vec<Example<'a>>,
}

pub(super) struct TaggerLearner<'a> {
    pub tagger: Tagger,
    pub settings: &'a Settings,
    pub train: &'a [Set],
    pub dev: &'a [Set],
    /// The kinds that the data marks.
    pub kinds: &'a [Kind],
    /// Whether each F1 counts by its tokens, as it must where a kind may have only a handful.
    pub pooled: bool,
}

impl<'a> TaggerLearner<'a> {
    fn example(&self, run: &Run, seed: u64) -> Result<Example<'a>, Error> {
        let set = &self.train[run.set];
        let utterances = &set.data.utterances[run.utterances.clone()];
        let mut words = Sentence::default();
        utterances.iter().for_each(|utterance| words.append(sentence(set, utterance)));
        let mut example = match set.frames(&utterances[0])? {
            Some(frames) => {
                Example::speech(words, frames, utterances[0].time.map_or(0.0, |time| time.start))
            }
            None => Example::text(words),
        };
        self.settings.augmentation.apply(&mut example, &mut Random::seed_from_u64(seed));
        Ok(example)
    }

    /// A dev set's utterances with the tagger's labels.
    fn label(&self, set: &Set) -> Result<Vec<Utterance>, Error> {
        set.map_batches(|inputs| {
            let labelled = inputs.iter().zip(self.tagger.detect(inputs));
            labelled
                .map(|(input, found)| Utterance {
                    disfluencies: found.disfluencies,
                    ..input.utterance.clone()
                })
                .collect()
        })
    }

    /// Fits the map from a span's mean marginal to the share of its tokens that are right, for each
    /// kind with at least `fewest` findings on dev. The others keep the map that they have.
    pub fn calibrate(&mut self, fewest: usize) -> Result<(), Error> {
        let mut calibration = self.tagger.set_calibration(BTreeMap::new());
        let mut outcomes: BTreeMap<Kind, Vec<(f32, f32)>> = BTreeMap::new();
        for set in self.dev {
            for (reference, labelled) in set.data.utterances.iter().zip(self.label(set)?) {
                for found in &labelled.disfluencies {
                    let same_kind =
                        || reference.disfluencies.iter().filter(|span| span.kind == found.kind);
                    let tokens = &reference.tokens[reference.tokens_in(&found.bytes)];
                    let right = tokens
                        .iter()
                        .filter(|token| {
                            same_kind().any(|span| span.bytes.contains(&token.bytes.start))
                        })
                        .count();
                    outcomes
                        .entry(found.kind)
                        .or_default()
                        .extend(found.p.map(|p| (p, right as f32 / tokens.len() as f32)));
                }
            }
        }
        outcomes.retain(|kind, outcomes| self.kinds.contains(kind) && outcomes.len() >= fewest);
        calibration
            .extend(outcomes.iter().map(|(&kind, outcomes)| (kind, Calibration::fit(outcomes))));
        self.tagger.set_calibration(calibration);
        Ok(())
    }
}

impl<'a> Learner for TaggerLearner<'a> {
    type Batch = Batch<'a>;

    fn params(&self) -> &Params {
        self.tagger.params()
    }

    fn params_mut(&mut self) -> &mut Params {
        self.tagger.params_mut()
    }

    fn plan(&self, random: &mut Random) -> Vec<Batch<'a>> {
        let mut runs = Vec::new();
        for (index, set) in self.train.iter().enumerate() {
            let mut end = 0;
            let mut tokens = 0;
            let joins = |before: &Utterance, next: &Utterance| {
                tokens += before.tokens.len();
                let joined = tokens < LONGEST_JOIN
                    && (&before.speaker, &before.recording) == (&next.speaker, &next.recording)
                    && !(set.has_frames(before) || set.has_frames(next))
                    && random.random::<f32>() < self.settings.augmentation.join;
                tokens *= usize::from(joined);
                joined
            };
            runs.extend(set.data.utterances.chunk_by(joins).map(|run| {
                end += run.len();
                Run {
                    set: index,
                    utterances: end - run.len()..end,
                    tokens: run.iter().map(|utterance| utterance.tokens.len()).sum(),
                }
            }));
        }
        let batches = batches::by_length(runs, &self.settings.training, random, |run| run.tokens);
        batches.into_iter().map(|runs| Batch { runs, examples: Vec::new() }).collect()
    }

    fn load(&self, Batch { runs, .. }: Batch<'a>, seed: u64) -> Result<Batch<'a>, Error> {
        let example = |(index, run)| self.example(run, seed.wrapping_add(1 + index as u64));
        let examples = runs.par_iter().enumerate().map(example).collect::<Result<_, _>>()?;
        Ok(Batch { runs, examples })
    }

    fn learn(
        &self,
        Batch { runs, examples }: &Batch<'a>,
        seed: u64,
        gradients: &mut Gradients,
    ) -> Result<(f64, usize), Error> {
        let tokens: usize = runs.iter().map(|run| run.tokens).sum();
        let forget = self.settings.augmentation.forget_word;
        Ok((self.tagger.learn(examples, forget, 1.0 / tokens as f32, seed, gradients), tokens))
    }

    fn evaluate(&self) -> Result<Evaluation, Error> {
        let select = &self.settings.select;
        let mut scored = BTreeMap::new();
        for set in self.dev {
            let scores =
                yodomi_score::score(&set.data.utterances, &self.label(set)?, &Default::default());
            if set.data.utterances.iter().all(|utterance| utterance.disfluencies.is_empty()) {
                // Fluent text has no F1, but every word that is found in it is an error.
                let noise = Kind::ALL.into_iter().filter(|kind| kind.is_noise());
                let found: usize = noise.map(|kind| scores.kind(kind).tokens.hypothesis).sum();
                let words: usize = set.data.utterances.iter().map(|u| u.tokens.len()).sum();
                let left = 100.0 * (1.0 - found as f64 / words as f64);
                scored.insert(format!("{} fluent words left", set.name()), (left, 1.0));
            }
            for &kind in if select.is_empty() { self.kinds } else { select } {
                let counts = scores.kind(kind).tokens;
                if counts.reference > 0 {
                    let weight = if self.pooled { counts.reference as f64 } else { 1.0 };
                    scored.insert(format!("{} {kind}", set.name()), (100.0 * counts.f1(), weight));
                }
            }
        }
        let (sum, weights) = scored
            .values()
            .fold((0.0, 0.0), |(sum, all), (f1, weight)| (sum + f1 * weight, all + weight));
        let figures = scored.into_iter().map(|(name, (f1, _))| (name, f1)).collect();
        Ok(Evaluation { score: sum / f64::max(weights, 1.0), figures })
    }
}
