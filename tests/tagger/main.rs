//! `train`, `tag` and `models`, through the real program.

mod bad_input;
mod built_in;
mod classic;
mod mistakes;
mod teaching;
mod tones;
mod training;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// The program, run in `dir` on arguments that hold no spaces.
fn command(dir: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
    command.current_dir(dir).args(arguments.split_whitespace());
    command
}

/// The standard output of a run that must succeed.
#[track_caller]
fn run(dir: &Path, arguments: &str) -> String {
    let Output { status, stdout, stderr } = command(dir, arguments).output().unwrap();
    assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The message of a run that must fail.
#[track_caller]
fn fail(dir: &Path, arguments: &str) -> String {
    let Output { status, stderr, .. } = command(dir, arguments).output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert_eq!(status.code(), Some(1), "{arguments}: {message}");
    message
}

fn objects(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each disfluency of an utterance as `kind:text`.
fn findings(utterance: &Value) -> Vec<String> {
    let describe = |found: &Value| {
        format!("{}:{}", found["kind"].as_str().unwrap(), found["text"].as_str().unwrap())
    };
    utterance["disfluencies"].as_array().unwrap().iter().map(describe).collect()
}

fn write_wav(path: &Path, samples: &[f32]) {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 8000,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut writer = hound::WavWriter::create(path, spec).unwrap();
    samples.iter().for_each(|&sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
}
