//! The data directories of a job. Their text is in memory; their features stay on disk.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use yodomi_corpus::DataDir;
use yodomi_features::{FeatureStore, Kind};
use yodomi_model::Input;
use yodomi_model::hash;
use yodomi_ops::Matrix;
use yodomi_transcript::{Lang, Utterance};

use crate::{Error, batches};

const BATCH_TOKENS: usize = 1000;

/// One data directory, without its empty utterances.
pub(crate) struct Set {
    pub path: PathBuf,
    pub data: DataDir,
    features: Option<FeatureStore>,
}

impl Set {
    /// Opens annotated directories, and with `listen` the features of those that have audio.
    pub fn open_all(paths: &[PathBuf], listen: bool) -> Result<Vec<Set>, Error> {
        paths.iter().map(|path| Set::open(path, listen, false)).collect()
    }

    /// The same, for a system that can also learn from soft labels alone.
    pub fn open_taught(paths: &[PathBuf], listen: bool) -> Result<Vec<Set>, Error> {
        paths.iter().map(|path| Set::open(path, listen, true)).collect()
    }

    fn open(path: &Path, listen: bool, soft: bool) -> Result<Set, Error> {
        let mut data = DataDir::read(path)?;
        let only_soft = soft && !data.annotated && !data.soft.is_empty();
        data.utterances.retain(|utterance| {
            !utterance.tokens.is_empty() && (!only_soft || data.soft.contains_key(&utterance.id))
        });
        if data.utterances.is_empty() {
            return Err(Error::file(path, "it has no words"));
        }
        if !data.annotated && !only_soft {
            return Err(Error::file(
                path,
                "it has no annotations file, so there is nothing to learn from or score against",
            ));
        }
        let has_features = FeatureStore::exists(path);
        if listen && !has_features && !data.audio.is_empty() {
            let cause = format!(
                "it has audio but no features; run `yodomi features {} --kind full`",
                path.display()
            );
            return Err(Error::file(path, cause));
        }
        let features = (listen && has_features).then(|| FeatureStore::open(path)).transpose()?;
        Ok(Set { path: path.to_owned(), data, features })
    }

    /// Fails if it has features of another kind than a model hears, which may be `pretrained`.
    pub fn check_features(&self, pretrained: bool) -> Result<(), Error> {
        let (kind, name) =
            if pretrained { (Kind::Wav2vec2, "wav2vec2") } else { (Kind::Full, "full") };
        if self.features.as_ref().is_some_and(|features| features.settings().kind != kind) {
            return Err(Error::file(
                &self.path,
                format!("the tagger needs features made with --kind {name}"),
            ));
        }
        Ok(())
    }

    /// A short name for logs: the last two parts of its path.
    pub fn name(&self) -> String {
        let mut parts: Vec<_> =
            self.path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect();
        parts.reverse();
        parts.join("/")
    }

    pub fn has_frames(&self, utterance: &Utterance) -> bool {
        self.features.as_ref().is_some_and(|features| features.contains(&utterance.id))
    }

    /// Runs `work` on batches of its utterances with their frames, and joins the results in order.
    pub fn map_batches<T: Send>(
        &self,
        work: impl Fn(&[Input<'_>]) -> Vec<T> + Sync,
    ) -> Result<Vec<T>, Error> {
        let run = |batch: Vec<&Utterance>| {
            let frames: Vec<Option<Matrix>> =
                batch.iter().map(|utterance| self.frames(utterance)).collect::<Result<_, _>>()?;
            let inputs: Vec<Input<'_>> = batch
                .iter()
                .zip(&frames)
                .map(|(utterance, frames)| Input { utterance, frames: frames.as_ref() })
                .collect();
            Ok(work(&inputs))
        };
        let batches = batches::in_order(&self.data.utterances, BATCH_TOKENS, |utterance| {
            utterance.tokens.len()
        });
        let results: Vec<Vec<T>> =
            batches.into_par_iter().map(run).collect::<Result<_, Error>>()?;
        Ok(results.into_iter().flatten().collect())
    }

    /// An utterance's normalised frames, if it has any.
    pub fn frames(&self, utterance: &Utterance) -> Result<Option<Matrix>, Error> {
        let Some(features) = self.features.as_ref().filter(|_| self.has_frames(utterance)) else {
            return Ok(None);
        };
        let frames = features.normalised(&utterance.id, utterance.speaker_or_id())?;
        Ok(Some(Matrix::new(frames.len(), frames.columns(), frames.into_vec())))
    }
}

/// The language of most of the utterances.
pub(crate) fn language(sets: &[Set]) -> Lang {
    let count = |lang| {
        sets.iter()
            .flat_map(|set| &set.data.utterances)
            .filter(|utterance| utterance.lang == Some(lang))
            .count()
    };
    if count(Lang::Ja) > count(Lang::En) { Lang::Ja } else { Lang::En }
}

/// The one sample rate behind the sets' features, if any has them.
pub(crate) fn sample_rate<'a>(sets: impl Iterator<Item = &'a Set>) -> Result<Option<u32>, Error> {
    let mut rates =
        sets.filter_map(|set| Some((set, set.features.as_ref()?.settings().sample_rate)));
    let Some((first, rate)) = rates.next() else { return Ok(None) };
    match rates.find(|&(_, other)| other != rate) {
        None => Ok(Some(rate)),
        Some((set, other)) => {
            let cause = format!(
                "its features are of {other} Hz audio and those of {} of {rate} Hz; make them again with one --sample-rate",
                first.path.display()
            );
            Err(Error::file(&set.path, cause))
        }
    }
}

/// Changes whenever the sets' words, spans or soft labels do.
pub(crate) fn fingerprint<'a>(sets: impl Iterator<Item = &'a Set>) -> u64 {
    let utterances = sets.flat_map(|set| set.data.utterances.iter().map(move |u| (set, u)));
    let numbers = utterances.flat_map(|(set, utterance)| {
        let spans = utterance
            .disfluencies
            .iter()
            .flat_map(|span| [span.kind as usize, span.bytes.start, span.bytes.end]);
        let soft = set.data.soft.get(&utterance.id).into_iter().flatten();
        let soft = soft.flat_map(|label| [label.token, label.p.to_bits() as usize]);
        utterance.text.bytes().map(usize::from).chain(spans).chain(soft)
    });
    numbers.fold(0, |state, number| hash::extend(state, number as u32))
}
