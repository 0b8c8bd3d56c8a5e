//! Training the lexicon, Liu et al.'s systems and Hassan et al.'s pipeline.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use yodomi_channel::ChannelModel;
use yodomi_classic::{
    Corpus, Figures, Hassan, HassanConfig, Lexicon, LexiconConfig, Liu, LiuConfig, Phrases,
    Pipeline, Stage,
};
use yodomi_fusion::Fusion;
use yodomi_model::{Card, Input, ModelFile, model_path, tables};
use yodomi_tagger::Tagger;
use yodomi_transcript::Lang;
use yodomi_transcript::encoding::decode;

use crate::channel::refuse_init;
use crate::data::{self, Set};
use crate::fusion::read_part;
use crate::{Error, Job, Recipe};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    card: Card,
    parts: Parts,
    lexicon: LexiconConfig,
    liu: LiuConfig,
    hassan: HassanConfig,
}

/// Files or output directories, from the working directory.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parts {
    /// A trained lexicon, in place of training one.
    lexicon: Option<PathBuf>,
    /// More text for its clusters.
    text: Vec<PathBuf>,
    /// A Moses phrase table.
    phrases: Option<PathBuf>,
    /// The pipeline's repair detector.
    repairs: Option<PathBuf>,
}

pub(crate) fn lexicon(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let settings: Settings = recipe.settings()?;
    refuse_init(recipe, job)?;
    let ([train, dev], _) = corpora(job, false)?;
    let lexicon = settings.lexicon(recipe, &train)?;
    let mut file = model_file(Lexicon::NAME, settings.card, lexicon.measure(&dev));
    tables::store(&lexicon, &mut file, Lexicon::NAME).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

pub(crate) fn liu(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let settings: Settings = recipe.settings()?;
    refuse_init(recipe, job)?;
    let ([train, dev], sample_rate) = corpora(job, settings.liu.prosody.audio)?;
    let lexicon = settings.lexicon(recipe, &train)?;
    let model = Liu::train(&settings.liu, lexicon, [&train, &dev], sample_rate)
        .map_err(|cause| recipe.error(cause))?;
    let mut file = model_file(Liu::NAME, settings.card, model.measure(&dev));
    tables::store(&model, &mut file, Liu::NAME).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

pub(crate) fn hassan(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let settings: Settings = recipe.settings()?;
    settings.hassan.validate().map_err(|cause| recipe.error(cause))?;
    let repairs = match (settings.hassan.order.contains(&Stage::Complex), &settings.parts.repairs) {
        (true, Some(path)) => Some(repair_detector(&model_path(path))?),
        (true, None) => {
            return Err(recipe.error("the stage \"complex\" needs a model as parts.repairs"));
        }
        (false, _) => None,
    };
    let earlier = job.init.as_ref().map(|bytes| Pipeline::load(&ModelFile::parse(bytes)?));
    let earlier = earlier.transpose().map_err(Error::Init)?;
    let ([train, dev], _) = corpora(job, false)?;
    let lexicon = match &earlier {
        Some(earlier) => earlier.lexicon().clone(),
        None => settings.lexicon(recipe, &train)?,
    };
    let phrases = settings.parts.phrases.as_ref().map(|path| Phrases::read(path, &lexicon));
    let pipeline = (phrases.transpose())
        .and_then(|phrases| Pipeline::train(&settings.hassan, lexicon, phrases, &train, earlier))
        .map_err(|cause| recipe.error(cause))?;
    let mut file = model_file(Hassan::NAME, settings.card, pipeline.measure(&dev));
    pipeline.store(&mut file, repairs.as_deref()).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

impl Settings {
    fn lexicon(&self, recipe: &Recipe, train: &Corpus) -> Result<Lexicon, Error> {
        if let Some(path) = &self.parts.lexicon {
            return read_part(path, Lexicon::NAME, Lexicon::load);
        }
        let mut text = String::new();
        for path in &self.parts.text {
            let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
            text.extend([&decode(&bytes, None).map_err(|cause| Error::file(path, cause))?, "\n"]);
        }
        Lexicon::train(&self.lexicon, train, &text).map_err(|cause| recipe.error(cause))
    }
}

/// The bytes of a model file that finds repairs.
fn repair_detector(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
    let system = ModelFile::parse(&bytes).map_err(|cause| Error::file(path, cause))?.system;
    if ![Tagger::NAME, ChannelModel::NAME, Fusion::NAME, Liu::NAME].contains(&system.as_str()) {
        return Err(Error::file(path, format!("a \"{system}\" cannot be the repair detector")));
    }
    Ok(bytes)
}

/// The training and dev data, and with `listen` the sample rate behind any features that they have.
fn corpora(job: &Job, listen: bool) -> Result<([Corpus; 2], Option<u32>), Error> {
    let (train, dev) = (Set::open_all(&job.train, listen)?, Set::open_all(&job.dev, listen)?);
    let lang = data::language(&train);
    Ok(([corpus(&train, lang)?, corpus(&dev, lang)?], data::sample_rate(train.iter().chain(&dev))?))
}

fn corpus(sets: &[Set], lang: Lang) -> Result<Corpus, Error> {
    let mut corpus = Corpus::new(lang);
    for set in sets {
        let mut utterances: Vec<_> = set.data.utterances.iter().collect();
        utterances.sort_by_key(|utterance| &utterance.speaker);
        for utterance in utterances {
            let (frames, pos) =
                (set.frames(utterance)?, set.data.pos_of(utterance).unwrap_or_default());
            let conjunctions =
                set.data.conjunctions.get(&utterance.id).map_or(&[][..], Vec::as_slice);
            corpus.add(Input { utterance, frames: frames.as_ref() }, &pos, conjunctions);
        }
    }
    Ok(corpus)
}

fn model_file(system: &str, mut card: Card, figures: Figures) -> ModelFile<'static> {
    for (name, ratio) in figures {
        log::info!("dev {name}: {:.2}", 100.0 * ratio);
        card.scores.insert(format!("dev {name}"), (1000.0 * ratio).round() / 10.0);
    }
    ModelFile::new(system, card)
}
