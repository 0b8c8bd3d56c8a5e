//! A transcript in memory.

use std::ops::Range;
use std::path::Path;

use encoding_rs::Encoding;
use yodomi_transcript::{Kind, Lang, Utterance};

use crate::coverage::Coverage;
use crate::error::Fault;
use crate::layout::Layout;
use crate::splice::Splices;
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
    /// The columns of a table to read, by name or by number from 1; by default that of the speech.
    pub columns: Vec<String>,
    /// The speakers to read; by default all.
    pub speakers: Vec<String>,
}

impl ReadOptions {
    /// Whether the speaker of an utterance is one to read.
    pub fn chooses(&self, utterance: &Utterance) -> bool {
        let is_named = |name: &String| read::is_among(name, &self.speakers);
        self.speakers.is_empty() || utterance.speaker.as_ref().is_some_and(is_named)
    }
}

/// A transcript's utterances, and what is needed to write its file back.
#[derive(Debug)]
pub struct Document {
    pub(crate) name: String,
    pub(crate) utterances: Vec<Utterance>,
    pub(crate) file: Option<File>,
    /// Whether it goes on from another of [`Parts`].
    pub(crate) is_later_part: bool,
    /// Where it lies in its input, from 0 to 1, if the input's size is known.
    pub(crate) extent: Option<Range<f64>>,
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
    /// The stretch of the text that is written back: all of it, or a shard's.
    written: Range<usize>,
}

impl File {
    /// The places of the chosen speakers' utterances among all.
    pub fn chosen_places(&self) -> impl Iterator<Item = usize> {
        let mut unchosen = self.unchosen.iter().map(|&(place, _)| place).peekable();
        (0..self.layout.pieces.len()).filter(move |place| unchosen.next_if_eq(place).is_none())
    }

    /// The file's bytes after some changes; with none, exactly those that came.
    pub fn spliced(&self, splices: Splices) -> Result<Vec<u8>, Fault> {
        if splices.is_empty() {
            return self.storage.unchanged();
        }
        self.storage.encode(&splices.apply(&self.text[..self.written.end])[self.written.start..])
    }

    /// Has only the stretch `written` of the text written back.
    pub fn narrow(&mut self, written: Range<usize>) -> Result<(), Fault> {
        self.storage.has_byte_order_mark &= written.start == 0;
        self.storage.bytes = self.storage.plain_bytes(&self.text[written.clone()])?;
        self.storage.compressed = None;
        self.written = written;
        Ok(())
    }
}

/// How much of a file came before one of its parts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub bytes: u64,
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
        Self::from_part(name, utterances, 0.0..1.0)
    }

    /// The same for utterances that are only the stretch `extent`, within 0 to 1, of their input.
    pub fn from_part(
        name: impl Into<String>,
        utterances: Vec<Utterance>,
        extent: Range<f64>,
    ) -> Self {
        let (is_later_part, extent) = (extent.start > 0.0, Some(extent));
        Self { name: name.into(), utterances, file: None, is_later_part, extent }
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
                match options.chooses(&utterance) {
                    true => utterances.push(utterance),
                    false => unchosen.push((place, utterance)),
                }
            }
        }
        let written = 0..text.len();
        let file = File { format, text, storage, layout: reading.layout, unchosen, written };
        Ok(Self {
            name: name.to_owned(),
            utterances,
            file: Some(file),
            is_later_part: before.lines > 0,
            extent: None,
        })
    }

    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it lies in its input or its shard, from 0 to 1. `None` for a part of a pipe.
    pub fn extent(&self) -> Option<Range<f64>> {
        self.extent.clone()
    }

    /// The format of its file.
    pub fn format(&self) -> Option<Format> {
        self.file.as_ref().map(|file| file.format)
    }

    /// Whether the utterances are fragments of running speech, which are labelled together
    /// where one [continues](Utterance::continues) another, rather than independent lines.
    /// Plain text is running if it has a wrapped paragraph, and a table if it has times.
    pub fn is_running(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.format.is_running() || file.layout.is_running)
    }

    /// Its utterances in the file's order, with any disfluencies that the file marks.
    pub fn utterances(&self) -> &[Utterance] {
        &self.utterances
    }

    /// The utterances of the speakers who were not chosen.
    pub fn unchosen_utterances(&self) -> impl Iterator<Item = &Utterance> {
        self.file.iter().flat_map(|file| &file.unchosen).map(|(_, utterance)| utterance)
    }

    /// Its utterances, for labelling. Their text must stay as it is.
    pub fn utterances_mut(&mut self) -> &mut [Utterance] {
        &mut self.utterances
    }

    /// Whether a person has marked any disfluency in it.
    pub fn is_marked(&self) -> bool {
        self.utterances.iter().flat_map(|u| &u.disfluencies).any(|found| found.p.is_none())
    }

    /// Runs `label`, which replaces the disfluencies, and then puts a person's marks back.
    /// A finding that overlaps one of them gives way, unless it is a filler or fragment in a reparandum.
    ///
    /// # Errors
    /// That of `label`.
    pub fn label_keeping_marks<E>(
        &mut self,
        label: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let take =
            |u: &mut Utterance| u.disfluencies.extract_if(.., |found| found.p.is_none()).collect();
        let marks: Vec<Vec<_>> = self.utterances.iter_mut().map(take).collect();
        label(self)?;
        for (utterance, marks) in
            self.utterances.iter_mut().zip(marks).filter(|(_, m)| !m.is_empty())
        {
            let all = Coverage::of(&marks);
            let closed = Coverage::of(marks.iter().filter(|mark| mark.kind != Kind::Reparandum));
            utterance.disfluencies.retain(|found| {
                let may_nest = matches!(found.kind, Kind::Filler | Kind::Fragment);
                !if may_nest { &closed } else { &all }.overlaps(&found.bytes)
            });
            utterance.disfluencies.extend(marks);
            utterance.sort_disfluencies();
        }
        Ok(())
    }

    /// Has a file that came gzipped written back without compression.
    ///
    /// # Errors
    /// None at present.
    pub fn decompress(&mut self) -> Result<(), Error> {
        self.file.iter_mut().for_each(|file| file.storage.is_compressed = false);
        Ok(())
    }

    /// Gives up the file and keeps the utterances.
    pub fn into_utterances(self) -> Vec<Utterance> {
        self.utterances
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        fault.in_file(&self.name, self.file.as_ref().map_or("", |file| &file.text), 0)
    }
}
