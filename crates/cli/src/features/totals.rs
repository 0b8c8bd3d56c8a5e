//! Finishing a data directory's features, from one run or from the shards of several.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use yodomi_features::kaldi;
use yodomi_features::{CmvnStats, Kind, Settings};

use super::{write_archive, write_text};
use crate::merge::{ShardFile, is_count};

pub const ARCHIVE: &str = "feats.ark";

/// The sums of one speaker's frames in one recording. They are added up in the order of the
/// recordings, whichever job made them, so that the last bits never differ.
#[derive(Serialize, Deserialize)]
pub struct Sums {
    pub speaker: String,
    /// One of its utterances, for messages.
    pub utterance: String,
    pub sample_rate: u32,
    pub stats: CmvnStats,
}

/// What a shard says of the archive beside it.
#[derive(Serialize, Deserialize)]
pub struct Partial {
    pub kind: Kind,
    /// Each entry's key, and the size of its matrix.
    pub entries: Vec<(String, u64)>,
    pub sums: Vec<Sums>,
    pub failures: usize,
}

impl Partial {
    fn is_sound(&self) -> bool {
        is_count(self.failures)
            && self.sums.iter().all(|sums| sums.stats.has_columns(self.kind.columns()))
    }
}

/// Each speaker's sums.
#[derive(Default)]
pub struct Totals {
    speakers: BTreeMap<String, CmvnStats>,
    /// An utterance, and the rate that all must share.
    first: Option<(String, u32)>,
}

impl Totals {
    pub fn add(&mut self, Sums { speaker, utterance, sample_rate, stats }: Sums) -> Result<()> {
        let (first, rate) = self.first.get_or_insert_with(|| (utterance.clone(), sample_rate));
        ensure!(
            sample_rate == *rate,
            "{first} is sampled at {rate} Hz but {utterance} at {sample_rate} Hz, so their features \
             would not be comparable; choose one rate with --sample-rate"
        );
        self.speakers
            .entry(speaker)
            .or_insert_with(|| CmvnStats::new(stats.columns()))
            .merge(&stats);
        Ok(())
    }

    /// Writes what goes with a directory's new archive. Its `script` comes last, since a directory
    /// has features only once it has that file.
    pub fn finish(self, directory: &Path, kind: Kind, script: &str) -> Result<()> {
        let statistics = write_archive(&directory.join("cmvn.ark"), |archive| {
            for (speaker, stats) in &self.speakers {
                archive.begin(speaker)?;
                kaldi::write_matrix(archive, &stats.to_matrix())?;
            }
            Ok(())
        })?;
        write_text(&directory.join("cmvn.scp"), &statistics)?;
        if let Some((_, sample_rate)) = self.first {
            write_text(&directory.join(Settings::FILE), &Settings { kind, sample_rate }.to_toml())?;
        }
        write_text(&directory.join("feats.scp"), script)
    }
}

/// Joins the shards' archives into the features of the directory that they lie in.
pub fn merge(files: &[ShardFile]) -> Result<()> {
    let directory = files[0].path.parent().unwrap_or(Path::new(""));
    let (mut totals, mut kind, mut failures) = (Totals::default(), None, 0);
    let script = write_archive(&directory.join(ARCHIVE), |archive| {
        for file in files {
            let fits = |own: &Partial| own.kind == *kind.get_or_insert(own.kind) && own.is_sound();
            let partial = file.read_if(fits)?;
            let path = file.path.with_extension("ark");
            let source =
                File::open(&path).and_then(|source| archive.append(source, &partial.entries));
            source.with_context(|| format!("cannot copy {}", path.display()))?;
            partial.sums.into_iter().try_for_each(|sums| totals.add(sums))?;
            failures += partial.failures;
        }
        ensure!(!archive.is_empty(), "{}: no utterance gave features", directory.display());
        Ok(())
    })?;
    totals.finish(directory, kind.context("no shards")?, &script)?;
    report(failures)
}

pub fn report(failures: usize) -> Result<()> {
    ensure!(failures == 0, "the features of {failures} utterances failed; the rest are written");
    Ok(())
}
