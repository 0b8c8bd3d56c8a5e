//! Carrying tags, chapters and cover art over.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::container::{Container, Cover};
use super::job::Job;
use super::media::{Media, Stream, Tags};
use super::{input, url};
use crate::{Cuts, Error};

/// How the tags begin that state the original's length, size, encoder or delay.
const STALE: [&str; 7] =
    ["ITUNSMPB", "TLEN", "DURATION", "BPS", "NUMBER_OF_", "_STATISTICS_", "ENCODER"];
const FRONT_COVER: u32 = 3;

/// The tags of the whole file, and its chapters, moved by `cuts` if there are any.
pub(super) fn of_file(
    job: &mut Job<'_>,
    media: &Media,
    container: &Container,
    cuts: Option<&Cuts>,
) -> Result<(), Error> {
    // Ogg keeps its tags with the stream.
    let (source, tags) = match media.main_track().filter(|_| media.format.format_name == "ogg") {
        Some(track) => (format!("0:s:{}", track.index), &track.tags),
        None => ("0".into(), &media.format.tags),
    };
    job.set("map_metadata", source);
    remove_stale(job, "metadata", tags);
    // Cameras' tags, such as `com.apple.quicktime.make`, go where cover art would.
    let has_cover = media.streams.iter().any(Stream::is_cover);
    if container.is_mp4() && !has_cover && tags.keys().any(|name| name.starts_with("com.")) {
        job.set("movflags", "+use_metadata_tags");
    }

    let Some(cuts) = cuts.filter(|_| !media.chapters.is_empty()) else { return Ok(()) };
    let mut text = String::new();
    for chapter in &media.chapters {
        let moved = |time: &String| (1000.0 * cuts.new_time(time.parse().unwrap_or(0.0))).round();
        let [start, end] = [&chapter.start_time, &chapter.end_time].map(moved);
        if start < end {
            let _ = writeln!(text, "[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}");
            text.extend(chapter.tags.iter().map(|(name, value)| entry(name, value)));
        }
    }
    let number = read_metadata(job, "chapters", 0, &text)?;
    job.set("map_chapters", number.to_string());
    Ok(())
}

/// Gives the output's stream at `place` the tags and flags of the original's `stream`.
pub(super) fn of_stream(job: &mut Job<'_>, place: usize, stream: &Stream, container: &Container) {
    job.set(format!("map_metadata:s:{place}"), format!("0:s:{}", stream.index));
    remove_stale(job, &format!("metadata:s:{place}"), &stream.tags);
    let flags: Vec<&str> = stream.dispositions().collect();
    if !flags.is_empty() {
        job.set(format!("disposition:{place}"), flags.join("+"));
    } else if container.is_original {
        job.set(format!("disposition:{place}"), "0");
    }
}

/// Adds cover art, and returns its place if it becomes a stream.
pub(super) fn add_cover(
    job: &mut Job<'_>,
    media: &Media,
    stream: &Stream,
    cover: Cover,
    container: &Container,
) -> Result<Option<usize>, Error> {
    let image = || media.extract(stream, &["-c", "copy", "-f", "image2pipe"]);
    let kind = if stream.codec_name == "mjpeg" { "jpeg" } else { &stream.codec_name };
    let mime_type = format!("image/{kind}");
    match cover {
        Cover::Stream => {
            if container.extension.starts_with("aif") {
                job.set("write_id3v2", "1");
            }
            return Ok(Some(job.map(0, stream.index, vec![("c", "copy".into())])));
        }
        Cover::Attachment => {
            let file = job.file("cover", stream.index);
            std::fs::write(&file, image()?)?;
            let name = stream.tag("filename").map_or(format!("cover.{kind}"), str::to_owned);
            let tags = [format!("mimetype={mime_type}"), format!("filename={name}")];
            job.add("attach", url(&file), tags.map(|tag| ("metadata:s", tag)).into());
        }
        Cover::Comment => {
            // FLAC's picture block. It need not give a description, size, depth or colours.
            let image = image()?;
            let length = |bytes: &[u8]| (bytes.len() as u32).to_be_bytes();
            let (mime_type, unknown) = (mime_type.as_bytes(), [0; 20]);
            let head = [&FRONT_COVER.to_be_bytes(), &length(mime_type), mime_type, &unknown];
            let block = [&head.concat()[..], &length(&image), &image].concat();
            let text = entry("METADATA_BLOCK_PICTURE", &BASE64_STANDARD.encode(block));
            let number = read_metadata(job, "cover", stream.index, &text)?;
            job.set("map_metadata", number.to_string());
        }
    }
    Ok(None)
}

fn remove_stale(job: &mut Job<'_>, option: &str, tags: &Tags) {
    let is_stale =
        |name: &&String| STALE.iter().any(|stale| name.to_uppercase().starts_with(stale));
    tags.keys().filter(is_stale).for_each(|name| job.set(option, format!("{name}=")));
}

/// Adds an input in ffmpeg's metadata format, which holds more than a command line does.
fn read_metadata(job: &mut Job<'_>, name: &str, stream: usize, text: &str) -> Result<usize, Error> {
    let file = job.file(name, stream);
    std::fs::write(&file, format!(";FFMETADATA1\n{text}"))?;
    Ok(job.read(input(&file)))
}

/// One line of that format.
fn entry(name: &str, value: &str) -> String {
    let escape = |c: char| "=;#\\\n\r".contains(c).then_some('\\').into_iter().chain([c]);
    let [name, value] = [name, value].map(|text| String::from_iter(text.chars().flat_map(escape)));
    format!("{name}={value}\n")
}
