//! Training the verifier over models that are trained already.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use yodomi_channel::lstm::LanguageModel;
use yodomi_fusion::{Proposer, Verifier, VerifierConfig};
use yodomi_model::{Card, Detector, ModelFile};
use yodomi_ops::Precision;
use yodomi_transcript::{Lang, Utterance, bracket, encoding};

use crate::data::Set;
use crate::fusion::read_part;
use crate::{Error, Job, Recipe};

const BATCH_PAIRS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    parts: Paths,
    #[serde(default)]
    card: Card,
    #[serde(default)]
    verifier: VerifierConfig,
}

/// From the working directory.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Paths {
    /// A language model of written text.
    lstm: PathBuf,
    /// Files whose lines have an utterance in bracket notation, a tab, and its clean version.
    seams: Vec<PathBuf>,
}

/// The result is the `--init` model with the verifier's parts added.
pub(crate) fn train<'a>(recipe: &Recipe, job: &'a Job) -> Result<ModelFile<'a>, Error> {
    let Settings { parts, card, verifier: config } = recipe.settings()?;
    let lacking = || recipe.error("--init must name the tagger or fused model to verify");
    let mut file =
        ModelFile::parse(job.init.as_deref().ok_or_else(lacking)?).map_err(Error::Init)?;
    // The weights should be learnt from the scores that they will meet in use.
    let proposer = Proposer::load(&file, Precision::Int8).map_err(|cause| recipe.error(cause))?;
    let language_model = read_part(&parts.lstm, LanguageModel::NAME, |file, part| {
        LanguageModel::load(file, part, Precision::Int8)
    })?;
    let mut verifier =
        Verifier::new(config, proposer, language_model).map_err(|cause| recipe.error(cause))?;

    let (mut deletions, mut seams) = (Vec::new(), Vec::new());
    for set in Set::open_all(&job.train, verifier.hearing().is_some())? {
        let examples = set.map_batches(|inputs| verifier.deletion_examples(inputs))?;
        log::info!("{}: {} deletions to judge", set.name(), examples.len());
        deletions.extend(examples);
    }
    for path in &parts.seams {
        let pairs = read_pairs(path).map_err(|cause| Error::file(path, cause))?;
        let batches = pairs.par_chunks(BATCH_PAIRS);
        seams.par_extend(batches.flat_map_iter(|batch| verifier.seam_examples(batch)));
    }
    verifier.fit(&deletions, &seams).map_err(|cause| recipe.error(cause))?;

    let licence = std::mem::replace(&mut file.card, card).licence;
    if file.card.licence.is_empty() {
        file.card.licence = licence;
    }
    file.system = Verifier::NAME.into();
    verifier.store(&mut file).map_err(|cause| recipe.error(cause))?;
    Ok(file)
}

fn read_pairs(path: &Path) -> Result<Vec<(Utterance, Utterance)>, Box<dyn std::error::Error>> {
    let text = encoding::decode(&std::fs::read(path)?, None)?;
    let mut pairs = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let (verbatim, edited) =
            line.split_once('\t').ok_or(format!("line {number} has no tab"))?;
        let verbatim = bracket::parse("", verbatim, Some(Lang::En));
        let verbatim = verbatim.map_err(|cause| format!("line {number}, {cause}"))?;
        pairs.push((verbatim, Utterance::new("", edited, Some(Lang::En))));
    }
    Ok(pairs)
}
