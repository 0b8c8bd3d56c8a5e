//! `yodomi tag`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use yodomi_formats::{Document, Output, Parts, Writer};

use crate::input::ReadArguments;
use crate::labeller::{LabelArguments, Labeller};
use crate::output::write_to;

/// Find the disfluencies in transcripts or data directories
#[derive(clap::Args)]
pub struct Arguments {
    /// Transcripts or data directories; - is standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Format of the output [default: from the name of -o; colour on a terminal; else jsonl]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Output>,

    #[command(flatten)]
    read: ReadArguments,

    #[command(flatten)]
    label: LabelArguments,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    ensure!(
        arguments.label.audio.is_none() || arguments.inputs.len() == 1,
        "--audio goes with one transcript"
    );
    let labeller = arguments.label.labeller()?;
    let on_terminal = arguments.output.is_none() && std::io::stdout().is_terminal();
    let by_name = arguments.output.as_deref().and_then(Output::for_path);
    let output = arguments.to.or(by_name).unwrap_or(if on_terminal {
        Output::Colour
    } else {
        Output::Jsonl
    });
    write_to(arguments.output.as_deref(), |out| {
        let mut writer = Writer::new(out, output);
        for input in &arguments.inputs {
            tag(input, &arguments, &labeller, |document| Ok(writer.write(document)?))?;
        }
        Ok(writer.finish()?)
    })
}

fn tag(
    input: &Path,
    arguments: &Arguments,
    labeller: &Labeller<'_>,
    mut write: impl FnMut(Document) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let options = arguments.read.options();
    if input.is_dir() {
        return write(labeller.label_directory(input)?);
    }
    let mut label = |document: Result<Document, _>| {
        let mut document = document?;
        labeller.label(&mut document)?;
        write(document)
    };
    match arguments.label.audio {
        Some(_) => label(Document::read(input, &options)),
        None => Parts::open(input, &options)?.try_for_each(label),
    }
}
