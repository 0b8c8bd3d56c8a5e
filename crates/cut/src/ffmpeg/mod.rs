//! Everything that goes through the `ffmpeg` and `ffprobe` programs.
//!
//! ffmpeg only decodes and encodes. The samples are cut here, as for any other format.

mod codecs;
mod encode;
mod media;
mod picture;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

pub(crate) use encode::Encoding;
pub(crate) use media::Media;

use crate::Error;

pub(crate) fn is_installed() -> bool {
    // Starting either takes longer than cutting a minute of audio.
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        ["ffmpeg", "ffprobe"]
            .iter()
            .all(|program| answer(command(program).arg("-version")).is_some())
    });
    *ANSWER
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
    let reader = std::thread::spawn(|| log.map(Log::read).unwrap_or_default());
    let outcome = attend(&mut child);
    let status = child.wait()?;
    let Log { first, lost_end } = reader.join().unwrap_or_default();
    let is_own_fault =
        matches!(&outcome, Err(Error::Write(cause)) if cause.kind() != io::ErrorKind::BrokenPipe);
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
