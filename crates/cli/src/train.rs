//! `yodomi train`.

use std::path::PathBuf;

use yodomi_train::{Job, MODEL_FILE, Recipe};

use crate::models;

/// Train a system from a TOML file; run it again to resume
#[derive(clap::Args)]
pub struct Arguments {
    /// The system and its training
    config: PathBuf,

    /// Data directory to learn from; can be repeated
    #[arg(long, value_name = "DIR", required = true)]
    train: Vec<PathBuf>,

    /// Data directory to choose the best epoch on; can be repeated
    #[arg(long, value_name = "DIR", required = true)]
    dev: Vec<PathBuf>,

    /// Directory for the checkpoint and the model
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Start from this model's vocabulary and weights
    #[arg(long, value_name = "NAME|PATH")]
    init: Option<PathBuf>,

    /// Change a setting of the file, such as tagger.units=64; can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { config, train, dev, output, init, set } = arguments;
    let recipe = Recipe::read(&config, &set)?;
    let init = init.map(|model| models::bytes(&model)).transpose()?.map(Into::into);
    let job = Job { train, dev, init, output };
    yodomi_train::train(&recipe, &job)?;
    log::info!("wrote {}", job.output.join(MODEL_FILE).display());
    Ok(())
}
