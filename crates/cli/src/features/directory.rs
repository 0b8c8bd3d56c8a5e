//! The features of a data directory, one recording to a thread.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result, bail, ensure};
use tempfile::SpooledTempFile;
use yodomi_corpus::{Audio, AudioSource, Listing};
use yodomi_features::kaldi::ArchiveWriter;
use yodomi_features::{CmvnStats, FrameStream, Recording, Selection};
use yodomi_formats::Shard;
use yodomi_ops::Device;
use yodomi_transcript::Utterance;

use super::totals::{ARCHIVE, Partial, Sums, Totals, report};
use super::{Archive, Arguments, remove, write_archive, write_matrix, write_with_script};
use crate::merge::{EXTENSION, ShardFile};
use crate::progress::Progress;

/// How many finished recordings a thread may hold while another's are written first.
const MAX_WAITING_RECORDINGS: usize = 4;
/// Beyond this, a recording's matrices wait for their turn in a temporary file.
const MAX_WAITING_BYTES: usize = 1 << 22;
/// What an utterance that is a whole recording counts as, in dividing the work.
const UNKNOWN_SECONDS: f64 = 10.0;

/// A recording, and its utterances in order of time.
struct Job<'a> {
    audio: &'a Audio,
    utterances: Vec<&'a Utterance>,
}

/// What one job produced.
struct Output<'a> {
    /// The encoded matrices of `entries`, one after another.
    matrices: SpooledTempFile,
    /// Each utterance, and the size of its matrix.
    entries: Vec<(&'a Utterance, u64)>,
    /// By speaker.
    sums: BTreeMap<&'a str, Sums>,
    failures: usize,
}

/// Writes `feats.ark`, `cmvn.ark`, their script files and `feats.toml` into the directory, or a
/// shard's files for `yodomi merge`.
pub fn write_in_place(arguments: &Arguments) -> Result<()> {
    let directory = &arguments.input;
    let listing = Listing::read(directory)?;
    if let Some(shard) = arguments.shard.shard {
        return write_shard(arguments, &listing, shard);
    }
    let (mut totals, mut failures) = (Totals::default(), 0);
    let path = directory.join(ARCHIVE);
    let script = write_archive(&path, |archive| {
        let add = |output: Output| output.sums.into_values().try_for_each(|sums| totals.add(sums));
        extract(arguments, &listing, (&path, archive), add).map(|count| failures = count)
    })?;
    totals.finish(directory, arguments.kind, &script)?;
    report(failures)
}

fn write_shard(arguments: &Arguments, listing: &Listing, shard: Shard) -> Result<()> {
    let name = format!("feats.{}-of-{}.{EXTENSION}", shard.number(), shard.count());
    let path = arguments.input.join(name);
    let Arguments { kind, compress, sample_rate, channel, .. } = *arguments;
    let mut partial = Partial { kind, entries: Vec::new(), sums: Vec::new(), failures: 0 };
    let archive_path = path.with_extension("ark");
    remove(&path)?;
    write_archive(&archive_path, |archive| {
        let keep = |output: Output| {
            partial.entries.extend(output.entries.iter().map(|(u, bytes)| (u.id.clone(), *bytes)));
            partial.sums.extend(output.sums.into_values());
            Ok(())
        };
        partial.failures = extract(arguments, listing, (&archive_path, archive), keep)?;
        Ok(())
    })?;
    let segment =
        |u: &Utterance| format!("{} {:?} {:?} {:?}", u.id, u.speaker, u.recording, u.time);
    let segments: Vec<_> = listing.utterances.iter().map(segment).collect();
    let job = (kind, compress, sample_rate, format!("{channel:?}"), segments);
    ShardFile::write(&path, ("features", job), shard, &partial)?;
    report(partial.failures)
}

/// Writes one archive and its script file, and leaves the directory as it is.
pub fn write_elsewhere(arguments: &Arguments, path: &Path) -> Result<()> {
    let (listing, mut failures) = (Listing::read(&arguments.input)?, 0);
    write_with_script(path, |archive| {
        extract(arguments, &listing, (path, archive), |_| Ok(())).map(|count| failures = count)
    })?;
    report(failures)
}

/// Hands each recording's output to `take` once it is in the archive, and returns the number of
/// utterances that failed.
fn extract<'a>(
    arguments: &Arguments,
    listing: &'a Listing,
    (path, archive): (&Path, &mut Archive),
    mut take: impl FnMut(Output<'a>) -> Result<()>,
) -> Result<usize> {
    let jobs = plan(arguments, listing)?;
    let total = jobs.iter().map(|job| job.utterances.len()).sum();
    let progress = Progress::new(total, false);
    let (mut written, mut frames, mut failures) = (0, 0.0, 0);
    for_each_in_order(
        &jobs,
        |job| Device::current().run(|| job.run(arguments, &progress))?,
        |output| {
            let mut output = output?;
            output.copy_to(archive).with_context(|| format!("cannot write {}", path.display()))?;
            written += output.entries.len();
            frames += output.sums.values().map(|sums| sums.stats.frame_count()).sum::<f64>();
            failures += output.failures;
            take(output)
        },
    )?;
    drop(progress);
    let is_shard = arguments.shard.shard.is_some();
    ensure!(written > 0 || is_shard, "{}: no utterance gave features", arguments.input.display());
    let total = if is_shard { total } else { listing.utterances.len() };
    log::info!("{}: {frames} frames from {written} of {total} utterances", path.display());
    Ok(failures)
}

/// Deals the jobs out to threads in turn, and consumes their results in the jobs' order. Unlike
/// rayon's `collect`, it holds only a few results at a time.
fn for_each_in_order<J: Sync, T: Send>(
    jobs: &[J],
    produce: impl Fn(&J) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (threads, produce) = (rayon::current_num_threads().min(jobs.len()), &produce);
    std::thread::scope(|scope| {
        let spawn = |first| {
            let (sender, receiver) = mpsc::sync_channel(MAX_WAITING_RECORDINGS);
            let mut share = jobs[first..].iter().step_by(threads);
            scope.spawn(move || share.try_for_each(|job| sender.send(produce(job)).ok()));
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(spawn).collect();
        receivers.iter().cycle().take(jobs.len()).try_for_each(|next| consume(next.recv()?))
    })
}

/// The recordings of this shard, by name.
fn plan<'a>(arguments: &Arguments, listing: &'a Listing) -> Result<Vec<Job<'a>>> {
    let wav_scp = arguments.input.join("wav.scp");
    let mut jobs = BTreeMap::new();
    for utterance in &listing.utterances {
        let Some(audio) = listing.audio.get(utterance.recording_or_id()) else { continue };
        if let AudioSource::Command(command) = &audio.source
            && !arguments.allow_commands
        {
            let file = wav_scp.display();
            bail!("{file} holds commands, such as `{command}`; pass --allow-commands to run them");
        }
        let job = jobs.entry(&utterance.recording).or_insert(Job { audio, utterances: Vec::new() });
        job.utterances.push(utterance);
    }
    ensure!(!jobs.is_empty(), "{} gives no utterance any audio", wav_scp.display());
    let start = |utterance: &Utterance| utterance.time.map_or(0.0, |time| time.start);
    for job in jobs.values_mut() {
        job.utterances.sort_by(|a, b| start(a).total_cmp(&start(b)).then(a.id.cmp(&b.id)));
    }
    let seconds = |u: &&Utterance| u.time.map_or(UNKNOWN_SECONDS, |time| time.end - time.start);
    let costs: Vec<f64> =
        jobs.values().map(|job| job.utterances.iter().map(seconds).sum()).collect();
    let own = arguments.shard.or_whole().of_costs(&costs);
    Ok(jobs.into_values().skip(own.start).take(own.len()).collect())
}

impl<'a> Job<'a> {
    /// Bad audio is reported and counted; only a failure to write is an error.
    fn run(&self, arguments: &Arguments, progress: &Progress) -> Result<Output<'a>> {
        let matrices = SpooledTempFile::new(MAX_WAITING_BYTES);
        let mut output =
            Output { matrices, entries: Vec::new(), sums: BTreeMap::new(), failures: 0 };
        let opened = match &self.audio.source {
            AudioSource::File(path) => Recording::open(path),
            AudioSource::Command(command) => Recording::from_command(command),
        };
        let mut recording = match opened {
            Ok(recording) => recording,
            Err(error) => {
                let others = match self.utterances.len() - 1 {
                    0 => String::new(),
                    count => format!(" and {count} more"),
                };
                log::error!("{}{others}: {error}", self.utterances[0].id);
                progress.advance(0, Some(self.utterances.len() as f64));
                return Ok(Output { failures: self.utterances.len(), ..output });
            }
        };
        let channel = arguments.channel_of(&recording, self.audio.channel);
        let select = |utterance: &&Utterance| {
            let seconds = utterance.time.map(|time| time.start..time.end);
            Selection { channel, seconds, sample_rate: arguments.sample_rate }
        };
        let selections: Vec<Selection> = self.utterances.iter().map(select).collect();
        for (&utterance, frames) in
            self.utterances.iter().zip(arguments.streams(&mut recording, &selections))
        {
            match frames {
                Ok(frames) if frames.frame_count() == 0 => {
                    log::warn!("{}: left out, being shorter than one frame (25 ms)", utterance.id);
                }
                Ok(frames) => output
                    .add(utterance, frames, arguments.compress)
                    .context("cannot write a temporary file")?,
                Err(error) => {
                    log::error!("{}: {error}", utterance.id);
                    output.failures += 1;
                }
            }
            progress.advance(1, Some(1.0));
        }
        Ok(output)
    }
}

impl<'a> Output<'a> {
    fn add(&mut self, utterance: &'a Utterance, frames: FrameStream, compress: bool) -> Result<()> {
        let (start, sample_rate) = (self.matrices.stream_position()?, frames.sample_rate());
        let speaker = utterance.speaker_or_id();
        let sums = self.sums.entry(speaker).or_insert_with(|| Sums {
            speaker: speaker.to_owned(),
            utterance: utterance.id.clone(),
            sample_rate,
            stats: CmvnStats::new(frames.columns()),
        });
        write_matrix(&mut self.matrices, frames, compress, |chunk| sums.stats.accumulate(chunk))?;
        self.entries.push((utterance, self.matrices.stream_position()? - start));
        Ok(())
    }

    fn copy_to(&mut self, archive: &mut ArchiveWriter<impl Write>) -> io::Result<()> {
        self.matrices.rewind()?;
        for &(utterance, bytes) in &self.entries {
            archive.begin(&utterance.id)?;
            let matrix = (&mut self.matrices).take(bytes);
            io::copy(&mut io::BufReader::with_capacity(1 << 18, matrix), archive)?;
        }
        Ok(())
    }
}
