//! Where results go.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;

/// Lets `write` fill the file at `path`, or standard output for `None` and `-`.
/// A file appears only once it is complete.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        let mut out = BufWriter::new(std::io::stdout().lock());
        write(&mut out)?;
        return Ok(out.flush()?);
    };
    let cannot_write = || format!("cannot write {}", path.display());
    let mut file = AtomicWriteFile::open(path).with_context(cannot_write)?;
    let mut out = BufWriter::new(&mut file);
    write(&mut out)?;
    out.flush().with_context(cannot_write)?;
    drop(out);
    file.commit().with_context(cannot_write)
}
