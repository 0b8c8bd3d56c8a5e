//! Moving the times in a transcript's file, after its recording has been cut.

mod json;
mod subtitles;
mod table;
mod textgrid;

use crate::Format;
use crate::document::File;
use crate::error::Fault;
use crate::read::chat::BULLET;
use crate::read::{elan, rows};
use crate::source::{lines, number, range_in};
use crate::splice::Splices;
use crate::unit::Unit;

/// What a time becomes, in seconds. It must never decrease.
pub(crate) type NewTime<'a> = &'a dyn Fn(f64) -> f64;

/// `source`, which is `file` after cleaning, with every time moved and nothing else changed.
pub(crate) fn retime(file: &File, source: &str, new_time: NewTime) -> Result<String, Fault> {
    let mut times = Times { source, new_time, splices: Splices::default() };
    match file.format {
        Format::Csv | Format::Tsv => {
            file.layout.table.iter().for_each(|it| table::retime(&mut times, it))
        }
        Format::Ass => subtitles::retime_ass(&mut times)?,
        Format::Text | Format::Kaldi => {}
        Format::Srt | Format::Vtt => subtitles::retime(&mut times),
        Format::Json => json::retime(&mut times, None)?,
        Format::Jsonl => json::retime(&mut times, Some(Unit::Seconds))?,
        Format::TextGrid => textgrid::retime(&mut times)?,
        Format::Ctm => times.columns(2, true),
        Format::Rttm => times.columns(3, true),
        Format::Stm => times.columns(3, false),
        Format::Elan => {
            let elements = elan::elements(source)?;
            // A time counts from the origin, which moves too.
            let origin = elan::origin_field(&elements).unwrap_or("0");
            let values = |key| elements.iter().filter_map(move |element| element.attribute(key));
            values("TIME_VALUE").for_each(|value| times.length(value, origin, Unit::Milliseconds));
            values("TIME_ORIGIN")
                .filter(|&it| it == origin)
                .for_each(|it| times.moment(it, Unit::Milliseconds));
        }
        Format::Chat => {
            let bullets = lines(source).flat_map(|line| line.split(BULLET).skip(1).step_by(2));
            let values = bullets.flat_map(|bullet| bullet.rsplit('_').take(2));
            values.for_each(|value| times.moment(value, Unit::Milliseconds));
        }
        Format::Trn => {
            let headings =
                lines(source).filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
            let pairs = headings.filter_map(|line| line.split_whitespace().nth(1));
            pairs
                .flat_map(|pair| pair.split('-'))
                .for_each(|value| times.moment(value, Unit::Seconds));
        }
        Format::Lhotse => {
            let cause = "a Lhotse manifest describes its own audio and cannot be re-timed; \
                         write the transcript in another format, such as .TextGrid or .srt";
            return Err(Fault::new(cause));
        }
    }
    Ok(times.splices.apply(source))
}

/// The changes to one file. Every `field` is a slice of `source`, and one that is no number stays.
struct Times<'a> {
    source: &'a str,
    new_time: NewTime<'a>,
    splices: Splices,
}

impl Times<'_> {
    fn moment(&mut self, field: &str, unit: Unit) {
        self.length(field, "0", unit);
    }

    /// Rewrites `field`, the length of what begins at `start`.
    fn length(&mut self, field: &str, start: &str, unit: Unit) {
        let (Some(old), Some(start)) = (number(field), number(start)) else { return };
        if let Some(new) = self.new_length(old / unit.per_second(), start / unit.per_second()) {
            self.write(field, new, unit);
        }
    }

    /// The seconds left of the `length` that begins at `start`, unless neither of its ends moves.
    fn new_length(&self, length: f64, start: f64) -> Option<f64> {
        // Both ends are rounded, so that words that touched still do.
        let moved = |time: f64| ((self.new_time)(time) * 1000.0).round() / 1000.0;
        let is_moved = |time: f64| (self.new_time)(time) != time;
        (is_moved(start) || is_moved(start + length)).then(|| moved(start + length) - moved(start))
    }

    fn write(&mut self, field: &str, seconds: f64, unit: Unit) {
        let new = seconds * unit.per_second();
        let width = if field.starts_with("00") { field.len() } else { 0 };
        let decimals = if unit == Unit::Seconds { 3 } else { 0 };
        let text = format!("{new:0width$.decimals$}");
        self.replace(field, if field.contains(',') { text.replace('.', ",") } else { text });
    }

    /// Rewrites two neighbouring columns: a start, and an end or a length.
    fn columns(&mut self, first: usize, has_length: bool) {
        for mut fields in rows(self.source).map(|row| row.split_whitespace().skip(first)) {
            let (Some(start), Some(second)) = (fields.next(), fields.next()) else { continue };
            self.moment(start, Unit::Seconds);
            self.length(second, if has_length { start } else { "0" }, Unit::Seconds);
        }
    }

    fn replace(&mut self, field: &str, with: String) {
        self.splices.replace(range_in(self.source, field), with);
    }
}
