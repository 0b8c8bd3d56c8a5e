//! `yodomi stats`.

mod table;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::{Deserialize, Serialize};
use yodomi_formats::{Counts, Document, Tally};

use crate::batch::{for_each_input, for_each_part};
use crate::input::ReadArguments;
use crate::labeller::{LabelArguments, Labeller};
use crate::merge::{ShardFile, is_shard_file};
use crate::output::protect_inputs;
use crate::work::{ShardArgument, Work};

/// Count disfluencies, and give their rates per file and speaker
#[derive(clap::Args)]
pub struct Arguments {
    /// Transcripts or data directories; - is standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// Write here instead of to standard output; NAME.shard is for `yodomi merge`
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Format of the output [default: csv if -o ends in .csv, else table]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Layout>,

    /// Whose labels to count [default: the file's if it has any, else the model's]
    #[arg(long, value_name = "WHOSE")]
    labels: Option<Labels>,

    #[command(flatten)]
    shard: ShardArgument,

    #[command(flatten)]
    read: ReadArguments,

    #[command(flatten)]
    label: LabelArguments,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
enum Layout {
    Table,
    Csv,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
enum Labels {
    File,
    Model,
}

/// What was counted in one input, or in a shard of it.
#[derive(Serialize, Deserialize)]
struct Counted {
    /// Its place among the inputs.
    place: usize,
    file: String,
    whose: Labels,
    by_person: bool,
    by_model: bool,
    speakers: Vec<Counts>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (inputs, output) = (&arguments.inputs, arguments.output.as_deref());
    ensure!(
        arguments.label.audio.is_none() || inputs.len() == 1,
        "--audio goes with one transcript"
    );
    protect_inputs(inputs.iter().chain(&arguments.label.audio), &arguments.output)?;
    let (labeller, shard) = (arguments.label.labeller()?, arguments.shard.or_whole());
    let work = Work::new(inputs, shard, !arguments.label.needs_whole(&inputs[0]), false);
    let first = if inputs.len() == 1 { 0 } else { shard.of_count(inputs.len()).start };
    let mut all = Vec::new();
    let job = |input: &Path| count(input, arguments, &labeller, &work);
    let failures = for_each_input(work.inputs, job, |counted| {
        all.push(Counted { place: first + all.len(), ..counted });
        Ok(())
    })?;
    drop(work);
    match output.filter(|path| is_shard_file(path)) {
        Some(path) => {
            // Once merged, a shard with a failed input would look complete.
            failures.into_result().and(labeller.finish())?;
            let job = (inputs, arguments.labels, &arguments.label.model.model);
            ShardFile::write(path, ("stats", job), shard, &(arguments.to, all))
        }
        None => table::write(output, arguments.to, &all)
            .and(failures.into_result())
            .and(labeller.finish()),
    }
}

/// Adds up the shards' counts.
pub fn merge(files: &[ShardFile], output: Option<&Path>) -> anyhow::Result<()> {
    let (mut layout, mut all) = (None, Vec::<Counted>::new());
    for file in files {
        let more;
        (layout, more) = file.read_if(|(_, more): &(_, Vec<Counted>)| {
            let mut rows = more.iter().flat_map(|counted| &counted.speakers);
            rows.all(|row| {
                [row.utterances, row.tokens]
                    .into_iter()
                    .chain(row.disfluencies)
                    .all(crate::merge::is_count)
            })
        })?;
        for counted in more {
            match all.last_mut().filter(|last| last.place == counted.place) {
                Some(last) => {
                    last.by_person |= counted.by_person;
                    last.by_model |= counted.by_model;
                    last.speakers.extend(counted.speakers);
                }
                None => all.push(counted),
            }
        }
    }
    table::write(output, layout, &all)
}

fn count(
    input: &Path,
    arguments: &Arguments,
    labeller: &Labeller,
    work: &Work,
) -> anyhow::Result<Counted> {
    let (mut tally, mut by_person, mut by_model) = (Tally::default(), false, false);
    let mut add = |document: Document| {
        for found in document.utterances().iter().flat_map(|utterance| &utterance.disfluencies) {
            *(if found.p.is_some() { &mut by_model } else { &mut by_person }) = true;
        }
        tally.add(document.utterances());
        work.finished(&document);
        Ok(())
    };
    let choose = |has_labels| {
        arguments.labels.unwrap_or(if has_labels { Labels::File } else { Labels::Model })
    };
    let documents = || labeller.documents(input, &arguments.read.options(), false, work.shard);
    let whose;
    if input.is_dir() {
        whose = choose(input.join("annotations").exists());
        match whose {
            Labels::File => documents()?.try_for_each(|document| add(document?))?,
            Labels::Model => labeller.label_directory(input, work.shard, add)?,
        }
    } else {
        let mut parts = documents()?.peekable();
        let first = parts.peek().into_iter().flatten();
        whose = choose(first.flat_map(Document::utterances).any(|u| !u.disfluencies.is_empty()));
        let label = |mut document| match whose {
            Labels::File => Ok(document),
            Labels::Model => labeller.label(&mut document).map(|()| document),
        };
        for_each_part(work.own(Box::new(parts)), label, add)?;
    }
    let (file, speakers) = (input.display().to_string(), tally.speakers().cloned().collect());
    Ok(Counted { place: 0, file, whose, by_person, by_model, speakers })
}
