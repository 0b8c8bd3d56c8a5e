//! One reader per format. Each finds the spoken text in a file, and notes where it stands.

mod ctm;
pub(crate) mod jsonl;
mod label;
mod text;
pub(crate) mod textgrid;
mod words;

use crate::error::Fault;
use crate::layout::Reading;
use crate::source::lines;
use crate::{Format, ReadOptions};

pub(crate) fn read(format: Format, source: &str, options: &ReadOptions) -> Result<Reading, Fault> {
    match format {
        Format::Text => Ok(text::read(source)),
        Format::Jsonl => jsonl::read(source),
        Format::Ctm => ctm::read(source),
        Format::TextGrid => textgrid::read(source, &options.tiers),
    }
}

/// Whether a file that begins with `text` can be divided at any line end.
pub(crate) fn is_line_by_line(format: Format, text: &str) -> bool {
    format == Format::Text
        || format == Format::Jsonl && rows(text).next().is_some_and(jsonl::begins)
}

/// The lines that are neither blank nor NIST comments.
pub(crate) fn rows(source: &str) -> impl Iterator<Item = &str> {
    lines(source).filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(";;"))
}

/// Whether the user chose the tier or speaker `name`.
pub(crate) fn is_among(name: &str, chosen: &[String]) -> bool {
    chosen.iter().any(|chosen| chosen.trim().eq_ignore_ascii_case(name.trim()))
}

/// The complaint that no tier or speaker has the name that the user gave.
pub(crate) fn none_named<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Fault {
    let known: Vec<_> = known.take(20).map(|name| format!("\"{name}\"")).collect();
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    Fault::new(format!("no {what} \"{name}\"; the file has {known}"))
}
