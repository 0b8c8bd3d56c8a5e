//! Labelling a data directory with a teacher's probabilities, or finding its mistakes there.

use std::collections::HashMap;
use std::path::Path;

use indicatif::ProgressBar;
use rayon::prelude::*;
use yodomi_corpus::{DataDir, SoftLabel};
use yodomi_model::{Detector, Input, ModelFile};
use yodomi_ops::Precision;
use yodomi_tagger::{Analysis, Probabilities, Tagger};
use yodomi_transcript::{Kind, Utterance, bracket};

use crate::{Error, Mistakes, batches, mistakes};

const BATCH_TOKENS: usize = 600;

/// One tagger, or several whose probabilities are averaged. It reads text and word times.
#[derive(Default)]
pub struct Teacher(Vec<Tagger>);

impl Teacher {
    /// Adds the tagger in the model file `name`, whose contents are `bytes`.
    ///
    /// # Errors
    /// When the file is damaged or has no tagger.
    pub fn add(&mut self, name: &Path, bytes: &[u8]) -> Result<(), Error> {
        let load = |file| Tagger::load(&file, Tagger::NAME, Precision::Int8);
        let tagger = ModelFile::parse(bytes).and_then(load);
        self.0.push(tagger.map_err(|cause| Error::file(name, cause))?);
        Ok(())
    }

    /// Gives `data`, which was read from `path`, soft labels. If it has no annotations, it also gets
    /// the most likely ones, which say where each repair is.
    ///
    /// # Errors
    /// When it is in a language that a tagger does not know.
    pub fn label(&self, path: &Path, data: &mut DataDir) -> Result<(), Error> {
        self.check_language(path, data)?;
        let marked = std::mem::replace(&mut data.annotated, true);
        let batches = batches::in_order(&mut data.utterances, BATCH_TOKENS, |u| u.tokens.len());
        let bar = ProgressBar::new(batches.len() as u64);
        let labelled = batches.into_par_iter().flat_map_iter(|mut batch| {
            bar.inc(1);
            self.label_batch(&mut batch, marked)
        });
        data.soft = labelled.collect();
        bar.finish_and_clear();
        Ok(())
    }

    /// Leaves in `data`, which was read from `path`, only the utterances that the first tagger
    /// gets wrong or nearly so, and the share `others` of the rest.
    ///
    /// # Errors
    /// When it has no annotations, or is in a language that the tagger does not know.
    pub fn mine(&self, path: &Path, data: &mut DataDir, others: f32) -> Result<Mistakes, Error> {
        self.check_language(path, data)?;
        let Some(tagger) = self.0.first().filter(|_| data.annotated) else {
            return Err(Error::file(path, "it has no annotations file to compare the model with"));
        };
        // Utterances of like length make faster batches.
        let mut by_length = Vec::from_iter(&data.utterances);
        by_length.sort_by_key(|utterance| utterance.tokens.len());
        let batches = batches::in_order(by_length, BATCH_TOKENS, |u| u.tokens.len());
        let mined = batches.par_iter().map(|batch| mistakes::mine(tagger, batch, others));
        let (kept, counts): (Vec<Vec<Utterance>>, Vec<Mistakes>) = mined.unzip();
        let mut kept: HashMap<_, _> =
            kept.into_iter().flatten().map(|u| (u.id.clone(), u)).collect();
        data.utterances = data.utterances.iter().filter_map(|u| kept.remove(&u.id)).collect();
        Ok(counts.into_iter().sum())
    }

    fn check_language(&self, path: &Path, data: &DataDir) -> Result<(), Error> {
        let mut languages = data.utterances.iter().filter_map(|u| Some((&u.id, u.lang?)));
        match languages.find(|(_, lang)| self.0.iter().any(|tagger| tagger.lang() != *lang)) {
            Some((id, _)) => {
                Err(Error::file(path, format!("{id} is not in the teacher's language")))
            }
            None => Ok(()),
        }
    }

    fn label_batch(
        &self,
        batch: &mut [&mut Utterance],
        marked: bool,
    ) -> Vec<(String, Vec<SoftLabel>)> {
        let inputs: Vec<_> =
            batch.iter().map(|utterance| Input { utterance, frames: None }).collect();
        let opinions: Vec<_> = self.0.iter().map(|tagger| tagger.analyse(&inputs)).collect();
        let conclude = |index: usize| {
            let analyses: Vec<&Analysis<'_>> = opinions.iter().map(|all| &all[index]).collect();
            let mean = mean_probabilities(&analyses);
            let spans = analyses.first().filter(|_| !marked).map(|first| {
                let edits = mean.iter().map(|word| word[first.edit_kind() as usize] > 0.5);
                first.labelling_with(&edits.collect::<Vec<_>>()).disfluencies
            });
            (soft_labels(&mean), spans)
        };
        let conclusions: Vec<_> = (0..batch.len()).map(conclude).collect();
        let labelled = batch.iter_mut().zip(conclusions).map(|(utterance, (soft, spans))| {
            if let Some(spans) = spans {
                utterance.disfluencies = spans;
                bracket::settle(utterance);
            }
            (utterance.id.clone(), soft)
        });
        labelled.collect()
    }
}

fn mean_probabilities(analyses: &[&Analysis<'_>]) -> Vec<Probabilities> {
    let mut mean: Vec<Probabilities> = Vec::new();
    for own in analyses.iter().map(|analysis| analysis.probabilities()) {
        mean.resize(own.len(), Probabilities::default());
        let pairs = mean.as_flattened_mut().iter_mut().zip(own.as_flattened());
        pairs.for_each(|(sum, p)| *sum += p / analyses.len() as f32);
    }
    mean
}

/// To two places, and without the zeros.
fn soft_labels(words: &[Probabilities]) -> Vec<SoftLabel> {
    let labels = words.iter().enumerate().flat_map(|(token, word)| {
        let rounded = word.map(|p| (p.min(1.0) * 100.0).round() / 100.0);
        Kind::ALL.into_iter().zip(rounded).map(move |(kind, p)| SoftLabel { token, kind, p })
    });
    labels.filter(|label| label.p > 0.0).collect()
}
