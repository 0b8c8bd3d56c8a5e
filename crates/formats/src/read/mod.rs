//! One reader per format. Each finds the spoken text in a file, and notes where it stands.

pub(crate) mod ass;
pub(crate) mod chat;
mod ctm;
pub(crate) mod elan;
pub(crate) mod jsonl;
pub(crate) mod kaldi;
mod label;
mod lhotse;
mod phrases;
mod prefix;
pub(crate) mod recogniser;
pub(crate) mod rttm;
mod stm;
pub(crate) mod subtitles;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod textgrid;
pub(crate) mod tiers;
pub(crate) mod trn;
mod words;
mod wrapping;

use crate::error::Fault;
use crate::layout::Reading;
use crate::source::lines;
use crate::{Format, ReadOptions};

/// The key under which each line of a NeMo manifest names its recording.
pub(crate) const MANIFEST_KEY: &str = "\"audio_filepath\"";

pub(crate) fn read(format: Format, source: &str, options: &ReadOptions) -> Result<Reading, Fault> {
    if let Some(tier) =
        options.tiers.first().filter(|_| !matches!(format, Format::TextGrid | Format::Elan))
    {
        return Err(none_named("tier", tier, std::iter::empty()));
    }
    if let Some(column) =
        options.columns.first().filter(|_| !matches!(format, Format::Csv | Format::Tsv))
    {
        return Err(none_named("column", column, std::iter::empty()));
    }
    match format {
        Format::Csv | Format::Tsv => table::read(source, &options.columns),
        Format::Ass => ass::read(source),
        Format::Text => Ok(text::read(source)),
        Format::Jsonl => jsonl::read(source),
        Format::Kaldi => Ok(kaldi::read(source)),
        Format::Json => recogniser::read(source),
        Format::Lhotse => lhotse::read(source),
        Format::Srt | Format::Vtt => subtitles::read(source),
        Format::Stm => stm::read(source),
        Format::Rttm => rttm::read(source),
        Format::Elan => elan::read(source, &options.tiers),
        Format::Chat => chat::read(source),
        Format::Trn => trn::read(source),
        Format::Ctm => ctm::read(source),
        Format::TextGrid => textgrid::read(source, &options.tiers),
    }
}

/// Whether a file that begins with `text` can be divided at any line end.
pub(crate) fn is_line_by_line(format: Format, text: &str) -> bool {
    !format.is_running() && is_made_of_lines(format, text)
}

/// Whether any run of the lines of a file that begins with `text` is a file of the same format.
pub(crate) fn is_made_of_lines(format: Format, text: &str) -> bool {
    let first_object = rows(text).next().filter(|row| row.trim_end().ends_with('}'));
    matches!(format, Format::Text | Format::Kaldi | Format::Ctm | Format::Stm)
        || matches!(format, Format::Jsonl | Format::Lhotse) && first_object.is_some()
        || format == Format::Json && first_object.is_some_and(|row| row.contains(MANIFEST_KEY))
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
