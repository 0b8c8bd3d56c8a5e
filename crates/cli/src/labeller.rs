//! Running the model over a document, for every command that does.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, bail, ensure};
use hound::{SampleFormat, WavSpec, WavWriter};
use yodomi_corpus::Reader;
use yodomi_engine::{Directory, Engine, Soundtrack};
use yodomi_features::{Channel, Recording};
use yodomi_formats::{Document, PageAudio, ReadOptions, Shard};
use yodomi_transcript::Utterance;

use crate::batch::for_each_part;
use crate::directory::{self, Part};
use crate::foreign::Foreign;
use crate::input::{Documents, documents};
use crate::listening::ListenArguments;
use crate::models::ModelArguments;

/// The model, and the audio that it listens to.
#[derive(clap::Args)]
#[command(next_help_heading = "Audio", group = clap::ArgGroup::new("sound").multiple(true).args(["audio", "listen"]))]
pub struct LabelArguments {
    /// The recording of the transcript. Lines without times follow each other through it
    #[arg(long, value_name = "FILE")]
    pub audio: Option<PathBuf>,

    /// Its channel: a number from 0, A, B or mix
    #[arg(long, value_name = "CHANNEL", default_value = "mix", requires = "sound")]
    channel: Channel,

    /// Time the words with pretrained recognisers, which are downloaded once, and find the fillers
    /// that the transcript lacks. Without --audio, each INPUT is a recording, and is transcribed
    #[arg(long, conflicts_with = "no_audio")]
    listen: bool,

    #[command(flatten)]
    recognisers: ListenArguments,

    /// Discard the transcript's word times, and find them in the audio
    #[arg(long)]
    retime: bool,

    /// Do not listen to a data directory's audio
    #[arg(long, conflicts_with = "audio")]
    no_audio: bool,

    /// Run the piped commands in a data directory's wav.scp
    #[arg(long)]
    allow_commands: bool,

    #[command(flatten)]
    pub model: ModelArguments,
}

/// A loaded model with the user's choices.
pub struct Labeller<'a> {
    arguments: &'a LabelArguments,
    engine: Engine,
    foreign: Foreign,
    /// How many recordings of data directories could not be aligned.
    unaligned: AtomicUsize,
}

impl LabelArguments {
    /// The files that labelling reads besides the transcripts.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.audio.iter().chain(&self.model.model)
    }

    pub fn labeller(&self) -> anyhow::Result<Labeller<'_>> {
        let engine = match self.listen {
            true => self.model.listening_engine(&self.recognisers)?,
            false => self.model.engine()?,
        };
        Ok(Labeller { arguments: self, engine, foreign: Foreign::default(), unaligned: 0.into() })
    }

    /// Whether an input must be labelled as a whole, since it goes with one recording.
    pub fn needs_whole(&self, input: &Path) -> bool {
        self.audio.is_some() || self.listen && !input.is_dir()
    }

    /// Whether the inputs are recordings, unless they are data directories.
    pub fn transcribes(&self) -> bool {
        self.listen && self.audio.is_none()
    }
}

impl Labeller<'_> {
    /// The parts of an input, or its `whole`. A recording comes transcribed and already labelled.
    pub fn documents(
        &self,
        input: &Path,
        options: &ReadOptions,
        whole: bool,
        shard: Shard,
    ) -> anyhow::Result<Documents> {
        let arguments = self.arguments;
        if !arguments.transcribes() || input.is_dir() {
            return documents(input, options, whole || arguments.audio.is_some(), shard);
        }
        let recording = match input == Path::new("-") {
            true => Recording::from_reader("standard input", std::io::stdin().lock()),
            false => Recording::open(input),
        };
        let recording =
            &mut recording.context("--listen needs a recording, as the input or with --audio")?;
        let labelling = arguments.model.options(true);
        let document =
            self.engine.transcribe(recording, arguments.channel, options.lang, &labelling)?;
        Ok(Box::new([Ok(document)].into_iter()))
    }

    /// Replaces the document's disfluencies by the model's. With audio it must be a whole file.
    pub fn label(&self, document: &mut Document) -> anyhow::Result<()> {
        self.listen(document).map(drop)
    }

    /// Like [`Labeller::label`], and gives what a page needs to play and draw the audio.
    pub fn label_for_page(&self, document: &mut Document) -> anyhow::Result<Option<PageAudio>> {
        let soundtrack = self.listen(document)?;
        let Some(audio) = &self.arguments.audio else { return Ok(None) };
        let mut page = PageAudio { file: playable(audio)?, ..PageAudio::default() };
        if let Some(soundtrack) = soundtrack {
            self.engine.illustrate(document.utterances(), &soundtrack, &mut page)?;
        }
        Ok(Some(page))
    }

    fn listen(&self, document: &mut Document) -> anyhow::Result<Option<Soundtrack>> {
        if self.arguments.transcribes() {
            return Ok(None);
        }
        let (name, options) =
            (document.name().to_owned(), self.arguments.model.options(document.is_running()));
        self.prepare(&name, document.utterances_mut());
        let Some(audio) = &self.arguments.audio else {
            if self.arguments.retime && document.extent().is_none_or(|part| part.start == 0.0) {
                log::warn!("{name}: without --audio, --retime only discards its word times");
            }
            return self
                .engine
                .label(document.utterances_mut(), None, &options)
                .context(name)
                .map(|()| None);
        };
        let (recording, channel) = (&mut Recording::open(audio)?, self.arguments.channel);
        let soundtrack = self
            .engine
            .label_with_audio(document, recording, channel, &options)
            .context(name.clone())?;
        if soundtrack.is_none()
            && !self.arguments.listen
            && document.utterances().iter().any(|utterance| !utterance.tokens.is_empty())
        {
            log::warn!("{name}: no model listens to it, so {} is ignored", audio.display());
        }
        Ok(soundtrack)
    }

    /// Labels a shard of a data directory, and hands its parts to `take` in order.
    pub fn label_directory(
        &self,
        path: &Path,
        shard: Shard,
        take: impl FnMut(Document) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let LabelArguments { no_audio, allow_commands, .. } = *self.arguments;
        let (name, options) = (path.display().to_string(), self.arguments.model.options(false));
        if self.arguments.audio.is_some() {
            bail!("{name}: a data directory names its audio in wav.scp, so leave out --audio");
        }
        let reader = Reader::open(path)?;
        let sound =
            Directory::new(path, !no_audio && !reader.listing().audio.is_empty(), allow_commands);
        let label = |mut part: Part| {
            self.prepare(&name, &mut part.data.utterances);
            match no_audio {
                true => self.engine.label(&mut part.data.utterances, None, &options)?,
                false => self.engine.label_part(&sound, &mut part.data, &options)?,
            }
            Ok(part.into_document(path))
        };
        let parts = directory::parts(reader, shard, self.engine.context_in(&sound)?);
        for_each_part(parts, label, take)?;
        for failure in sound.into_failures() {
            log::error!("{failure}");
            self.unaligned.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Fails if a data directory's recording could not be aligned. Call it once the output is complete.
    pub fn finish(&self) -> anyhow::Result<()> {
        let count = self.unaligned.load(Ordering::Relaxed);
        ensure!(count == 0, "{count} of the recordings failed, and only their text was labelled");
        Ok(())
    }

    fn prepare(&self, name: &str, utterances: &mut [Utterance]) {
        if self.arguments.retime {
            utterances
                .iter_mut()
                .flat_map(|utterance| &mut utterance.tokens)
                .for_each(|token| token.time = None);
        }
        let is_foreign =
            |u: &&Utterance| !u.tokens.is_empty() && self.engine.model_for(u.lang).is_none();
        self.foreign.add(name, utterances.iter().filter(is_foreign));
    }
}

/// The bytes of a recording as browsers can play it: its own, or for SPHERE those of a WAV file.
fn playable(path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    if !bytes.starts_with(b"NIST_1A") {
        return Ok(bytes);
    }
    let mut recording = Recording::open(path)?;
    let spec = WavSpec {
        channels: 1,
        sample_rate: recording.sample_rate(),
        bits_per_sample: 16,
        sample_format: SampleFormat::Int,
    };
    let mut wav = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut wav, spec)?;
    for sample in recording.read(&Default::default())? {
        writer.write_sample((sample * 32768.0) as i16)?;
    }
    writer.finalize()?;
    Ok(wav.into_inner())
}
