//! Reading and writing whole text files.

use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use yodomi_formats::Encoding;
use yodomi_transcript::encoding::decode;

use crate::{Error, Result};

pub(crate) fn read_text(path: &Path) -> Result<String> {
    read_encoded(path, None)
}

pub(crate) fn read_encoded(path: &Path, encoding: Option<&'static Encoding>) -> Result<String> {
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    decode(&bytes, encoding).map_err(|cause| Error::content(path, cause))
}

pub(crate) fn write_text(path: &Path, text: &str) -> Result<()> {
    let mut file = AtomicWriteFile::open(path).map_err(Error::io(path))?;
    file.write_all(text.as_bytes()).and_then(|()| file.commit()).map_err(Error::io(path))
}

/// Writes a file or, if there is nothing to write, removes any older one.
pub(crate) fn replace_or_remove(path: &Path, text: &str) -> Result<()> {
    match text {
        "" if path.exists() => std::fs::remove_file(path).map_err(Error::io(path)),
        "" => Ok(()),
        _ => write_text(path, text),
    }
}

/// Removes the hidden copies of the files `names` that runs left in `directory` when they were
/// killed while saving. A job that is preempted again and again would pile them up.
pub fn sweep(directory: &Path, names: &[&str]) {
    for entry in directory.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        // `atomic_write_file` names them `.NAME.XXXXXX`.
        let parts = name.to_str().and_then(|name| name.strip_prefix('.')?.rsplit_once('.'));
        if parts.is_some_and(|(name, random)| names.contains(&name) && random.len() == 6) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// The lines that are not blank, trimmed, each with its number from 1.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(line_end).map(str::trim)).filter(|(_, line)| !line.is_empty())
}
