//! Building ffmpeg's command line for one output.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::command;
use super::encoders::Options;

/// A command line in two parts, since ffmpeg wants all inputs first.
pub(super) struct Job<'a> {
    ffmpeg: Command,
    inputs: usize,
    streams: usize,
    output: Vec<OsString>,
    /// Where files for ffmpeg can be left.
    folder: &'a Path,
}

impl<'a> Job<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { ffmpeg: command("ffmpeg"), inputs: 0, streams: 0, output: Vec::new(), folder }
    }

    /// A place for a file that ffmpeg is to read.
    pub fn file(&self, name: &str, stream: usize) -> PathBuf {
        self.folder.join(format!("{name}-{stream}"))
    }

    /// Adds an input, and returns its number.
    pub fn read(&mut self, options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> usize {
        self.ffmpeg.args(options);
        self.inputs += 1;
        self.inputs - 1
    }

    /// Adds a stream of an input to the output, and returns its place there.
    pub fn map(&mut self, input: usize, stream: usize, options: Options) -> usize {
        self.add("map", format!("{input}:{stream}"), options)
    }

    /// Adds the stream that an option makes. ffmpeg puts `-attach` after every `-map`.
    pub fn add(&mut self, option: &str, value: impl Into<OsString>, options: Options) -> usize {
        let place = self.streams;
        self.streams += 1;
        self.set(option, value);
        for (option, value) in options {
            self.set(format!("{option}:{place}"), value);
        }
        place
    }

    /// Adds an output option.
    pub fn set(&mut self, option: impl AsRef<str>, value: impl Into<OsString>) {
        self.output.extend([format!("-{}", option.as_ref()).into(), value.into()]);
    }

    /// All but the output's name.
    pub fn into_command(mut self) -> Command {
        self.ffmpeg.args(self.output);
        self.ffmpeg
    }
}
