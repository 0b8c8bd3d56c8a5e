//! `yodomi data`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use yodomi_corpus::{AudioSource, Bundle, DataDir};
use yodomi_formats::{Output, Writer};
use yodomi_train::Teacher;
use yodomi_transcript::Utterance;
use yodomi_transcript::encoding::decode;

use crate::input::documents;
use crate::work::ShardArgument;

const MOST_FAULTS_SHOWN: usize = 50;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    job: Job,
}

#[derive(Subcommand)]
enum Job {
    /// Check that a directory's files are well formed and agree
    Validate {
        dir: PathBuf,
        /// Also open each audio file, and check that its segments lie inside it
        #[arg(long)]
        read_audio: bool,
    },
    /// Divide a directory into parts of equal size, keeping each speaker in one
    Split {
        dir: PathBuf,
        parts: NonZeroUsize,
        /// Where to write the directories 1 to PARTS [default: DIR/splitPARTS]
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
    /// Copy some of a directory's utterances
    Subset {
        dir: PathBuf,
        #[command(flatten)]
        choice: Choice,
        /// Where to write them
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Write a directory's utterances and annotations in one of `tag`'s formats
    Export {
        dir: PathBuf,
        /// Format of the output
        #[arg(long, value_name = "FORMAT", default_value = "jsonl")]
        to: Output,
        /// Write here instead of to standard output
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
        #[command(flatten)]
        shard: ShardArgument,
    },
    /// Copy a directory with a teacher's soft labels, and its annotations if there are none
    Teach {
        dir: PathBuf,
        /// A tagger, or a model that has one; if repeated, their probabilities are averaged
        #[arg(long, value_name = "NAME|PATH", required = true)]
        model: Vec<PathBuf>,
        /// Where to write it
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        shard: ShardArgument,
    },
    /// Copy the annotated utterances that a model gets wrong, to train it on them
    Mine {
        dir: PathBuf,
        /// A tagger, or a model that has one
        #[arg(long, value_name = "NAME|PATH")]
        model: PathBuf,
        /// The share of the other utterances to copy too
        #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = crate::removal::probability)]
        others: f32,
        /// Where to write them
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        shard: ShardArgument,
    },
    /// Join directories into one
    Combine {
        #[arg(required = true)]
        dirs: Vec<PathBuf>,
        /// What to put before each directory's names, to keep them apart: one for each, maybe empty
        #[arg(long, value_delimiter = ',', value_name = "A,B")]
        prefix: Vec<String>,
        /// Where to write it
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
}

/// The lists apply first, then the limit.
#[derive(Args)]
struct Choice {
    /// Keep the utterances named in the first column of this file
    #[arg(long, value_name = "FILE")]
    utterances: Option<PathBuf>,
    /// Keep the speakers named in the first column of this file
    #[arg(long, value_name = "FILE")]
    speakers: Option<PathBuf>,
    /// Keep the recordings named in the first column of this file
    #[arg(long, value_name = "FILE")]
    recordings: Option<PathBuf>,
    /// Leave out what the lists name, and keep the rest
    #[arg(long)]
    exclude: bool,
    /// Keep the first N utterances
    #[arg(long, value_name = "N", conflicts_with = "random")]
    first: Option<usize>,
    /// Keep N utterances drawn at random
    #[arg(long, value_name = "N")]
    random: Option<usize>,
    /// Seed of that draw
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.job {
        Job::Validate { dir, read_audio } => validate(&dir, read_audio),
        Job::Split { dir, parts, output } => {
            let output = output.unwrap_or_else(|| dir.join(format!("split{parts}")));
            let bundle = Bundle::read(&dir)?;
            let (parts, inputs) = (bundle.split(parts.get())?, [dir]);
            let places: Vec<_> = (1..=parts.len()).map(|n| output.join(n.to_string())).collect();
            places.iter().try_for_each(|place| protect(&inputs, place))?;
            // An interrupted run must not leave new parts beside old ones.
            places.iter().try_for_each(|place| DataDir::withdraw(place))?;
            parts.iter().zip(&places).try_for_each(|(part, at)| write(&bundle, part, at, &inputs))
        }
        Job::Subset { dir, choice, output } => {
            let bundle = Bundle::read(&dir)?;
            write(&bundle, &choice.apply(&bundle.data.utterances)?, &output, &[dir])
        }
        Job::Export { dir, to, output, shard } => {
            shard.check_output(to)?;
            crate::output::protect_inputs([&dir], &output)?;
            ensure!(dir.is_dir(), "{} is not a data directory", dir.display());
            let mut parts = documents(&dir, &Default::default(), false, shard.or_whole())?;
            crate::output::write_to(output.as_deref(), |out| {
                let mut writer = Writer::new(out, to);
                parts.try_for_each(|part| anyhow::Ok(writer.write(part?)?))?;
                Ok(writer.finish()?)
            })
        }
        Job::Teach { dir, model, output, shard } => {
            let teacher = teacher_of(&model)?;
            rewrite(&dir, &output, &shard, |data| Ok(teacher.label(&dir, data)?))
        }
        Job::Mine { dir, model, others, output, shard } => {
            let teacher = teacher_of(&[model])?;
            rewrite(&dir, &output, &shard, |data| {
                let mistakes = teacher.mine(&dir, data, others)?;
                log::info!("{}: {mistakes}", dir.display());
                Ok(())
            })
        }
        Job::Combine { dirs, prefix, output } => {
            ensure!(
                [0, dirs.len()].contains(&prefix.len()),
                "--prefix needs one for each directory"
            );
            let read = |index: usize| {
                let mut bundle = Bundle::read(&dirs[index])?;
                bundle.add_prefix(prefix.get(index).map_or("", String::as_str));
                anyhow::Ok(bundle)
            };
            let mut whole = read(0)?;
            for index in 1..dirs.len() {
                whole.combine(read(index)?)?;
            }
            write(&whole, &Vec::from_iter(&whole.data.utterances), &output, &dirs)
        }
    }
}

fn write(bundle: &Bundle, part: &[&Utterance], output: &Path, inputs: &[PathBuf]) -> Result<()> {
    ensure!(!part.is_empty(), "{}: no utterance is left to write", output.display());
    protect(inputs, output)?;
    let written = bundle.write_part(part, output)?;
    log::info!("{}: {}", output.display(), written.summary());
    Ok(())
}

fn protect(inputs: &[PathBuf], output: &Path) -> Result<()> {
    if let Ok(place) = output.canonicalize() {
        let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|at| at == place));
        ensure!(!is_input, "{} is also an input, and would be overwritten", output.display());
    }
    Ok(())
}

fn validate(directory: &Path, read_audio: bool) -> Result<()> {
    let data = check(directory, read_audio)?;
    crate::output::write_to(None, |out| {
        Ok(writeln!(out, "{}: valid; {}", directory.display(), data.summary())?)
    })
}

/// Reads a directory, and fails after listing its faults if it has any.
pub fn check(directory: &Path, read_audio: bool) -> Result<DataDir> {
    let data = DataDir::read(directory)?;
    let duration = |source: &AudioSource, channel: Option<usize>| {
        let mut recording = source.open()?;
        let (channels, wanted) = (recording.channels(), channel.unwrap_or(0) + 1);
        ensure!(channels == 1 || wanted <= channels, "it has no channel {wanted}, only {channels}");
        Ok(recording.duration()?)
    };
    let faults = data.faults(directory, |source, channel| {
        read_audio.then(|| duration(source, channel)).transpose().map_err(|e| format!("{e:#}"))
    })?;
    for fault in faults.iter().take(MOST_FAULTS_SHOWN) {
        log::error!("{fault}");
    }
    ensure!(faults.is_empty(), "{}: faults found: {}", directory.display(), faults.len());
    Ok(data)
}

impl Choice {
    fn apply<'a>(&self, all: &'a [Utterance]) -> Result<Vec<&'a Utterance>> {
        type Name = fn(&Utterance) -> Option<&str>;
        let lists: [(_, Name); 3] = [
            (&self.utterances, |utterance| Some(&utterance.id)),
            (&self.speakers, |utterance| utterance.speaker.as_deref()),
            (&self.recordings, |utterance| utterance.recording.as_deref()),
        ];
        let mut kept: Vec<_> = all.iter().collect();
        for (path, name_of) in lists {
            let Some(path) = path else { continue };
            let in_list = || path.display().to_string();
            let text =
                decode(&std::fs::read(path).with_context(in_list)?, None).with_context(in_list)?;
            let lines = text.split(['\r', '\n']);
            let names: BTreeSet<_> =
                lines.filter_map(|line| line.split_whitespace().next()).collect();
            let known: BTreeSet<_> = all.iter().filter_map(name_of).collect();
            if let Some(example) = names.difference(&known).next() {
                let count = names.difference(&known).count();
                if count == names.len() {
                    bail!(
                        "{}: the directory has none of these names, such as {example}",
                        in_list()
                    );
                }
                log::warn!("{}: the directory lacks {count} names, such as {example}", in_list());
            }
            kept.retain(|u| name_of(u).is_some_and(|name| names.contains(name)) != self.exclude);
        }
        if self.random.is_some() {
            kept.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(self.seed));
        }
        kept.truncate(self.first.or(self.random).unwrap_or(usize::MAX));
        Ok(kept)
    }
}

fn teacher_of(models: &[PathBuf]) -> Result<Teacher> {
    let mut teacher = Teacher::default();
    for name in models {
        teacher.add(name, &yodomi_engine::model_bytes(name)?)?;
    }
    Ok(teacher)
}

/// Writes a shard of `dir` as `change` leaves it.
fn rewrite(
    dir: &Path,
    output: &Path,
    shard: &ShardArgument,
    change: impl FnOnce(&mut DataDir) -> Result<()>,
) -> Result<()> {
    let inputs = [dir.to_owned()];
    let mut bundle = Bundle::read(dir)?;
    protect(&inputs, output)?;
    let all = &mut bundle.data.utterances;
    let own = shard.or_whole().of_utterances(all);
    *all = all.drain(own).collect();
    change(&mut bundle.data)?;
    match &Vec::from_iter(&bundle.data.utterances)[..] {
        [] if shard.shard.is_some() => Ok(bundle.write_part(&[], output).map(drop)?),
        part => write(&bundle, part, output, &inputs),
    }
}
