//! Reading and writing whole text files.

use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use yodomi_transcript::encoding::decode;

use crate::{Error, Result};

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    decode(&bytes, None).map_err(|cause| Error::content(path, cause))
}

pub(crate) fn write_text(path: &Path, text: &str) -> Result<()> {
    let mut file = AtomicWriteFile::open(path).map_err(Error::io(path))?;
    file.write_all(text.as_bytes()).and_then(|()| file.commit()).map_err(Error::io(path))
}

/// The lines that are not blank, trimmed, each with its number from 1.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(line_end).map(str::trim)).filter(|(_, line)| !line.is_empty())
}
