//! Training the noisy channel model and its first-pass reranker.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::Deserialize;
use yodomi_channel::noisy::Tag;
use yodomi_channel::{ChannelConfig, ChannelModel, Folds, Oracle};
use yodomi_dictionary::Dictionary;
use yodomi_formats::Shard;
use yodomi_model::{Card, ModelFile};
use yodomi_transcript::Utterance;

use crate::data::{self, Set};
use crate::fold_store::FoldStore;
use crate::{Error, Job, Recipe};

const ARPA_FILE: &str = "fluent.arpa";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// Whether to write the n-gram model of fluent words beside the model.
    write_arpa: bool,
    card: Card,
    parts: Parts,
    channel: ChannelConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parts {
    /// The source of a MeCab dictionary, by whose readings characters are then compared.
    dictionary: Option<PathBuf>,
}

pub(crate) fn train(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let Settings { write_arpa: wants_arpa, mut card, parts, channel: config } =
        recipe.settings()?;
    refuse_init(recipe, job)?;
    let (train, dev) = (Set::open_all(&job.train, false)?, Set::open_all(&job.dev, false)?);
    let dev_utterances: Vec<&Utterance> = dev.iter().flat_map(|set| &set.data.utterances).collect();
    let (folds, store) =
        (divide(recipe, &config, &parts, &train)?, FoldStore::new(recipe, job, &train));
    let mut examples = Vec::new();
    for fold in 0..folds.count() {
        let score = || folds.examples(fold).map_err(|cause| recipe.error(cause));
        examples.extend(store.read(fold).map_or_else(score, Ok)?);
        log::info!("fold {}: {}", fold + 1, Oracle::of(&examples));
    }
    let (model, oracle) =
        ChannelModel::train(folds, examples, data::language(&train), &dev_utterances)
            .map_err(|cause| recipe.error(cause))?;
    if wants_arpa {
        let path = job.output.join(ARPA_FILE);
        write_arpa(&model, &path).map_err(|cause| Error::file(&path, cause))?;
    }
    card.scores.insert("dev oracle F1".into(), (oracle.best_f() * 10.0).round() / 10.0);
    let mut file = ModelFile::new(ChannelModel::NAME, card);
    model.store(&mut file, ChannelModel::NAME).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

/// Scores a shard of a channel's folds, and leaves them where training with the same arguments
/// takes them up.
///
/// # Errors
/// As for [`train`](crate::train), and when the recipe is of another system.
pub fn score_folds(recipe: &Recipe, job: &Job, shard: Shard) -> Result<(), Error> {
    if recipe.system()? != ChannelModel::NAME {
        return Err(recipe.error("only the folds of the system \"channel\" can be sharded"));
    }
    let Settings { parts, channel: config, .. } = recipe.settings()?;
    let train = Set::open_all(&job.train, false)?;
    let (folds, store) =
        (divide(recipe, &config, &parts, &train)?, FoldStore::new(recipe, job, &train));
    shard.of_count(folds.count()).try_for_each(|fold| {
        store.write(fold, &folds.examples(fold).map_err(|cause| recipe.error(cause))?)
    })
}

fn divide<'a>(
    recipe: &Recipe,
    config: &'a ChannelConfig,
    parts: &Parts,
    train: &[Set],
) -> Result<Folds<'a>, Error> {
    let dictionary = parts.dictionary.as_deref().map(Dictionary::compile).transpose()?;
    Folds::new(config, dictionary, &tagged(train)).map_err(|cause| recipe.error(cause))
}

fn write_arpa(model: &ChannelModel, path: &Path) -> std::io::Result<()> {
    let mut file = BufWriter::new(AtomicWriteFile::open(path)?);
    yodomi_ngram::write_arpa(&mut file, model.lexicon().vocabulary(), model.ngrams())?;
    file.into_inner()?.commit()
}

/// Every utterance, with its parts of speech if it has them.
pub(crate) fn tagged(sets: &[Set]) -> Vec<(&Utterance, Vec<Tag>)> {
    let tags = |set: &Set, utterance| {
        set.data.pos_of(utterance).into_iter().flatten().map(Tag::new).collect()
    };
    sets.iter()
        .flat_map(|set| {
            set.data.utterances.iter().map(move |utterance| (utterance, tags(set, utterance)))
        })
        .collect()
}

/// For the systems that always start afresh.
pub(crate) fn refuse_init(recipe: &Recipe, job: &Job) -> Result<(), Error> {
    match job.init {
        Some(_) => {
            Err(recipe.error("this system cannot start from another model; leave out --init"))
        }
        None => Ok(()),
    }
}
