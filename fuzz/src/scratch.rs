//! Files for the parsers that take a path.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// The line between the files of one input.
pub const SEPARATOR: &[u8] = b"\n====\n";

pub fn sections(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        let section = &input[..end.unwrap_or(input.len())];
        input = &input[end.map_or(input.len(), |end| end + SEPARATOR.len())..];
        Some(section)
    })
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A file for each section of the input that is not empty.
    pub fn with(names: &[&str], input: &[u8]) -> Self {
        let scratch = Self::new();
        for (name, section) in names.iter().zip(sections(input)).filter(|(_, s)| !s.is_empty()) {
            scratch.write(name, section);
        }
        scratch
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        if name.contains('/') {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        }
        std::fs::write(&path, content).unwrap();
        path
    }
}

/// A fixture of the ordinary tests.
pub fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(path)).unwrap()
}
