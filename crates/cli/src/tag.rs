//! `yodomi tag`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use yodomi_formats::{Document, Output, PageAudio, Writer};

use crate::batch::{Failures, for_each_input, for_each_part, spool};
use crate::input::ReadArguments;
use crate::labeller::{LabelArguments, Labeller};
use crate::output::{protect_inputs, write_to};
use crate::work::{ShardArgument, Work, is_printed};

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
    shard: ShardArgument,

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
    arguments.shard.check_output(output)?;
    let is_divisible = !arguments.label.needs_whole(&inputs[0]);
    let prints = is_printed(arguments.output.as_deref());
    let work = Work::new(inputs, arguments.shard.or_whole(), is_divisible, prints);
    let labeller = arguments.label.labeller()?;
    let tagger = Tagger { arguments: &arguments, labeller, output, work: &work };

    let mut outcome = Ok(());
    write_to(arguments.output.as_deref(), |out| {
        if let ([_], [input]) = (&inputs[..], work.inputs) {
            return tagger.write(input, out);
        }
        let failures = if output.can_be_joined() {
            let job = |input: &Path| spool(|out| tagger.write(input, out));
            for_each_input(work.inputs, job, |mut file| {
                Ok(std::io::copy(&mut file, out).map(drop)?)
            })?
        } else {
            tagger.write_together(out)?
        };
        if failures.are_all() {
            return failures.into_result();
        }
        outcome = failures.into_result();
        Ok(())
    })?;
    outcome.and(tagger.labeller.finish())
}

/// A labelled document, and for a page its sound.
type Tagged = (Document, Option<PageAudio>);

struct Tagger<'a> {
    arguments: &'a Arguments,
    labeller: Labeller<'a>,
    output: Output,
    work: &'a Work<'a>,
}

impl Tagger<'_> {
    /// Writes an input a part at a time, so that it can be of any size.
    fn write(&self, input: &Path, out: &mut dyn Write) -> anyhow::Result<()> {
        let mut writer = Writer::new(out, self.output);
        self.tag(input, |tagged| add(&mut writer, tagged))?;
        Ok(writer.finish()?)
    }

    /// Writes all the inputs as one file, such as a page.
    fn write_together(&self, out: &mut dyn Write) -> anyhow::Result<Failures> {
        let mut writer = Writer::new(out, self.output);
        let job = |input: &Path| {
            let mut parts = Vec::new();
            let keep = |part| {
                parts.push(part);
                Ok(())
            };
            self.tag(input, keep).map(|()| parts)
        };
        let write =
            |parts: Vec<Tagged>| parts.into_iter().try_for_each(|part| add(&mut writer, part));
        let failures = for_each_input(self.work.inputs, job, write)?;
        if !failures.are_all() {
            writer.finish()?;
        }
        Ok(failures)
    }

    fn tag(
        &self,
        input: &Path,
        mut take: impl FnMut(Tagged) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Self { arguments, labeller, output, work } = self;
        let mut take = |tagged: Tagged| {
            work.finished(&tagged.0);
            take(tagged)
        };
        if input.is_dir() {
            return labeller.label_directory(input, work.shard, |document| take((document, None)));
        }
        let parts = labeller.documents(input, &arguments.read.options(), false, work.shard)?;
        let label = |mut document: Document| {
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
        for_each_part(work.own(parts), label, take)
    }
}

fn add(writer: &mut Writer<&mut dyn Write>, (document, audio): Tagged) -> anyhow::Result<()> {
    audio.into_iter().for_each(|audio| writer.set_audio(audio));
    Ok(writer.write(document)?)
}
