//! `cut`, on recordings in which each word is a tone.

mod ffmpeg;
mod lists;
mod planning;
mod real_speech;
mod safety;
mod samples;
mod streams;

use std::f64::consts::TAU;
use std::fs;
use std::process::Command;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use rand::{Rng, SeedableRng};
use tempfile::TempDir;

const RATE: usize = 8_000;

/// A word, its start and its end.
type Word = (&'static str, f64, f64);

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with `a.wav`, ten seconds in which the words are said, and their `a.ctm`.
    fn saying(words: &[Word]) -> Self {
        let folder = Self::new();
        folder.write_wav("a.wav", &[voice(words, 0)]);
        folder.write("a.ctm", ctm("A", words));
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    fn write_wav(&self, name: &str, channels: &[Vec<i32>]) {
        self.write_deep_wav(name, channels, 16);
    }

    fn write_deep_wav(&self, name: &str, channels: &[Vec<i32>], bits_per_sample: u16) {
        let (sample_rate, sample_format) = (RATE as u32, SampleFormat::Int);
        let spec = WavSpec {
            channels: channels.len() as u16,
            sample_rate,
            bits_per_sample,
            sample_format,
        };
        let mut writer = WavWriter::create(self.path(name), spec).unwrap();
        for frame in 0..channels[0].len() {
            channels.iter().for_each(|channel| writer.write_sample(channel[frame]).unwrap());
        }
        writer.finalize().unwrap();
    }

    /// The interleaved samples of a WAV file.
    fn samples(&self, name: &str) -> Vec<i32> {
        WavReader::open(self.path(name)).unwrap().into_samples().map(Result::unwrap).collect()
    }

    fn program(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    fn command(&self, arguments: &str) -> Command {
        self.program(&format!("cut {arguments}"))
    }

    /// The standard output of a run that succeeds.
    fn cut(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The message of a run that fails, and leaves no file.
    fn refusal(&self, command: &mut Command) -> String {
        let (before, output) = (self.file_count(), command.output().unwrap());
        assert_eq!((output.status.code(), self.file_count()), (Some(1), before), "{command:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn assert_refused(&self, arguments: &str, cause: &str) {
        let message = self.refusal(&mut self.command(arguments));
        assert!(message.contains(cause), "{arguments}: {message}");
    }

    /// The start and end of each cut of a dry run.
    fn listed(&self, arguments: &str) -> Vec<[f64; 2]> {
        let list = self.cut(&format!("--dry-run {arguments}"));
        let rows = list.lines().filter(|line| !line.starts_with('#'));
        rows.map(|row| [0, 1].map(|at| row.split('\t').nth(at).unwrap().parse().unwrap())).collect()
    }
}

fn frame(seconds: f64) -> usize {
    (seconds * RATE as f64).round() as usize
}

/// Ten seconds of faint noise, with a tone for each word.
fn voice(words: &[Word], seed: u64) -> Vec<i32> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let mut samples: Vec<i32> = (0..10 * RATE).map(|_| random.random_range(-8..=8)).collect();
    for (&(_, start, end), hertz) in words.iter().zip([210.0, 330.0, 270.0].into_iter().cycle()) {
        for (index, sample) in samples[frame(start)..frame(end)].iter_mut().enumerate() {
            *sample += (9_000.0 * (TAU * hertz * index as f64 / RATE as f64).sin()) as i32;
        }
    }
    samples
}

fn ctm(speaker: &str, words: &[Word]) -> String {
    let line =
        |(word, start, end): &Word| format!("a {speaker} {start:.2} {:.2} {word}\n", end - start);
    words.iter().map(line).collect()
}
