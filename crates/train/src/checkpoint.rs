//! Everything that training needs to go on, in one file that is replaced atomically.

use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde::{Deserialize, Serialize};
use yodomi_model::{Card, ModelFile, Storage, hash};
use yodomi_ops::{Matrix, Params};

use crate::data::{self, Set};
use crate::fit::Evaluation;
use crate::{Error, Job, Optimiser, Recipe};

pub(crate) const FILE_NAME: &str = "checkpoint.safetensors";
const SYSTEM: &str = "checkpoint";
/// The weights, the best epoch's weights, and the optimiser's two averages.
const PARTS: [&str; 4] = ["weights", "best", "first", "second"];

/// How far training has come.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Position {
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    /// The finished batches of the current epoch.
    pub batches: usize,
    /// Their summed loss and tokens.
    pub loss: f64,
    pub tokens: usize,
    pub steps: u64,
    /// One for each finished epoch.
    pub history: Vec<Epoch>,
}

/// Stands for whatever decides the weights.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    #[serde(rename = "fingerprint")]
    settings_and_data: String,
    /// The checksum of the model that training started from, if the checkpoint records it.
    start: Option<u32>,
}

impl Fingerprint {
    pub fn new<'a>(recipe: &Recipe, job: &Job, sets: impl Iterator<Item = &'a Set>) -> Self {
        Self {
            settings_and_data: format!(
                "{}# data {:x}",
                recipe.fingerprint(),
                data::fingerprint(sets)
            ),
            start: Some(hash::checksum(job.init.as_deref().unwrap_or_default())),
        }
    }

    fn matches(&self, stored: &Self) -> bool {
        self.settings_and_data == stored.settings_and_data
            && stored.start.is_none_or(|start| Some(start) == self.start)
    }
}

/// How one epoch went.
#[derive(Clone, Serialize, Deserialize)]
pub struct Epoch {
    /// The training loss per token.
    pub loss: f64,
    /// The scores after it.
    pub dev: Evaluation,
}

/// The finished epochs of the training in `directory`; none if it has no checkpoint.
///
/// # Errors
/// When the checkpoint is unreadable.
pub fn history(directory: &Path) -> Result<Vec<Epoch>, Error> {
    let path = &directory.join(FILE_NAME);
    let Some(bytes) = read(path)? else { return Ok(Vec::new()) };
    let position = ModelFile::parse(&bytes).and_then(|file| file.settings::<Position>(SYSTEM));
    Ok(position.map_err(|cause| Error::file(path, cause))?.history)
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    path.exists().then(|| std::fs::read(path)).transpose().map_err(|cause| Error::file(path, cause))
}

impl Position {
    /// The index of the epoch with the best dev score; the last of equals.
    pub fn best_epoch(&self) -> Option<usize> {
        // JSON can change a score's last bit, which must not break a tie in a resumed run.
        let score = |epoch: usize| self.history[epoch].dev.score as f32;
        (0..self.history.len()).max_by(|&a, &b| score(a).total_cmp(&score(b)))
    }
}

/// The state of training, apart from the current weights.
pub(crate) struct Checkpoint {
    pub position: Position,
    pub best: Vec<Matrix>,
    pub optimiser: Optimiser,
}

impl Checkpoint {
    pub fn write(&mut self, path: &Path, params: &Params) -> Result<(), Error> {
        let mut file = ModelFile::new(SYSTEM, Card::default());
        let [first, second] = self
            .optimiser
            .averages
            .each_ref()
            .map(|averages| averages.iter().map(Deref::deref).collect());
        let others: [Vec<&Matrix>; 3] = [self.best.iter().collect(), first, second];
        file.put_matrices(PARTS[0], params.iter(), Storage::F32);
        for (part, matrices) in PARTS[1..].iter().zip(others) {
            file.put_matrices(
                part,
                params.iter().map(|(name, _)| name).zip(matrices),
                Storage::F32,
            );
        }
        self.position.steps = self.optimiser.steps;
        file.put_settings(SYSTEM, &self.position)
            .and_then(|()| file.write(path))
            .map_err(|cause| Error::file(path, cause))
    }

    /// Takes up the state in the file, if there is one.
    pub fn resume(&mut self, path: &Path, params: &mut Params) -> Result<(), Error> {
        let Some(bytes) = read(path)? else { return Ok(()) };
        let unreadable = |cause| Error::file(path, cause);
        let file = ModelFile::parse(&bytes).map_err(unreadable)?;
        let position: Position = file.settings(SYSTEM).map_err(unreadable)?;
        if !self.position.fingerprint.matches(&position.fingerprint) {
            let cause = "this checkpoint was made with other settings or data, or from another --init; choose another output directory, or delete it to start again";
            return Err(Error::file(path, cause));
        }
        if position.steps.max(position.tokens as u64) > 1 << 60 {
            return Err(Error::file(path, "it is damaged: no training has come so far"));
        }
        let names: Vec<String> = params.iter().map(|(name, _)| name.to_owned()).collect();
        let [first, second] = &mut self.optimiser.averages;
        let targets: [Vec<&mut Matrix>; 4] = [
            params.values_mut().collect(),
            self.best.iter_mut().collect(),
            first.iter_mut().map(DerefMut::deref_mut).collect(),
            second.iter_mut().map(DerefMut::deref_mut).collect(),
        ];
        for (part, targets) in PARTS.into_iter().zip(targets) {
            let mut stored = file.matrices(part).map_err(unreadable)?;
            for (name, target) in names.iter().zip(targets) {
                let fits = |matrix: &Matrix| {
                    (matrix.rows(), matrix.cols()) == (target.rows(), target.cols())
                };
                *target = stored
                    .remove(name)
                    .filter(fits)
                    .ok_or_else(|| Error::file(path, format!("\"{part}/{name}\" is damaged")))?;
            }
        }
        self.optimiser.steps = position.steps;
        self.position = position;
        log::info!(
            "resuming after {} epochs and {} batches",
            self.position.history.len(),
            self.position.batches
        );
        Ok(())
    }
}
