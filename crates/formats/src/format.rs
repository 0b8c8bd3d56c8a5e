//! The formats that are read, and telling them apart.

use std::path::Path;

use crate::read;
use crate::source::{lines, number};

/// A format that transcripts are read from, and written back to when cleaned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One utterance a line, with or without a speaker's label.
    Text,
    /// Yodomi's own JSON lines.
    Jsonl,
    /// NIST's timed words.
    Ctm,
    /// Praat's TextGrid, long or short.
    TextGrid,
}

/// Each format with its name, which is followed by other names and extensions.
const NAMES: [(Format, &[&str]); 4] = [
    (Format::Text, &["text", "txt"]),
    (Format::Jsonl, &["jsonl"]),
    (Format::Ctm, &["ctm"]),
    (Format::TextGrid, &["textgrid"]),
];

impl Format {
    /// Whether its utterances are fragments of running speech (cues, segments, words between
    /// pauses), so that a repair can cross from one to the next, rather than independent lines.
    pub fn is_running(self) -> bool {
        !matches!(self, Format::Text | Format::Jsonl)
    }

    /// The format of a file that begins with `text`: by its content, else by its name.
    pub(crate) fn detect(text: &str, name: &str) -> Format {
        let text = text.trim_start();
        let first = lines(text).next().unwrap_or_default();
        let by_name = extension(Path::new(name)).and_then(|extension| extension.parse().ok());
        if first.contains("\"ooTextFile") {
            Format::TextGrid
        } else if read::jsonl::begins(text) {
            Format::Jsonl
        } else if let Some(format) = by_name.filter(|&format| format != Format::Text) {
            format
        } else if has_times_at(text, 2) {
            Format::Ctm
        } else {
            Format::Text
        }
    }
}

/// Whether the first rows all have two numbers from column `first` on, and some have decimals.
fn has_times_at(text: &str, first: usize) -> bool {
    let times = || read::rows(text).take(20).map(|row| row.split_whitespace().skip(first));
    times().all(|mut row| row.by_ref().take(2).filter_map(number).count() == 2)
        && times().any(|row| row.take(2).all(|time| time.contains('.')))
        && times().any(|row| row.count() > 2)
}

/// The extension of `path`, or the one before `.gz`.
pub(crate) fn extension(path: &Path) -> Option<&str> {
    match path.extension()?.to_str()? {
        "gz" => Path::new(path.file_stem()?).extension()?.to_str(),
        extension => Some(extension),
    }
}

/// Looks `name` up in a table of formats and their names.
pub(crate) fn by_name<T: Copy>(table: &[(T, &[&str])], name: &str) -> Result<T, String> {
    let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    table.iter().find(|(_, names)| is_named(names)).map(|&(format, _)| format).ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|(_, names)| names[0]).collect();
        format!("unknown format \"{name}\"; the formats are {}", known.join(", "))
    })
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(&NAMES, name)
    }
}
