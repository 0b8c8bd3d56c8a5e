//! Archives, from start to end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::matrix::read_matrix;
use crate::error::invalid;
use crate::{Error, Frames};

const MAX_KEY_BYTES: u64 = 1 << 12;

/// The entries of an archive, in order. It ends after the first error.
pub struct ArchiveReader {
    path: PathBuf,
    reader: Option<BufReader<File>>,
}

impl ArchiveReader {
    /// Opens an archive, binary or text.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::file(path))?;
        Ok(Self { path: path.to_owned(), reader: Some(BufReader::new(file)) })
    }
}

impl Iterator for ArchiveReader {
    type Item = Result<(String, Frames), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        let offset = reader.stream_position().unwrap_or(0);
        let entry = read_entry(&mut reader).transpose()?;
        self.reader = entry.is_ok().then_some(reader);
        Some(entry.map_err(|cause| archive_error(&self.path, offset, cause)))
    }
}

fn read_entry(reader: &mut BufReader<File>) -> io::Result<Option<(String, Frames)>> {
    let mut key = Vec::new();
    while key.trim_ascii().is_empty() {
        key.clear();
        if reader.take(MAX_KEY_BYTES).read_until(b' ', &mut key)? == 0 {
            return Ok(None);
        }
    }
    let key = String::from_utf8_lossy(key.trim_ascii()).trim_start_matches('\u{feff}').to_owned();
    Ok(Some((key, read_matrix(reader)?)))
}

pub(super) fn archive_error(path: &Path, offset: u64, cause: io::Error) -> Error {
    let cause = match cause.kind() {
        io::ErrorKind::UnexpectedEof => invalid("the file ends before the matrix does"),
        _ => cause,
    };
    Error::Archive { path: path.to_owned(), offset, cause }
}

/// Writes an archive, and remembers where each matrix begins.
///
/// Call [`begin`](Self::begin), then write one matrix to it with
/// [`write_matrix`](super::write_matrix) or [`write_compressed`](super::write_compressed).
pub struct ArchiveWriter<W> {
    out: W,
    position: u64,
    offsets: Vec<(String, u64)>,
}

impl<W: Write> ArchiveWriter<W> {
    /// Starts an archive at the start of `out`.
    pub fn new(out: W) -> Self {
        Self { out, position: 0, offsets: Vec::new() }
    }

    /// Starts an entry.
    ///
    /// # Errors
    /// If the output fails, or the key is empty or has a space in it.
    pub fn begin(&mut self, key: &str) -> io::Result<()> {
        if key.is_empty() || key.contains(|c: char| c.is_ascii_whitespace()) {
            return Err(invalid(format!("{key:?} cannot be a key: it must be one word")));
        }
        write!(self, "{key} ")?;
        self.offsets.push((key.to_owned(), self.position));
        Ok(())
    }

    /// Whether it has no entry yet.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// Copies another archive, whose `entries` are each a key and the size of its matrix.
    ///
    /// # Errors
    /// If the output fails, or `source` holds other entries.
    pub fn append(&mut self, source: impl Read, entries: &[(String, u64)]) -> io::Result<()> {
        let mut source = BufReader::with_capacity(1 << 18, source);
        let mismatch = || invalid("it is cut off, or belongs to another run");
        for (key, bytes) in entries {
            let mut found = Vec::new();
            (&mut source).take(MAX_KEY_BYTES).read_until(b' ', &mut found)?;
            self.begin(key)?;
            if found.trim_ascii() != key.as_bytes()
                || io::copy(&mut (&mut source).take(*bytes), self)? != *bytes
            {
                return Err(mismatch());
            }
        }
        if source.fill_buf()?.is_empty() { Ok(()) } else { Err(mismatch()) }
    }

    /// The text of the script file for this archive, once it lies at `path`, sorted by key.
    pub fn into_script(mut self, path: &Path) -> String {
        self.offsets.sort();
        let line = |(key, offset): &(String, u64)| format!("{key} {}:{offset}\n", path.display());
        self.offsets.iter().map(line).collect()
    }
}

impl<W: Write> Write for ArchiveWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&written| self.position += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
