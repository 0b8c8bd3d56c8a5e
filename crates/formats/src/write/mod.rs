//! Writing labelled utterances.

mod chat;
mod elan;
pub(crate) mod jsonl;
mod lines;
mod page;
mod rttm;
pub(crate) mod subtitles;
pub(crate) mod terminal;
mod textgrid;
mod timeline;

use std::io::Write;
use std::path::Path;

pub use page::{PageAudio, TokenAttention};
use rayon::prelude::*;
use yodomi_transcript::{Utterance, csj};

use crate::error::Fault;
use crate::format::{by_name, extension};
use crate::source::newline_of;
use crate::splice::Splices;
use crate::{Document, Error, Format, LINES_PER_JOB};

/// A format that labelled utterances are written in.
///
/// A TextGrid, ELAN, CHAT or RTTM file that is written in its own format is only added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Yodomi's own JSON lines.
    Jsonl,
    /// Text with its disfluencies coloured, for a terminal.
    Colour,
    /// Text in bracket notation.
    Bracket,
    /// Text with the `(F …)` and `(D …)` tags of the Corpus of Spontaneous Japanese.
    Csj,
    /// Text with no marks.
    Text,
    /// A token a line, with BIO columns.
    Conll,
    /// A self-contained web page.
    Html,
    /// Praat tiers.
    TextGrid,
    /// ELAN tiers.
    Elan,
    /// CHAT with retracing marks.
    Chat,
    /// NIST's RTTM.
    Rttm,
    /// A label track for Audacity.
    Audacity,
}

/// Each output with its name, which is followed by other names and extensions.
const NAMES: [(Output, &[&str]); 12] = [
    (Output::Jsonl, &["jsonl", "json"]),
    (Output::Colour, &["colour", "color"]),
    (Output::Bracket, &["bracket", "brackets", "txt"]),
    (Output::Csj, &["csj"]),
    (Output::Text, &["text"]),
    (Output::Conll, &["conll", "bio"]),
    (Output::Html, &["html", "htm"]),
    (Output::TextGrid, &["textgrid"]),
    (Output::Elan, &["elan", "eaf"]),
    (Output::Chat, &["chat", "cha"]),
    (Output::Rttm, &["rttm"]),
    (Output::Audacity, &["audacity", "labels"]),
];

impl Output {
    /// Whether writing documents to several outputs, and joining those, equals writing to one.
    pub fn can_be_joined(self) -> bool {
        !matches!(self, Self::Html | Self::TextGrid | Self::Elan | Self::Chat | Self::Audacity)
    }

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

impl Document {
    /// Its timed words as SubRip subtitles, or as WebVTT.
    ///
    /// # Errors
    /// When an utterance has no times.
    pub fn to_subtitles(&self, is_vtt: bool) -> Result<String, Error> {
        subtitles::create(&self.utterances, is_vtt).map_err(|fault| self.error(fault))
    }
}

/// Writes documents, or the parts of one, to one output.
pub struct Writer<W> {
    out: W,
    output: Output,
    /// The documents of an output that can be written only when all are known.
    held: Vec<Document>,
    audio: Option<PageAudio>,
}

impl<W: Write> Writer<W> {
    /// A writer that has written nothing yet.
    pub fn new(out: W, output: Output) -> Self {
        Self { out, output, held: Vec::new(), audio: None }
    }

    /// The output itself.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    /// Gives a page its recording.
    pub fn set_audio(&mut self, audio: PageAudio) {
        self.audio = Some(audio);
    }

    /// Adds a document.
    ///
    /// # Errors
    /// When the output cannot be written, needs times that the document lacks,
    /// or holds one transcript and has had another.
    pub fn write(&mut self, document: Document) -> Result<(), Error> {
        let write: fn(&mut Vec<u8>, &Utterance) -> std::io::Result<()> = match self.output {
            Output::Jsonl => jsonl::write,
            Output::Colour => terminal::write,
            Output::Bracket => lines::write_bracket,
            Output::Text => |out, utterance| lines::write_text(out, utterance, &utterance.text),
            Output::Csj => {
                |out, utterance| lines::write_text(out, utterance, &csj::format(utterance))
            }
            Output::Conll => lines::write_conll,
            Output::Rttm | Output::Audacity => return self.write_whole(&document),
            Output::Html | Output::TextGrid | Output::Elan | Output::Chat => {
                return self.hold(document);
            }
        };
        let render = |utterances: &[Utterance]| {
            let mut buffer = Vec::new();
            utterances
                .iter()
                .try_for_each(|utterance| write(&mut buffer, utterance))
                .map(|()| buffer)
        };
        let buffers: Vec<_> = document.utterances.par_chunks(LINES_PER_JOB).map(render).collect();
        Ok(buffers.into_iter().try_for_each(|buffer| self.out.write_all(&buffer?))?)
    }

    /// Completes the output. Some formats write nothing before this.
    ///
    /// # Errors
    /// As for [`Writer::write`].
    pub fn finish(mut self) -> Result<(), Error> {
        if self.output == Output::Html {
            page::write(&mut self.out, &self.held, self.audio.as_ref())?;
        } else if let Some(document) = self.held.pop() {
            self.write_whole(&document)?;
        }
        Ok(self.out.flush()?)
    }

    fn hold(&mut self, document: Document) -> Result<(), Error> {
        match self.held.last_mut() {
            Some(earlier) if document.is_later_part => {
                earlier.utterances.extend(document.utterances)
            }
            Some(_) if self.output != Output::Html => {
                return Err(document.error(Fault::new("this output holds only one transcript")));
            }
            _ => self.held.push(document),
        }
        Ok(())
    }

    fn write_whole(&mut self, document: &Document) -> Result<(), Error> {
        let bytes = timed_file(document, self.output).map_err(|fault| document.error(fault))?;
        Ok(self.out.write_all(&bytes)?)
    }
}

/// The document in one of the outputs that go with a recording.
fn timed_file(document: &Document, output: Output) -> Result<Vec<u8>, Fault> {
    let utterances = &document.utterances[..];
    let stem = Path::new(document.name()).file_stem().unwrap_or_default().to_string_lossy();
    let rttm = |with_words| -> Result<String, Fault> {
        utterances.iter().map(|utterance| rttm::lines(utterance, &stem, with_words)).collect()
    };
    let text = match (output, document.file.as_ref().map(|file| (file.format, file))) {
        (Output::TextGrid, Some((Format::TextGrid, file))) => {
            return file.spliced(textgrid::add(&file.text, utterances)?);
        }
        (Output::Elan, Some((Format::Elan, file))) => {
            return file.spliced(elan::add(&file.text, utterances)?);
        }
        (Output::Chat, Some((Format::Chat, file))) => {
            return file.spliced(chat::add(file, utterances)?);
        }
        (Output::Rttm, Some((Format::Rttm, file))) => {
            let separator = if file.text.ends_with(['\n', '\r']) { "" } else { "\n" };
            let mut splices = Splices::default();
            let added = separator.to_owned() + &rttm(false)?;
            splices.insert(file.text.len(), added.replace('\n', newline_of(&file.text)));
            return file.spliced(splices);
        }
        (Output::TextGrid, _) => textgrid::create(utterances)?,
        (Output::Elan, _) => elan::create(utterances)?,
        (Output::Chat, _) => chat::create(utterances),
        (Output::Rttm, _) => rttm(true)?,
        _ => timeline::audacity(utterances)?,
    };
    Ok(text.into_bytes())
}
