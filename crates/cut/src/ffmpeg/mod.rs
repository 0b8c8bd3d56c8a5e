//! Everything that goes through the `ffmpeg` and `ffprobe` programs.
//!
//! ffmpeg only decodes and encodes. The samples are cut here, as for any other format.

mod compare;
mod container;
mod encode;
mod encoders;
mod job;
mod media;
mod picture;
mod subtitles;
mod tags;
mod treatment;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

pub(crate) use container::Container;
pub(crate) use encode::Encoding;
pub(crate) use media::Media;
pub(crate) use treatment::Conversion;

use yodomi_audio::Cause;

use crate::Error;

/// Why the programs cannot be used, if they cannot.
pub(crate) fn fault() -> Option<&'static str> {
    // Starting either takes longer than cutting a minute of audio.
    static FAULT: LazyLock<Option<String>> = LazyLock::new(|| {
        ["ffmpeg", "ffprobe"].iter().find_map(|program| {
            let cause = match command(program).arg("-version").output() {
                Ok(output) if output.status.success() => return None,
                Ok(output) => format!("{:.500}", String::from_utf8_lossy(&output.stderr).trim()),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    return Some(format!("{program} is not on the PATH"));
                }
                Err(cause) => cause.to_string(),
            };
            Some(format!("{program} does not start ({cause})"))
        })
    });
    FAULT.as_deref()
}

fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-v", "error"]).stdin(Stdio::null());
    command
}

/// What a command prints, if it succeeds.
fn answer(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A path as ffmpeg takes it literally, even with a colon or a leading dash.
fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// The options that read a file. One that is a playlist cannot reach the network.
fn input(path: &Path) -> [OsString; 4] {
    ["-protocol_whitelist".into(), "file".into(), "-i".into(), url(path)]
}

/// Runs ffmpeg while `attend` uses its pipes. Its failure is reported as one of the file `name`.
fn run<T>(
    command: &mut Command,
    name: &Path,
    attend: impl FnOnce(&mut Child) -> Result<T, Error>,
) -> Result<T, Error> {
    let failed = |cause: String| Error::in_file(name, format!("ffmpeg failed: {cause}"));
    let mut child =
        command.stderr(Stdio::piped()).spawn().map_err(|cause| failed(cause.to_string()))?;
    // Unread, its messages could fill their pipe and stop it.
    let log = child.stderr.take();
    let reader = std::thread::Builder::new().spawn(|| log.map(Log::read).unwrap_or_default());
    let reader = reader.map_err(|cause| {
        let _ = child.kill().and_then(|()| child.wait());
        failed(format!("there is too little memory for a thread ({cause})"))
    })?;
    let outcome = attend(&mut child);
    let status = child.wait()?;
    let Log { first, lost_end } = reader.join().unwrap_or_default();
    // When one side fails, the other sees only a broken pipe or too few bytes.
    let is_own_fault = match &outcome {
        Err(Error::Write(cause)) => cause.kind() != io::ErrorKind::BrokenPipe,
        Err(Error::Audio(error)) => matches!(error.cause, Cause::Temporary(_)),
        _ => false,
    };
    match lost_end {
        _ if is_own_fault => outcome,
        Some(message) => Err(failed(message)),
        None if status.success() => outcome,
        None => Err(failed(if first.is_empty() { status.to_string() } else { first.join("; ") })),
    }
}

/// What matters among ffmpeg's messages.
#[derive(Default)]
struct Log {
    first: Vec<String>,
    /// That the end of the output could not be written, after which ffmpeg 5 still exits with 0.
    lost_end: Option<String>,
}

impl Log {
    fn read(messages: impl io::Read) -> Self {
        let mut log = Self::default();
        for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
            let line = format!("{:.500}", String::from_utf8_lossy(&line).trim_end());
            if ["Error writing trailer", "Error closing file"]
                .iter()
                .any(|said| line.contains(said))
            {
                log.lost_end = Some(line);
            } else if log.first.len() < 2 {
                log.first.push(line);
            }
        }
        log
    }
}
