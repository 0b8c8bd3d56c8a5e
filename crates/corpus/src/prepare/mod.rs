//! Turning corpora, as distributed, into data directories. `docs/corpora.md` gives the rules.

pub mod ami;
pub mod csj;
pub mod disfl_qa;
mod draft;
pub mod earnings22;
pub mod hazumi;
pub mod own;
pub mod primock57;
pub mod swbd;
pub mod swbd_asr;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::{DataDir, Error, Result};

/// The set of speech in which nobody has marked the repairs.
const UNLABELLED: &str = "unlabelled";

/// A corpus, divided into its sets.
#[derive(Debug, Default)]
pub struct Prepared {
    /// Each set by its name, such as `train`.
    pub sets: BTreeMap<&'static str, DataDir>,
    /// How often each kind of thing was dropped or mended.
    pub notes: BTreeMap<&'static str, usize>,
    /// The files that could not be read, and are left out.
    pub failures: Vec<Error>,
}

impl Prepared {
    /// Reads the parts of a corpus in parallel. One that fails does not stop the others.
    fn collect<T: Sync>(parts: &[T], read: impl Fn(&T, &mut Self) -> Result<()> + Sync) -> Self {
        let read_part = |part| {
            let mut prepared = Self::default();
            read(part, &mut prepared).map(|()| prepared)
        };
        let mut whole = Self::default();
        for part in parts.par_iter().map(read_part).collect::<Vec<_>>() {
            match part {
                Ok(part) => {
                    part.sets.into_iter().for_each(|(name, data)| whole.set(name).append(data));
                    part.notes.into_iter().for_each(|(what, count)| whole.note(what, count));
                }
                Err(error) => whole.failures.push(error),
            }
        }
        whole
    }

    fn set(&mut self, name: &'static str) -> &mut DataDir {
        let annotated = name != UNLABELLED;
        self.sets.entry(name).or_insert_with(|| DataDir { annotated, ..DataDir::default() })
    }

    fn unlabelled(&mut self) -> &mut DataDir {
        self.set(UNLABELLED)
    }

    fn note(&mut self, what: &'static str, count: usize) {
        if count > 0 {
            *self.notes.entry(what).or_default() += count;
        }
    }
}

/// The files under a folder that are not hidden, in the order of their paths.
fn files_under(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|cause| Error::content(root, cause))?;
        if entry.file_type().is_file() && !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The files under some folders, by their names in lower case. Corpora come in many layouts, but
/// keep their file names.
struct Files(BTreeMap<String, PathBuf>);

impl Files {
    fn under<'a>(roots: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let mut files = BTreeMap::new();
        for root in roots {
            for path in files_under(root)? {
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                files.entry(name).or_insert(path);
            }
        }
        Ok(Self(files))
    }

    fn get(&self, name: &str) -> Option<&Path> {
        self.0.get(&name.to_lowercase()).map(PathBuf::as_path)
    }

    /// The files whose names end in `suffix`, each with the rest of its name.
    fn with_suffix(&self, suffix: &str) -> impl Iterator<Item = (&str, &Path)> {
        self.0.iter().filter_map(move |(name, path)| Some((name.strip_suffix(suffix)?, &**path)))
    }

    /// The same, where there must be some.
    fn ending_in(&self, suffix: &str, source: &Path) -> Result<Vec<(&str, &Path)>> {
        let found: Vec<_> = self.with_suffix(suffix).collect();
        if found.is_empty() {
            return Err(Error::content(source, format!("found no *{suffix} files in it")));
        }
        Ok(found)
    }
}
