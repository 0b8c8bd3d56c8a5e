//! An open recording.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::timeline::Timeline;
use crate::{Cause, Coding, Error, ExactReader, Selection, Stream, format};

/// An audio file, ready to be read in any order.
///
/// WAV, SPHERE and FLAC are sought in directly. Other formats are decoded from the start, so that
/// a segment has exactly the samples that it has in the whole; read their segments in order of
/// starting time from one `Recording`.
pub struct Recording {
    pub(crate) timeline: Timeline,
}

impl Recording {
    /// Opens a file, and finds its format from its content.
    ///
    /// # Errors
    /// If the file is unreadable, empty, or not audio of a known format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let open = || {
            let file = File::open(path)?;
            // A named pipe cannot be sought in.
            if file.metadata()?.is_file() { Ok(file) } else { spooled(file) }
        };
        Self::new(path.display().to_string(), open())
    }

    /// Reads a recording from a stream such as standard input, by way of a temporary file.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_reader(name: &str, reader: impl io::Read) -> Result<Self, Error> {
        Self::new(name.to_owned(), spooled(reader))
    }

    /// Reads a file that is open already, and is called `name`.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_file(name: &str, file: File) -> Result<Self, Error> {
        Self::new(name.to_owned(), Ok(file))
    }

    /// Runs a shell command that writes a recording to its standard output, as a `wav.scp` entry
    /// that ends in `|` does. The command can do anything: run it only with the user's consent.
    ///
    /// # Errors
    /// If the command fails, or as for [`open`](Self::open).
    pub fn from_command(command: &str) -> Result<Self, Error> {
        let command = command.trim().trim_end_matches('|').trim_end();
        Self::new(format!("`{command}`"), run(command))
    }

    fn new(name: String, file: Result<File, Cause>) -> Result<Self, Error> {
        match file.and_then(|file| format::open(file, &name)) {
            Ok(decoder) => Ok(Self { timeline: Timeline::new(name, decoder) }),
            Err(cause) => Err(cause.in_recording(&name)),
        }
    }

    /// The path or command, for messages.
    pub fn name(&self) -> &str {
        &self.timeline.name
    }

    /// Samples per second in each channel.
    pub fn sample_rate(&self) -> u32 {
        self.timeline.layout.sample_rate
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.timeline.layout.channels
    }

    /// The length in seconds of the audio that is really there. Headers are often wrong or silent
    /// about it, so a lossy file is decoded to find out.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn duration(&mut self) -> Result<f64, Error> {
        Ok(self.frames()? as f64 / f64::from(self.sample_rate()))
    }

    /// The same length, in samples of each channel.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn frames(&mut self) -> Result<u64, Error> {
        self.timeline.len().map_err(|cause| cause.in_recording(self.name()))
    }

    /// How the file stores a sample.
    pub fn coding(&self) -> Coding {
        self.timeline.coding()
    }

    /// Starts to read all channels from the beginning, with no sample rounded.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn read_exactly(&mut self) -> Result<ExactReader<'_>, Error> {
        let name = self.name().to_owned();
        let decoder = self.timeline.rewound().map_err(|cause| cause.in_recording(&name))?;
        Ok(ExactReader::new(name, decoder))
    }

    /// Starts to read a selection in chunks.
    ///
    /// # Errors
    /// If the channel, times or rate make no sense.
    pub fn stream(&mut self, selection: &Selection) -> Result<Stream<'_>, Error> {
        Stream::new(&mut self.timeline, selection)
    }

    /// Reads a whole selection.
    ///
    /// # Errors
    /// As for [`stream`](Self::stream) and [`Stream::next_chunk`].
    pub fn read(&mut self, selection: &Selection) -> Result<Vec<f32>, Error> {
        let mut stream = self.stream(selection)?;
        let mut samples = Vec::new();
        while let Some(chunk) = stream.next_chunk()? {
            samples.extend_from_slice(chunk);
        }
        Ok(samples)
    }
}

/// Copies a stream into a `temporary` file.
///
/// # Errors
/// [`Cause::Io`] if the stream fails, and [`Cause::Temporary`] if the file does.
pub fn spool<F: io::Write>(reader: impl io::Read, temporary: io::Result<F>) -> Result<F, Cause> {
    let mut file = temporary.map_err(Cause::Temporary)?;
    let mut reader = BufReader::with_capacity(1 << 16, reader);
    while let bytes @ [_, ..] = reader.fill_buf().map_err(Cause::Io)? {
        file.write_all(bytes).map_err(Cause::Temporary)?;
        let count = bytes.len();
        reader.consume(count);
    }
    Ok(file)
}

fn spooled(reader: impl io::Read) -> Result<File, Cause> {
    spool(reader, tempfile::tempfile())
}

/// Returns a temporary file with the command's output.
fn run(command: &str) -> Result<File, Cause> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let file = tempfile::tempfile().map_err(Cause::Temporary)?;
    let output = Command::new(shell)
        .args([flag, command])
        .stdin(Stdio::null())
        .stdout(file.try_clone()?)
        .output()?;
    if output.status.success() {
        return Ok(file);
    }
    let log = String::from_utf8_lossy(&output.stderr);
    let message = log.trim().lines().last().unwrap_or("it gave no reason").to_owned();
    Err(Cause::Command { status: output.status, message })
}
