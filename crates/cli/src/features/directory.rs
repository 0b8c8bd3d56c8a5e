//! The features of a data directory, a run of recordings to a thread.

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

/// What an utterance that is a whole recording counts as, in dividing the work.
const UNKNOWN_SECONDS: f64 = 10.0;

/// How much work a thread takes and holds.
struct Pace {
    /// A run of recordings closes once it has this much audio.
    run_seconds: f64,
    /// How many finished runs a thread may hold while another's are written first.
    waiting_runs: usize,
    /// Beyond this, a run's matrices wait for their turn in a temporary file.
    waiting_bytes: usize,
}

const CPU_PACE: Pace = Pace { run_seconds: 0.0, waiting_runs: 4, waiting_bytes: 1 << 22 };
/// A GPU tracks the pitch of over a hundred utterances in the time that one takes.
const GPU_PACE: Pace = Pace { run_seconds: 1280.0, waiting_runs: 1, waiting_bytes: 1 << 26 };

/// A recording, and its utterances in order of time.
struct Job<'a> {
    audio: &'a Audio,
    utterances: Vec<&'a Utterance>,
}

/// What one run of jobs produced.
struct Output<'a> {
    /// The encoded matrices of `entries`, one after another.
    matrices: SpooledTempFile,
    /// Each utterance, and the size of its matrix.
    entries: Vec<(&'a Utterance, u64)>,
    /// By job and speaker, so that the totals do not depend on where runs or shards begin.
    sums: BTreeMap<(usize, &'a str), Sums>,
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
    yodomi_corpus::sweep(directory, &[ARCHIVE, "feats.scp", "feats.toml", "cmvn.ark", "cmvn.scp"]);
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

/// Hands each run's output to `take` once it is in the archive, and returns the number of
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
    let pace = if arguments.is_on_gpu() { GPU_PACE } else { CPU_PACE };
    for_each_in_order(
        &runs(&jobs, pace.run_seconds),
        pace.waiting_runs,
        |jobs| Device::current().run(|| run(jobs, arguments, &pace, &progress))?,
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
    most_waiting: usize,
    produce: impl Fn(&J) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (threads, produce) = (rayon::current_num_threads().min(jobs.len()), &produce);
    std::thread::scope(|scope| {
        let spawn = |first| {
            let (sender, receiver) = mpsc::sync_channel(most_waiting);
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
    let costs: Vec<f64> = jobs.values().map(Job::seconds).collect();
    let own = arguments.shard.or_whole().of_costs(&costs);
    Ok(jobs.into_values().skip(own.start).take(own.len()).collect())
}

/// Cuts `jobs` into runs of about `most_seconds`, or shorter if a thread would be left without one.
fn runs<'j, 'a>(jobs: &'j [Job<'a>], most_seconds: f64) -> Vec<&'j [Job<'a>]> {
    let share = jobs.iter().map(Job::seconds).sum::<f64>() / rayon::current_num_threads() as f64;
    let mut seconds = 0.0;
    let ends_run = |job: &Job| {
        seconds += job.seconds();
        let is_full = seconds >= most_seconds.min(share);
        seconds = if is_full { 0.0 } else { seconds };
        is_full
    };
    jobs.split_inclusive(ends_run).collect()
}

/// Bad audio is reported and counted; only a failure to write is an error.
fn run<'a>(
    jobs: &[Job<'a>],
    arguments: &Arguments,
    pace: &Pace,
    progress: &Progress,
) -> Result<Output<'a>> {
    let matrices = SpooledTempFile::new(pace.waiting_bytes);
    let mut output = Output { matrices, entries: Vec::new(), sums: BTreeMap::new(), failures: 0 };
    let mut unopened = 0;
    let recordings = jobs.iter().enumerate().filter_map(|(index, job)| {
        let Some(recording) = job.open() else {
            unopened += job.utterances.len();
            progress.advance(0, Some(job.utterances.len() as f64));
            return None;
        };
        let channel = arguments.channel_of(&recording, job.audio.channel);
        let select = |&utterance: &&'a Utterance| {
            let seconds = utterance.time.map(|time| time.start..time.end);
            ((index, utterance), Selection { channel, seconds, sample_rate: arguments.sample_rate })
        };
        Some((recording, job.utterances.iter().map(select).collect()))
    });
    for ((job, utterance), frames) in arguments.streams(recordings) {
        match frames {
            Ok(frames) if frames.frame_count() == 0 => {
                log::warn!("{}: left out, being shorter than one frame (25 ms)", utterance.id);
            }
            Ok(frames) => output
                .add(job, utterance, frames, arguments.compress)
                .context("cannot write a temporary file")?,
            Err(error) => {
                log::error!("{}: {error}", utterance.id);
                output.failures += 1;
            }
        }
        progress.advance(1, Some(1.0));
    }
    output.failures += unopened;
    Ok(output)
}

impl Job<'_> {
    fn seconds(&self) -> f64 {
        let seconds = |u: &&Utterance| u.time.map_or(UNKNOWN_SECONDS, |time| time.end - time.start);
        self.utterances.iter().map(seconds).sum()
    }

    /// Reports a failure.
    fn open(&self) -> Option<Recording> {
        let report = |error: &_| {
            let others = match self.utterances.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            log::error!("{}{others}: {error}", self.utterances[0].id);
        };
        self.audio.source.open().inspect_err(report).ok()
    }
}

impl<'a> Output<'a> {
    fn add(
        &mut self,
        job: usize,
        utterance: &'a Utterance,
        frames: FrameStream,
        compress: bool,
    ) -> Result<()> {
        let (start, sample_rate) = (self.matrices.stream_position()?, frames.sample_rate());
        let speaker = utterance.speaker_or_id();
        let sums = self.sums.entry((job, speaker)).or_insert_with(|| Sums {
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
