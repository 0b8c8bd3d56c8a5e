//! `yodomi merge`, and the files in which shards leave what it adds up.
//!
//! Such a file is a line of text, `yodomi-shard VERSION COMMAND JOB K/N CHECKSUM`, and then the
//! command's own data in postcard's encoding. It is meant only for the release that wrote it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use yodomi_formats::Shard;
use yodomi_model::hash::checksum;

use crate::output::{protect_inputs, write_to};
use crate::{features, score, stats};

const MAGIC: &str = "yodomi-shard";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const LONGEST_HEADER: u64 = 200;
pub const EXTENSION: &str = "shard";

/// Add up the .shard files of `features`, `stats` or `score`
#[derive(clap::Args)]
pub struct Arguments {
    /// Every shard of one command, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,

    /// Write a table here instead of to standard output; features go into their directory
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub fn run(Arguments { shards, output }: &Arguments) -> Result<()> {
    protect_inputs(shards, output)?;
    let mut files = shards.iter().map(|path| ShardFile::open(path)).collect::<Result<Vec<_>>>()?;
    files.sort_by_key(|file| file.shard.number());
    check_complete(&files)?;
    match &files[0].command[..] {
        "features" => {
            ensure!(
                output.is_none(),
                "features go into the directory of their shards, so leave out -o"
            );
            features::merge(&files)
        }
        "stats" => stats::merge(&files, output.as_deref()),
        "score" => score::merge(&files, output.as_deref()),
        other => bail!("{}: there is no command \"{other}\"", files[0].path.display()),
    }
}

fn check_complete(sorted: &[ShardFile]) -> Result<()> {
    for [one, other] in sorted.array_windows() {
        let [first, second] = [&one.path, &other.path].map(|path| path.display());
        ensure!(
            one.run() == other.run(),
            "{first} and {second} are of different inputs, settings or numbers of shards"
        );
        ensure!(one.shard != other.shard, "{first} and {second} are both shard {}", one.shard);
    }
    let count = sorted[0].shard.count();
    let is_in_place = |(file, number): &(&ShardFile, usize)| file.shard.number() == *number;
    let present = sorted.iter().zip(1..).take_while(is_in_place).count();
    ensure!(present == count, "shard {}/{count} is missing", present + 1);
    Ok(())
}

/// Whether a shard can have counted so many things. Sums of such counts cannot overflow.
pub fn is_count(count: usize) -> bool {
    (count as u64) < 1 << 40
}

/// Whether an output is named as a file for `merge`.
pub fn is_shard_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
}

/// One shard's results.
pub struct ShardFile {
    pub path: PathBuf,
    command: String,
    job: String,
    shard: Shard,
    checksum: String,
    header_bytes: usize,
}

impl ShardFile {
    /// Writes what a shard of `command` found. `job` is whatever all its shards must have in common.
    pub fn write(
        path: &Path,
        (command, job): (&str, impl Serialize),
        shard: Shard,
        results: &impl Serialize,
    ) -> Result<()> {
        let (job, body) = (checksum(&postcard::to_stdvec(&job)?), postcard::to_stdvec(results)?);
        write_to(Some(path), |out| {
            writeln!(out, "{MAGIC} {VERSION} {command} {job:x} {shard} {:x}", checksum(&body))?;
            Ok(out.write_all(&body)?)
        })
    }

    fn open(path: &Path) -> Result<Self> {
        let (name, mut header) = (path.display(), Vec::new());
        File::open(path)
            .and_then(|file| {
                BufReader::new(file.take(LONGEST_HEADER)).read_until(b'\n', &mut header)
            })
            .with_context(|| format!("cannot read {name}"))?;
        let text = String::from_utf8_lossy(&header);
        let [MAGIC, version, command, job, shard, checksum] =
            Vec::from_iter(text.split_whitespace())[..]
        else {
            bail!("{name} is not a .shard file; the shards of tag and clean are joined with cat");
        };
        ensure!(version == VERSION, "{name} is from Yodomi {version}, which must merge it too");
        let shard = shard.parse().ok().with_context(|| format!("{name} is damaged"))?;
        let [command, job, checksum] = [command, job, checksum].map(String::from);
        Ok(Self {
            path: path.to_owned(),
            command,
            job,
            shard,
            checksum,
            header_bytes: header.len(),
        })
    }

    fn run(&self) -> (&str, &str, usize) {
        (&self.command, &self.job, self.shard.count())
    }

    /// For results whose numbers must agree, which a checksum that anyone can make does not show.
    pub fn read_if<T: DeserializeOwned>(&self, is_sound: impl FnOnce(&T) -> bool) -> Result<T> {
        let name = self.path.display();
        let bytes = std::fs::read(&self.path).with_context(|| format!("cannot read {name}"))?;
        let body = bytes.get(self.header_bytes..);
        let intact = body.filter(|body| format!("{:x}", checksum(body)) == self.checksum);
        intact
            .and_then(|body| postcard::from_bytes(body).ok())
            .filter(is_sound)
            .with_context(|| format!("{name} is damaged"))
    }
}
