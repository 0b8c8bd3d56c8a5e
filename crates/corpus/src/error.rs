//! What can go wrong with a corpus or data directory.

use std::path::{Path, PathBuf};

/// A failure, with the file that caused it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A line is wrong.
    #[error("{}: line {line}: {cause}", path.display())]
    Line {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A transcript file could not be read.
    #[error(transparent)]
    Transcript(#[from] yodomi_formats::Error),
    /// A file or directory is wrong as a whole.
    #[error("{}: {cause}", path.display())]
    Content {
        /// The file or directory.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}

/// A value or an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn line(path: &Path, line: usize, cause: impl ToString) -> Self {
        Self::Line { path: path.into(), line, cause: cause.to_string() }
    }

    pub(crate) fn content(path: &Path, cause: impl ToString) -> Self {
        Self::Content { path: path.into(), cause: cause.to_string() }
    }
}
