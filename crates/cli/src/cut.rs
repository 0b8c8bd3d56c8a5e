//! `yodomi cut`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use yodomi_engine::cutting::{DEFAULT_KINDS, Edit, FrameRate, Joins, LeftIn, ListFormat, Outputs};
use yodomi_features::Channel;
use yodomi_formats::Document;
use yodomi_transcript::Kind;

use crate::input::ReadArguments;
use crate::listening::ListenArguments;
use crate::models::ModelArguments;
use crate::output::write_to;
use crate::removal::RemovalArguments;
use crate::work::is_printed;

/// Write a recording or video back without its fillers and fragments
#[derive(clap::Args)]
#[command(mut_arg("remove", |remove| remove
    .default_values(DEFAULT_KINDS.map(Kind::name))
    .help("The kinds to cut; reparandum, editing-term, marker and backchannel are the others")))]
pub struct Arguments {
    /// The recording or video; - is standard input
    audio: PathBuf,

    /// Its transcript, with or without times [default: a recogniser makes one]
    transcript: Option<PathBuf>,

    /// The result, in the format of its extension: audio or video, or only a cut list (.txt, .csv,
    /// .edl) or subtitles; - is WAV on standard output
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["dry_run", "to", "write_cuts", "write_transcript"])]
    output: Option<PathBuf>,

    /// Make the result a cut list: audacity, csv or edl
    #[arg(long, value_name = "FORMAT")]
    to: Option<ListFormat>,

    /// Also write the transcript with its new times: in its own format, or as .srt, .vtt, .jsonl, …
    #[arg(long, value_name = "FILE")]
    write_transcript: Option<PathBuf>,

    /// Also write the cut list: .txt for Audacity, .csv or .edl
    #[arg(long, value_name = "FILE")]
    write_cuts: Option<PathBuf>,

    /// List the cuts and the time saved, and write no file
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Make exactly the cuts of this list, and find none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["remove", "threshold", "keep", "filler", "max_pause"])]
    cuts: Option<PathBuf>,

    /// Put silence in each cut's place, which keeps the timing
    #[arg(long, conflicts_with = "max_pause")]
    mute: bool,

    #[command(flatten)]
    removal: RemovalArguments,

    /// The length of the crossfade at a join
    #[arg(long, value_name = "SECONDS", default_value_t = Joins::DEFAULT_CROSSFADE, value_parser = seconds_up_to(Joins::LONGEST_CROSSFADE))]
    crossfade: f64,

    /// The longest pause at a join [default: the longer of those before and after the cut]
    #[arg(long, value_name = "SECONDS", value_parser = seconds_up_to(3600.0))]
    max_pause: Option<f64>,

    /// The channel to listen to: a number from 0, A, B or mix. Those of further audio tracks follow
    /// the default track's. All are cut
    #[arg(long, value_name = "CHANNEL", default_value = "mix")]
    channel: Channel,

    /// Trust the transcript's word times, and run no speech encoder
    #[arg(long, requires = "transcript")]
    no_listen: bool,

    /// Run no model at all: cut what the transcript marks, and the --filler words, at its own times
    #[arg(long, requires = "transcript")]
    marked: bool,

    /// The frame rate of an EDL [default: the video's, else 30]
    #[arg(long, value_name = "RATE")]
    fps: Option<FrameRate>,

    /// Output options for ffmpeg, such as "-b:a 192k"
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    ffmpeg_options: Option<String>,

    /// Leave out these streams, by ffprobe's numbers, and do not listen to them
    #[arg(long, value_name = "N,…", value_delimiter = ',')]
    drop_streams: Vec<usize>,

    #[command(flatten)]
    recognisers: ListenArguments,

    #[command(flatten)]
    read: ReadArguments,

    #[command(flatten)]
    model: ModelArguments,
}

fn seconds_up_to(most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let seconds = text.parse().ok().filter(|seconds| (0.0..=most).contains(seconds));
        seconds.ok_or_else(|| format!("give seconds from 0 to {most}"))
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let Arguments { audio, mute, crossfade, fps, .. } = arguments;
    let outputs = arguments.outputs()?;
    let max_pause = arguments.max_pause.unwrap_or(f64::INFINITY);
    let mut edit = Edit::open(audio, Joins { mute: *mute, crossfade: *crossfade, max_pause })?;
    edit.drop_streams(&arguments.drop_streams)?;
    edit.check(&outputs)?;

    if let Some(list) = &arguments.cuts {
        edit.read_list(list, *fps)?;
    }
    if arguments.cuts.is_none() || outputs.transcript.is_some() && !arguments.dry_run {
        arguments.label(&mut edit)?;
    }
    if arguments.cuts.is_none() {
        edit.plan(&arguments.removal.options())?;
    }
    if !arguments.prints_sound() {
        edit.fit_to(&outputs)?;
    }

    if arguments.dry_run {
        return write_to(None, |out| {
            out.write_all(
                edit.list(arguments.to.unwrap_or(ListFormat::Audacity), *fps).as_bytes(),
            )?;
            Ok(report(&edit, *mute).try_for_each(|line| writeln!(out, "# {line}"))?)
        });
    }
    edit.write(&outputs)?;
    if arguments.prints_sound() {
        edit.write_wav(std::io::stdout().lock())?;
    } else if let Some(format) = arguments.to.filter(|_| is_printed(arguments.output.as_deref())) {
        write_to(None, |out| Ok(out.write_all(edit.list(format, *fps).as_bytes())?))?;
    }
    report(&edit, *mute).for_each(|line| log::info!("{line}"));
    Ok(())
}

impl Arguments {
    fn prints_sound(&self) -> bool {
        self.to.is_none() && self.output.as_deref() == Some(Path::new("-"))
    }

    fn outputs(&self) -> anyhow::Result<Outputs> {
        let inputs = [&self.transcript, &self.cuts, &self.model.model].into_iter().flatten();
        let is_standard = |path: &&PathBuf| *path == Path::new("-");
        let standard_inputs = inputs.clone().chain([&self.audio]).filter(is_standard).count();
        ensure!(standard_inputs <= 1, "only one input can be standard input");
        let mut extras = [&self.write_transcript, &self.write_cuts].into_iter().flatten();
        ensure!(!extras.any(|path| is_standard(&path)), "only -o can be standard output");

        let options = self.ffmpeg_options.iter().flat_map(|options| options.split_whitespace());
        let mut outputs = Outputs {
            recording: None,
            transcript: self.write_transcript.clone(),
            list: self.write_cuts.clone(),
            list_format: self.to,
            frame_rate: self.fps,
            ffmpeg_options: options.map(str::to_owned).collect(),
            inputs: inputs.chain([&self.audio]).cloned().collect(),
        };
        if let Some(path) = self.output.as_ref().filter(|path| !is_standard(path)) {
            outputs.add(path.clone())?;
        }
        Ok(outputs)
    }

    fn label(&self, edit: &mut Edit) -> anyhow::Result<()> {
        let read = self.read.options();
        match self.transcript.as_ref().map(|path| Document::read(path, &read)).transpose()? {
            Some(document) if self.marked => edit.set_transcript(document),
            document => {
                let engine = match self.no_listen {
                    true => self.model.engine()?,
                    false => self.model.listening_engine(&self.recognisers)?,
                };
                edit.label(&engine, document, self.channel, read.lang, &self.model.options(true))?;
            }
        }
        Ok(())
    }
}

/// What was left in, and then the totals.
fn report(edit: &Edit, mute: bool) -> impl Iterator<Item = String> {
    let left_in = edit.left_in().iter().map(|LeftIn { words, reason }| {
        let label = words.label.replace(char::is_control, " ");
        let comma = if label.is_empty() { "" } else { ", " };
        format!("left in at {:.2} s{comma}{label}: {reason}", words.time.start)
    });
    let (count, saved, duration) =
        (edit.cuts().as_slice().len(), edit.cuts().saved(), edit.cuts().duration());
    let (noun, verb) =
        (if count == 1 { "cut" } else { "cuts" }, if mute { "muted" } else { "saved" });
    left_in.chain([format!("{count} {noun}, {saved:.2} s {verb} of {duration:.2} s")])
}
