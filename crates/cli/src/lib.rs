//! The commands of the `yodomi` program: argument parsing and printing around the other crates.

mod batch;
mod clean;
mod cut;
mod data;
mod directory;
mod features;
mod foreign;
pub mod input;
mod labeller;
mod listening;
mod merge;
mod models;
mod output;
mod plot;
mod prepare;
mod progress;
mod removal;
mod score;
mod stats;
mod stream;
mod tag;
mod train;
mod work;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::num::NonZeroUsize;

use clap::{CommandFactory, Parser, Subcommand};
use yodomi_ops::Device;

/// Finds fillers, word fragments and self-repairs in English and Japanese speech.
#[derive(Parser)]
#[command(name = "yodomi", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Worker threads [default: one per core, within a cluster job's allocation]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Where networks run and `features` computes: cpu, cuda or cuda:N
    #[arg(long, global = true, value_name = "DEVICE", default_value = "cpu")]
    device: Device,
}

#[derive(Subcommand)]
enum Command {
    Tag(tag::Arguments),
    Clean(clean::Arguments),
    Stats(stats::Arguments),
    Cut(cut::Arguments),
    Stream(stream::Arguments),
    Train(train::Arguments),
    Models(models::Arguments),
    /// Turn a corpus, as distributed, into data directories
    Prepare(prepare::Arguments),
    /// Check, split, subset or combine data directories
    Data(data::Arguments),
    /// Score hypotheses against a reference, and compare them
    Score(score::Arguments),
    /// Compute Kaldi's filterbank and pitch features of a recording or a data directory
    Features(features::Arguments),
    Merge(merge::Arguments),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the program on a command line, and returns its exit status:
/// 0 for success, 1 for a failed input or run, 2 for wrong usage.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let logger = env_logger::Builder::from_env(
        env_logger::Env::new().filter_or("YODOMI_LOG", "yodomi=info"),
    )
    .format(|out, record| writeln!(out, "yodomi: {}", record.args()))
    .build();
    let level = logger.filter();
    let _ = indicatif_log_bridge::LogWrapper::new(progress::BARS.clone(), logger).try_init();
    log::set_max_level(level);
    match dispatch(arguments) {
        Ok(()) => 0,
        Err(error) if is_broken_pipe(&error) => 0,
        Err(error) if error.is::<clap::Error>() => {
            eprint!("{error}");
            2
        }
        Err(error) => {
            log::error!("{error:#}");
            1
        }
    }
}

fn dispatch(arguments: Arguments) -> anyhow::Result<()> {
    let threads = arguments.threads.or_else(allocated_cores).map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    arguments.device.run(|| {
        pool.install(|| match arguments.command {
            Command::Tag(arguments) => tag::run(arguments),
            Command::Clean(arguments) => clean::run(&arguments),
            Command::Stats(arguments) => stats::run(&arguments),
            Command::Cut(arguments) => cut::run(&arguments),
            Command::Stream(arguments) => stream::run(&arguments),
            Command::Train(arguments) => train::run(arguments),
            Command::Models(arguments) => models::run(arguments),
            Command::Prepare(arguments) => prepare::run(arguments),
            Command::Data(arguments) => data::run(arguments),
            Command::Score(arguments) => score::run(&arguments),
            Command::Features(arguments) => features::run(&arguments),
            Command::Merge(arguments) => merge::run(&arguments),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "yodomi", &mut script);
                output::write_to(None, |out| Ok(out.write_all(&script)?))
            }
        })
    })?
}

/// The cores that Slurm or Grid Engine gave this job. They need not enforce that themselves.
fn allocated_cores() -> Option<NonZeroUsize> {
    let names = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS"];
    let allocated = names.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())?;
    Some(std::thread::available_parallelism().ok()?.min(allocated))
}

/// An error that exits as wrong usage does.
fn usage(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("{message}\n")).into()
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
