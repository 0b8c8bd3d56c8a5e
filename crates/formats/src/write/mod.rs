//! Writing labelled utterances.

pub(crate) mod jsonl;
mod terminal;

use std::io::Write;
use std::path::Path;

use crate::format::{by_name, extension};
use crate::{Document, Error};

/// A format that labelled utterances are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Yodomi's own JSON lines.
    Jsonl,
    /// Text with its disfluencies coloured, for a terminal.
    Colour,
}

/// Each output with its name, which is followed by other names and extensions.
const NAMES: [(Output, &[&str]); 2] =
    [(Output::Jsonl, &["jsonl", "json"]), (Output::Colour, &["colour", "color"])];

impl Output {
    /// The output that the extension of `path` stands for.
    pub fn for_path(path: &Path) -> Option<Output> {
        extension(path)?.parse().ok()
    }
}

impl std::str::FromStr for Output {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(&NAMES, name)
    }
}

/// Writes documents, or the parts of one, to one output.
pub struct Writer<W> {
    out: W,
    output: Output,
}

impl<W: Write> Writer<W> {
    /// A writer that has written nothing yet.
    pub fn new(out: W, output: Output) -> Self {
        Self { out, output }
    }

    /// Adds a document.
    ///
    /// # Errors
    /// When the output cannot be written, or needs times that the document lacks.
    pub fn write(&mut self, document: Document) -> Result<(), Error> {
        let mut buffer = Vec::new();
        for utterance in &document.utterances {
            match self.output {
                Output::Jsonl => jsonl::write(&mut buffer, utterance)?,
                Output::Colour => terminal::write(&mut buffer, utterance)?,
            }
        }
        Ok(self.out.write_all(&buffer)?)
    }

    /// Completes the output. Some formats write nothing before this.
    ///
    /// # Errors
    /// As for [`Writer::write`].
    pub fn finish(mut self) -> Result<(), Error> {
        Ok(self.out.flush()?)
    }
}
