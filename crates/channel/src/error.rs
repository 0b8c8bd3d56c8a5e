//! What can go wrong.

use yodomi_transcript::Kind;

/// An error of this crate.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Settings that describe no model.
    #[error("{0}")]
    Config(String),
    /// Training data without a single span to learn from.
    #[error("the training data marks no {0}")]
    NothingToLearn(Kind),
    /// A model file that cannot be read or written.
    #[error(transparent)]
    Model(#[from] yodomi_model::Error),
    /// Bad settings for an n-gram model.
    #[error(transparent)]
    Ngram(#[from] yodomi_ngram::Error),
}

impl From<yodomi_ops::ShapeError> for Error {
    fn from(error: yodomi_ops::ShapeError) -> Self {
        Self::Model(error.into())
    }
}

/// Whatever keeps a stored model from loading is damage to its file.
impl From<Error> for yodomi_model::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(error) => error,
            other => Self::Damaged(other.to_string()),
        }
    }
}
