//! Training the second pass over models that are trained already.

use std::convert::Infallible;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use yodomi_channel::ChannelModel;
use yodomi_channel::lstm::LanguageModel;
use yodomi_fusion::{Config, Fusion, Parts, Scorer, Trial};
use yodomi_model::{Card, Detector, ModelFile, model_path};
use yodomi_ops::Precision;
use yodomi_pretrained::TextEncoder;
use yodomi_tagger::Tagger;

use crate::channel::refuse_init;
use crate::data::Set;
use crate::{Error, Job, Recipe};

/// The weights should be learnt from the scores that they will meet in use.
const PRECISION: Precision = Precision::Int8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    parts: Paths,
    #[serde(default)]
    card: Card,
    #[serde(default)]
    fusion: Config,
}

/// The parts' files or output directories, from the working directory.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Paths {
    channel: PathBuf,
    tagger: Option<PathBuf>,
    #[serde(default)]
    lstm: Vec<PathBuf>,
    #[serde(default)]
    arpa: Vec<PathBuf>,
}

pub(crate) fn train(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let Settings { parts, card, fusion: config } = recipe.settings()?;
    refuse_init(recipe, job)?;
    let mut fusion =
        Fusion::new(config, read_parts(&parts)?).map_err(|cause| recipe.error(cause))?;
    let (train, dev) = (trials(&fusion, &job.train)?, trials(&fusion, &job.dev)?);
    fusion.fit(train, dev).map_err(|cause| recipe.error(cause))?;
    let mut file = ModelFile::new(Fusion::NAME, card);
    fusion.store(&mut file).map_err(|cause| recipe.error(cause))?;
    if let Some(path) = &parts.tagger {
        read_part(path, Tagger::NAME, |source, _| {
            file.copy_part(source, TextEncoder::PART);
            Ok::<(), Infallible>(())
        })?;
    }
    Ok(file)
}

fn read_parts(paths: &Paths) -> Result<Parts, Error> {
    let lstm = |path: &PathBuf| {
        read_part(path, LanguageModel::NAME, |file, part| {
            LanguageModel::load(file, part, PRECISION).map(Scorer::Lstm)
        })
    };
    let tagger = |path: &PathBuf| {
        read_part(path, Tagger::NAME, |file, part| Tagger::load(file, part, PRECISION))
    };
    let arpa =
        paths.arpa.iter().map(|path| read_arpa(path).map_err(|cause| Error::file(path, cause)));
    Ok(Parts {
        channel: read_part(&paths.channel, ChannelModel::NAME, ChannelModel::load)?,
        language_models: paths.lstm.iter().map(lstm).chain(arpa).collect::<Result<_, _>>()?,
        tagger: paths.tagger.as_ref().map(tagger).transpose()?,
    })
}

pub(crate) fn read_part<T, E: Display>(
    path: &Path,
    part: &str,
    load: impl FnOnce(&ModelFile<'_>, &str) -> Result<T, E>,
) -> Result<T, Error> {
    let path = &model_path(path);
    let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
    let file = ModelFile::parse(&bytes).map_err(|cause| Error::file(path, cause))?;
    if !file.parts().any(|name| name == part) {
        return Err(Error::file(
            path,
            format!("it holds the system \"{}\", and \"{part}\" is needed here", file.system),
        ));
    }
    load(&file, part).map_err(|cause| Error::file(path, cause))
}

fn read_arpa(path: &Path) -> Result<Scorer, Box<dyn std::error::Error>> {
    let text = yodomi_transcript::encoding::decode(&std::fs::read(path)?, None)?;
    let (vocabulary, model) = yodomi_ngram::read_arpa(&text)?;
    Ok(Scorer::Ngram(vocabulary, model))
}

fn trials(fusion: &Fusion, directories: &[PathBuf]) -> Result<Vec<Trial>, Error> {
    let mut trials = Vec::new();
    for set in Set::open_all(directories, fusion.hearing().is_some())? {
        set.check_features(fusion.hearing().is_some_and(|ear| ear.is_pretrained()))?;
        trials.extend(set.map_batches(|inputs| fusion.trials(inputs))?);
    }
    Ok(trials)
}
