//! Files that are written whole or not at all, and never over an input.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::Error;

const LOCK: &str = "lock";

/// A place where a file can be written.
#[derive(Clone, Debug)]
pub struct Destination {
    name: PathBuf,
    /// With links followed, since a rename would replace the link itself.
    real: PathBuf,
}

impl Destination {
    pub(crate) const IS_INPUT: &str =
        "this is an input, which is never overwritten; choose another name";

    /// Checks that `path` is in a folder that exists, and is none of `inputs` under any name.
    /// The input `-` is the file that standard input comes from.
    ///
    /// # Errors
    /// If it is, or is something other than a file.
    pub fn new<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::in_file(path, cause));
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return refuse("the output must be a file");
        }
        if inputs.into_iter().any(|input| is_same_file(input, path)) {
            return refuse(Self::IS_INPUT);
        }
        let in_real_folder = |_| {
            let path = std::path::absolute(path)?;
            let folder = path.parent().unwrap_or(&path).canonicalize()?;
            std::io::Result::Ok(folder.join(path.file_name().unwrap_or_default()))
        };
        match path.canonicalize().or_else(in_real_folder) {
            Ok(real) => Ok(Self { name: path.to_owned(), real }),
            Err(_) => refuse("its folder does not exist"),
        }
    }

    /// Whether both would write one file, on a file system that ignores letter case too.
    pub fn collides_with(&self, other: &Self) -> bool {
        self.real.as_os_str().eq_ignore_ascii_case(&other.real)
    }

    /// Removes the file that is there, if any.
    ///
    /// # Errors
    /// If that fails.
    pub fn clear(&self) -> Result<(), Error> {
        let removed = if self.real.exists() { std::fs::remove_file(&self.real) } else { Ok(()) };
        removed.map_err(|cause| self.named(cause.into()))
    }

    /// Writes a small file.
    ///
    /// # Errors
    /// If that fails.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        self.fill(|file| Ok(file.write_all(bytes)?))
    }

    pub(crate) fn fill(
        &self,
        write: impl FnOnce(&mut AtomicWriteFile) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let attempt = || {
            let mut file = AtomicWriteFile::open(&self.real)?;
            write(&mut file)?;
            Ok(file.commit()?)
        };
        attempt().map_err(|error| self.named(error))
    }

    /// Lets another program write the file in a hidden folder, which it can use for more.
    pub(crate) fn fill_by_name(
        &self,
        write: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let attempt = || {
            let beside = self.real.parent().unwrap_or(&self.real);
            let mut hasher = DefaultHasher::new();
            self.real.file_name().hash(&mut hasher);
            let prefix = format!(".yodomi-{:016x}-", hasher.finish());
            remove_abandoned(beside, &prefix);
            let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(beside)?;
            let _lock = lock(folder.path())?;
            let unfinished = folder.path().join("unfinished").with_extension(self.extension());
            write(&unfinished)?;
            Ok(std::fs::rename(unfinished, &self.real)?)
        };
        attempt().map_err(|error| self.named(error))
    }

    pub(crate) fn name(&self) -> &Path {
        &self.name
    }

    pub(crate) fn extension(&self) -> String {
        extension(&self.name)
    }

    fn named(&self, error: Error) -> Error {
        match error {
            Error::Write(cause) => {
                Error::in_file(&self.name, format!("cannot be written: {cause}"))
            }
            other => other,
        }
    }
}

/// Whether `output` is the file `input`, or for `-` the one that standard input comes from.
fn is_same_file(input: &Path, output: &Path) -> bool {
    // Opening a named pipe would wait for its other end.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = if input == Path::new("-") { Handle::stdin().ok() } else { handle(input) };
    input.is_some() && input == handle(output)
}

/// Marks a folder as in use for as long as the result is open, which ends with the process.
fn lock(folder: &Path) -> std::io::Result<File> {
    // It gets its name only once it is locked. Some cluster file systems have no locks.
    let file = tempfile::NamedTempFile::new_in(folder)?;
    let _ = file.as_file().lock();
    Ok(file.persist(folder.join(LOCK))?)
}

/// Removes the folders that killed runs left, and not those of runs that are still at work.
fn remove_abandoned(beside: &Path, prefix: &str) {
    for entry in beside.read_dir().into_iter().flatten().flatten() {
        let is_free = || {
            let lock = File::options().write(true).open(entry.path().join(LOCK));
            lock.is_ok_and(|lock| lock.try_lock().is_ok())
        };
        if entry.file_name().to_string_lossy().starts_with(prefix) && is_free() {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// The extension of `path` in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
