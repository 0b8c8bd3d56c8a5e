//! `yodomi clean`.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::ColorChoice;
use yodomi_clean::CleanOptions;
use yodomi_engine::{Streamer, stream};
use yodomi_formats::{Cleaning, Document, Format, Output, Writer};

use crate::batch::{for_each_input, for_each_part, spool};
use crate::input::{ReadArguments, documents};
use crate::labeller::{LabelArguments, Labeller};
use crate::output::{is_gzip, protect_inputs, write_to};
use crate::removal::RemovalArguments;
use crate::work::{ShardArgument, Work, is_printed};

/// Write transcripts back without their disfluencies
#[derive(clap::Args)]
pub struct Arguments {
    /// Transcripts; - is standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// Write to this file, or into this directory, instead of to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Overwrite each input
    #[arg(long, conflicts_with_all = ["output", "to", "diff"])]
    in_place: bool,

    /// Write text, jsonl or another of tag's formats [default: that of the input]
    #[arg(long, value_name = "FORMAT", value_parser = target)]
    to: Option<Target>,

    /// Show the changes instead of the result
    #[arg(long, conflicts_with = "to")]
    diff: bool,

    /// Whether the diff is coloured
    #[arg(long, alias = "colour", value_name = "WHEN", default_value_t)]
    color: ColorChoice,

    /// Also end sentences and add commas and capitals, as `stream` does
    #[arg(long, conflicts_with_all = ["audio", "marked"])]
    punctuate: bool,

    #[command(flatten)]
    removal: RemovalArguments,

    /// Run no model: remove only what the input marks, and the --filler words
    #[arg(long, conflicts_with_all = ["audio", "listen"])]
    marked: bool,

    #[command(flatten)]
    shard: ShardArgument,

    #[command(flatten)]
    read: ReadArguments,

    #[command(flatten)]
    label: LabelArguments,
}

/// What `--to` names: an input's own format, one that can be converted to, or both.
#[derive(Clone, Copy)]
struct Target {
    format: Option<Format>,
    output: Option<Output>,
}

fn target(name: &str) -> Result<Target, String> {
    match (name.parse().ok(), name.parse()) {
        (Some(Format::Text), _) => {
            Ok(Target { format: Some(Format::Text), output: Some(Output::Text) })
        }
        (None, Err(unknown)) => Err(unknown),
        (format, output) => Ok(Target { format, output: output.ok() }),
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let inputs = &arguments.inputs;
    ensure!(
        arguments.label.audio.is_none() || inputs.len() == 1,
        "--audio goes with one transcript"
    );
    if let Some(Target { format: None, output: Some(output) }) = arguments.to {
        arguments.shard.check_output(output)?;
    }
    let output = arguments.output.as_deref();
    // A file that keeps its name must stay whole.
    let keeps_name = arguments.in_place || output_directory(arguments).is_some();
    let is_divisible =
        !(keeps_name || arguments.punctuate || arguments.label.needs_whole(&inputs[0]));
    let prints = is_printed(output) && !arguments.in_place;
    let cleaner = Cleaner {
        arguments,
        labeller: (!arguments.marked && !arguments.punctuate)
            .then(|| arguments.label.labeller())
            .transpose()?,
        streamer: arguments.punctuate.then(|| arguments.label.model.streamer()).transpose()?,
        options: arguments.removal.options(),
        work: Work::new(inputs, arguments.shard.or_whole(), is_divisible, prints),
    };
    let destinations = destinations(arguments)?;
    if cleaner.work.inputs.is_empty() && !keeps_name {
        return write_to(output, |_| Ok(()));
    }
    let job = |input: &Path| match destinations.get(input).map(PathBuf::as_path) {
        None if inputs.len() > 1 => spool(|out| cleaner.clean(input, None, out)).map(Some),
        destination => {
            write_to(destination, |out| cleaner.clean(input, destination, out)).map(|()| None)
        }
    };
    let print = |waiting: Option<_>| {
        waiting.map_or(Ok(()), |mut file| {
            write_to(None, |out| Ok(std::io::copy(&mut file, out).map(drop)?))
        })
    };
    for_each_input(cleaner.work.inputs, job, print)?.into_result()
}

/// The directory that `-o` names, if it names one.
fn output_directory(arguments: &Arguments) -> Option<&PathBuf> {
    arguments.output.as_ref().filter(|path| {
        *path != Path::new("-")
            && (arguments.inputs.len() > 1
                || path.is_dir()
                || path.to_string_lossy().ends_with(std::path::is_separator))
    })
}

/// The file that each input is written to; none for standard output.
fn destinations(arguments: &Arguments) -> anyhow::Result<HashMap<&Path, PathBuf>> {
    let inputs = &arguments.inputs;
    let output = arguments.output.as_ref().filter(|path| *path != Path::new("-"));
    let transcribes = arguments.label.transcribes();
    ensure!(
        !(transcribes && arguments.in_place),
        "--in-place would put text in a recording's place"
    );
    let directory = output_directory(arguments);
    let (mut destinations, mut names) = (HashMap::new(), HashMap::new());
    for input in inputs {
        let text = input.with_extension("txt");
        let named = if transcribes && input.is_file() { &text } else { input };
        let name = named.file_name().filter(|&name| name != "-");
        let name =
            || name.with_context(|| format!("{} has no file name to write to", input.display()));
        let destination = match (directory, output) {
            (Some(directory), _) => {
                // Some file systems take A.txt and a.txt for one name.
                if let Some(other) = names.insert(name()?.to_string_lossy().to_lowercase(), input) {
                    let [other, input, directory] =
                        [other, input, directory].map(|path| path.display());
                    bail!("{other} and {input} would have one name in {directory}");
                }
                directory.join(name()?)
            }
            (None, Some(file)) => file.clone(),
            (None, None) if arguments.in_place => name().map(|_| input.clone())?,
            (None, None) => continue,
        };
        destinations.insert(input.as_path(), destination);
    }
    if !arguments.in_place {
        protect_inputs(inputs.iter().chain(arguments.label.files()), destinations.values())?;
    }
    if let Some(directory) = directory {
        std::fs::create_dir_all(directory)
            .with_context(|| format!("cannot make the directory {}", directory.display()))?;
    }
    Ok(destinations)
}

struct Cleaner<'a> {
    arguments: &'a Arguments,
    labeller: Option<Labeller<'a>>,
    streamer: Option<Streamer>,
    options: CleanOptions,
    work: Work<'a>,
}

impl Cleaner<'_> {
    fn clean(
        &self,
        input: &Path,
        destination: Option<&Path>,
        out: &mut dyn Write,
    ) -> anyhow::Result<()> {
        let arguments = self.arguments;
        let output = arguments.to.and_then(|to| to.output);
        let mut writer = Writer::new(out, output.unwrap_or(Output::Text));
        let whole = arguments.label.audio.is_some() || arguments.punctuate;
        let label = |mut document: Document| {
            let named = destination.and_then(|path| path.extension()?.to_str()?.parse().ok());
            let is_general = |format| matches!(format, Format::Text | Format::Json | Format::Jsonl);
            ensure!(
                arguments.in_place
                    || arguments.to.is_some()
                    || arguments.diff
                    || named
                        .is_none_or(|named| is_general(named) || Some(named) == document.format()),
                "{}: clean keeps a file's format, and the output is named as another; see --to",
                document.name()
            );
            if let Some(labeller) = &self.labeller {
                document.label_keeping_marks(|document| labeller.label(document))?;
            }
            // The destination's name decides whether it is compressed.
            if destination.is_some_and(|path| !arguments.in_place || is_gzip(path)) {
                document.decompress()?;
            }
            Ok(document)
        };
        let (read, shard) = (arguments.read.options(), self.work.shard);
        let parts = match &self.labeller {
            Some(labeller) => labeller.documents(input, &read, whole, shard)?,
            None => documents(input, &read, whole, shard)?,
        };
        for_each_part(self.work.own(parts), label, |document| {
            self.work.finished(&document);
            let (name, cleaning) = (document.name(), self.cleaning(&document)?);
            if let [first, ..] = cleaning.refused() {
                let count = cleaning.refused().len();
                log::warn!(
                    "{name}: disfluencies stay in {count} of the utterances, first in {first}, \
                     because the file's layout depends on their words, as a %mor tier does"
                );
            }
            match arguments.to.filter(|to| to.format.is_none() || to.format != document.format()) {
                _ if arguments.diff => {
                    cleaning.write_diff(writer.get_mut(), self.is_coloured(destination))?
                }
                None => writer.get_mut().write_all(&cleaning.to_bytes()?)?,
                Some(_) if output.is_some() => writer.write(cleaning.to_document())?,
                Some(_) => {
                    bail!("{name}: clean writes that format only from a file of the same format")
                }
            }
            Ok(())
        })?;
        Ok(writer.finish()?)
    }

    fn cleaning<'d>(&self, document: &'d Document) -> anyhow::Result<Cleaning<'d>> {
        let Some(streamer) = &self.streamer else { return Ok(document.clean(&self.options)) };
        let options = self.arguments.label.model.stream_options(&self.arguments.removal);
        let lang = self.arguments.read.options().lang;
        let session = streamer.session(stream::Options { lang, ..options })?;
        Ok(document.follow(session.punctuate(document.utterances()), &self.options))
    }

    fn is_coloured(&self, destination: Option<&Path>) -> bool {
        let on_terminal = destination.is_none() && std::io::stdout().is_terminal();
        match self.arguments.color {
            ColorChoice::Auto => on_terminal && std::env::var_os("NO_COLOR").is_none(),
            choice => choice == ColorChoice::Always,
        }
    }
}
