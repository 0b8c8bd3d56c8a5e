//! Why a system cannot be trained.

use std::path::PathBuf;

/// A fault in the settings or the data.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is out of range.
    #[error("{0}")]
    Config(String),
    /// The training data has no example of something.
    #[error("the training data has no {0} to learn from")]
    NothingToLearn(&'static str),
    /// A phrase table cannot be read.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An n-gram model cannot be estimated.
    #[error(transparent)]
    Ngram(#[from] yodomi_ngram::Error),
}

/// Refuses a setting that is outside its range, or not a number.
pub(crate) fn check<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    [least, most]: [T; 2],
) -> Result<(), Error> {
    if least <= value && value <= most {
        return Ok(());
    }
    Err(Error::Config(format!("{name} is {value}, not from {least} to {most}")))
}
