//! Reading a file a part at a time.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;

use crate::document::Progress;
use crate::source::lines;
use crate::storage::{LARGEST_FILE, Storage, is_gzip, read_rest};
use crate::{Document, Error, Format, ReadOptions, read};

/// A part ends with the line that holds this byte.
const PART_BYTES: u64 = 1 << 20;

/// The documents that make up a file.
///
/// Plain text and JSON lines come about a megabyte at a time, so that a file of any size takes
/// flat memory. Any other format comes as one document. There is always at least one item.
pub struct Parts<'a> {
    reader: Box<dyn BufRead + Send + 'a>,
    name: String,
    /// The user's options, and then what the first parts showed.
    options: ReadOptions,
    before: Progress,
    /// The size of the whole, if it is a file.
    bytes: Option<u64>,
    speakers: BTreeSet<String>,
    is_finished: bool,
}

impl<'a> Parts<'a> {
    /// Opens a file, or standard input for `-`.
    ///
    /// # Errors
    /// When the file cannot be opened.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Ok(Self::new(BufReader::new(std::io::stdin()), "standard input", options));
        }
        let name = path.display().to_string();
        match std::fs::File::open(path) {
            Ok(file) => {
                let bytes = file.metadata().ok().filter(Metadata::is_file).map(|file| file.len());
                Ok(Self { bytes, ..Self::new(BufReader::new(file), &name, options) })
            }
            Err(source) => Err(Error::Read { name, source }),
        }
    }

    /// Reads from `reader`. `name` is for messages, and its extension is a hint at the format.
    pub fn new(reader: impl BufRead + Send + 'a, name: &str, options: &ReadOptions) -> Self {
        Self {
            reader: Box::new(reader),
            name: name.to_owned(),
            options: options.clone(),
            before: Progress::default(),
            bytes: None,
            speakers: BTreeSet::new(),
            is_finished: false,
        }
    }

    pub(crate) fn whole(mut self) -> Result<Document, Error> {
        self.read_part(true)
    }

    fn read_part(&mut self, whole: bool) -> Result<Document, Error> {
        let mut bytes = Vec::new();
        self.is_finished = self
            .read_lines(&mut bytes)
            .map_err(|source| Error::Read { name: self.name.clone(), source })?;
        // Only where a line feed is one byte can bytes be divided before they are decoded.
        let encoding =
            Encoding::for_bom(&bytes).map(|(marked, _)| marked).or(self.options.encoding);
        if whole || is_gzip(&bytes) || encoding.is_some_and(|e| !e.is_ascii_compatible()) {
            self.read_rest(&mut bytes)?;
        }
        let mut decoded = self.decode(bytes)?;
        let format = self.options.format.unwrap_or_else(|| Format::detect(&decoded.0, &self.name));
        if !self.is_finished && !read::is_line_by_line(format, &decoded.0) {
            self.read_rest(&mut decoded.1.bytes)?;
            decoded = self.decode(decoded.1.bytes)?;
        }
        self.options.format = Some(format);
        if !decoded.1.bytes.is_ascii() {
            self.options.encoding = Some(decoded.1.encoding);
        }
        let before = self.before;
        if !self.is_finished {
            self.before.lines += lines(&decoded.0).count();
        }
        self.before.bytes += decoded.1.bytes.len() as u64;
        let mut document = Document::parse(&self.name, decoded, format, &self.options, before)?;
        document.extent = match self.bytes {
            _ if before.bytes == 0 && self.is_finished => Some(0.0..1.0),
            all => all
                .map(|all| before.bytes as f64 / all as f64..self.before.bytes as f64 / all as f64),
        };
        self.before.utterances += document.file.as_ref().map_or(0, |file| file.layout.pieces.len());
        self.check_speakers(&document)?;
        Ok(document)
    }

    /// Reads a part's worth of whole lines, and tells whether they are the last.
    fn read_lines(&mut self, bytes: &mut Vec<u8>) -> std::io::Result<bool> {
        if (&mut self.reader).take(PART_BYTES).read_to_end(bytes)? < PART_BYTES as usize {
            return Ok(true);
        }
        if (&mut self.reader).take(LARGEST_FILE).read_until(b'\n', bytes)? as u64 == LARGEST_FILE {
            return Err(std::io::Error::other("a line is longer than 1 GiB"));
        }
        Ok(self.reader.fill_buf()?.is_empty())
    }

    fn read_rest(&mut self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        if !std::mem::replace(&mut self.is_finished, true) {
            read_rest(&mut self.reader, bytes, &self.name)?;
        }
        Ok(())
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<(String, Storage), Error> {
        Storage::decode(bytes, self.options.encoding, &self.name, self.before.lines)
    }

    /// A choice of speakers that matches nobody in the whole file is a mistake.
    fn check_speakers(&mut self, document: &Document) -> Result<(), Error> {
        if self.options.speakers.is_empty() {
            return Ok(());
        }
        let unchosen = document.file.iter().flat_map(|file| &file.unchosen).map(|(_, u)| u);
        self.speakers
            .extend(unchosen.chain(&document.utterances).filter_map(|u| u.speaker.clone()));
        let is_chosen = |name: &String| read::is_among(name, &self.options.speakers);
        if self.is_finished && !self.speakers.iter().any(is_chosen) {
            let known = self.speakers.iter().map(String::as_str);
            return Err(document.error(read::none_named(
                "speaker",
                &self.options.speakers[0],
                known,
            )));
        }
        Ok(())
    }
}

impl Iterator for Parts<'_> {
    type Item = Result<Document, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.is_finished).then(|| self.read_part(false).inspect_err(|_| self.is_finished = true))
    }
}
