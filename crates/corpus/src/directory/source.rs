//! The entries of `wav.scp`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use yodomi_audio::Recording;

/// An entry of `wav.scp`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AudioSource {
    /// An audio file.
    File(PathBuf),
    /// A WAV file that begins at this byte of an archive, as in `wav.ark:1024`.
    Archived(PathBuf, u64),
    /// A shell command that prints audio, without its final `|`. Run it only if the user asks.
    Command(String),
}

impl AudioSource {
    /// The source that `entry` names in the `wav.scp` of `directory`.
    pub(super) fn parse(entry: &str, directory: &Path) -> Self {
        // Kaldi's paths start from the working directory; a directory that holds its own
        // audio can be moved if they start from it.
        let locate =
            |path: &str| Some(directory.join(path)).filter(|it| it.exists()).unwrap_or(path.into());
        let archived = entry.rsplit_once(':').and_then(|(path, at)| Some((path, at.parse().ok()?)));
        match (entry.strip_suffix('|'), archived) {
            (Some(command), _) => Self::Command(command.trim_end().into()),
            (None, Some((path, offset))) if !locate(entry).exists() => {
                Self::Archived(locate(path), offset)
            }
            (None, _) => Self::File(locate(entry)),
        }
    }

    /// The file that holds it, unless it is a command.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Archived(path, _) => Some(path),
            Self::Command(_) => None,
        }
    }

    /// Opens it. A command is run, so ask the user first.
    ///
    /// # Errors
    /// When the file cannot be read, the command fails, or neither gives audio.
    pub fn open(&self) -> Result<Recording, yodomi_audio::Error> {
        match self {
            Self::File(path) => Recording::open(path),
            Self::Archived(path, offset) => {
                let entry = ArchiveEntry { path, offset: *offset, rest: None };
                Recording::from_reader(&format!("{}:{offset}", path.display()), entry)
            }
            Self::Command(command) => Recording::from_command(command),
        }
    }
}

/// One WAV file in an archive. It is opened by the first read, so that a failure names the recording.
struct ArchiveEntry<'a> {
    path: &'a Path,
    offset: u64,
    rest: Option<io::Take<File>>,
}

impl ArchiveEntry<'_> {
    fn open(&self) -> io::Result<io::Take<File>> {
        let (mut file, mut header) = (File::open(self.path)?, [0; 8]);
        file.seek(SeekFrom::Start(self.offset))?;
        let is_whole = file.read_exact(&mut header).is_ok();
        let ([b'R', b'I', b'F', b'F', size @ ..], true) = (header, is_whole) else {
            return Err(io::Error::other("no WAV file begins at that byte of the archive"));
        };
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(file.take(header.len() as u64 + u64::from(u32::from_le_bytes(size))))
    }
}

impl Read for ArchiveEntry<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = match self.rest.take() {
            Some(rest) => rest,
            None => self.open()?,
        };
        self.rest.insert(rest).read(buffer)
    }
}
