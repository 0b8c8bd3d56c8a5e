//! The recording or video that is cut.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use yodomi_audio::{Cause, FlacWriter, Metadata, Recording, Shape, WavWriter};

use crate::ffmpeg::{self, Container, Conversion, Encoding, Media};
use crate::splice::Splice;
use crate::{Cut, Cuts, Destination, Error, Joins, tracks};

const BUFFER_BYTES: usize = 1 << 18;

/// An open recording or video.
pub struct Source {
    path: PathBuf,
    recording: Recording,
    /// All its audio tracks as one, if it has several and they have been needed.
    all_tracks: Option<Recording>,
    /// What ffmpeg says of it, once that has been needed.
    media: Option<Media>,
    /// A copy of an input that can be read only once.
    spool: Option<NamedTempFile>,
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
        let spool = if name == Path::new("-") {
            Some(spool(io::stdin()))
        } else {
            (!name.is_file()).then(|| File::open(name).map_err(Cause::Io).and_then(spool))
        };
        let spool = spool.transpose().map_err(|cause| Error::in_file(name, cause))?;
        let path = spool.as_ref().map_or(name, NamedTempFile::path).to_owned();
        let own = Recording::open(&path)
            .map_err(|error| yodomi_audio::Error { name: name.display().to_string(), ..error });
        let media = if is_plain_audio(&path) && own.is_ok() { None } else { Media::probe(&path) };
        let recording = match (own, &media) {
            (Ok(own), None) => own,
            (Ok(own), Some(media)) if !media.has_clock() => own,
            (Err(error), None) => return Err(error.into()),
            (Err(error), _) if matches!(error.cause, Cause::Io(_)) => return Err(error.into()),
            (_, Some(media)) => decode_main_track(media, name)?,
        };
        Ok(Self { path, recording, all_tracks: None, media, spool })
    }

    /// Leaves out the streams with these numbers, which are ffprobe's. They are not heard either.
    ///
    /// # Errors
    /// If it has no such stream, or no audio is left.
    pub fn drop_streams(&mut self, streams: &[usize]) -> Result<(), Error> {
        let main_track = |media: &Media| media.main_track().map(ToString::to_string);
        let before = self.media.as_ref().and_then(main_track);
        for &index in streams {
            if !self.media.as_mut().is_some_and(|media| media.drop_stream(index)) {
                return Err(Error::in_file(
                    &self.path,
                    format!("it has no stream {index} to drop"),
                ));
            }
        }
        if let Some(media) = self.media.as_ref().filter(|media| main_track(media) != before) {
            self.recording = decode_main_track(media, &self.path)?;
        }
        self.all_tracks = None;
        Ok(())
    }

    /// Its sound: of a video, the default track.
    pub fn recording(&mut self) -> &mut Recording {
        &mut self.recording
    }

    /// All that can be heard in it: the channels of its default track, and then of any others.
    ///
    /// # Errors
    /// If a track cannot be decoded.
    pub fn all_tracks(&mut self) -> Result<&mut Recording, Error> {
        let several = self.media.as_ref().filter(|media| media.tracks().len() > 1);
        if let Some(media) = several.filter(|_| self.all_tracks.is_none()) {
            self.all_tracks = Some(tracks::merge(media, self.recording.name())?);
        }
        Ok(self.all_tracks.as_mut().unwrap_or(&mut self.recording))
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
    pub fn check_output(
        &self,
        path: &Path,
        joins: &Joins,
        ffmpeg_options: &[String],
    ) -> Result<(), Error> {
        self.writer(&self.destination(path)?)?;
        let lost = self.lost_streams(path, !joins.mute, ffmpeg_options);
        lost.map_or(Ok(()), |cause| Err(Error::in_file(path, cause)))
    }

    /// Why a file of this name could not have all its streams, if it could not.
    fn lost_streams(&self, path: &Path, is_shortened: bool, options: &[String]) -> Option<String> {
        let media = self.media.as_ref()?;
        let (container, has_options) = (&Container::of(path, Some(media)), !options.is_empty());
        Conversion { media, container, is_shortened, has_options }.fault()
    }

    fn destination(&self, path: &Path) -> Result<Destination, Error> {
        let destination = Destination::new(path, [&*self.path])?;
        // In `cat a.wav | yodomi cut - -o a.wav`, only the content shows it.
        match self.spool.is_some() && have_same_content(&self.path, path).unwrap_or(false) {
            true => Err(Error::in_file(path, Destination::IS_INPUT)),
            false => Ok(destination),
        }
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
            _ => match ffmpeg::fault() {
                Some(fault) => Err(refuse(&format!(
                    "this format needs ffmpeg and ffprobe, but {fault}; a .wav or .flac needs neither"
                ))),
                // It may have a picture, which would be lost.
                None if self.media.is_none() && !is_plain_audio(&self.path) => {
                    Err(refuse("ffprobe cannot read the original; write a .wav or .flac"))
                }
                None => Ok(Writer::Ffmpeg),
            },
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
        let destination = self.destination(path)?;
        if let Some(cause) = self.lost_streams(path, false, ffmpeg_options) {
            return Err(Error::in_file(path, cause));
        }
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
                let container = Container::of(path, media);
                let encoding = Encoding { media, container, cuts, joins, options, name: path };
                let splice = self.splice(cuts, joins)?;
                destination.fill_by_name(|unfinished| encoding.run(splice, &layout, unfinished))
            }
        }
    }

    /// Writes it with `cuts` applied as WAV, to a stream.
    ///
    /// # Errors
    /// If writing fails, the cuts leave nothing, or it has several audio tracks.
    pub fn write_wav(&mut self, cuts: &Cuts, joins: &Joins, out: impl Write) -> Result<(), Error> {
        if let Some(cause) = self.lost_streams(Path::new("any.wav"), false, &[]) {
            return Err(Error::in_file(&self.path, cause));
        }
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

fn spool(reader: impl Read) -> Result<NamedTempFile, Cause> {
    yodomi_audio::spool(reader, NamedTempFile::new())
}

fn decode_main_track(media: &Media, name: &Path) -> Result<Recording, Error> {
    media.decode(media.main_track().ok_or_else(|| Error::in_file(name, Cause::Empty))?, None)
}

fn have_same_content(a: &Path, b: &Path) -> io::Result<bool> {
    if a.metadata()?.len() != b.metadata()?.len() {
        return Ok(false);
    }
    let bytes =
        |path| io::Result::Ok(BufReader::new(File::open(path)?).bytes().map_while(Result::ok));
    Ok(bytes(a)?.eq(bytes(b)?))
}

/// Whether it is of a format that cannot hold a video, which saves asking ffprobe.
fn is_plain_audio(path: &Path) -> bool {
    let mut magic = [0; 12];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    is_read
        && (magic.ends_with(b"WAVE") || magic.starts_with(b"fLaC") || magic.starts_with(b"NIST"))
}
