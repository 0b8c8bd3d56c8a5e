//! Training the noisy channel model and its first-pass reranker.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::Deserialize;
use yodomi_channel::noisy::Tag;
use yodomi_channel::{ChannelConfig, ChannelModel};
use yodomi_dictionary::Dictionary;
use yodomi_model::{Card, ModelFile};
use yodomi_transcript::Utterance;

use crate::data::{self, Set};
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
    let dictionary = parts.dictionary.as_deref().map(Dictionary::compile).transpose()?;
    let (model, oracle) = ChannelModel::train(
        &config,
        data::language(&train),
        dictionary,
        &tagged(&train),
        &dev_utterances,
    )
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
