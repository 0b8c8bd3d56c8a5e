//! The candidate lists that jobs on a cluster leave for the training of a channel's reranker.

use std::path::PathBuf;

use yodomi_channel::rerank::Example;
use yodomi_model::{Card, ModelFile, hash, tables};

use crate::data::{self, Set};
use crate::{Error, Job, Recipe};

const PART: &str = "fold";
const FINGERPRINT: &str = "made-from";

pub(crate) struct FoldStore {
    directory: PathBuf,
    /// Stands for the release, the settings and the data.
    fingerprint: String,
}

impl FoldStore {
    pub fn new(recipe: &Recipe, job: &Job, train: &[Set]) -> Self {
        let notes = train.iter().flat_map(|set| {
            let notes = set
                .data
                .utterances
                .iter()
                .map(|u| [u.recording.as_ref(), u.speaker.as_ref(), set.data.pos.get(&u.id)]);
            notes.flatten().flatten().map(|note| hash::checksum(note.as_bytes()))
        });
        let data = notes.fold(data::fingerprint(train.iter()), hash::extend);
        let fingerprint =
            format!("{} {data:x} {}", env!("CARGO_PKG_VERSION"), recipe.fingerprint());
        Self { directory: job.output.join("folds"), fingerprint }
    }

    /// A fold's lists, unless they are missing, damaged or outdated, and so must be made again.
    pub fn read(&self, fold: usize) -> Option<Vec<Example>> {
        let bytes = std::fs::read(self.path(fold)).ok()?;
        let file = ModelFile::parse(&bytes).ok()?;
        if file.settings::<String>(FINGERPRINT).ok()? != self.fingerprint {
            return None;
        }
        tables::load(&file, PART).ok().inspect(|_| log::info!("read {}", self.path(fold).display()))
    }

    pub fn write(&self, fold: usize, examples: &[Example]) -> Result<(), Error> {
        let (path, mut file) = (self.path(fold), ModelFile::new(PART, Card::default()));
        std::fs::create_dir_all(&self.directory).map_err(|cause| Error::file(&path, cause))?;
        tables::store(&examples, &mut file, PART)
            .and_then(|()| file.put_settings(FINGERPRINT, &self.fingerprint))
            .and_then(|()| file.write(&path))
            .map_err(|cause| Error::file(&path, cause))
    }

    fn path(&self, fold: usize) -> PathBuf {
        self.directory.join(format!("{}.safetensors", fold + 1))
    }
}
