//! Moving the times of a subtitle track. Its text and styles stay as they are.

use std::path::Path;

use super::input;
use super::job::Job;
use super::media::{Media, Stream};
use crate::{Cuts, Error};

/// A kind of file that ffmpeg writes and reads subtitles in.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Srt,
    Vtt,
    Ass,
}

pub(super) fn is_text(stream: &Stream) -> bool {
    ["subrip", "webvtt", "ass", "ssa", "mov_text", "text"].contains(&&*stream.codec_name)
}

/// Adds a track in `codec`, moved by `cuts` if there are any, and returns its place.
pub(super) fn add(
    job: &mut Job<'_>,
    media: &Media,
    stream: &Stream,
    codec: &str,
    cuts: Option<&Cuts>,
) -> Result<usize, Error> {
    let (format, name, own) = match &*stream.codec_name {
        "subrip" => (Format::Srt, "srt", "subrip"),
        "webvtt" => (Format::Vtt, "webvtt", "webvtt"),
        _ => (Format::Ass, "ass", "ass"),
    };
    let conversion = |from: &str, to: &str| if from == to { "copy".into() } else { to.to_owned() };
    let text = media.extract(stream, &["-c", &conversion(&stream.codec_name, own), "-f", name])?;
    let file = job.file("subtitles", stream.index);
    std::fs::write(&file, cuts.map(|cuts| format.retime(&text, cuts)).unwrap_or(text))?;
    let number = read_as(job, name, &file);
    Ok(job.map(number, 0, vec![("c", conversion(own, codec))]))
}

fn read_as(job: &mut Job<'_>, format: &str, file: &Path) -> usize {
    job.read(["-f".into(), format.into()].into_iter().chain(input(file)))
}

impl Format {
    /// A file as ffmpeg wrote it, in any encoding, without the cues that lie inside a cut.
    fn retime(self, text: &[u8], cuts: &Cuts) -> Vec<u8> {
        let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
        let is_one_cue =
            |line: &&[u8], _: &&[u8]| self != Self::Ass && !line.trim_ascii().is_empty();
        let mut retimed = Vec::new();
        for cue in lines.chunk_by(is_one_cue) {
            let mut cue = cue.concat();
            if let Some((place, [start, end])) = self.times(&cue) {
                let moved = [start, end].map(|seconds| self.name(cuts.new_time(seconds)));
                if moved[0] == moved[1] && start < end {
                    continue;
                }
                cue.splice(place, moved.join(self.separator()).into_bytes());
            }
            retimed.extend(cue);
        }
        retimed
    }

    fn separator(self) -> &'static str {
        if self == Self::Ass { "," } else { " --> " }
    }

    /// The bytes of a cue that hold its start and end, and those in seconds.
    fn times(self, cue: &[u8]) -> Option<(std::ops::Range<usize>, [f64; 2])> {
        // One letter for each byte keeps the places.
        let cue: String = cue.iter().map(|&byte| char::from(byte.min(0x7f))).collect();
        let first = match self {
            Self::Ass => cue.starts_with("Dialogue:").then(|| cue.find(','))?? + 1,
            _ => cue[..cue.find(self.separator())?].rfind('\n').map_or(0, |at| at + 1),
        };
        let (start, rest) = cue[first..].split_once(self.separator())?;
        let end =
            rest.split(|c: char| c.is_whitespace() || self == Self::Ass && c == ',').next()?;
        let seconds = |time: &str| {
            let mut parts = time.split(':').map(|part| part.replace(',', ".").parse::<f64>().ok());
            parts.try_fold(0.0, |total, part| Some(60.0 * total + part?))
        };
        let length = start.len() + self.separator().len() + end.len();
        Some((first..first + length, [seconds(start)?, seconds(end)?]))
    }

    fn name(self, seconds: f64) -> String {
        let (mark, digits) = match self {
            Self::Srt => (',', 3),
            Self::Vtt => ('.', 3),
            Self::Ass => ('.', 2),
        };
        let per_second = 10_u64.pow(digits as u32);
        let ticks = (seconds * per_second as f64).round() as u64;
        let (whole, fraction) = (ticks / per_second, ticks % per_second);
        let (hours, minutes, seconds) = (whole / 3600, whole / 60 % 60, whole % 60);
        format!("{hours:02}:{minutes:02}:{seconds:02}{mark}{fraction:0digits$}")
    }
}

#[test]
fn only_the_times_change_and_a_cue_inside_a_cut_goes() {
    let time = yodomi_transcript::Interval { start: 1.0, end: 3.0 };
    let cuts = Cuts::new(vec![crate::Cut { time, label: String::new() }], 100, 1_000_000);
    let cases: [(Format, &[u8], &[u8]); 3] = [
        (
            Format::Srt,
            b"1\n00:00:01,500 --> 00:00:02,000\num\n\n2\n00:00:02,500 --> 01:00:01,000\ncaf\xe9\n",
            b"2\n00:00:01,000 --> 00:59:59,000\ncaf\xe9\n",
        ),
        (
            Format::Vtt,
            b"WEBVTT\n\n00:04.000 --> 00:05.250 line:0\na --> b\n",
            b"WEBVTT\n\n00:00:02.000 --> 00:00:03.250 line:0\na --> b\n",
        ),
        (
            Format::Ass,
            b"Style: A,1,2\nDialogue: 0,0:00:04.00,0:00:05.25,A,,0,0,0,,{\\i1}so\n",
            b"Style: A,1,2\nDialogue: 0,00:00:02.00,00:00:03.25,A,,0,0,0,,{\\i1}so\n",
        ),
    ];
    for (format, before, after) in cases {
        assert_eq!(format.retime(before, &cuts), after);
    }
}
