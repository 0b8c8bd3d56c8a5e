//! A file's bytes, decompressed, in whole lines and within the limits.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::read::MultiGzDecoder;

use crate::limits::{LARGEST_FILE, LONGEST_LINE, MOST_EXPANSION};

/// A part ends with the line that holds this byte,
const PART_BYTES: usize = 1 << 20;
/// or with this line: an empty one takes as much memory as a sentence.
const PART_LINES: usize = 1 << 16;
/// A part goes on for this many more bytes to reach a blank line, so that a paragraph stays whole.
const LONGEST_PARAGRAPH: usize = 1 << 14;
/// A file is held in memory up to this size before it is known to be within the limit.
const TRUSTED_BYTES: u64 = 1 << 26;
/// A gzip file up to this size is kept as it came.
const KEPT_GZIP_BYTES: u64 = 1 << 24;

/// Where reading stopped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stop {
    AfterLine,
    /// Within a line that is longer than [`LONGEST_LINE`].
    InLongLine,
    AtEnd,
}

pub(crate) struct Input<'a> {
    reader: Box<dyn BufRead + Send + 'a>,
    /// How many of the file's own bytes have been taken.
    taken: Arc<AtomicU64>,
    pub is_gzip: bool,
    /// All of a gzip file that is small enough.
    pub compressed: Option<Vec<u8>>,
}

impl<'a> Input<'a> {
    pub fn new(reader: impl BufRead + Send + 'a) -> Self {
        Self { reader: Box::new(reader), taken: Arc::default(), is_gzip: false, compressed: None }
    }

    /// Looks at the first bytes, and from then on decompresses if it must.
    pub fn begin(&mut self) -> io::Result<()> {
        let mut head = Vec::new();
        (&mut self.reader).take(2).read_to_end(&mut head)?;
        self.is_gzip = head == [0x1f, 0x8b];
        if self.is_gzip {
            (&mut self.reader).take(KEPT_GZIP_BYTES).read_to_end(&mut head)?;
            refuse_bomb(&head[..head.len().min(1 << 20)])?;
            self.compressed = self.reader.fill_buf()?.is_empty().then(|| head.clone());
        }
        let all =
            Cursor::new(head).chain(std::mem::replace(&mut self.reader, Box::new(io::empty())));
        self.reader = match self.is_gzip {
            true => Box::new(BufReader::new(MultiGzDecoder::new(Counted(all, self.taken.clone())))),
            false => Box::new(all),
        };
        Ok(())
    }

    /// How far into the file reading has come, now that it has given `bytes` more.
    pub fn advance(&mut self, bytes: usize) -> u64 {
        let own = if self.is_gzip { 0 } else { bytes as u64 };
        self.taken.fetch_add(own, Relaxed) + own
    }

    /// Appends a part's worth of whole lines.
    pub fn read_lines(&mut self, bytes: &mut Vec<u8>) -> io::Result<Stop> {
        let (full, mut line_start, mut lines) = (bytes.len() + PART_BYTES, bytes.len(), 0);
        let (mut latest_end, mut follows_blank) = (None, false);
        loop {
            let buffer = self.reader.fill_buf()?;
            let Some(&next) = buffer.first() else { return Ok(Stop::AtEnd) };
            let is_between_lines =
                line_start == bytes.len() && !(next == b'\n' && bytes.ends_with(b"\r"));
            if is_between_lines && (bytes.len() >= full || lines >= PART_LINES) {
                let latest_end = *latest_end.get_or_insert(bytes.len() + LONGEST_PARAGRAPH);
                if follows_blank || bytes.len() >= latest_end {
                    return Ok(Stop::AfterLine);
                }
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            if bytes.len() - line_start + length > LONGEST_LINE {
                return Ok(Stop::InLongLine);
            }
            bytes.extend_from_slice(&buffer[..length]);
            self.reader.consume(length);
            if end.is_some() {
                if !bytes.ends_with(b"\r\n") {
                    lines += 1;
                    follows_blank = bytes[line_start..].trim_ascii().is_empty();
                }
                line_start = bytes.len();
            }
        }
    }

    /// Appends all that is left. Much waits in a temporary file, so that refusing takes no memory.
    pub fn read_rest(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        if (&mut self.reader).take(TRUSTED_BYTES).read_to_end(bytes)? < TRUSTED_BYTES as usize {
            return Ok(());
        }
        let (mut spool, room) = (tempfile::tempfile()?, LARGEST_FILE - bytes.len() as u64);
        if io::copy(&mut (&mut self.reader).take(room + 1), &mut spool)? > room {
            return Err(too_large());
        }
        spool.rewind()?;
        spool.read_to_end(bytes).map(drop)
    }
}

pub(crate) fn too_large() -> io::Error {
    io::Error::other(
        "it is larger than 1 GiB, which only plain text, JSON lines and tables of many recordings may be",
    )
}

fn refuse_bomb(head: &[u8]) -> io::Result<()> {
    let most = MOST_EXPANSION << 20;
    // Any damage is reported when reading reaches it.
    match io::copy(&mut MultiGzDecoder::new(head).take(most), &mut io::sink()) {
        Ok(size) if size == most => Err(io::Error::other(format!(
            "one megabyte of it expands to {MOST_EXPANSION} or more, as no transcript does; \
             if that is meant, decompress it first"
        ))),
        _ => Ok(()),
    }
}

struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}
