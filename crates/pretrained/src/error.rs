//! Why a pretrained model cannot be used.

use std::path::PathBuf;

/// Why a pretrained model cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One of its files cannot be read, or is not what its name says.
    #[error("cannot read {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Weights are missing, or do not fit the others.
    #[error("the weights \"{name}\" {fault}")]
    Weights {
        /// Their PyTorch name.
        name: String,
        /// What is wrong with them.
        fault: String,
    },
    /// The settings describe no network that this crate can run.
    #[error("unsupported model: {0}")]
    Unsupported(String),
    /// Its files are not on this computer, and cannot be downloaded.
    #[error("{cause}. Listening needs these files; download each and save it:{wanted}")]
    Missing {
        /// Why not.
        cause: String,
        /// Each file's address and path, on lines of their own.
        wanted: String,
    },
    /// The Yodomi model that holds it is damaged.
    #[error(transparent)]
    Model(#[from] yodomi_model::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Error::File { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn weights(name: &str, fault: impl ToString) -> Self {
        Error::Weights { name: name.to_owned(), fault: fault.to_string() }
    }
}
