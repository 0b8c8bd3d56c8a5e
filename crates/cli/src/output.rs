//! Where results go.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::write::GzEncoder;
use same_file::Handle;
use yodomi_audio::is_recording;

/// Large writes let the system give a file its memory in large pieces.
const FILE_BUFFER_BYTES: usize = 1 << 20;

/// Lets `write` fill the file at `path`, or standard output for `None` and `-`.
/// A file appears only once it is complete, and is compressed if its name ends in `.gz`.
/// It never replaces a recording.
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
    // A rename would replace a device, a pipe or a link, instead of writing to it.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return write(&mut File::options().write(true).open(path).with_context(cannot_write)?);
    }
    ensure!(!is_recording(path), "{} is a recording, which text never overwrites", path.display());
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = AtomicWriteFile::open(target).with_context(cannot_write)?;
    let mut out = BufWriter::with_capacity(FILE_BUFFER_BYTES, &mut file);
    if is_gzip(path) {
        let mut compressed = GzEncoder::new(&mut out, Compression::default());
        write(&mut compressed)?;
        compressed.finish().with_context(cannot_write)?;
    } else {
        write(&mut out)?;
    }
    out.flush().with_context(cannot_write)?;
    drop(out);
    file.commit().with_context(cannot_write)
}

/// Whether a file's name says that it is compressed.
pub fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// An input, and if it is a data directory its tables.
fn files_of(input: &Path) -> Vec<PathBuf> {
    let entries = input.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_table = |path: &PathBuf| {
        path.extension().is_none_or(|extension| {
            ["scp", "ctm", "ark", "toml", "safetensors"].iter().any(|table| extension == *table)
        })
    };
    entries.filter(is_table).chain([input.to_owned()]).collect()
}

/// Fails if an output is one of the inputs, under any name or as standard input.
pub fn protect_inputs<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let real = |path: &PathBuf| path.canonicalize().ok().filter(|path| path.is_file());
    let inputs: Vec<_> = inputs.into_iter().flat_map(|input| files_of(input)).collect();
    let standard =
        inputs.iter().find(|&input| input == Path::new("-")).and_then(|_| Handle::stdin().ok());
    let inputs: HashSet<_> = inputs.iter().filter_map(real).collect();
    let is_input = |output: PathBuf| {
        inputs.contains(&output) || standard.is_some() && Handle::from_path(output).ok() == standard
    };
    for output in outputs {
        ensure!(
            !real(output).is_some_and(is_input),
            "{} is an input; only clean --in-place overwrites one",
            output.display()
        );
    }
    Ok(())
}
