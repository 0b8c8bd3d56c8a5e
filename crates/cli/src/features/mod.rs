//! `yodomi features`

mod directory;
mod totals;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use yodomi_audio::SAMPLE_RATES;
use yodomi_engine::{Listener, Precision};
use yodomi_features::kaldi::{self, ArchiveWriter};
use yodomi_features::{
    Channel, FeatureStore, FrameStream, Frames, Kind, Recording, Selection, Settings,
    SpeechEncoder, npy,
};
use yodomi_ops::Device;

pub use self::totals::merge;
use crate::listening::ListenArguments;
use crate::output::{protect_inputs, write_to};
use crate::usage;
use crate::work::ShardArgument;

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording, `-` for one on standard input, or a data directory
    input: PathBuf,

    /// fbank: 40 log mel energies; pitch: 3 pitch features; full: both, with deltas (123 columns);
    /// wav2vec2: the pretrained encoder's last layer (768 columns, always from 16 kHz)
    #[arg(long, default_value = "full", value_parser = PossibleValuesParser::new(["fbank", "pitch", "full", "wav2vec2"]).try_map(|name| name.parse::<Kind>()))]
    kind: Kind,

    /// NAME.npy, NAME.ark (NAME.scp is written beside it), or `-` for an archive on standard
    /// output [default for a data directory: feats.ark and cmvn.ark inside it]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// A number from 0, A, B, or mix [default: as reco2file_and_channel says, else the first]
    #[arg(long)]
    channel: Option<Channel>,

    /// Resample to this rate first [default: the recording's own]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(i64::from(*SAMPLE_RATES.start())..=i64::from(*SAMPLE_RATES.end())))]
    sample_rate: Option<u32>,

    /// Store about one byte per value in the archive, as Kaldi's recipes do
    #[arg(long)]
    compress: bool,

    /// Run the shell commands in wav.scp (entries that end in `|`)
    #[arg(long)]
    allow_commands: bool,

    #[command(flatten)]
    shard: ShardArgument,

    #[command(flatten)]
    recognisers: ListenArguments,

    #[arg(skip)]
    encoder: OnceLock<SpeechEncoder>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.kind == Kind::Wav2vec2 {
        let listener = Listener::load(&arguments.recognisers.options(Precision::Int8), None)?;
        arguments.encoder.get_or_init(|| Arc::new(listener).encoder());
    }
    let is_directory = arguments.input.is_dir();
    if !is_directory && arguments.shard.shard.is_some() {
        return Err(usage("--shard divides a data directory, and this is one recording"));
    }
    let Some(output) = &arguments.output else {
        if is_directory {
            return directory::write_in_place(arguments);
        }
        return Err(usage("a recording needs -o NAME.npy or -o NAME.ark"));
    };
    let source =
        if is_directory { arguments.input.join("wav.scp") } else { arguments.input.clone() };
    protect_inputs([&source], [output, &output.with_extension("scp")])?;
    let has_extension = |name| output.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    if has_extension("npy") {
        if is_directory || arguments.compress {
            return Err(usage("a .npy file holds one plain matrix; write to NAME.ark instead"));
        }
        let frames = arguments.read_recording()?;
        write_to(Some(output), |out| {
            npy::write_header(out, frames.frame_count(), frames.columns())?;
            write_rows(out, frames, |_| {})
        })
    } else if !has_extension("ark") && !is_standard_stream(output) {
        Err(usage(&format!("{} must end in .npy or .ark", output.display())))
    } else if is_directory {
        directory::write_elsewhere(arguments, output)
    } else {
        let frames = arguments.read_recording()?;
        let stem = arguments.input.file_stem().unwrap_or_default().to_string_lossy();
        write_with_script(output, |archive| {
            archive.begin(&stem.replace(char::is_whitespace, "_"))?;
            write_matrix(archive, frames, arguments.compress, |_| {})
        })
    }
}

/// Computes the features of a directory that has audio and no features yet.
pub fn supply(directory: &Path, Settings { kind, sample_rate }: Settings) -> Result<()> {
    if FeatureStore::exists(directory) || !directory.join("wav.scp").exists() {
        return Ok(());
    }
    let command = <Arguments as clap::Args>::augment_args(clap::Command::new("features"));
    let defaults: Arguments =
        clap::FromArgMatches::from_arg_matches(&command.try_get_matches_from(["features", "-"])?)?;
    // Labelling mixes the channels too, unless the directory names one.
    let channel = (!directory.join("reco2file_and_channel").exists()).then_some(Channel::Mix);
    let (input, sample_rate) = (directory.to_owned(), Some(sample_rate));
    run(&Arguments { input, kind, channel, sample_rate, compress: true, ..defaults })
}

impl Arguments {
    fn read_recording(&self) -> Result<FrameStream> {
        let recording = if is_standard_stream(&self.input) {
            Recording::from_reader("standard input", std::io::stdin().lock())?
        } else {
            Recording::open(&self.input)?
        };
        let selection = Selection {
            channel: self.channel_of(&recording, None),
            seconds: None,
            sample_rate: self.sample_rate,
        };
        let name = recording.name().to_owned();
        let mut streams = self.streams([(recording, vec![((), selection)])].into_iter());
        let frames = streams.next().context("no selection")?.1?;
        if frames.frame_count() == 0 {
            log::warn!("{name} is shorter than one frame (25 ms)");
        }
        Ok(frames)
    }

    fn is_on_gpu(&self) -> bool {
        Device::current() != Device::Cpu && self.encoder.get().is_none()
    }

    /// The frames of each selection of each recording, with its key.
    fn streams<'a, K: 'a>(
        &'a self,
        recordings: impl Iterator<Item = (Recording, Vec<(K, Selection)>)> + 'a,
    ) -> Box<dyn Iterator<Item = (K, Result<FrameStream, yodomi_features::Error>)> + 'a> {
        #[cfg(feature = "cuda")]
        if self.is_on_gpu() {
            return Box::new(yodomi_features::cuda::batched(recordings, self.kind));
        }
        Box::new(recordings.flat_map(move |(mut recording, selections)| {
            selections.into_iter().map(move |(key, selection)| {
                let frames = match self.encoder.get().cloned() {
                    Some(encoder) => FrameStream::encoded(&mut recording, &selection, encoder),
                    None => FrameStream::new(&mut recording, &selection, self.kind),
                };
                (key, frames)
            })
        }))
    }

    /// `named` is the channel that a data directory gives the recording.
    fn channel_of(&self, recording: &Recording, named: Option<usize>) -> Channel {
        self.channel.unwrap_or_else(|| match (recording.channels(), named) {
            (1, _) => Channel::Index(0),
            (_, Some(index)) => Channel::Index(index),
            (channels, None) => {
                log::warn!(
                    "{} has {channels} channels; using the first, as Kaldi does (see --channel)",
                    recording.name()
                );
                Channel::Index(0)
            }
        })
    }
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

type Archive<'a> = ArchiveWriter<&'a mut dyn Write>;

/// Lets `fill` write an archive, and returns the text of its script file. An older one is removed
/// before the archive is replaced, since it would point at the wrong matrices.
fn write_archive(path: &Path, fill: impl FnOnce(&mut Archive) -> Result<()>) -> Result<String> {
    let mut script = String::new();
    write_to(Some(path), |out| {
        let mut archive = ArchiveWriter::new(&mut *out as &mut dyn Write);
        fill(&mut archive)?;
        script = archive.into_script(&std::path::absolute(path)?);
        out.flush()?;
        if is_standard_stream(path) { Ok(()) } else { remove(&path.with_extension("scp")) }
    })?;
    Ok(script)
}

/// The same, with the script file written beside it.
fn write_with_script(path: &Path, fill: impl FnOnce(&mut Archive) -> Result<()>) -> Result<()> {
    let script = write_archive(path, fill)?;
    if is_standard_stream(path) { Ok(()) } else { write_text(&path.with_extension("scp"), &script) }
}

fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_file() { std::fs::remove_file(path) } else { Ok(()) };
    removed.with_context(|| format!("cannot replace {}", path.display()))
}

fn write_text(path: &Path, text: &str) -> Result<()> {
    write_to(Some(path), |out| Ok(out.write_all(text.as_bytes())?))
}

/// Writes a Kaldi matrix, and shows each frame to `observe`. Only compression needs them all at
/// once.
fn write_matrix(
    out: &mut dyn Write,
    frames: FrameStream,
    compress: bool,
    mut observe: impl FnMut(&Frames),
) -> Result<()> {
    if compress {
        let frames = frames.collect()?;
        observe(&frames);
        return Ok(kaldi::write_compressed(out, &frames)?);
    }
    kaldi::write_header::<f32>(out, frames.frame_count(), frames.columns())?;
    write_rows(out, frames, observe)
}

fn write_rows(
    out: &mut dyn Write,
    mut frames: FrameStream,
    mut observe: impl FnMut(&Frames),
) -> Result<()> {
    while let Some(chunk) = frames.next_chunk()? {
        observe(chunk);
        kaldi::write_values(out, chunk.as_slice())?;
    }
    Ok(())
}
