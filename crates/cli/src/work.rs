//! A command's share of its inputs.

use std::path::{Path, PathBuf};

use yodomi_formats::{Document, Output, Shard};

use crate::input::Documents;
use crate::progress::Progress;
use crate::usage;

/// The option of every command that can run as one job of many.
#[derive(clap::Args)]
pub struct ShardArgument {
    /// Do only the K-th of N shares of the work, such as 3/8; see docs/clusters.md
    #[arg(long, value_name = "K/N", help_heading = None::<&str>)]
    pub shard: Option<Shard>,
}

impl ShardArgument {
    pub fn or_whole(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }

    /// Fails if shards in this format would be of no use.
    pub fn check_output(&self, output: Output) -> anyhow::Result<()> {
        match self.shard {
            Some(_) if !output.can_be_joined() => {
                Err(usage("shards in that format could not be joined; use --to jsonl with --shard"))
            }
            _ => Ok(()),
        }
    }
}

/// What this job has to do, and how far it is.
pub struct Work<'a> {
    /// Its own inputs.
    pub inputs: &'a [PathBuf],
    /// Its share of each of them.
    pub shard: Shard,
    progress: Progress,
}

impl<'a> Work<'a> {
    /// Several inputs are dealt out whole. A single one is divided, if it `is_divisible`.
    pub fn new(inputs: &'a [PathBuf], shard: Shard, is_divisible: bool, prints: bool) -> Self {
        let (inputs, shard) = match inputs {
            [_] if is_divisible => (inputs, shard),
            _ => (&inputs[shard.of_count(inputs.len())], Shard::WHOLE),
        };
        Self { inputs, shard, progress: Progress::new(inputs.len(), prints) }
    }

    /// Its share of the parts of a file.
    pub fn own(&self, documents: Documents) -> Documents {
        let shard = self.shard;
        let before_end =
            documents.take_while(move |part| !part.as_ref().is_ok_and(|it| it.is_past(shard)));
        Box::new(before_end.filter_map(move |part| {
            part.and_then(|document| Ok(document.into_shard(shard)?)).transpose()
        }))
    }

    /// Counts a document as done.
    pub fn finished(&self, document: &Document) {
        let share = document.extent().map(|extent| extent.end - extent.start);
        self.progress.advance(document.utterances().len(), share);
    }
}

/// Whether results for `output` go to standard output.
pub fn is_printed(output: Option<&Path>) -> bool {
    output.is_none_or(|path| path == Path::new("-"))
}
