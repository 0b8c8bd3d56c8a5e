//! The features of a data directory, one recording to a thread.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::SpooledTempFile;
use yodomi_corpus::{Audio, AudioSource, DataDir};
use yodomi_features::kaldi::{self, ArchiveWriter};
use yodomi_features::{CmvnStats, FrameStream, Recording, Selection, Settings};
use yodomi_ops::Device;
use yodomi_transcript::Utterance;

use super::{Arguments, write_archive, write_matrix, write_text};

/// How many finished recordings a thread may hold while another's are written first.
const MAX_WAITING_RECORDINGS: usize = 4;
/// Beyond this, a recording's matrices wait for their turn in a temporary file.
const MAX_WAITING_BYTES: usize = 1 << 22;

/// A recording, and its utterances in order of time.
struct Job<'a> {
    audio: &'a Audio,
    utterances: Vec<&'a Utterance>,
}

/// What one job produced.
struct Output<'a> {
    /// The encoded matrices of `entries`, one after another.
    matrices: SpooledTempFile,
    entries: Vec<Entry<'a>>,
    failures: usize,
}

struct Entry<'a> {
    utterance: &'a Utterance,
    matrix_bytes: u64,
    sample_rate: u32,
    stats: CmvnStats,
}

/// Writes `feats.ark`, `cmvn.ark`, their script files and `feats.toml` into the directory.
pub fn write_in_place(arguments: &Arguments) -> Result<()> {
    let directory = &arguments.input;
    let data = DataDir::read(directory)?;
    let mut speakers = BTreeMap::<&str, CmvnStats>::new();
    let mut first = None;
    let failures = write_features(arguments, &data, &directory.join("feats.ark"), |entry| {
        let Utterance { id, speaker, .. } = entry.utterance;
        let (first_id, rate) = *first.get_or_insert((id, entry.sample_rate));
        ensure!(
            entry.sample_rate == rate,
            "{first_id} is sampled at {rate} Hz but {id} at {} Hz, so their features would not be \
             comparable; choose one rate with --sample-rate",
            entry.sample_rate
        );
        let totals = speakers.entry(speaker.as_ref().unwrap_or(id));
        totals.or_insert_with(|| CmvnStats::new(entry.stats.columns())).merge(&entry.stats);
        Ok(())
    })?;
    write_archive(&directory.join("cmvn.ark"), |archive| {
        for (speaker, stats) in &speakers {
            archive.begin(speaker)?;
            kaldi::write_matrix(archive, &stats.to_matrix())?;
        }
        Ok(())
    })?;
    if let Some((_, sample_rate)) = first {
        let settings = Settings { kind: arguments.kind, sample_rate };
        write_text(&directory.join(Settings::FILE), &settings.to_toml())?;
    }
    report(failures)
}

/// Writes one archive and its script file, and leaves the directory as it is.
pub fn write_elsewhere(arguments: &Arguments, path: &Path) -> Result<()> {
    report(write_features(arguments, &DataDir::read(&arguments.input)?, path, |_| Ok(()))?)
}

fn report(failures: usize) -> Result<()> {
    ensure!(failures == 0, "the features of {failures} utterances failed; the rest are written");
    Ok(())
}

/// Shows each entry to `inspect` as it is written, and returns the number that failed.
fn write_features<'a>(
    arguments: &Arguments,
    data: &'a DataDir,
    path: &Path,
    mut inspect: impl FnMut(&Entry<'a>) -> Result<()>,
) -> Result<usize> {
    let jobs = plan(arguments, data)?;
    let bar = ProgressBar::new(jobs.iter().map(|job| job.utterances.len() as u64).sum())
        .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} utterances, {eta} left")?)
        .with_finish(ProgressFinish::AndClear);
    let (mut written, mut frames, mut failures) = (0, 0.0, 0);
    write_archive(path, |archive| {
        for_each_in_order(
            &jobs,
            |job| Device::current().run(|| job.run(arguments, &bar))?,
            |output| {
                let mut output = output?;
                output.entries.iter().try_for_each(&mut inspect)?;
                output
                    .copy_to(archive)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                written += output.entries.len();
                frames += output.entries.iter().map(|entry| entry.stats.frame_count()).sum::<f64>();
                failures += output.failures;
                Ok(())
            },
        )?;
        ensure!(written > 0, "{}: no utterance gave features", arguments.input.display());
        Ok(())
    })?;
    drop(bar);
    let total = data.utterances.len();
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

fn plan<'a>(arguments: &Arguments, data: &'a DataDir) -> Result<Vec<Job<'a>>> {
    let wav_scp = arguments.input.join("wav.scp");
    let mut jobs = BTreeMap::new();
    for utterance in &data.utterances {
        let Some(audio) = data.audio_of(utterance) else { continue };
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
    Ok(jobs.into_values().collect())
}

impl<'a> Job<'a> {
    /// Bad audio is reported and counted; only a failure to write is an error.
    fn run(&self, arguments: &Arguments, bar: &ProgressBar) -> Result<Output<'a>> {
        let matrices = SpooledTempFile::new(MAX_WAITING_BYTES);
        let mut output = Output { matrices, entries: Vec::new(), failures: 0 };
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
                bar.suspend(|| log::error!("{}{others}: {error}", self.utterances[0].id));
                bar.inc(self.utterances.len() as u64);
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
                Ok(frames) if frames.frame_count() == 0 => bar.suspend(|| {
                    log::warn!("{}: left out, being shorter than one frame (25 ms)", utterance.id);
                }),
                Ok(frames) => output
                    .add(utterance, frames, arguments.compress)
                    .context("cannot write a temporary file")?,
                Err(error) => {
                    bar.suspend(|| log::error!("{}: {error}", utterance.id));
                    output.failures += 1;
                }
            }
            bar.inc(1);
        }
        Ok(output)
    }
}

impl<'a> Output<'a> {
    fn add(&mut self, utterance: &'a Utterance, frames: FrameStream, compress: bool) -> Result<()> {
        let (start, sample_rate) = (self.matrices.stream_position()?, frames.sample_rate());
        let mut stats = CmvnStats::new(frames.columns());
        write_matrix(&mut self.matrices, frames, compress, |chunk| stats.accumulate(chunk))?;
        let matrix_bytes = self.matrices.stream_position()? - start;
        self.entries.push(Entry { utterance, matrix_bytes, sample_rate, stats });
        Ok(())
    }

    fn copy_to(&mut self, archive: &mut ArchiveWriter<impl Write>) -> io::Result<()> {
        self.matrices.rewind()?;
        for entry in &self.entries {
            archive.begin(&entry.utterance.id)?;
            let matrix = (&mut self.matrices).take(entry.matrix_bytes);
            io::copy(&mut io::BufReader::with_capacity(1 << 18, matrix), archive)?;
        }
        Ok(())
    }
}
