//! `yodomi train`.

use std::path::PathBuf;

use yodomi_formats::Shard;
use yodomi_train::{Epoch, Job, Recipe};

use crate::output::{protect_inputs, write_to};
use crate::plot::{HEIGHT, Series, WIDTH, chart};

/// Train a system from a TOML file, or fine-tune the --init model; run it again to resume
#[derive(clap::Args)]
pub struct Arguments {
    /// The system and its training [default: fine-tune the --init model]
    #[arg(required_unless_present = "init")]
    config: Option<PathBuf>,

    /// Data directory to learn from; can be repeated
    #[arg(long, value_name = "DIR", required = true)]
    train: Vec<PathBuf>,

    /// Data directory to choose the best epoch on; can be repeated
    #[arg(long, value_name = "DIR", required = true)]
    dev: Vec<PathBuf>,

    /// Directory for the checkpoint and the model
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Start from this model: from all of it or, with CONFIG, from its tagger's vocabulary and weights
    #[arg(long, value_name = "NAME|PATH")]
    init: Option<PathBuf>,

    /// Change a setting, such as tagger.units=64; can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Only score the K-th of N shares of a channel's folds, for a later run without this option
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { config, train, dev, output, init, set, shard } = arguments;
    let recipe = match config {
        Some(config) => Recipe::read(&config, &set)?,
        None => Recipe::fine_tuning(&set)?,
    };
    let start = init.as_deref().map(yodomi_model::model_path);
    protect_inputs(&start, [&output.join(yodomi_model::FILE_NAME)])?;
    let init = init.map(|model| yodomi_engine::model_bytes(&model)).transpose()?.map(Into::into);
    let job = Job { train, dev, init, output };
    if let Some(shard) = shard {
        return Ok(yodomi_train::score_folds(&recipe, &job, shard)?);
    }
    if let Some(settings) = yodomi_train::features_needed(&recipe, &job)? {
        let mut directories = job.train.iter().chain(&job.dev);
        directories.try_for_each(|directory| crate::features::supply(directory, settings))?;
    }
    yodomi_train::train(&recipe, &job)?;
    log::info!("wrote {}", job.output.join(yodomi_model::FILE_NAME).display());
    let history = yodomi_train::history(&job.output)?;
    if history.is_empty() {
        return Ok(());
    }
    write_to(Some(&job.output.join("curves.svg")), |out| {
        Ok(out.write_all(curves(&history).as_bytes())?)
    })
}

/// The training loss and the dev figures of each epoch, side by side.
fn curves(history: &[Epoch]) -> String {
    let series = |name: &str, value: &dyn Fn(&Epoch) -> Option<f64>| Series {
        name: name.to_owned(),
        points: history
            .iter()
            .zip(1..)
            .filter_map(|(epoch, number)| Some([f64::from(number), value(epoch)?]))
            .collect(),
    };
    let loss = [series("loss per token", &|epoch| Some(epoch.loss))];
    let figures: Vec<Series> = history[0]
        .dev
        .figures
        .keys()
        .map(|name| series(name, &|epoch| epoch.dev.figures.get(name).copied()))
        .collect();
    let charts = chart("Training", ["epoch", "loss"], &loss, 0)
        + &chart("Dev", ["epoch", "score"], &figures, WIDTH);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{HEIGHT}'>\n{charts}</svg>\n",
        2 * WIDTH
    )
}
