//! What can go wrong with a recording.

use crate::SAMPLE_RATES;

/// A failure to read one recording.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct Error {
    /// The file's path, or the command that should have produced it.
    pub name: String,
    /// What went wrong.
    pub cause: Cause,
}

/// The reason for an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Cause {
    #[error("{0}")]
    Io(std::io::Error),
    #[error(
        "cannot use a temporary file in {}, which TMPDIR can change: {}",
        std::env::temp_dir().display(),
        .0.kind()
    )]
    Temporary(std::io::Error),
    #[error("there is no audio in it")]
    Empty,
    #[error("the file is cut off before its audio begins")]
    CutOff,
    #[error("the file is damaged: {0}")]
    Damaged(String),
    #[error("{0}; if it is audio, convert it with `ffmpeg -i FILE converted.flac`")]
    Unsupported(String),
    #[error("{0}; convert it with `sph2pipe -p -f wav FILE converted.wav`")]
    UnsupportedSphere(String),
    #[error("the command failed ({status}): {message}")]
    Command { status: std::process::ExitStatus, message: String },
    #[error(
        "a sample rate of {0} Hz is outside {min} to {max} Hz",
        min = SAMPLE_RATES.start(),
        max = SAMPLE_RATES.end()
    )]
    SampleRate(u32),
    #[error("there is no channel {index}: it has {channels}, counted from 0")]
    NoSuchChannel { index: usize, channels: usize },
    #[error("{start} to {end} s is not a stretch of time")]
    BadSegment { start: f64, end: f64 },
    #[error("the segment {start} to {end} s runs past the end of the audio, at {duration:.3} s")]
    PastEnd { start: f64, end: f64, duration: f64 },
}

impl Cause {
    pub(crate) fn damaged(reason: impl Into<String>) -> Self {
        Self::Damaged(reason.into())
    }

    pub(crate) fn in_recording(self, name: &str) -> Error {
        Error { name: name.to_owned(), cause: self }
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Self::CutOff,
            _ => Self::Io(error),
        }
    }
}
