//! What can go wrong with a transcript file.

use crate::source::line_number;

/// A transcript that cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file cannot be opened or read.
    #[error("cannot read {name}")]
    Read {
        /// The file.
        name: String,
        /// The system's reason.
        source: std::io::Error,
    },
    /// One place in the file is wrong.
    #[error("{name}: line {line}: {cause}")]
    Line {
        /// The file.
        name: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// The file as a whole does not suit the job.
    #[error("{name}: {cause}")]
    File {
        /// The file.
        name: String,
        /// Why not.
        cause: String,
    },
    /// The output cannot be written.
    #[error("cannot write the output")]
    Write(#[from] std::io::Error),
}

/// A reader's or writer's complaint, before the file's name and line are put to it.
#[derive(Debug)]
pub(crate) struct Fault {
    offset: Option<usize>,
    cause: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { offset: None, cause: cause.into() }
    }

    pub fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset: Some(offset), cause: cause.into() }
    }

    /// The error in file `name`, of which `text` is the part after `lines_before` lines.
    pub fn in_file(self, name: &str, text: &str, lines_before: usize) -> Error {
        let (name, cause) = (name.to_owned(), self.cause);
        match self.offset {
            Some(at) => Error::Line { name, line: lines_before + line_number(text, at), cause },
            None => Error::File { name, cause },
        }
    }
}
