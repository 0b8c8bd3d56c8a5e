//! The channel's candidates, ranked by everything that can be counted.
//!
//! This is the thesis's baseline with n-gram scores. Counted models are cheap, so the reranker
//! is trained on the whole corpus in k folds.

mod folds;
mod indicators;
mod proposer;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yodomi_dictionary::Dictionary;
use yodomi_model::{Detector, Input, Labelling, ModelFile, tables};
use yodomi_ngram::{NgramConfig, NgramModel};
use yodomi_transcript::{Alternative, Kind, Lang, Utterance};

use crate::noisy::Symbol;
use crate::rerank::{CandidateList, Example, FitConfig, Reranker};
use crate::text::{Lexicon, Sentence};
use crate::{Decider, Error, Judged, Oracle, windows};
pub use folds::Folds;
pub use indicators::{bucket, category};
pub use proposer::Candidates;
use proposer::{Proposer, SCORES};

const MAX_CANDIDATES: usize = 1000;
const SLOTS: usize = 1 << 20;

/// How many of the channel's analyses become candidates.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// At most this many,
    pub candidates: usize,
    /// and none whose log probability is further than this below the best.
    pub beam: Option<f32>,
}

/// The settings of a [`ChannelModel`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChannelConfig {
    /// The kind of span that is a rough copy of what follows it.
    pub kind: Kind,
    /// The most words in the vocabulary.
    pub vocabulary: usize,
    /// The reranker learns from each of this many parts, scored by models of the others.
    pub folds: usize,
    /// The share of sentence boundaries that training removes, for text that will lack them.
    pub join: f64,
    /// How many analyses are reranked.
    pub search: Search,
    /// The n-gram model of fluent words.
    pub words: NgramConfig,
    /// The n-gram model of common words and the classes of the rest.
    pub patterns: NgramConfig,
    /// How the reranker is trained.
    pub reranker: FitConfig,
}

impl Default for ChannelConfig {
    fn default() -> Self {
        Self {
            kind: Kind::Reparandum,
            vocabulary: 10_000,
            folds: 5,
            join: 0.0,
            search: Search { candidates: 25, beam: None },
            words: NgramConfig::unpruned(4),
            patterns: NgramConfig::unpruned(5),
            reranker: FitConfig::default(),
        }
    }
}

impl ChannelConfig {
    fn validate(&self) -> Result<(), Error> {
        let Self { folds, join, search: Search { candidates, beam }, .. } = *self;
        let fault = if folds < 2 {
            format!("folds is {folds}, but must be 2 or more")
        } else if !(0.0..=1.0).contains(&join) {
            format!("join is {join}, not from 0 to 1")
        } else if !(1..=MAX_CANDIDATES).contains(&candidates) {
            format!("candidates is {candidates}, not from 1 to {MAX_CANDIDATES}")
        } else if let Some(beam) = beam.filter(|beam| beam.is_nan() || *beam <= 0.0) {
            format!("beam is {beam}, but must be above 0")
        } else {
            return self.reranker.validate();
        };
        Err(Error::Config(fault))
    }
}

/// The noisy channel model with its n-gram models and reranker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChannelModel {
    lang: Lang,
    lexicon: Lexicon,
    search: Search,
    proposer: Proposer,
    reranker: Reranker,
    decider: Decider,
}

impl ChannelModel {
    /// The name of this system, and of its part in a model file.
    pub const NAME: &str = "channel";

    /// Trains on the `examples` of all the folds, in their order, and calibrates on `dev`.
    /// Also tells how good the candidates for `dev` are.
    ///
    /// # Errors
    /// When an n-gram model cannot be estimated.
    pub fn train(
        folds: Folds<'_>,
        examples: Vec<Example>,
        lang: Lang,
        dev: &[&Utterance],
    ) -> Result<(Self, Oracle), Error> {
        let config = folds.config;
        let reranker =
            Reranker::fit(&examples, &SCORES.map(|(_, weight)| weight), SLOTS, &config.reranker);
        drop(examples);
        for ((name, _), weight) in SCORES.iter().zip(reranker.score_weights()) {
            log::info!("weight of {name}: {weight:.3}");
        }

        let proposer = folds.estimate(None)?;
        let mut model = Self {
            lang,
            lexicon: folds.lexicon,
            search: config.search,
            proposer,
            reranker,
            decider: Decider::default(),
        };
        let oracle = model.calibrate(dev);
        Ok((model, oracle))
    }

    /// Reads the model stored as `part`, and the file's dictionary if it has one.
    ///
    /// # Errors
    /// When that part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, part: &str) -> Result<Self, yodomi_model::Error> {
        let model = tables::load_if(file, part, |model: &Self| {
            (1..=MAX_CANDIDATES).contains(&model.search.candidates)
        })?;
        let has_dictionary = file.parts().any(|part| part == Dictionary::NAME);
        let dictionary = has_dictionary.then(|| Dictionary::load(file)).transpose()?;
        Ok(Self { lexicon: model.lexicon.with(dictionary), ..model })
    }

    /// Stores it as `part`.
    ///
    /// # Errors
    /// When it has no stored form.
    pub fn store(&self, file: &mut ModelFile<'_>, part: &str) -> Result<(), yodomi_model::Error> {
        self.lexicon.dictionary().map_or(Ok(()), |dictionary| dictionary.store(file))?;
        tables::store(self, file, part)
    }

    fn calibrate(&mut self, dev: &[&Utterance]) -> Oracle {
        let judge = |utterance: &&Utterance| {
            let sentence =
                Sentence::new(&self.lexicon, utterance, &self.lexicon.hesitations(utterance));
            let gold = sentence.flags(utterance, &utterance.disfluencies, self.lexicon.kind());
            let judge = |window: Range<usize>| {
                let (candidates, list) = self.propose(&sentence.symbols[window.clone()], &[]);
                Judged {
                    totals: self.reranker.rank(&list),
                    candidates,
                    gold: gold[window].to_vec(),
                }
            };
            windows::for_training(&gold).into_iter().map(judge).collect::<Vec<_>>()
        };
        let judged: Vec<Judged> = dev.par_iter().flat_map_iter(judge).collect();
        let oracle;
        (self.decider, oracle) = Decider::fit(&judged);
        oracle
    }

    /// Its n-gram model of fluent speech, over the lexicon's ids.
    pub fn ngrams(&self) -> &NgramModel {
        &self.proposer.words
    }

    /// What it knows of words.
    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    /// The channel's best analyses and those that mark the `extra` runs, with their features.
    pub fn propose(
        &self,
        symbols: &[Symbol],
        extra: &[Vec<Range<usize>>],
    ) -> (Candidates, CandidateList) {
        self.proposer.propose(symbols, self.search, extra)
    }

    /// The weights for those features.
    pub fn reranker(&self) -> &Reranker {
        &self.reranker
    }

    /// The names of the real-valued ones among them.
    pub fn score_names(&self) -> impl Iterator<Item = &'static str> {
        SCORES.into_iter().map(|(name, _)| name)
    }
}

impl Detector for ChannelModel {
    fn lang(&self) -> Lang {
        self.lang
    }

    /// Finds the spans of its kind, and the obvious fillers and fragments.
    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        let label = |&Input { utterance, .. }: &Input<'_>| {
            let mut disfluencies = self.lexicon.hesitations(utterance);
            let sentence = Sentence::new(&self.lexicon, utterance, &disfluencies);
            let edits = windows::decide(sentence.symbols.len(), |window| {
                let (candidates, list) = self.propose(&sentence.symbols[window.clone()], &[]);
                self.decider.choose(&candidates, &self.reranker.rank(&list), window)
            });
            let kind = self.lexicon.kind();
            disfluencies
                .extend(edits.iter().flat_map(|edit| sentence.spans(utterance, edit, kind)));
            Labelling { disfluencies, ..Labelling::default() }
        };
        inputs.iter().map(label).collect()
    }

    fn alternatives(&self, inputs: &[Input<'_>], count: usize) -> Vec<Vec<Alternative>> {
        let candidates = count.clamp(self.search.candidates, MAX_CANDIDATES);
        let list = |&Input { utterance, .. }: &Input<'_>| {
            let sentence =
                Sentence::new(&self.lexicon, utterance, &self.lexicon.hesitations(utterance));
            let rank = |window: &Range<usize>| {
                let (symbols, search) =
                    (&sentence.symbols[window.clone()], Search { candidates, ..self.search });
                let (candidates, list) = self.proposer.propose(symbols, search, &[]);
                (candidates.analyses, self.reranker.rank(&list))
            };
            windows::alternatives(sentence.symbols.len(), count, rank, |window, analysis, log_p| {
                sentence.alternative(
                    utterance,
                    (window.start, analysis),
                    self.lexicon.kind(),
                    log_p,
                )
            })
        };
        inputs.iter().map(list).collect()
    }
}
