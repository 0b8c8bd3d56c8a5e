//! Moving the times in a transcript's file, after its recording has been cut.

mod json;
mod subtitles;
mod textgrid;

use crate::Format;
use crate::error::Fault;
use crate::read::chat::BULLET;
use crate::read::{elan, rows};
use crate::source::{lines, number, range_in};
use crate::splice::Splices;

/// What a time becomes, in seconds. It must never decrease.
pub(crate) type NewTime<'a> = &'a dyn Fn(f64) -> f64;

/// `source`, a valid file of `format`, with every time moved and nothing else changed.
pub(crate) fn retime(format: Format, source: &str, new_time: NewTime) -> Result<String, Fault> {
    let mut times = Times { source, new_time, splices: Splices::default() };
    match format {
        Format::Text | Format::Kaldi => {}
        Format::Srt | Format::Vtt => subtitles::retime(&mut times),
        Format::Json | Format::Jsonl => json::retime(&mut times)?,
        Format::TextGrid => textgrid::retime(&mut times)?,
        Format::Ctm => times.columns(2, true),
        Format::Rttm => times.columns(3, true),
        Format::Stm => times.columns(3, false),
        Format::Elan => {
            let elements = elan::elements(source)?;
            let values = elements.iter().filter_map(|element| element.attribute("TIME_VALUE"));
            values.for_each(|value| times.moment(value, Unit::Milliseconds));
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

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Seconds,
    Milliseconds,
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
        let per_second = if unit == Unit::Seconds { 1.0 } else { 1000.0 };
        // Both ends are rounded, so that words that touched still do.
        let moved =
            |time: f64| ((self.new_time)(time / per_second) * 1000.0).round() / 1000.0 * per_second;
        let is_moved = |time: f64| (self.new_time)(time / per_second) != time / per_second;
        if !is_moved(start) && !is_moved(start + old) {
            return;
        }
        let new = moved(start + old) - moved(start);
        let width = if field.starts_with("00") { field.len() } else { 0 };
        let decimals = if unit == Unit::Seconds { 3 } else { 0 };
        self.replace(field, format!("{new:0width$.decimals$}"));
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
