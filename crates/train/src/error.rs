//! What can go wrong in training.

use std::path::{Path, PathBuf};

/// Why training stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A configuration, data directory, checkpoint or model is at fault.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A data directory cannot be read.
    #[error(transparent)]
    Corpus(#[from] yodomi_corpus::Error),
    /// Features cannot be read.
    #[error(transparent)]
    Features(#[from] yodomi_features::Error),
    /// A dictionary cannot be compiled.
    #[error(transparent)]
    Dictionary(#[from] yodomi_dictionary::Error),
    /// The model to start from cannot be read.
    #[error("the model to start from: {0}")]
    Init(yodomi_model::Error),
    /// The gradient is no longer a number.
    #[error("training diverged in epoch {epoch}; lower the learning rate")]
    Diverged {
        /// From 1.
        epoch: usize,
    },
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Error::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
