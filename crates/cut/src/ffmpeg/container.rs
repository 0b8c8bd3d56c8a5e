//! What a file format can hold.

use std::path::Path;

use super::Media;
use crate::destination::extension;

/// The formats that are named for sound alone.
const FOR_SOUND: [&str; 29] = [
    "aac", "ac3", "adts", "aif", "aifc", "aiff", "amr", "au", "bwf", "caf", "dts", "eac3", "flac",
    "m4a", "m4b", "mka", "mp2", "mp3", "oga", "ogg", "opus", "rf64", "spx", "tta", "w64", "wav",
    "wave", "wma", "wv",
];

/// How a format holds cover art.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cover {
    Stream,
    Attachment,
    /// A Vorbis comment.
    Comment,
}

/// The format of one output.
pub(crate) struct Container {
    pub(super) extension: String,
    /// Whether it is the original's, and so can hold all of that, in the same codecs.
    pub(super) is_original: bool,
}

impl Container {
    pub fn of(output: &Path, original: Option<&Media>) -> Self {
        let wanted = extension(output);
        // These are written without ffmpeg, whatever codec the original has.
        let is_ours = ["wav", "flac"].contains(&&*wanted);
        let is_original =
            !is_ours && original.is_some_and(|media| extension(&media.path) == wanted);
        Self { extension: wanted, is_original }
    }

    fn is(&self, extensions: &[&str]) -> bool {
        extensions.contains(&&*self.extension)
    }

    pub(super) fn is_mp4(&self) -> bool {
        self.is(&["mp4", "m4v", "m4a", "m4b", "mov", "3gp"])
    }

    pub(super) fn is_matroska(&self) -> bool {
        self.is(&["mkv", "mka"])
    }

    fn is_ogg(&self) -> bool {
        self.is(&["ogg", "oga", "ogv", "opus", "spx"])
    }

    pub(super) fn holds_video(&self) -> bool {
        self.is_original || !self.is(&FOR_SOUND)
    }

    pub(super) fn holds_several_tracks(&self) -> bool {
        self.holds_video() && !self.is(&["flv"])
            || self.is_mp4()
            || self.is_matroska()
            || self.is_ogg()
    }

    /// ffmpeg's usual encoders for the others fail on an interlaced picture.
    pub(super) fn holds_fields(&self) -> bool {
        self.is_original || !self.is(&["flv", "wmv", "asf", "mpg", "mpeg", "3gp"])
    }

    pub(super) fn cover(&self) -> Option<Cover> {
        if self.is_matroska() {
            Some(Cover::Attachment)
        } else if self.is_ogg() {
            Some(Cover::Comment)
        } else {
            let has_stream = self.is(&["mp3", "m4a", "m4b", "mp4", "m4v", "flac", "aif", "aiff"]);
            has_stream.then_some(Cover::Stream)
        }
    }

    /// The codec in which it holds subtitles that are text in `codec`.
    pub(super) fn subtitles<'a>(&self, codec: &'a str) -> Option<&'a str> {
        if self.is_original || self.is_matroska() && codec != "mov_text" {
            Some(codec)
        } else if self.is_matroska() {
            Some("subrip")
        } else if self.is_mp4() {
            Some("mov_text")
        } else {
            self.is(&["webm"]).then_some("webvtt")
        }
    }
}
