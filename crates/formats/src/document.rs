//! A transcript in memory.

use std::path::Path;

use encoding_rs::Encoding;
use yodomi_transcript::{Lang, Utterance};

use crate::error::Fault;
use crate::layout::Layout;
use crate::storage::Storage;
use crate::{Error, Format, Parts, read};

/// What to read, where the file itself should not decide.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format; by default from the file's content and name.
    pub format: Option<Format>,
    /// The character encoding; by default from the bytes.
    pub encoding: Option<&'static Encoding>,
    /// The language; by default from each utterance's text.
    pub lang: Option<Lang>,
    /// The TextGrid or ELAN tiers to read; by default those that hold speech.
    pub tiers: Vec<String>,
    /// The speakers to read; by default all.
    pub speakers: Vec<String>,
}

/// A transcript's utterances, and what is needed to write its file back.
#[derive(Debug)]
pub struct Document {
    pub(crate) name: String,
    pub(crate) utterances: Vec<Utterance>,
    pub(crate) file: Option<File>,
}

/// The file that a document came from.
#[derive(Debug)]
pub(crate) struct File {
    pub format: Format,
    pub text: String,
    pub storage: Storage,
    pub layout: Layout,
    /// The utterances of speakers who were not chosen, with their places among all.
    pub unchosen: Vec<(usize, Utterance)>,
}

/// How much of a file came before one of its parts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub lines: usize,
    pub utterances: usize,
}

impl Document {
    /// Reads a whole file, or standard input for `-`. [`Parts`] reads a huge one in flat memory.
    ///
    /// # Errors
    /// When the file cannot be read, is not valid in its format, or lacks a chosen tier or speaker.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        Parts::open(path, options)?.whole()
    }

    /// Reads a file's bytes. `name` is for messages, and its extension is a hint at the format.
    ///
    /// # Errors
    /// As for [`Document::read`].
    pub fn from_bytes(bytes: &[u8], name: &str, options: &ReadOptions) -> Result<Self, Error> {
        Parts::new(bytes, name, options).whole()
    }

    /// Independent utterances that came from no transcript file, so that they can be written.
    pub fn from_utterances(name: impl Into<String>, utterances: Vec<Utterance>) -> Self {
        Self { name: name.into(), utterances, file: None }
    }

    pub(crate) fn parse(
        name: &str,
        (text, storage): (String, Storage),
        format: Format,
        options: &ReadOptions,
        before: Progress,
    ) -> Result<Self, Error> {
        let mut reading = read::read(format, &text, options)
            .map_err(|fault| fault.in_file(name, &text, before.lines))?;
        reading.complete(before.utterances + 1, options.lang);
        let (mut utterances, mut unchosen) = (reading.utterances, Vec::new());
        if !options.speakers.is_empty() {
            for (place, utterance) in std::mem::take(&mut utterances).into_iter().enumerate() {
                match &utterance.speaker {
                    Some(name) if read::is_among(name, &options.speakers) => {
                        utterances.push(utterance);
                    }
                    _ => unchosen.push((place, utterance)),
                }
            }
        }
        let file = File { format, text, storage, layout: reading.layout, unchosen };
        Ok(Self { name: name.to_owned(), utterances, file: Some(file) })
    }

    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format of its file.
    pub fn format(&self) -> Option<Format> {
        self.file.as_ref().map(|file| file.format)
    }

    /// Whether the utterances are fragments of running speech, which are labelled together
    /// where one [continues](Utterance::continues) another, rather than independent lines.
    pub fn is_running(&self) -> bool {
        self.format().is_some_and(Format::is_running)
    }

    /// Its utterances in the file's order, with any disfluencies that the file marks.
    pub fn utterances(&self) -> &[Utterance] {
        &self.utterances
    }

    /// Its utterances, for labelling. Their text must stay as it is.
    pub fn utterances_mut(&mut self) -> &mut [Utterance] {
        &mut self.utterances
    }

    /// Gives up the file and keeps the utterances.
    pub fn into_utterances(self) -> Vec<Utterance> {
        self.utterances
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        fault.in_file(&self.name, self.file.as_ref().map_or("", |file| &file.text), 0)
    }
}
