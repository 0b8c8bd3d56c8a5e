//! Choosing codecs that keep the original's quality.

use yodomi_audio::Coding;

use super::media::{Media, Stream};
use super::{answer, command};
use crate::destination::extension;

const VIDEO_CONTAINERS: [&str; 16] = [
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "ts", "mts", "m2ts", "mpg", "mpeg", "flv", "wmv",
    "ogv", "mxf", "3gp",
];
const CONTAINERS_WITH_COVERS: [&str; 4] = ["mp3", "m4a", "m4b", "mp4"];
/// The codecs that take a constant quality, and a value that leaves no visible loss.
const CONSTANT_QUALITY_CODECS: [&str; 4] = ["h264", "hevc", "vp9", "av1"];
const CONSTANT_QUALITY: &str = "18";

/// The choices for one output.
pub(super) struct Codecs {
    container: String,
    /// Whether it is of the original's format, and so can hold the original's codecs.
    pub is_same_container: bool,
    /// ffmpeg's table of codecs: a line of flags and a name for each.
    table: String,
}

impl Codecs {
    pub fn new(original: Option<&Media>, output: &std::path::Path) -> Self {
        let container = extension(output);
        let is_same_container = original.is_some_and(|media| extension(&media.path) == container);
        let table = is_same_container.then(|| answer(command("ffmpeg").arg("-codecs"))).flatten();
        Self { container, is_same_container, table: table.unwrap_or_default() }
    }

    pub fn holds_video(&self) -> bool {
        VIDEO_CONTAINERS.contains(&&*self.container)
    }

    pub fn holds_cover(&self) -> bool {
        CONTAINERS_WITH_COVERS.contains(&&*self.container)
    }

    /// The stream's own codec, if the output can have it.
    fn own<'a>(&self, stream: &'a Stream) -> Option<&'a str> {
        let encodes_it = |line: &str| {
            let (flags, rest) = line.trim_start().split_once(' ').unwrap_or_default();
            flags.get(1..2) == Some("E") && rest.split(' ').next() == Some(&stream.codec_name)
        };
        self.table.lines().any(encodes_it).then_some(&stream.codec_name)
    }

    /// The options of an audio track, each without its stream's specifier.
    pub fn for_sound(
        &self,
        original: Option<&Stream>,
        coding: Coding,
    ) -> Vec<(&'static str, String)> {
        if let Some((stream, codec)) = original.and_then(|stream| Some((stream, self.own(stream)?)))
        {
            // libvorbis refuses many bit rates.
            let quality = match codec {
                "vorbis" => Some(("q", "6".into())),
                _ => stream.bit_rate.clone().map(|rate| ("b", rate)),
            };
            return [("c", codec.into())].into_iter().chain(quality).collect();
        }
        let sample = match coding {
            Coding::Float32 | Coding::Float64 => format!("f{}", coding.bits()),
            _ => format!("s{}", coding.bits().next_multiple_of(8).max(16)),
        };
        // These would otherwise get 16 bits.
        match &*self.container {
            "aif" | "aiff" | "aifc" | "au" | "caf" => vec![("c", format!("pcm_{sample}be"))],
            "w64" => vec![("c", format!("pcm_{sample}le"))],
            _ => Vec::new(),
        }
    }

    /// The options of a picture that must be encoded again.
    pub fn for_picture(&self, media: &Media, stream: &Stream) -> Vec<(&'static str, String)> {
        let codec = self.own(stream);
        let rate = stream.bit_rate.as_ref().or(media.format.bit_rate.as_ref());
        let quality = match (codec, rate) {
            (Some(codec), Some(rate)) if !CONSTANT_QUALITY_CODECS.contains(&codec) => {
                vec![("b", rate.clone())]
            }
            // Encoders without a constant quality take the quantiser.
            (None, _) => vec![("crf", CONSTANT_QUALITY.into()), ("q", "2".into())],
            _ => vec![("crf", CONSTANT_QUALITY.into())],
        };
        codec.map(|codec| ("c", codec.into())).into_iter().chain(quality).collect()
    }
}
