//! Trains Yodomi's systems from a TOML file and data directories.
//!
//! Every network goes through one loop, which is repeatable from its seed on any number of
//! threads, and resumes from its checkpoint to the very model that it would have reached.

mod batches;
mod channel;
mod checkpoint;
mod classic;
mod data;
mod error;
mod fit;
mod fold_store;
mod fusion;
mod lstm_lm;
mod mistakes;
mod optimiser;
mod options;
mod recipe;
mod stream;
mod tagger;
mod teach;
mod verifier;

use std::path::PathBuf;

pub use channel::score_folds;
pub use checkpoint::{Epoch, history};
pub use error::Error;
pub use fit::Evaluation;
pub use mistakes::Mistakes;
pub use optimiser::Optimiser;
pub use options::{Method, Options, Schedule};
pub use recipe::Recipe;
pub use tagger::fine_tune::features_needed;
pub use teach::Teacher;
use yodomi_channel::ChannelModel;
use yodomi_channel::lstm::LanguageModel;
use yodomi_classic::{Hassan, Lexicon, Liu};
use yodomi_fusion::{Fusion, Verifier};
use yodomi_stream::LiveTagger;
use yodomi_tagger::Tagger;

/// What to train on, and where to keep the results.
#[derive(Clone, Debug)]
pub struct Job {
    /// Data directories to learn from. One that is named twice counts twice.
    pub train: Vec<PathBuf>,
    /// Data directories to choose the best epoch on.
    pub dev: Vec<PathBuf>,
    /// A model to start from.
    pub init: Option<Vec<u8>>,
    /// The directory for the checkpoint and the model.
    pub output: PathBuf,
}

/// Trains the system that `recipe` describes, or resumes training it.
///
/// # Errors
/// When the recipe or the data is unusable, the output cannot be written, or training diverges.
pub fn train(recipe: &Recipe, job: &Job) -> Result<(), Error> {
    std::fs::create_dir_all(&job.output).map_err(|cause| Error::file(&job.output, cause))?;
    yodomi_corpus::sweep(&job.output, &[checkpoint::FILE_NAME, yodomi_model::FILE_NAME]);
    let model = match recipe.system()? {
        Tagger::NAME => tagger::train(recipe, job)?,
        tagger::fine_tune::NAME => tagger::fine_tune::train(recipe, job)?,
        ChannelModel::NAME => channel::train(recipe, job)?,
        LanguageModel::NAME => lstm_lm::train(recipe, job)?,
        Fusion::NAME => fusion::train(recipe, job)?,
        Verifier::NAME => verifier::train(recipe, job)?,
        LiveTagger::NAME => stream::train(recipe, job)?,
        Lexicon::NAME => classic::lexicon(recipe, job)?,
        Liu::NAME => classic::liu(recipe, job)?,
        Hassan::NAME => classic::hassan(recipe, job)?,
        other => return Err(recipe.error(format!("there is no system \"{other}\""))),
    };
    let path = job.output.join(yodomi_model::FILE_NAME);
    model.write(&path).map_err(|cause| Error::file(&path, cause))
}
