//! `yodomi tag`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use yodomi_formats::{Document, Output, PageAudio, Writer};

use crate::batch::{for_each_input, for_each_part};
use crate::input::ReadArguments;
use crate::labeller::{LabelArguments, Labeller};
use crate::output::{protect_inputs, write_to};

/// Find the disfluencies in transcripts or data directories
#[derive(clap::Args)]
pub struct Arguments {
    /// Transcripts or data directories; - is standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Format of the output: jsonl, colour, bracket, csj, conll, html, textgrid, elan, chat, rttm
    /// or audacity [default: from the name of -o; colour on a terminal; else jsonl]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Output>,

    /// Leave out the disfluencies that a person marked in the file, as for scoring against them
    #[arg(long)]
    ignore_marks: bool,

    /// Add to the JSON lines up to this many analyses of each utterance's edits, the best first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    nbest: Option<u16>,

    #[command(flatten)]
    read: ReadArguments,

    #[command(flatten)]
    label: LabelArguments,
}

pub fn run(mut arguments: Arguments) -> anyhow::Result<()> {
    arguments.label.model.n_best = arguments.nbest.map_or(0, usize::from);
    let inputs = &arguments.inputs;
    ensure!(
        arguments.label.audio.is_none() || inputs.len() == 1,
        "--audio goes with one transcript"
    );
    protect_inputs(inputs.iter().chain(arguments.label.files()), &arguments.output)?;
    let on_terminal =
        arguments.output.is_none() && arguments.nbest.is_none() && std::io::stdout().is_terminal();
    let by_name = arguments.output.as_deref().and_then(Output::for_path);
    let output = arguments.to.or(by_name).unwrap_or(if on_terminal {
        Output::Colour
    } else {
        Output::Jsonl
    });
    ensure!(arguments.nbest.is_none() || output == Output::Jsonl, "--nbest needs --to jsonl");
    let tagger = Tagger { arguments: &arguments, labeller: arguments.label.labeller()?, output };

    let mut outcome = Ok(());
    write_to(arguments.output.as_deref(), |out| {
        let mut writer = Writer::new(out, output);
        let mut write = |(document, audio): Tagged| {
            audio.into_iter().for_each(|audio| writer.set_audio(audio));
            Ok(writer.write(document)?)
        };
        if let [input] = &inputs[..] {
            // One input is written a part at a time, so that it can be of any size.
            tagger.tag(input, write)?;
        } else {
            let job = |input: &Path| {
                let mut parts = Vec::new();
                let keep = |part| {
                    parts.push(part);
                    Ok(())
                };
                tagger.tag(input, keep).map(|()| parts)
            };
            let failures =
                for_each_input(inputs, job, |parts| parts.into_iter().try_for_each(&mut write))?;
            if failures.are_all() {
                return failures.into_result();
            }
            outcome = failures.into_result();
        }
        Ok(writer.finish()?)
    })?;
    outcome
}

/// A labelled document, and for a page its sound.
type Tagged = (Document, Option<PageAudio>);

struct Tagger<'a> {
    arguments: &'a Arguments,
    labeller: Labeller<'a>,
    output: Output,
}

impl Tagger<'_> {
    fn tag(
        &self,
        input: &Path,
        mut take: impl FnMut(Tagged) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Self { arguments, labeller, output } = self;
        if input.is_dir() {
            return take((labeller.label_directory(input)?, None));
        }
        let parts = labeller.documents(input, &arguments.read.options(), false)?;
        let work = |mut document: Document| {
            let mut audio = None;
            let mut label = |document: &mut Document| match output {
                Output::Html => labeller.label_for_page(document).map(|page| audio = page),
                _ => labeller.label(document),
            };
            if arguments.ignore_marks {
                label(&mut document)?
            } else {
                document.label_keeping_marks(label)?
            }
            Ok((document, audio))
        };
        for_each_part(parts, work, take)
    }
}
