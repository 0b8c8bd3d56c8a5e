//! The options that choose a model, and `yodomi models`.

use std::path::PathBuf;

use anyhow::Context;
use yodomi_engine::{
    BUILT_IN, BUILT_IN_STREAMING, Engine, LoadOptions, Options, Precision, Streamer, model_bytes,
    stream,
};
use yodomi_model::{FORMAT_VERSION, ModelFile};

use crate::listening::ListenArguments;
use crate::output::write_to;
use crate::removal::RemovalArguments;

/// Which model labels the input, and how.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArguments {
    /// A built-in model, or a model file [default: the built-in one for each utterance's language]
    #[arg(long, value_name = "NAME|PATH")]
    pub model: Option<PathBuf>,

    /// Use the model's tagger alone, without its fusion or verifier
    #[arg(long)]
    no_rerank: bool,

    /// Skip the verdict that keeps findings which would lose meaning
    #[arg(long)]
    no_guards: bool,

    /// Number type of the networks' products; a GPU computes int8 in bf16
    #[arg(long, value_enum, default_value_t = NumberType::Int8)]
    precision: NumberType,

    /// About how many tokens the model sees at once; on the CPU it never changes the result
    #[arg(long, value_name = "N", default_value_t = Options::default().batch_tokens)]
    batch_tokens: usize,

    /// How many alternative analyses to list; only `tag` offers it.
    #[arg(skip)]
    pub n_best: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NumberType {
    F32,
    Bf16,
    Int8,
}

impl ModelArguments {
    fn load_options(&self) -> LoadOptions {
        let precision = match self.precision {
            NumberType::F32 => Precision::F32,
            NumberType::Bf16 => Precision::Bf16,
            NumberType::Int8 => Precision::Int8,
        };
        LoadOptions { precision, rerank: !self.no_rerank }
    }

    /// Like [`ModelArguments::engine`], with the pretrained recognisers.
    pub fn listening_engine(&self, listen: &ListenArguments) -> anyhow::Result<Engine> {
        Ok(self.engine()?.listening(&listen.options(self.load_options().precision))?)
    }

    /// Loads the chosen model, or the built-in ones, for live speech.
    pub fn streamer(&self) -> anyhow::Result<Streamer> {
        Ok(match &self.model {
            Some(model) => Streamer::with_model(model, self.load_options())?,
            None => Streamer::built_in(self.load_options())?,
        })
    }

    /// The options for live speech, with the default delays.
    pub fn stream_options(&self, removal: &RemovalArguments) -> stream::Options {
        let clean = removal.with_default_threshold(stream::Options::DEFAULT_THRESHOLD);
        stream::Options { guards: !self.no_guards, clean, ..Default::default() }
    }

    /// Loads the chosen model, or readies the built-in ones.
    pub fn engine(&self) -> anyhow::Result<Engine> {
        let options = self.load_options();
        Ok(match &self.model {
            Some(model) => Engine::with_model(model, options)?,
            None => Engine::built_in(options),
        })
    }

    /// The options for independent lines, or for `running` speech.
    pub fn options(&self, running: bool) -> Options {
        Options {
            running,
            guards: !self.no_guards,
            batch_tokens: self.batch_tokens,
            n_best: self.n_best,
        }
    }
}

/// List the built-in models, or describe a model: its data, licence and scores
#[derive(clap::Args)]
pub struct Arguments {
    /// Built-in models or model files [default: every built-in model]
    #[arg(value_name = "NAME|PATH")]
    models: Vec<PathBuf>,
}

pub fn run(Arguments { mut models }: Arguments) -> anyhow::Result<()> {
    if models.is_empty() {
        models.extend(BUILT_IN.iter().map(|(name, ..)| PathBuf::from(name)));
        models.extend(BUILT_IN_STREAMING.iter().map(|(name, _)| PathBuf::from(name)));
    }
    write_to(None, |out| {
        for model in &models {
            let (name, bytes) = (model.display(), model_bytes(model)?);
            let ModelFile { system, card, .. } =
                ModelFile::parse(&bytes).with_context(|| name.to_string())?;
            writeln!(
                out,
                "{name}: {system}, {:.1} MB, format {FORMAT_VERSION}",
                bytes.len() as f64 / 1e6
            )?;
            for (heading, text) in
                [("about", card.description), ("data", card.data), ("licence", card.licence)]
            {
                if !text.is_empty() {
                    writeln!(out, "  {heading:8} {text}")?;
                }
            }
            for (measure, score) in card.scores {
                writeln!(out, "  {score:<8} {measure}")?;
            }
        }
        Ok(())
    })
}
