//! Cut lists, for people to check and edit, and for editors to import.

mod edl;
mod table;
mod time;

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use yodomi_transcript::Interval;
use yodomi_transcript::encoding::decode;

use crate::destination::extension;
use crate::{Cut, Cuts, Error, FrameRate, LeftIn, Plan, Reason, Source};

const MOST_BYTES: u64 = 1 << 26;
/// How far past the end a cut may run, in seconds: people round that time up.
const OVERSHOOT: f64 = 1.0;

/// A format that cut lists are written in. Each can be read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Audacity's label track.
    Audacity,
    /// A table for spreadsheets.
    Csv,
    /// A CMX 3600 edit decision list of what stays, for video editors.
    Edl,
}

impl Format {
    /// The format that the extension of `path` stands for.
    pub fn for_path(path: &Path) -> Option<Self> {
        extension(path).parse().ok()
    }
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match &*name.to_ascii_lowercase() {
            "audacity" | "labels" | "txt" | "tsv" => Ok(Self::Audacity),
            "csv" => Ok(Self::Csv),
            "edl" => Ok(Self::Edl),
            _ => Err(format!("unknown cut list \"{name}\"; the formats are audacity, csv and edl")),
        }
    }
}

/// What is wrong with a list, and on which line.
type Fault = (usize, String);

/// Reads the list at `path`, or standard input for `-`, whatever its format.
/// `rate` is that of an EDL's timecodes; by default the one that it states, else the video's.
///
/// # Errors
/// If a line cannot be understood, or its cut lies outside `source`.
pub fn read(path: &Path, source: &mut Source, rate: Option<FrameRate>) -> Result<Cuts, Error> {
    let mut bytes = Vec::new();
    let mut take = |reader: &mut dyn Read| reader.take(MOST_BYTES + 1).read_to_end(&mut bytes);
    let size = if path == Path::new("-") {
        take(&mut std::io::stdin())
    } else {
        std::fs::File::open(path).and_then(|mut file| take(&mut file))
    };
    if size.map_err(|cause| Error::in_file(path, cause))? as u64 > MOST_BYTES {
        return Err(Error::in_file(path, "over 64 MB, which is too large for a cut list"));
    }
    let text = decode(&bytes, None).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| Error::in_file(path, "not a text file; save it as CSV in UTF-8"))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let at_line = |(line, cause)| Error::Line { name: path.display().to_string(), line, cause };

    let duration = source.recording().duration()?;
    let rows = if edl::is_edl(&text) {
        edl::read(&text, &edl::Clip::of(source, rate.or(edl::stated_rate(&text))), duration)
    } else {
        table::read(&text)
    };
    let rows = rows.map_err(at_line)?;
    for &(line, Cut { time, .. }) in &rows {
        if let Some(cause) = misfit(time, duration) {
            return Err(at_line((line, cause)));
        }
    }
    if let Some((line, _)) = rows.iter().find(|(_, cut)| cut.time.start == cut.time.end) {
        log::warn!(
            "{}: line {line} marks a point, not a stretch, and cuts nothing",
            path.display()
        );
    }
    source.cuts(rows.into_iter().map(|(_, cut)| cut).collect())
}

/// Why a cut that a person gave cannot be meant for a recording of `duration` seconds.
pub fn misfit(Interval { start, end }: Interval, duration: f64) -> Option<String> {
    if !(0.0 <= start && start <= end) {
        Some(format!("{start} to {end} s is not a stretch of time: give a start, then an end"))
    } else if start > duration || end > duration + OVERSHOOT {
        Some(format!("{start} to {end} s runs past the end of the recording, at {duration:.3} s"))
    } else {
        None
    }
}

/// Narrows a plan to what an EDL at `rate` would remove, which is whole frames.
///
/// # Errors
/// If `source` is damaged.
pub fn round_to_frames(
    plan: &mut Plan,
    source: &mut Source,
    rate: Option<FrameRate>,
) -> Result<(), Error> {
    let (clip, mut cuts) = (edl::Clip::of(source, rate), Vec::new());
    for cut in plan.cuts.as_slice().iter().cloned() {
        match clip.frames_within(cut.time, plan.cuts.duration()) {
            Some(time) => cuts.push(Cut { time, ..cut }),
            None => plan.left_in.push(LeftIn { words: cut, reason: Reason::WithinFrame }),
        }
    }
    plan.left_in.sort_by(|a, b| a.words.time.start.total_cmp(&b.words.time.start));
    plan.cuts = source.cuts(cuts)?;
    Ok(())
}

/// The text of a list. An EDL of `mute` cuts leaves gaps; its `rate` is by default the video's.
pub fn write(
    cuts: &Cuts,
    format: Format,
    source: &Source,
    rate: Option<FrameRate>,
    mute: bool,
) -> String {
    let mut text = String::new();
    match format {
        Format::Edl => return edl::write(cuts, &edl::Clip::of(source, rate), mute),
        Format::Csv => text += "start,end,label\n",
        Format::Audacity => {}
    }
    for Cut { time, label } in cuts.as_slice() {
        let (start, end, label) = (time.start, time.end, one_line(label));
        // A spreadsheet would run a label that looks like a formula.
        let guard = if label.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        let _ = match format {
            Format::Csv => {
                writeln!(text, "{start:.6},{end:.6},\"{guard}{}\"", label.replace('"', "\"\""))
            }
            _ => writeln!(text, "{start:.6}\t{end:.6}\t{label}"),
        };
    }
    text
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
