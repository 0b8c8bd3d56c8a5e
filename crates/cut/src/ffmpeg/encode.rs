//! Putting the cut sound together with the original's picture, tags and chapters.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use yodomi_audio::{Coding, Metadata, Shape};

use super::codecs::Codecs;
use super::media::{Media, Stream};
use super::{answer, command, input, picture, run, url};
use crate::source::write_wav;
use crate::splice::Splice;
use crate::{Cuts, Error, Joins};

/// Tags that state the original's length or its encoder's delay.
const STALE_TAGS: [&str; 3] = ["iTunSMPB", "TLEN", "DURATION"];

/// One output of ffmpeg's.
pub(crate) struct Encoding<'a> {
    /// The original, if ffmpeg can read it.
    pub media: Option<&'a Media>,
    pub cuts: &'a Cuts,
    pub joins: &'a Joins,
    /// The user's own output options, which override ours.
    pub options: &'a [String],
    /// The output, for messages.
    pub name: &'a Path,
}

/// A command line in two parts, since ffmpeg wants all inputs first.
struct Job<'a> {
    ffmpeg: Command,
    inputs: usize,
    output: Vec<std::ffi::OsString>,
    codecs: Codecs,
    /// Where files for ffmpeg can be left.
    folder: &'a Path,
}

impl Job<'_> {
    /// Adds an input, and returns its number.
    fn read(&mut self, options: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> usize {
        self.ffmpeg.args(options);
        self.inputs += 1;
        self.inputs - 1
    }

    fn set(&mut self, option: impl AsRef<str>, value: impl Into<std::ffi::OsString>) {
        self.output.extend([format!("-{}", option.as_ref()).into(), value.into()]);
    }

    fn set_for(&mut self, stream: &str, options: Vec<(&str, String)>) {
        options
            .into_iter()
            .for_each(|(option, value)| self.set(format!("{option}:{stream}"), value));
    }
}

impl Encoding<'_> {
    /// Writes `file`, with the main track from `splice` in the channel `layout`.
    pub fn run(&self, splice: Splice<'_>, layout: &Metadata, file: &Path) -> Result<(), Error> {
        let (codecs, folder) = (Codecs::new(self.media, file), file.parent().unwrap_or(file));
        let mut job =
            Job { ffmpeg: command("ffmpeg"), inputs: 0, output: Vec::new(), codecs, folder };
        let mut shape = splice.shape();
        if let Some(media) = self.media {
            job.read(input(&media.path));
            self.add_pictures(&mut job, media)?;
            self.add_tags(&mut job, media)?;
        }
        let piped = job.read(["-f", "wav", "-i", "pipe:0"]);
        add_track(&mut job, 0, piped, self.media.and_then(Media::main_track), shape.coding);
        if let Some(media) = self.media {
            self.add_other_tracks(&mut job, media)?;
        }

        let Job { mut ffmpeg, output, .. } = job;
        ffmpeg.args(output).args(self.options).arg(url(file));
        ffmpeg.args(self.media.map(Media::anchor).unwrap_or_default());
        if shape.coding == Coding::Lossy {
            shape.coding = Coding::Float32;
        }
        run(ffmpeg.stdin(Stdio::piped()).stdout(Stdio::null()), self.name, |child| {
            let pipe = child.stdin.take().ok_or_else(|| std::io::Error::other("no pipe"))?;
            write_wav(shape, splice, layout, pipe)
        })?;
        self.report_changes(shape, file);
        Ok(())
    }

    fn add_pictures(&self, job: &mut Job<'_>, media: &Media) -> Result<(), Error> {
        let video = media.video().filter(|_| job.codecs.holds_video());
        let is_copied = self.joins.mute || self.cuts.as_slice().is_empty();
        if let Some(video) = video {
            job.set("map", format!("0:{}", video.index));
            if is_copied && job.codecs.is_same_container {
                job.set("c:v:0", "copy");
            } else {
                job.set_for("v:0", job.codecs.for_picture(media, video));
            }
        }
        if let Some(video) = video.filter(|_| !is_copied) {
            // Thousands of cuts do not fit on a command line. ffmpeg 7 renamed the option.
            let script = job.folder.join("filter");
            std::fs::write(&script, picture::filter(self.cuts, video.frame_rate()))?;
            let help = answer(command("ffmpeg").args(["-h", "long"])).unwrap_or_default();
            job.set(
                if help.contains("-filter_script") { "filter_script:v:0" } else { "/filter:v:0" },
                url(&script),
            );
        }
        let cover = media.streams_of("video").find(|stream| stream.is("attached_pic"));
        if let Some(cover) = cover.filter(|_| job.codecs.holds_cover()) {
            job.set("map", format!("0:{}", cover.index));
            let options = vec![("c", "copy".into()), ("disposition", "attached_pic".into())];
            job.set_for(if video.is_some() { "v:1" } else { "v:0" }, options);
        }
        if video.is_some() && media.streams_of("subtitle").next().is_some() {
            if is_copied && job.codecs.is_same_container {
                job.set("map", "0:s");
                job.set("c:s", "copy");
            } else {
                log::warn!("{}: the original's subtitle tracks are left out", self.name.display());
            }
        }
        Ok(())
    }

    fn add_tags(&self, job: &mut Job<'_>, media: &Media) -> Result<(), Error> {
        // Ogg keeps its tags with the stream.
        job.set("map_metadata", if media.format.format_name == "ogg" { "0:s:a:0" } else { "0" });
        STALE_TAGS.iter().for_each(|tag| job.set("metadata", format!("{tag}=")));
        if self.joins.mute || media.chapters.is_empty() {
            return Ok(());
        }
        let mut text = String::from(";FFMETADATA1\n");
        for chapter in &media.chapters {
            let moved =
                |time: &String| (1000.0 * self.cuts.new_time(time.parse().unwrap_or(0.0))).round();
            let [start, end] = [&chapter.start_time, &chapter.end_time].map(moved);
            let title = chapter.tags.get("title").map_or("", |title| title);
            let escape = |c: char| "=;#\\\n\r".contains(c).then_some('\\').into_iter().chain([c]);
            let title: String = title.chars().flat_map(escape).collect();
            if start < end {
                let _ = writeln!(
                    text,
                    "[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={title}"
                );
            }
        }
        let chapters = job.folder.join("chapters");
        std::fs::write(&chapters, text)?;
        let number = job.read(input(&chapters));
        job.set("map_chapters", number.to_string());
        Ok(())
    }

    /// Screen recorders keep the microphone and the computer's sound apart. All get the same cuts.
    fn add_other_tracks(&self, job: &mut Job<'_>, media: &Media) -> Result<(), Error> {
        let main = media.main_track().map(|track| track.index);
        for (place, track) in
            (1..).zip(media.streams_of("audio").filter(|track| Some(track.index) != main))
        {
            if !job.codecs.holds_video() && !job.codecs.is_same_container {
                log::warn!(
                    "{}: it gets only the original's default audio track",
                    self.name.display()
                );
                break;
            }
            let mut recording = media.decode(track)?;
            let splice = Splice::new(&mut recording, self.cuts, self.joins)?;
            let (shape, path) = (splice.shape(), job.folder.join(format!("track-{place}")));
            write_wav(shape, splice, &Metadata::default(), File::create(&path)?)?;
            let number = job.read(input(&path));
            add_track(job, place, number, Some(track), shape.coding);
        }
        Ok(())
    }

    /// ffmpeg silently resamples or mixes down what a codec cannot hold.
    fn report_changes(&self, shape: Shape, file: &Path) {
        let written = Media::probe(file);
        let Some(track) = written.as_ref().and_then(|media| media.streams_of("audio").next())
        else {
            return;
        };
        if (track.channels, &track.sample_rate) != (shape.channels, &shape.sample_rate.to_string())
        {
            let Stream { codec_name, channels, sample_rate, .. } = track;
            let name = self.name.display();
            log::warn!(
                "{name}: as {codec_name}, the audio became {channels}-channel at {sample_rate} Hz"
            );
        }
    }
}

/// Makes input `number` the output's audio track `place`, like the `original`.
fn add_track(
    job: &mut Job<'_>,
    place: usize,
    number: usize,
    original: Option<&Stream>,
    coding: Coding,
) {
    job.set("map", format!("{number}:a"));
    job.set_for(&format!("a:{place}"), job.codecs.for_sound(original, coding));
    for name in ["language", "title"] {
        if let Some(value) = original.and_then(|track| track.tags.get(name)) {
            job.set(format!("metadata:s:a:{place}"), format!("{name}={value}"));
        }
    }
}
