//! Running the model over a document, for every command that does.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use yodomi_corpus::DataDir;
use yodomi_engine::{Engine, Sound, Soundtrack};
use yodomi_features::{Channel, Recording};
use yodomi_formats::Document;
use yodomi_transcript::Utterance;

use crate::models::ModelArguments;

/// The model, and the audio that it listens to.
#[derive(clap::Args)]
#[command(next_help_heading = "Audio")]
pub struct LabelArguments {
    /// The recording of the transcript. Lines without times follow each other through it
    #[arg(long, value_name = "FILE")]
    pub audio: Option<PathBuf>,

    /// Its channel: a number from 0, A, B or mix
    #[arg(long, value_name = "CHANNEL", default_value = "mix", requires = "audio")]
    channel: Channel,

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
    model: ModelArguments,
}

/// A loaded model with the user's choices.
pub struct Labeller<'a> {
    arguments: &'a LabelArguments,
    engine: Engine,
}

impl LabelArguments {
    pub fn labeller(&self) -> anyhow::Result<Labeller<'_>> {
        Ok(Labeller { arguments: self, engine: self.model.engine()? })
    }
}

impl Labeller<'_> {
    /// Replaces the document's disfluencies by the model's. With audio it must be a whole file.
    pub fn label(&self, document: &mut Document) -> anyhow::Result<()> {
        let (name, options) =
            (document.name().to_owned(), self.arguments.model.options(document.is_running()));
        let utterances = document.utterances_mut();
        self.prepare(&name, utterances);
        let soundtrack = self
            .arguments
            .audio
            .as_deref()
            .map(|audio| self.soundtrack(&name, audio, utterances))
            .transpose()?
            .flatten();
        let sound = soundtrack.as_ref().map(|soundtrack| soundtrack as &dyn Sound);
        self.engine.label(utterances, sound, &options).context(name)
    }

    /// Reads and labels a data directory.
    pub fn label_directory(&self, path: &Path) -> anyhow::Result<Document> {
        let (name, options) = (path.display().to_string(), self.arguments.model.options(false));
        if self.arguments.audio.is_some() {
            bail!("{name}: a data directory names its audio in wav.scp, so leave out --audio");
        }
        let mut data = DataDir::read(path)?;
        self.prepare(&name, &mut data.utterances);
        if self.arguments.no_audio {
            self.engine.label(&mut data.utterances, None, &options)?;
        } else {
            self.engine.label_directory(
                path,
                &mut data,
                self.arguments.allow_commands,
                &options,
            )?;
        }
        Ok(Document::from_utterances(name, data.utterances))
    }

    fn prepare(&self, name: &str, utterances: &mut [Utterance]) {
        if self.arguments.retime {
            utterances
                .iter_mut()
                .flat_map(|utterance| &mut utterance.tokens)
                .for_each(|token| token.time = None);
        }
        let mut foreign = utterances
            .iter()
            .filter(|u| !u.tokens.is_empty() && self.engine.model_for(u.lang).is_none());
        if let Some(first) = foreign.next() {
            let (id, more) = (&first.id, foreign.count());
            let others = if more > 0 { format!(" and {more} more") } else { String::new() };
            log::warn!(
                "{name}: no model knows the language of utterance {id}{others}, so nothing is marked there; --lang overrides the language"
            );
        }
    }

    fn soundtrack(
        &self,
        name: &str,
        audio: &Path,
        utterances: &[Utterance],
    ) -> anyhow::Result<Option<Soundtrack>> {
        let mut recording = Recording::open(audio)?;
        let mut recordings = utterances.iter().filter_map(|utterance| utterance.recording.as_ref());
        if let Some((first, other)) = recordings
            .next()
            .and_then(|first| Some((first, recordings.find(|&other| other != first)?)))
        {
            bail!(
                "{name} covers several recordings ({first}, {other}), and --audio is one; use a data directory"
            );
        }
        let Some(sample_rate) = self.engine.sample_rate(utterances)? else {
            if utterances.iter().any(|utterance| !utterance.tokens.is_empty()) {
                log::warn!(
                    "{name}: the model does not use audio, so {} is ignored",
                    audio.display()
                );
            }
            return Ok(None);
        };
        Ok(Some(Soundtrack::of(&mut recording, self.arguments.channel, sample_rate, utterances)?))
    }
}
