//! Working through many inputs, and the parts of each, at once.

use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use rayon::prelude::*;
use tempfile::SpooledTempFile;

const SPOOLED_BYTES: usize = 1 << 20;

/// How many of a command's inputs failed. Each has been reported.
#[must_use]
pub struct Failures {
    failed: usize,
    inputs: usize,
}

impl Failures {
    /// Whether no input succeeded.
    pub fn are_all(&self) -> bool {
        self.failed == self.inputs
    }

    /// The command's result, once the other inputs' output is complete.
    pub fn into_result(self) -> anyhow::Result<()> {
        ensure!(self.failed == 0, "{} of {} inputs failed", self.failed, self.inputs);
        Ok(())
    }
}

/// Runs `job` on the inputs in parallel, and hands its results to `collect` in their order.
/// An input that fails is named and skipped, unless it is the only one.
pub fn for_each_input<T: Send>(
    inputs: &[PathBuf],
    job: impl Fn(&Path) -> anyhow::Result<T> + Sync,
    mut collect: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<Failures> {
    let mut failed = 0;
    // Results wait in memory for their turn, so only a few inputs are open at a time.
    for group in inputs.chunks(8 * rayon::current_num_threads()) {
        for result in group.par_iter().map(|input| job(input)).collect::<Vec<_>>() {
            match result {
                Ok(result) => collect(result)?,
                Err(error) if inputs.len() == 1 => return Err(error),
                Err(error) => {
                    log::error!("{error:#}");
                    failed += 1;
                }
            }
        }
    }
    Ok(Failures { failed, inputs: inputs.len() })
}

/// Lets `write` make an input's output, which then waits for its turn, on disk if it is long.
pub fn spool(
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<SpooledTempFile> {
    let mut file = SpooledTempFile::new(SPOOLED_BYTES);
    let mut out = BufWriter::new(&mut file);
    write(&mut out)?;
    out.rewind()?;
    drop(out);
    Ok(file)
}

/// Runs `work` on each part of an input, and hands the results to `take` in order. While other
/// threads work on one part, this one takes the result before it and reads the next.
pub fn for_each_part<P: Send, T: Send>(
    mut parts: impl Iterator<Item = anyhow::Result<P>>,
    work: impl Fn(P) -> anyhow::Result<T> + Sync,
    mut take: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (mut next, mut done) = (parts.next(), None);
    while let Some(part) = next.take() {
        let mut result = None;
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| result = Some(part.and_then(&work)));
            done.take().map_or(Ok(()), &mut take).map(|()| next = parts.next())
        })?;
        done = result.transpose()?;
    }
    done.map_or(Ok(()), take)
}
