//! The recording or video that is cut.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use yodomi_audio::{Cause, FlacWriter, Metadata, Recording, Shape, WavWriter};

use crate::ffmpeg::{self, Encoding, Media};
use crate::splice::Splice;
use crate::{Cut, Cuts, Destination, Error, Joins};

const BUFFER_BYTES: usize = 1 << 18;

/// An open recording or video.
pub struct Source {
    path: PathBuf,
    recording: Recording,
    /// What ffmpeg says of it, once that has been needed.
    media: Option<Media>,
    /// A copy of an input that can be read only once.
    _spool: Option<NamedTempFile>,
}

/// Who writes a file.
enum Writer {
    Wav,
    Flac,
    Ffmpeg,
}

impl Source {
    /// Opens a file, or standard input for `-`. With ffmpeg installed, this also reads what only
    /// ffmpeg decodes, and a video's sound is timed as its picture is.
    ///
    /// # Errors
    /// If it is unreadable or has no audio.
    pub fn open(name: &Path) -> Result<Self, Error> {
        let unreadable = |cause| Error::in_file(name, cause);
        let spool = if name == Path::new("-") {
            Some(spool(io::stdin()))
        } else {
            (!name.is_file()).then(|| File::open(name).and_then(spool))
        };
        let spool = spool.transpose().map_err(unreadable)?;
        let path = spool.as_ref().map_or(name, NamedTempFile::path).to_owned();
        let own = Recording::open(&path)
            .map_err(|error| yodomi_audio::Error { name: name.display().to_string(), ..error });
        let media = if is_plain_audio(&path) && own.is_ok() { None } else { Media::probe(&path) };
        let recording = match (own, &media) {
            (Ok(own), None) => own,
            (Ok(own), Some(media)) if media.video().is_none() => own,
            (Err(error), None) => return Err(error.into()),
            (Err(error), _) if matches!(error.cause, Cause::Io(_)) => return Err(error.into()),
            (_, Some(media)) => media.decode(
                media.main_track().ok_or_else(|| unreadable(io::Error::other(Cause::Empty)))?,
            )?,
        };
        Ok(Self { path, recording, media, _spool: spool })
    }

    /// Its sound: of a video, the default track.
    pub fn recording(&mut self) -> &mut Recording {
        &mut self.recording
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fits `cuts` to it.
    ///
    /// # Errors
    /// If it is damaged or empty.
    pub fn cuts(&mut self, cuts: Vec<Cut>) -> Result<Cuts, Error> {
        match self.recording.frames()? {
            0 => Err(Error::in_file(&self.path, Cause::Empty)),
            frames => Ok(Cuts::new(cuts, self.recording.sample_rate(), frames)),
        }
    }

    pub(crate) fn media(&self) -> Option<&Media> {
        self.media.as_ref()
    }

    /// Finds out, before any long work, whether it can be written to `path`.
    ///
    /// # Errors
    /// If that is its own file, or a format that would lose some of it or needs a missing ffmpeg.
    pub fn check_output(&self, path: &Path) -> Result<(), Error> {
        self.writer(&Destination::new(path, [&*self.path])?).map(drop)
    }

    fn writer(&self, destination: &Destination) -> Result<Writer, Error> {
        let refuse = |cause: &str| Error::in_file(destination.name(), cause);
        match &*destination.extension() {
            "wav" | "wave" | "bwf" | "rf64" => Ok(Writer::Wav),
            "flac" => {
                let Self { recording, .. } = self;
                let (sample_rate, channels) = (recording.sample_rate(), recording.channels());
                let shape = Shape { sample_rate, channels, coding: recording.coding(), frames: 0 };
                shape.flac_bits().map(|_| Writer::Flac).map_err(|cause| refuse(&cause.to_string()))
            }
            "" => Err(refuse("the name needs an extension, such as .wav, .flac, .mp3 or .mp4")),
            _ if ffmpeg::is_installed() => Ok(Writer::Ffmpeg),
            _ => Err(refuse(
                "this format needs ffmpeg and ffprobe on the PATH; install them, or write a .wav or .flac",
            )),
        }
    }

    /// Writes it with `cuts` applied, in the format that the extension of `path` names.
    /// `ffmpeg_options` are further output options, for the formats that ffmpeg writes.
    ///
    /// # Errors
    /// As for [`Source::check_output`], and if writing fails or the cuts leave nothing.
    pub fn write(
        &mut self,
        cuts: &Cuts,
        joins: &Joins,
        path: &Path,
        ffmpeg_options: &[String],
    ) -> Result<(), Error> {
        let destination = Destination::new(path, [&*self.path])?;
        match self.writer(&destination)? {
            Writer::Wav => destination.fill(|file| self.write_wav(cuts, joins, file)),
            Writer::Flac => destination.fill(|file| {
                let metadata = self.metadata(cuts, joins);
                let splice = self.splice(cuts, joins)?;
                let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
                let mut writer = FlacWriter::new(&mut out, splice.shape(), &metadata)?;
                splice.run(&mut writer)?;
                writer.finish()?;
                Ok(out.flush()?)
            }),
            Writer::Ffmpeg => {
                let media = self.media.clone().or_else(|| Media::probe(&self.path));
                let layout = Metadata::read(&self.path).channel_layout();
                let (media, options) = (media.as_ref(), ffmpeg_options);
                let encoding = Encoding { media, cuts, joins, options, name: path };
                let splice = self.splice(cuts, joins)?;
                destination.fill_by_name(|unfinished| encoding.run(splice, &layout, unfinished))
            }
        }
    }

    /// Writes it with `cuts` applied as WAV, to a stream.
    ///
    /// # Errors
    /// If writing fails, or the cuts leave nothing.
    pub fn write_wav(&mut self, cuts: &Cuts, joins: &Joins, out: impl Write) -> Result<(), Error> {
        let metadata = self.metadata(cuts, joins);
        let splice = self.splice(cuts, joins)?;
        write_wav(splice.shape(), splice, &metadata, out)
    }

    fn splice(&mut self, cuts: &Cuts, joins: &Joins) -> Result<Splice<'_>, Error> {
        if !joins.mute && cuts.kept().next().is_none() {
            return Err(Error::in_file(&self.path, "the cuts would leave nothing of it"));
        }
        Splice::new(&mut self.recording, cuts, joins)
    }

    fn metadata(&self, cuts: &Cuts, joins: &Joins) -> Metadata {
        let mut metadata = Metadata::read(&self.path);
        if !joins.mute {
            metadata.retime(|frame| cuts.new_frame(frame));
        }
        metadata
    }
}

pub(crate) fn write_wav(
    shape: Shape,
    splice: Splice<'_>,
    metadata: &Metadata,
    out: impl Write,
) -> Result<(), Error> {
    let mut writer = WavWriter::new(BufWriter::with_capacity(BUFFER_BYTES, out), shape, metadata)?;
    splice.run(&mut writer)?;
    Ok(writer.finish()?)
}

fn spool(mut reader: impl Read) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    io::copy(&mut reader, &mut file)?;
    Ok(file)
}

/// Whether it is of a format that cannot hold a video, which saves asking ffprobe.
fn is_plain_audio(path: &Path) -> bool {
    let mut magic = [0; 12];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    is_read
        && (magic.ends_with(b"WAVE") || magic.starts_with(b"fLaC") || magic.starts_with(b"NIST"))
}
