//! What can go wrong with features.

use std::io;
use std::path::{Path, PathBuf};

use yodomi_audio::SAMPLE_RATES;

/// A failure to compute or read features.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error(transparent)]
    Audio(#[from] yodomi_audio::Error),
    #[error(
        "a sample rate of {0} Hz is outside {min} to {max} Hz",
        min = SAMPLE_RATES.start(),
        max = SAMPLE_RATES.end()
    )]
    SampleRate(u32),
    #[error("wav2vec2's features need the pretrained encoder")]
    NoEncoder,
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {cause}", path.display())]
    Line { path: PathBuf, line: usize, cause: String },
    #[error("{}, at byte {offset}: {cause}", path.display())]
    Archive { path: PathBuf, offset: u64, cause: io::Error },
    #[error("{} has no entry for {key:?}", path.display())]
    Missing { path: PathBuf, key: String },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }
}

pub(crate) fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}
