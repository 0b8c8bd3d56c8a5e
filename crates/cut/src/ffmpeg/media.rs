//! What ffprobe finds in a file, and decoding its sound.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use yodomi_audio::Recording;

use super::{answer, command, input, run};
use crate::{Error, FrameRate};

type Tags = HashMap<String, String>;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Media {
    #[serde(skip)]
    pub(super) path: PathBuf,
    pub(super) streams: Vec<Stream>,
    pub(super) chapters: Vec<Chapter>,
    pub(super) format: Format,
}

/// ffprobe gives most numbers as strings.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Stream {
    pub(super) index: usize,
    pub(super) codec_type: String,
    pub(super) codec_name: String,
    pub(super) bit_rate: Option<String>,
    pub(super) sample_rate: String,
    pub(super) channels: usize,
    pub(super) tags: Tags,
    sample_fmt: String,
    bits_per_raw_sample: String,
    r_frame_rate: String,
    avg_frame_rate: String,
    disposition: HashMap<String, u8>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Chapter {
    pub start_time: String,
    pub end_time: String,
    pub tags: Tags,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Format {
    pub format_name: String,
    pub bit_rate: Option<String>,
    tags: Tags,
}

impl Media {
    /// `None` if ffprobe is missing or does not know the file.
    pub fn probe(path: &Path) -> Option<Self> {
        let options = ["-of", "json", "-show_streams", "-show_chapters", "-show_format"];
        let json = answer(command("ffprobe").args(options).args(input(path)))?;
        Some(Self { path: path.to_owned(), ..serde_json::from_str(&json).ok()? })
    }

    pub(super) fn streams_of(&self, kind: &str) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(move |stream| stream.codec_type == kind)
    }

    /// Its moving picture, which cover art is not.
    pub fn video(&self) -> Option<&Stream> {
        self.streams_of("video").find(|stream| !stream.is("attached_pic"))
    }

    /// The audio track that players choose.
    pub fn main_track(&self) -> Option<&Stream> {
        self.streams_of("audio").min_by_key(|stream| !stream.is("default"))
    }

    /// The timecode of its first frame.
    pub fn timecode(&self) -> Option<&str> {
        let tags = self.streams.iter().map(|stream| &stream.tags).chain([&self.format.tags]);
        tags.flatten()
            .find(|(name, _)| name.eq_ignore_ascii_case("timecode"))
            .map(|(_, value)| &**value)
    }

    /// An audio track, by way of a temporary file. A video's is padded to stay with the picture.
    pub fn decode(&self, track: &Stream) -> Result<Recording, Error> {
        let mut ffmpeg = command("ffmpeg");
        ffmpeg.args(input(&self.path)).args(["-map", &format!("0:{}", track.index)]);
        if self.video().is_some() {
            ffmpeg.args(["-af", "aresample=async=1:min_hard_comp=0.02:first_pts=0"]);
        }
        ffmpeg.args(["-c:a", track.pcm_codec(), "-f", "wav", "pipe:1"]).stdout(Stdio::piped());
        run(ffmpeg.args(self.anchor()), &self.path, |child| {
            let pipe = child.stdout.take().ok_or_else(|| std::io::Error::other("no pipe"))?;
            Ok(Recording::from_reader(&self.path.display().to_string(), pipe)?)
        })
    }

    /// A second output that goes nowhere. In MPEG streams, ffmpeg counts time from the first packet
    /// of the streams in use, so decoding and encoding must use the same ones.
    pub(super) fn anchor(&self) -> Vec<&'static str> {
        let is_needed = self.video().is_some() && self.format.format_name.starts_with("mpeg");
        let output = ["-map", "0:v", "-map", "0:a", "-c", "copy", "-f", "null", "-"];
        if is_needed { output.to_vec() } else { Vec::new() }
    }
}

impl Stream {
    pub(super) fn is(&self, disposition: &str) -> bool {
        self.disposition.get(disposition) == Some(&1)
    }

    /// The rate that fits all its frames, unless they are so irregular that it is absurd.
    pub fn frame_rate(&self) -> FrameRate {
        let [base, mean] =
            [&self.r_frame_rate, &self.avg_frame_rate].map(|rate| rate.parse::<FrameRate>().ok());
        let most = |mean: FrameRate| (1.5 * mean.per_second()).max(30.5);
        let is_usual = |base: &FrameRate| mean.is_none_or(|mean| base.per_second() <= most(mean));
        base.filter(is_usual).or(mean).unwrap_or_default()
    }

    /// The WAV coding that holds its samples. Lossy decoders give floats, but have no depth.
    fn pcm_codec(&self) -> &'static str {
        let is_pcm = self.codec_name.starts_with("pcm_");
        match self.sample_fmt.trim_end_matches('p') {
            "u8" => "pcm_u8",
            "s32" if self.bits_per_raw_sample == "24" => "pcm_s24le",
            "s32" => "pcm_s32le",
            "flt" if is_pcm || self.codec_name == "wavpack" => "pcm_f32le",
            "dbl" => "pcm_f64le",
            _ => "pcm_s16le",
        }
    }
}
