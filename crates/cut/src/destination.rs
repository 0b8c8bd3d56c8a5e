//! Files that are written whole or not at all, and never over an input.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::Error;

/// A place where a file can be written.
#[derive(Clone, Debug)]
pub struct Destination {
    name: PathBuf,
    /// With links followed, since a rename would replace the link itself.
    real: PathBuf,
}

impl Destination {
    /// Checks that `path` is in a folder that exists, and is none of `inputs` under any name.
    ///
    /// # Errors
    /// If it is, or is something other than a file.
    pub fn new<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::in_file(path, cause));
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return refuse("the output must be a file");
        }
        let mut files = inputs.into_iter().filter(|input| input.is_file());
        if files.any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
            return refuse("this is an input, which is never overwritten; choose another name");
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
            // What a killed run left of this file.
            let entries = beside.read_dir().into_iter().flatten().flatten();
            for old in
                entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
            {
                let _ = std::fs::remove_dir_all(old.path());
            }
            let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(beside)?;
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

/// The extension of `path` in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
