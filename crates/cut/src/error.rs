//! What can go wrong in cutting.

use std::path::Path;

/// Why a recording was not cut.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The recording cannot be read.
    #[error(transparent)]
    Audio(#[from] yodomi_audio::Error),
    /// One line of a cut list is wrong.
    #[error("{name}: line {line}: {cause}")]
    Line {
        /// The list.
        name: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A file cannot be read or written, or does not suit the job.
    #[error("{name}: {cause}")]
    File {
        /// The file.
        name: String,
        /// Why not.
        cause: String,
    },
    /// Samples cannot be written.
    #[error("cannot write the audio")]
    Write(#[from] std::io::Error),
}

impl Error {
    /// A fault of the file at `path`.
    pub fn in_file(path: &Path, cause: impl ToString) -> Self {
        Self::File { name: path.display().to_string(), cause: cause.to_string() }
    }
}
