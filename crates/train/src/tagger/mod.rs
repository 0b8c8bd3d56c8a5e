//! Training the tagger.

pub(crate) mod fine_tune;
mod learner;

use std::path::PathBuf;

use serde::Deserialize;
use yodomi_channel::lstm::LanguageModel;
use yodomi_dictionary::Dictionary;
use yodomi_model::{Card, Detector, ModelFile};
use yodomi_ops::Precision;
use yodomi_pretrained::TextEncoder;
use yodomi_tagger::{Augmentation, Config, CoreFeatures, Sentence, Tagger, TokenInput};
use yodomi_transcript::{Kind, Utterance};

use self::learner::TaggerLearner;
use crate::checkpoint::Fingerprint;
use crate::data::{self, Set};
use crate::fit::{Learner, fit};
use crate::fusion::read_part;
use crate::{Error, Job, Options, Recipe, batches};

const DEV_BATCH_TOKENS: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// The kinds whose mean token F1 on dev chooses the epoch; by default all.
    select: Vec<Kind>,
    /// The share of the `--init` model's weights in the result. The mean of two points on one
    /// training path is often better than either.
    keep_init: f32,
    card: Card,
    parts: Parts,
    training: Options,
    augmentation: Augmentation,
    tagger: Config,
}

impl Settings {
    fn of(recipe: &Recipe, job: &Job) -> Result<Self, Error> {
        let settings: Self = recipe.settings()?;
        let valid = settings.training.validate().and_then(|()| settings.tagger.validate());
        valid.map_err(|cause| recipe.error(cause))?;
        let share = settings.keep_init;
        if !(0.0..=1.0).contains(&share) || share > 0.0 && job.init.is_none() {
            return Err(recipe.error("keep-init must be from 0 to 1, and needs --init"));
        }
        Ok(settings)
    }
}

/// Trained models that the tagger builds on, from the working directory.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parts {
    /// A tagger with a `pos-weight`, for the input `core`.
    pos: Option<PathBuf>,
    /// An LSTM language model whose embeddings the tagger starts from.
    embeddings: Option<PathBuf>,
    /// The source of a MeCab dictionary, for the input `readings`.
    dictionary: Option<PathBuf>,
    /// The folder of a fine-tuned text encoder, for the input `encoder`.
    encoder: Option<PathBuf>,
    /// An ancestor of the `--init` model, which `keep-init` keeps in its place.
    ancestor: Option<PathBuf>,
}

impl Parts {
    /// Stores the text encoder in `file`, if there is one, and loads it as it will run.
    fn text_encoder(&self, file: &mut ModelFile<'_>) -> Result<Option<TextEncoder>, Error> {
        let Some(folder) = &self.encoder else { return Ok(None) };
        let loaded = TextEncoder::import(folder, file)
            .and_then(|()| TextEncoder::load(file, Precision::Int8));
        loaded.map(Some).map_err(|cause| Error::file(folder, cause))
    }

    fn add_to(&self, tagger: &mut Tagger, train: &[Set], recipe: &Recipe) -> Result<(), Error> {
        if tagger.config().inputs.contains(&TokenInput::Core) {
            let path = self
                .pos
                .as_ref()
                .ok_or_else(|| recipe.error("the input \"core\" needs parts.pos"))?;
            let pos = read_part(path, Tagger::NAME, |file, part| {
                Tagger::load(file, part, Precision::Int8)
            })?;
            let core = CoreFeatures::estimate(pos, &sentences(train).collect::<Vec<_>>());
            tagger.set_core_features(core.map_err(|cause| Error::file(path, cause))?);
        }
        if tagger.config().inputs.contains(&TokenInput::Readings) {
            let lacking = || recipe.error("the input \"readings\" needs parts.dictionary");
            tagger.set_dictionary(Dictionary::compile(
                self.dictionary.as_ref().ok_or_else(lacking)?,
            )?);
        }
        if let Some(path) = &self.embeddings {
            let model = read_part(path, LanguageModel::NAME, |file, part| {
                LanguageModel::load(file, part, Precision::F32)
            })?;
            if tagger.set_embeddings(|word| model.embedding(word)) == 0 {
                return Err(Error::file(
                    path,
                    "it has no embedding of the tagger's size for any of its words",
                ));
            }
        }
        Ok(())
    }
}

pub(crate) fn train(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let settings = Settings::of(recipe, job)?;
    let listen = settings.tagger.speech.is_some();
    let (train, dev) = (Set::open_taught(&job.train, listen)?, Set::open_all(&job.dev, listen)?);
    let pretrained = settings.tagger.speech.as_ref().is_some_and(|speech| speech.is_pretrained());
    train.iter().chain(&dev).try_for_each(|set| set.check_features(pretrained))?;
    let start_file = job.init.as_deref().map(ModelFile::parse).transpose().map_err(Error::Init)?;
    let start =
        start_file.as_ref().map(|file| Tagger::load(file, Tagger::NAME, Default::default()));
    let start = start.transpose().map_err(Error::Init)?;
    let rate_at_start = start.as_ref().and_then(|start| Some(start.hearing()?.sample_rate()));
    let sample_rate = data::sample_rate(train.iter().chain(&dev))?.or(rate_at_start);
    if let Some(rate) = rate_at_start.filter(|&rate| Some(rate) != sample_rate) {
        return Err(recipe.error(format!(
            "the model to start from needs features made with --sample-rate {rate}"
        )));
    }
    if listen && rate_at_start.is_none() && data::sample_rate(train.iter())?.is_none() {
        return Err(
            recipe.error("it has a [tagger.speech] table, but no training directory has audio")
        );
    }

    let (config, lang) = (settings.tagger.clone(), data::language(&train));
    let mut file = ModelFile::new(Tagger::NAME, settings.card.clone());
    if let Some(start) = start_file.filter(|_| file.card.licence.is_empty()) {
        file.card.licence = start.card.licence;
    }
    let mut tagger = Tagger::new(
        config,
        lang,
        sample_rate,
        sentences(&train),
        start.as_ref(),
        settings.parts.text_encoder(&mut file)?,
        settings.training.seed,
    )
    .map_err(|cause| recipe.error(cause))?;
    settings.parts.add_to(&mut tagger, &train, recipe)?;
    let weights: usize = tagger.params().iter().map(|(_, matrix)| matrix.values().len()).sum();
    log::info!(
        "{weights} weights, {} utterances",
        train.iter().map(|set| set.data.utterances.len()).sum::<usize>()
    );

    let mut learner = TaggerLearner {
        tagger,
        settings: &settings,
        train: &train,
        dev: &dev,
        kinds: &settings.tagger.kinds,
        pooled: false,
    };
    let fingerprint = Fingerprint::new(recipe, job, train.iter().chain(&dev));
    let best = fit(
        &mut learner,
        &settings.training,
        &job.output.join(crate::checkpoint::FILE_NAME),
        fingerprint,
    )?;
    let load = |file: &ModelFile<'_>, part: &str| Tagger::load(file, part, Precision::default());
    let ancestor = settings.parts.ancestor.as_ref().map(|path| read_part(path, Tagger::NAME, load));
    let best = match ancestor.transpose()?.or(start).filter(|_| settings.keep_init > 0.0) {
        Some(start) => {
            learner.tagger.params_mut().blend(start.params(), settings.keep_init);
            learner.evaluate()?
        }
        None => best,
    };
    learner.calibrate(0)?;

    let card = &mut file.card;
    card.scores.extend(best.for_card());
    for set in &dev {
        if let Some(accuracy) = pos_accuracy(&learner.tagger, set) {
            card.scores.insert(
                format!("{} part-of-speech accuracy", set.name()),
                (accuracy * 1000.0).round() / 10.0,
            );
        }
    }
    learner.tagger.store(&mut file, Tagger::NAME).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

/// The share of a set's tags that the tagger gets right, if both have parts of speech.
fn pos_accuracy(tagger: &Tagger, set: &Set) -> Option<f64> {
    let tagged = set
        .data
        .utterances
        .iter()
        .filter_map(|utterance| Some((utterance, set.data.pos_of(utterance)?)));
    let (mut right, mut all) = (0, 0);
    for batch in batches::in_order(tagged, DEV_BATCH_TOKENS, |(_, tags)| tags.len()) {
        let sentences: Vec<Sentence<'_>> =
            batch.iter().map(|(utterance, _)| sentence(set, utterance)).collect();
        let found = tagger.parts_of_speech(&sentences.iter().collect::<Vec<_>>())?;
        for (found, tag) in found.iter().flatten().zip(batch.iter().flat_map(|(_, tags)| tags)) {
            (right, all) = (right + usize::from(found == tag), all + 1);
        }
    }
    (all > 0).then(|| right as f64 / all as f64)
}

fn sentence<'a>(set: &'a Set, utterance: &'a Utterance) -> Sentence<'a> {
    let mut sentence =
        Sentence::annotated(utterance, set.data.pos_of(utterance).unwrap_or_default());
    if let Some(soft) = set.data.soft.get(&utterance.id) {
        sentence
            .teach(soft.iter().map(|label| (label.token, label.kind, label.p)), set.data.annotated);
    }
    sentence
}

fn sentences(sets: &[Set]) -> impl Iterator<Item = Sentence<'_>> {
    sets.iter().flat_map(|set| set.data.utterances.iter().map(|utterance| sentence(set, utterance)))
}
