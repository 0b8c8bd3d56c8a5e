//! Putting the cut sound together with the original's other streams, tags and chapters.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use yodomi_audio::{Coding, Metadata};

use super::compare::{Differences, compare};
use super::container::Cover;
use super::job::Job;
use super::media::{Media, Stream};
use super::treatment::{Treatment, Treatments};
use super::{Container, Conversion, encoders, input, picture, run, subtitles, tags, url};
use crate::source::write_wav;
use crate::splice::Splice;
use crate::{Cuts, Error, Joins};

/// One output of ffmpeg's.
pub(crate) struct Encoding<'a> {
    /// The original, if ffmpeg can read it.
    pub media: Option<&'a Media>,
    pub container: Container,
    pub cuts: &'a Cuts,
    pub joins: &'a Joins,
    /// The user's own output options, which override ours.
    pub options: &'a [String],
    /// The output, for messages.
    pub name: &'a Path,
}

impl Encoding<'_> {
    /// Writes `file`, with the main track from `splice` in the channel `layout`.
    pub fn run(&self, splice: Splice<'_>, layout: &Metadata, file: &Path) -> Result<(), Error> {
        let (mut job, mut shape) = (Job::new(file.parent().unwrap_or(file)), splice.shape());
        let original = self.media.map(|media| Ok::<_, Error>((media, self.treatments(media)?)));
        let original = original.transpose()?;
        match &original {
            Some((media, kept)) => self.add_streams(&mut job, media, kept, shape.coding)?,
            None => drop(self.add_main_track(&mut job, None, shape.coding)),
        }

        let mut ffmpeg = job.into_command();
        ffmpeg.args(self.options).arg(url(file));
        ffmpeg.args(self.media.map(Media::anchor).unwrap_or_default());
        if shape.coding == Coding::Lossy {
            shape.coding = Coding::Float32;
        }
        run(ffmpeg.stdin(Stdio::piped()).stdout(Stdio::null()), self.name, |child| {
            let pipe = child.stdin.take().ok_or_else(|| std::io::Error::other("no pipe"))?;
            write_wav(shape, splice, layout, pipe)
        })?;
        original.map_or(Ok(()), |(media, kept)| self.verify(media, &kept, file))
    }

    /// The cuts, if they move any time.
    fn shortening(&self) -> Option<&Cuts> {
        Some(self.cuts).filter(|cuts| !self.joins.mute && !cuts.as_slice().is_empty())
    }

    fn treatments<'m>(&'m self, media: &'m Media) -> Result<Treatments<'m>, Error> {
        let conversion = Conversion {
            media,
            container: &self.container,
            is_shortened: self.shortening().is_some(),
            has_options: !self.options.is_empty(),
        };
        let mut kept = conversion.treatments().map_err(|cause| Error::in_file(self.name, cause))?;
        // Only so do they get the places that they are counted at.
        kept.sort_by_key(|&(_, treatment)| treatment == Treatment::Cover(Cover::Attachment));
        if self.container.cover().is_none() && media.streams.iter().any(Stream::is_cover) {
            log::warn!("{}: this format has no place for the cover art", self.name.display());
        }
        Ok(kept)
    }

    fn add_streams(
        &self,
        job: &mut Job<'_>,
        media: &Media,
        kept: &Treatments<'_>,
        coding: Coding,
    ) -> Result<(), Error> {
        let (container, cuts) = (&self.container, self.shortening());
        // A picture that is marked as turned stays so, if the format is sure to have that mark.
        let turning = container.is_original.then(|| "-noautorotate".into());
        job.read(turning.into_iter().chain(input(&media.path)));
        tags::of_file(job, media, container, cuts)?;
        for &(stream, treatment) in kept {
            let place = match treatment {
                Treatment::Sound if media.is_main_track(stream) => {
                    self.add_main_track(job, Some((media, stream)), coding)
                }
                Treatment::Sound => self.add_other_track(job, media, stream)?,
                Treatment::Picture => picture::add(job, media, stream, container, cuts)?,
                Treatment::Subtitles(codec) => subtitles::add(job, media, stream, codec, cuts)?,
                Treatment::Copy => job.map(0, stream.index, vec![("c", "copy".into())]),
                Treatment::Cover(cover) => {
                    match tags::add_cover(job, media, stream, cover, container)? {
                        Some(place) => place,
                        None => continue,
                    }
                }
            };
            tags::of_stream(job, place, stream, container);
        }
        Ok(())
    }

    fn add_main_track(
        &self,
        job: &mut Job<'_>,
        original: Option<(&Media, &Stream)>,
        coding: Coding,
    ) -> usize {
        let number = job.read(["-f", "wav", "-i", "pipe:0"]);
        job.map(number, 0, encoders::for_sound(&self.container, original, coding))
    }

    /// Screen recorders keep the microphone and the computer's sound apart. All get the same cuts.
    fn add_other_track(
        &self,
        job: &mut Job<'_>,
        media: &Media,
        track: &Stream,
    ) -> Result<usize, Error> {
        let mut recording = media.decode(track, None)?;
        let splice = Splice::new(&mut recording, self.cuts, self.joins)?;
        let (shape, file) = (splice.shape(), job.file("track", track.index));
        write_wav(shape, splice, &Metadata::default(), File::create(&file)?)?;
        let number = job.read(input(&file));
        let options = encoders::for_sound(&self.container, Some((media, track)), shape.coding);
        Ok(job.map(number, 0, options))
    }

    /// Fails on a difference that the user did not ask for, by another format or by options.
    fn verify(&self, media: &Media, kept: &Treatments<'_>, file: &Path) -> Result<(), Error> {
        let (is_asked, is_same_format) = (!self.options.is_empty(), self.container.is_original);
        let written = match Media::probe(file) {
            Some(written) => written,
            // A file without a header cannot be read back.
            None if is_asked || !is_same_format => return Ok(()),
            None => return Err(Error::in_file(self.name, "ffprobe cannot read what ffmpeg wrote")),
        };
        let Differences { lost, changed } = compare(media, kept, &written, is_same_format);
        let is_faulty = !lost.is_empty() || is_same_format && !changed.is_empty();
        let differences = [lost, changed].concat().join("; ");
        if is_faulty && !is_asked {
            let advice = "choose another format, or give --ffmpeg-options or --drop-streams";
            return Err(Error::in_file(self.name, format!("in ffmpeg, {differences}; {advice}")));
        } else if !differences.is_empty() {
            log::warn!("{}: {differences}", self.name.display());
        }
        Ok(())
    }
}
