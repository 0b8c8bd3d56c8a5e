//! Training an LSTM language model on fluent text, or on the fluent words of annotated speech.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Deserialize;
use yodomi_channel::lstm::{LanguageModel, LanguageModelConfig};
use yodomi_channel::text::{Lexicon, annotate};
use yodomi_model::{Card, ModelFile};
use yodomi_ops::{Gradients, Params, Random};
use yodomi_transcript::{Kind, Utterance};

use crate::channel::{refuse_init, tagged};
use crate::checkpoint::Fingerprint;
use crate::data::Set;
use crate::fit::{Evaluation, Learner, fit};
use crate::{Error, Job, Options, Recipe, batches};

const DEV_BATCH_SENTENCES: usize = 128;
const PERPLEXITY: &str = "dev perplexity";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// The kind of span that the channel will find.
    kind: Kind,
    card: Card,
    training: Options,
    lstm_lm: LanguageModelConfig,
}

impl Default for Settings {
    fn default() -> Self {
        let (card, training, lstm_lm) = Default::default();
        Self { kind: Kind::Reparandum, card, training, lstm_lm }
    }
}

pub(crate) fn train(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let Settings { kind, mut card, training, lstm_lm: config } = recipe.settings()?;
    training.validate().map_err(|cause| recipe.error(cause))?;
    refuse_init(recipe, job)?;
    let (train, dev) = (Set::open_all(&job.train, false)?, Set::open_all(&job.dev, false)?);
    let fingerprint = Fingerprint::new(recipe, job, train.iter().chain(&dev));

    let read = if config.written { read_written } else { read_fluent };
    let (model, [train, dev]) =
        read(config, kind, [train, dev], training.seed).map_err(|cause| recipe.error(cause))?;

    let mut learner = LanguageModelLearner { model, options: &training, train, dev };
    let best =
        fit(&mut learner, &training, &job.output.join(crate::checkpoint::FILE_NAME), fingerprint)?;
    card.scores.insert(PERPLEXITY.into(), (-best.score * 10.0).round() / 10.0);
    let mut file = ModelFile::new(LanguageModel::NAME, card);
    learner.model.store(&mut file, LanguageModel::NAME).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

/// An untrained model, and the sentences of train and dev in its ids.
type Start = Result<(LanguageModel, [Vec<Vec<u32>>; 2]), yodomi_channel::Error>;

/// The model sees just what the channel will give it: no hesitations, edits or interregna.
fn read_fluent(config: LanguageModelConfig, kind: Kind, sets: [Vec<Set>; 2], seed: u64) -> Start {
    let tagged = sets.each_ref().map(|sets| tagged(sets));
    let lexicon = Lexicon::learn(&tagged[0], kind, usize::MAX);
    let words = tagged.map(|utterances| -> Vec<Vec<&str>> {
        let fluent =
            utterances.par_iter().map(|(utterance, _)| annotate(&lexicon, utterance, &[]).fluent());
        fluent
            .map(|symbols| {
                symbols.iter().map(|symbol| lexicon.vocabulary().word(symbol.id)).collect()
            })
            .collect()
    });
    let model = LanguageModel::new(config, words[0].iter().flatten().copied(), seed)?;
    let ids = |words: &Vec<&str>| words.iter().map(|word| model.vocabulary().id(word)).collect();
    let sentences = words.map(|sentences| sentences.iter().map(ids).collect());
    Ok((model, sentences))
}

/// Deleting words would leave their punctuation behind, so only fluent utterances are read.
fn read_written(config: LanguageModelConfig, _: Kind, sets: [Vec<Set>; 2], seed: u64) -> Start {
    let fluent = sets.each_ref().map(|sets| -> Vec<&Utterance> {
        let all = sets.iter().flat_map(|set| &set.data.utterances);
        all.filter(|utterance| !utterance.disfluencies.iter().any(|span| span.kind.is_noise()))
            .collect()
    });
    let model = LanguageModel::of_written(config, fluent[0].iter().copied(), seed)?;
    let speller = model.speller();
    let sentences = fluent.map(|all| all.par_iter().map(|u| speller.utterance(u)).collect());
    Ok((model, sentences))
}

struct LanguageModelLearner<'a> {
    model: LanguageModel,
    options: &'a Options,
    train: Vec<Vec<u32>>,
    dev: Vec<Vec<u32>>,
}

/// A sentence's words and its end.
fn predictions(sentence: &[u32]) -> usize {
    sentence.len() + 1
}

impl Learner for LanguageModelLearner<'_> {
    type Batch = Vec<usize>;

    fn params(&self) -> &Params {
        self.model.params()
    }

    fn params_mut(&mut self) -> &mut Params {
        self.model.params_mut()
    }

    fn plan(&self, random: &mut Random) -> Vec<Vec<usize>> {
        batches::by_length((0..self.train.len()).collect(), self.options, random, |&index| {
            predictions(&self.train[index])
        })
    }

    fn learn(
        &self,
        batch: &Vec<usize>,
        seed: u64,
        gradients: &mut Gradients,
    ) -> Result<(f64, usize), Error> {
        let sentences: Vec<&[u32]> = batch.iter().map(|&index| &self.train[index][..]).collect();
        let tokens: usize = sentences.iter().map(|sentence| predictions(sentence)).sum();
        Ok((self.model.learn(&sentences, 1.0 / tokens as f32, seed, gradients), tokens))
    }

    fn evaluate(&self) -> Result<Evaluation, Error> {
        let scores: Vec<f32> = self
            .dev
            .par_chunks(DEV_BATCH_SENTENCES)
            .flat_map_iter(|batch| self.model.score(batch))
            .collect();
        let tokens: usize = self.dev.iter().map(|sentence| predictions(sentence)).sum();
        let perplexity =
            (-scores.into_iter().map(f64::from).sum::<f64>() / tokens.max(1) as f64).exp();
        Ok(Evaluation {
            score: -perplexity,
            figures: BTreeMap::from([(PERPLEXITY.into(), perplexity)]),
        })
    }
}
