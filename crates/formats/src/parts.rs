//! Reading a file a part at a time.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs::Encoding;

use crate::document::Progress;
use crate::input::{Input, Stop, too_large};
use crate::limits::LARGEST_FILE;
use crate::source::lines;
use crate::storage::Storage;
use crate::{Document, Error, Format, ReadOptions, read, recordings};

/// A part of plain text grows to this size to hold the end of a block of code.
const LONGEST_CODE_BLOCK: usize = 1 << 22;
/// A part of a file with many recordings grows to this size to hold the end of one.
const LONGEST_RECORDING: usize = 1 << 26;

/// The documents that make up a file.
///
/// Plain text and JSON lines come about a megabyte at a time, so that a file of any size takes
/// flat memory. So do CTM, STM and Lhotse's lines, in whole recordings. Any other format comes as
/// one document. There is always at least one item.
pub struct Parts<'a> {
    input: Input<'a>,
    name: String,
    /// The user's options, and then what the first parts showed.
    options: ReadOptions,
    before: Progress,
    /// The size of the whole, if it is a file.
    bytes: Option<u64>,
    /// Lines that were read with the last part, and belong to the next.
    carried: Vec<u8>,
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
            input: Input::new(reader),
            name: name.to_owned(),
            options: options.clone(),
            before: Progress::default(),
            bytes: None,
            carried: Vec::new(),
            speakers: BTreeSet::new(),
            is_finished: false,
        }
    }

    pub(crate) fn whole(mut self) -> Result<Document, Error> {
        self.read_part(true)
    }

    fn read_part(&mut self, whole: bool) -> Result<Document, Error> {
        let is_first = self.before.lines == 0;
        if is_first {
            self.input.begin().map_err(|source| self.unreadable(source))?;
        }
        let (format, mut decoded) = self.read_text(whole)?;
        decoded.1.is_compressed = self.input.is_gzip;
        decoded.1.compressed = self.input.compressed.take().filter(|_| self.is_finished);
        self.options.format = Some(format);
        if !decoded.1.bytes.is_ascii() {
            self.options.encoding = Some(decoded.1.encoding);
        }
        let before = self.before;
        if !self.is_finished {
            self.before.lines += lines(&decoded.0).count();
        }
        self.before.bytes = self.input.advance(decoded.1.bytes.len());
        let mut document = Document::parse(&self.name, decoded, format, &self.options, before)?;
        document.extent = match self.bytes {
            _ if is_first && self.is_finished => Some(0.0..1.0),
            all => all
                .map(|all| before.bytes as f64 / all as f64..self.before.bytes as f64 / all as f64),
        };
        self.before.utterances += document.file.as_ref().map_or(0, |file| file.layout.pieces.len());
        self.check_speakers(&document)?;
        Ok(document)
    }

    /// The next lines, or all that are left if the format or the encoding cannot be divided.
    fn read_text(&mut self, whole: bool) -> Result<(Format, (String, Storage)), Error> {
        let mut bytes = std::mem::take(&mut self.carried);
        let mut stop = self.read_lines(&mut bytes)?;
        // Only where a line feed is one byte can bytes be divided before they are decoded.
        let encoding =
            Encoding::for_bom(&bytes).map(|(marked, _)| marked).or(self.options.encoding);
        let is_wide = encoding.is_some_and(|encoding| !encoding.is_ascii_compatible());
        if stop == Stop::InLongLine && !is_wide {
            let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 20)]);
            // A recogniser's JSON is often one line.
            if self.before.lines > 0 || read::is_line_by_line(self.format_of(&head)?, &head) {
                return Err(self.long_line(&bytes));
            }
        }
        if whole || is_wide || stop == Stop::InLongLine {
            self.read_rest(&mut bytes)?;
        }
        let mut decoded = self.decode(bytes)?;
        let format = self.format_of(&decoded.0)?;
        while !self.is_finished {
            let (text, Storage { bytes, .. }) = &mut decoded;
            if !read::is_made_of_lines(format, text) {
                self.read_rest(bytes)?;
            } else if format.is_running() {
                self.end_with_recording(format, bytes)?;
                return Ok((format, self.decode(decoded.1.bytes)?));
            } else if format == Format::Text
                && bytes.len() < LONGEST_CODE_BLOCK
                && read::text::count_fences(text) % 2 == 1
            {
                stop = self.read_lines(bytes)?;
                if stop == Stop::InLongLine {
                    return Err(self.long_line(bytes));
                }
            } else {
                break;
            }
            decoded = self.decode(decoded.1.bytes)?;
        }
        Ok((format, decoded))
    }

    /// Makes these lines end where a recording does, by reading on and carrying the excess over.
    fn end_with_recording(&mut self, format: Format, bytes: &mut Vec<u8>) -> Result<(), Error> {
        while !self.is_finished {
            if let Some(start) = recordings::start_of_last(format, bytes) {
                self.carried = bytes.split_off(start);
                break;
            }
            // Doubling keeps the searches linear.
            let enough = 2 * bytes.len();
            while !self.is_finished && bytes.len() < enough {
                if enough > LONGEST_RECORDING || self.read_lines(bytes)? == Stop::InLongLine {
                    self.read_rest(bytes)?;
                }
            }
        }
        Ok(())
    }

    fn format_of(&self, text: &str) -> Result<Format, Error> {
        Format::detect(text, &self.name, &self.options)
            .map_err(|fault| fault.in_file(&self.name, text, 0))
    }

    fn read_lines(&mut self, bytes: &mut Vec<u8>) -> Result<Stop, Error> {
        let stop = self.input.read_lines(bytes).map_err(|source| self.unreadable(source))?;
        self.is_finished = stop == Stop::AtEnd;
        Ok(stop)
    }

    fn read_rest(&mut self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        if self.bytes > Some(LARGEST_FILE) {
            return Err(self.unreadable(too_large()));
        }
        if !std::mem::replace(&mut self.is_finished, true) {
            self.input.read_rest(bytes).map_err(|source| self.unreadable(source))?;
        }
        Ok(())
    }

    fn unreadable(&self, source: std::io::Error) -> Error {
        Error::Read { name: self.name.clone(), source }
    }

    /// The complaint about the line that `bytes` end in.
    fn long_line(&self, bytes: &[u8]) -> Error {
        let line = self.before.lines + memchr::memchr_iter(b'\n', bytes).count() + 1;
        Error::Line { name: self.name.clone(), line, cause: "it is longer than 128 MiB".into() }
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
