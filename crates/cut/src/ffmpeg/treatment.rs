//! What becomes of each stream of the original. One that cannot be kept stops the run.

use super::container::{Container, Cover};
use super::media::{Media, Stream};
use super::{encoders, subtitles};

/// How a stream gets into the output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment<'a> {
    Sound,
    /// Encoded again, without the frames of the cuts.
    Picture,
    /// Retimed, and written in this codec.
    Subtitles(&'a str),
    Cover(Cover),
    Copy,
}

/// The streams that stay, in their order.
pub(super) type Treatments<'a> = Vec<(&'a Stream, Treatment<'a>)>;

/// One output of an original.
pub(crate) struct Conversion<'a> {
    pub media: &'a Media,
    pub container: &'a Container,
    /// Whether the cuts move any time.
    pub is_shortened: bool,
    /// Whether the user gave ffmpeg options, which may name an encoder.
    pub has_options: bool,
}

impl<'a> Conversion<'a> {
    /// Names every stream that cannot be kept, if there is one.
    pub fn fault(&self) -> Option<String> {
        self.treatments().err()
    }

    pub(super) fn treatments(&self) -> Result<Treatments<'a>, String> {
        let (mut kept, mut faults, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for stream in &self.media.streams {
            match self.treatment(stream) {
                Ok(treatment) => kept.extend(treatment.map(|treatment| (stream, treatment))),
                Err(cause) => {
                    faults.push(format!("{stream} cannot be kept, as {cause}"));
                    numbers.push(stream.index.to_string());
                }
            }
        }
        if faults.is_empty() {
            return Ok(kept);
        }
        Err(format!(
            "{}. To do without, add --drop-streams {}",
            faults.join("; "),
            numbers.join(",")
        ))
    }

    /// `None` for a stream that is not wanted, or that ffmpeg makes anew.
    fn treatment(&self, stream: &'a Stream) -> Result<Option<Treatment<'a>>, &'static str> {
        const NO_PLACE: &str = "this format has no place for it";
        let Self { media, container, is_shortened, .. } = *self;
        let is_copied = container.is_original && !is_shortened;
        let treatment = match &*stream.codec_type {
            "audio" if !container.holds_several_tracks() && !media.is_main_track(stream) => {
                return Err("this format holds one audio track");
            }
            "audio" => self.encodable(stream).map(|()| Treatment::Sound)?,
            _ if stream.is_cover() && (container.cover().is_some() || container.holds_video()) => {
                Treatment::Cover(container.cover().ok_or(NO_PLACE)?)
            }
            // Only the sound was asked for.
            _ if !container.holds_video() => return Ok(None),
            _ if media.is_derived(stream) => return Ok(None),
            _ if is_copied => Treatment::Copy,
            "video" if stream.tag("alpha_mode") == Some("1") => {
                return Err("ffmpeg would lose its transparency");
            }
            "video" => self.encodable(stream).map(|()| Treatment::Picture)?,
            "subtitle" if subtitles::is_text(stream) => {
                Treatment::Subtitles(container.subtitles(&stream.codec_name).ok_or(NO_PLACE)?)
            }
            "attachment" if container.is_matroska() => Treatment::Copy,
            "attachment" => return Err(NO_PLACE),
            _ if is_shortened => return Err("its times cannot be moved"),
            _ => return Err(NO_PLACE),
        };
        Ok(Some(treatment))
    }

    fn encodable(&self, stream: &Stream) -> Result<(), &'static str> {
        if self.container.is_original && !self.has_options && encoders::of(stream).is_none() {
            return Err(
                "ffmpeg cannot encode it; choose another format, or a codec in --ffmpeg-options",
            );
        }
        Ok(())
    }
}
