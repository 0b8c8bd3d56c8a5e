//! What ffprobe finds in a file, and decoding its sound.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Stdio};

use serde::Deserialize;
use yodomi_audio::Recording;

use super::{answer, command, input, run};
use crate::{Error, FrameRate};

pub(super) type Tags = BTreeMap<String, String>;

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
    pub(super) profile: String,
    pub(super) tags: Tags,
    codec_tag_string: String,
    bit_rate: Option<String>,
    disposition: BTreeMap<String, u8>,

    pub(super) sample_rate: String,
    pub(super) channels: usize,
    pub(super) channel_layout: Option<String>,
    sample_fmt: String,
    bits_per_raw_sample: String,

    pub(super) pix_fmt: String,
    pub(super) color_range: Option<String>,
    pub(super) color_space: Option<String>,
    pub(super) color_transfer: Option<String>,
    pub(super) color_primaries: Option<String>,
    field_order: String,
    r_frame_rate: String,
    avg_frame_rate: String,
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
    pub tags: Tags,
    duration: String,
}

impl Media {
    /// `None` if ffprobe is missing or does not know the file.
    pub fn probe(path: &Path) -> Option<Self> {
        let options = ["-of", "json", "-show_streams", "-show_chapters", "-show_format"];
        let json = answer(command("ffprobe").args(options).args(input(path)))?;
        Some(Self { path: path.to_owned(), ..serde_json::from_str(&json).ok()? })
    }

    /// Forgets the stream with this number, and tells whether it had one.
    pub fn drop_stream(&mut self, index: usize) -> bool {
        self.streams.extract_if(.., |stream| stream.index == index).count() > 0
    }

    fn streams_of(&self, kind: &str) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(move |stream| stream.codec_type == kind)
    }

    /// Its moving picture, which cover art is not.
    pub fn video(&self) -> Option<&Stream> {
        self.streams_of("video").find(|stream| !stream.is_cover())
    }

    /// Its audio tracks, beginning with the one that players choose.
    pub fn tracks(&self) -> Vec<&Stream> {
        let mut tracks: Vec<_> = self.streams_of("audio").collect();
        tracks.sort_by_key(|track| !track.is("default"));
        tracks
    }

    pub fn main_track(&self) -> Option<&Stream> {
        self.tracks().first().copied()
    }

    pub(super) fn is_main_track(&self, stream: &Stream) -> bool {
        self.main_track().is_some_and(|main| main.index == stream.index)
    }

    /// Whether its sound has a picture or other tracks to stay in step with.
    pub fn has_clock(&self) -> bool {
        self.video().is_some() || self.tracks().len() > 1
    }

    /// Whether a stream only repeats the timecode, the chapters or the index, from which it is made.
    pub(super) fn is_derived(&self, stream: &Stream) -> bool {
        let (tag, has_chapters) = (&*stream.codec_tag_string, !self.chapters.is_empty());
        stream.codec_type == "data"
            && (tag == "tmcd"
                || tag == "text" && has_chapters
                || stream.codec_name == "dvd_nav_packet")
    }

    /// The four letters that name a stream's codec, in the formats where they can be chosen.
    pub(super) fn codec_tag<'a>(&self, stream: &'a Stream) -> Option<&'a str> {
        let has_tags = ["mov", "avi"].iter().any(|name| self.format.format_name.starts_with(name));
        Some(&*stream.codec_tag_string).filter(|tag| has_tags && tag.len() == 4)
    }

    /// In bits a second. Where the file does not state it, its packets are added up.
    pub(super) fn bit_rate(&self, stream: &Stream) -> Option<u64> {
        stream.bit_rate.as_ref().and_then(|rate| rate.parse().ok()).or_else(|| {
            let sizes = self.entries(stream, &["-show_entries", "packet=size"])?;
            let bytes: u64 = sizes.lines().filter_map(|size| size.parse::<u64>().ok()).sum();
            let seconds = self.format.duration.parse::<f64>().ok().filter(|&s| s > 0.0)?;
            Some((8.0 * bytes as f64 / seconds) as u64)
        })
    }

    /// `tff` or `bff`, if a picture is interlaced. Either the file or the frames can say so.
    pub(super) fn first_field(&self, stream: &Stream) -> Option<&'static str> {
        let flags = "frame=interlaced_frame,top_field_first";
        let frames = self.entries(stream, &["-show_entries", flags, "-read_intervals", "%+#50"]);
        let frames = frames.unwrap_or_default();
        match (&frames.lines().take(2).collect::<Vec<_>>()[..], stream.field_order.get(..1)) {
            (["1", "1"], _) => Some("tff"),
            (["1", "0"], _) | (_, Some("b")) => Some("bff"),
            (_, Some("t")) => Some("tff"),
            _ => None,
        }
    }

    /// What ffprobe says of a stream, a value to a line.
    fn entries(&self, stream: &Stream, options: &[&str]) -> Option<String> {
        let mut ffprobe = command("ffprobe");
        ffprobe.args(["-of", "default=nw=1:nk=1", "-select_streams", &stream.index.to_string()]);
        answer(ffprobe.args(options).args(input(&self.path)))
    }

    /// The timecode of its first frame.
    pub fn timecode(&self) -> Option<&str> {
        let tags = self.streams.iter().map(|stream| &stream.tags).chain([&self.format.tags]);
        tags.flatten()
            .find(|(name, _)| name.eq_ignore_ascii_case("timecode"))
            .map(|(_, value)| &**value)
    }

    /// An audio track, at its own rate by default, by way of a temporary file. It is padded to stay
    /// in step with the other streams.
    pub fn decode(&self, track: &Stream, sample_rate: Option<u32>) -> Result<Recording, Error> {
        let mut options = vec!["-c:a", track.pcm_codec(), "-f", "wav"];
        if self.has_clock() {
            options.extend(["-af", "aresample=async=1:min_hard_comp=0.02:first_pts=0"]);
        }
        let rate = sample_rate.map(|rate| rate.to_string());
        options.extend(rate.iter().flat_map(|rate| ["-ar", rate]));
        let name = self.path.display().to_string();
        self.read(track, &options, |pipe| Ok(Recording::from_reader(&name, pipe)?))
    }

    /// A small stream, as some output `options` write it.
    pub(super) fn extract(&self, stream: &Stream, options: &[&str]) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.read(stream, options, |mut pipe| Ok(pipe.read_to_end(&mut bytes)?))?;
        Ok(bytes)
    }

    fn read<T>(
        &self,
        stream: &Stream,
        options: &[&str],
        take: impl FnOnce(ChildStdout) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut ffmpeg = command("ffmpeg");
        ffmpeg.args(input(&self.path)).args(["-map", &format!("0:{}", stream.index)]);
        ffmpeg.args(options).arg("pipe:1").args(self.anchor()).stdout(Stdio::piped());
        run(&mut ffmpeg, &self.path, |child| {
            take(child.stdout.take().ok_or_else(|| std::io::Error::other("no pipe"))?)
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

impl std::fmt::Display for Stream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let codec =
            if self.codec_name.is_empty() { &self.codec_tag_string } else { &self.codec_name };
        write!(f, "stream {} ({}, {codec})", self.index, self.codec_type)
    }
}

impl Stream {
    /// Its flags, such as `default` and `forced`.
    pub(super) fn dispositions(&self) -> impl Iterator<Item = &str> {
        self.disposition.iter().filter(|&(_, &is_set)| is_set == 1).map(|(name, _)| &**name)
    }

    fn is(&self, disposition: &str) -> bool {
        self.dispositions().any(|own| own == disposition)
    }

    pub(super) fn is_cover(&self) -> bool {
        self.is("attached_pic")
    }

    pub(super) fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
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
